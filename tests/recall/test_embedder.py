import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from skillbook.errors import EmbedderError
from skillbook.recall.search.embedder import Embedder
from skillbook.recall.search.model_files import DEFAULT_MODEL, find_model


def test_rows_are_unit_vectors_that_follow_meaning():
    rows = Embedder().embed(["The dog barked.", "A puppy was yapping.", "Interest rates rose."])
    assert rows.dtype == np.float32
    assert np.allclose(np.linalg.norm(rows, axis=1), 1)
    assert rows[0] @ rows[1] > rows[0] @ rows[2] + 0.2


def test_a_vector_depends_on_neither_its_batch_nor_its_thread():
    texts = ["one two", "red car", "a much longer text about something else", "", "\ud800 x"]
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda text: Embedder().embed([text])[0], texts))
    assert np.allclose(Embedder().embed(texts), alone, atol=1e-6)


def test_words_after_the_first_128_tokens_count():
    first, second = Embedder().embed(["the " * 150 + end * 40 for end in ("cat ", "tax ")])
    assert first @ second < 0.95


def test_a_folder_serves_as_a_model():
    folder = find_model(DEFAULT_MODEL).tokenizer.parent
    assert np.allclose(Embedder(str(folder)).embed(["hello"]), Embedder().embed(["hello"]))


@pytest.mark.parametrize("files", [(), ("tokenizer.json", "model.onnx")])
def test_a_missing_or_broken_model_fails_on_use_with_a_remedy(tmp_path, files):
    for name in files:
        (tmp_path / name).write_text("not a model")
    embedder = Embedder(str(tmp_path))
    with pytest.raises(EmbedderError, match="name a folder") as raised:
        embedder.embed(["hello"])
    assert str(tmp_path) in str(raised.value)


def run_python(code, **environment):
    command = [
        sys.executable,
        "-c",
        f"from skillbook.recall.search.embedder import *; {code}",
    ]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_a_cached_model_loads_silently_and_without_the_download_client():
    find_model(DEFAULT_MODEL)
    result = run_python(
        "Embedder().embed(['x']); import sys; "
        "assert 'huggingface_hub.file_download' not in sys.modules"
    )
    assert (result.returncode, result.stdout) == (0, "")


def test_offline_with_an_empty_cache_says_to_connect_once(tmp_path):
    result = run_python("Embedder().embed(['x'])", HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path))
    assert "EmbedderError" in result.stderr
    assert "Connect to huggingface.co once" in result.stderr
