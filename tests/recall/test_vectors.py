import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from skillbook.errors import EmbedderError
from skillbook.recall.search.embedder import Embedder
from skillbook.recall.search.vectors import VectorCache

TEXTS = ["Pin the version.", "Close the file.", "Pin the version."]


class CountingEmbedder(Embedder):
    def __init__(self):
        super().__init__()
        self.seen = []

    def embed(self, texts):
        self.seen += texts
        return super().embed(texts)


def test_a_text_is_embedded_once(tmp_path):
    embedder = CountingEmbedder()
    first = VectorCache(tmp_path, embedder).of(TEXTS)
    assert np.array_equal(VectorCache(tmp_path, embedder).of(TEXTS), first)
    assert sorted(embedder.seen) == sorted(set(TEXTS))
    assert np.allclose(first, Embedder().embed(TEXTS), atol=1e-6)


def test_another_model_does_not_get_these_vectors(tmp_path):
    VectorCache(tmp_path, Embedder()).of(TEXTS)
    with pytest.raises(EmbedderError):
        VectorCache(tmp_path, Embedder(str(tmp_path / "absent"))).of(TEXTS)


def test_an_interrupted_run_resumes(tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    texts = [str(number) for number in range(200)]
    embedder, reports = CountingEmbedder(), []
    with pytest.raises(KeyboardInterrupt):
        VectorCache(tmp_path, embedder, interrupt).of(texts)
    left = len(texts) - len(embedder.seen)
    VectorCache(tmp_path, embedder, lambda *report: reports.append(report)).of(texts)
    assert len(embedder.seen) == len(texts)
    assert reports[-1] == (left, left)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data, vector: b"not a database" * 100,
        lambda data, vector: data[: len(data) // 2],
        lambda data, vector: data.replace(vector[:64], bytes(64)),
    ],
    ids=["overwritten", "truncated", "inside a vector"],
)
def test_a_damaged_cache_changes_no_answer_and_mends_itself(tmp_path, damage):
    embedder = CountingEmbedder()
    vectors = VectorCache(tmp_path, embedder)
    expected = vectors.of(TEXTS)
    (file,) = tmp_path.iterdir()
    file.write_bytes(damage(file.read_bytes(), expected[0].tobytes()))
    assert np.allclose(vectors.of(TEXTS), expected, atol=1e-6)
    embedder.seen.clear()
    vectors.of(TEXTS)
    assert embedder.seen == []


def test_a_deleted_or_unwritable_cache_changes_no_answer(tmp_path):
    folder = tmp_path / "cache"
    vectors = VectorCache(folder, Embedder())
    expected = vectors.of(TEXTS)
    shutil.rmtree(folder)
    assert np.allclose(vectors.of(TEXTS), expected, atol=1e-6)
    shutil.rmtree(folder)
    folder.write_text("a file in the folder's place stops even root from writing")
    assert np.allclose(vectors.of(TEXTS), expected, atol=1e-6)


def test_many_writers_share_one_cache(tmp_path):
    batches = [[f"text {start + step}" for step in range(8)] for start in range(8)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda texts: VectorCache(tmp_path, Embedder()).of(texts), batches))
    for texts, rows in zip(batches, results, strict=True):
        assert np.allclose(rows, Embedder().embed(texts), atol=1e-6)
