"""The vectors of each document's passages, kept as one matrix so that many load quickly."""

import hashlib
import marshal
from collections.abc import Sequence

import numpy as np

from skillbook.domain.lesson import Lesson
from skillbook.recall.search.embedder import Matrix
from skillbook.recall.search.literals import Document
from skillbook.recall.search.vectors import VectorCache

OPENING_CHARACTERS = 1000
_WORTH_SAVING = 100
# Change the number with `_passages`, or with which texts a model can read.
_SAVED_AS = f"passages-1-{marshal.version}"


def key_of(document: Document) -> bytes:
    return hashlib.sha256("\0".join(document[1:4]).encode(errors="surrogatepass")).digest()[:16]


class PassageVectors:
    """It holds the documents that it was last asked for, by `key_of`."""

    def __init__(self, vectors: VectorCache) -> None:
        self._vectors = vectors
        self._rows: dict[bytes, tuple[int, int]] = {}
        self._matrix: Matrix = np.empty((0, 0), np.float32)

    def known_among(self, keys: Sequence[bytes]) -> set[bytes]:
        is_cold = not self._rows and len(keys) >= _WORTH_SAVING
        if is_cold and (saved := self._vectors.saved(_SAVED_AS)):
            self._rows, data, height = marshal.loads(saved)
            self._matrix = np.frombuffer(data, np.float32).reshape(height, -1)
        return self._rows.keys() & keys

    def of(self, keys: Sequence[bytes], documents: Sequence[Document]) -> tuple[Matrix, list[int]]:
        """A row for each passage, and the first row of each document."""
        pairs = zip(keys, documents, strict=True)
        new = {key: _passages(*document[1:4]) for key, document in pairs if key not in self._rows}
        matrix, known = self._matrix, self._rows.copy()
        if new:
            end = len(matrix)
            for key, passages in new.items():
                known[key] = end, (end := end + len(passages))
            added = self._vectors.of([text for passages in new.values() for text in passages])
            matrix = np.concatenate((matrix, added)) if len(matrix) else added
        wanted: list[int] = []
        first_rows, self._rows = [], {}
        for key in keys:
            first_rows.append(len(wanted))
            wanted += range(*known[key])
            self._rows[key] = first_rows[-1], len(wanted)
        self._matrix = matrix if wanted == list(range(len(matrix))) else matrix[wanted]
        if len(new) >= _WORTH_SAVING:
            saved = self._rows, self._matrix.tobytes(), len(wanted)
            self._vectors.save(_SAVED_AS, marshal.dumps(saved))
        return self._matrix, first_rows


def _passages(name: str, description: str, body: str) -> list[str]:
    """The body's opening, and the description unless it only repeats that."""
    opening = body[:OPENING_CHARACTERS]
    if "## What" in opening:
        opening = Lesson.from_body(opening).text
    described = description.lower().split()
    lowered = opening.lower()
    if opening and sum(word.strip(".,") in lowered for word in described) >= 0.9 * len(described):
        return [opening]
    return [f"{name.replace('-', ' ')}: {description}", *filter(None, [opening])]
