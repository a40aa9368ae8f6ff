"""Embeddings of stored texts, kept in SQLite so that no text is embedded twice.

The cache only saves time. Whatever is wrong with it, the vectors are computed instead.
"""

import hashlib
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from skillbook.recall.search.embedder import Embedder, Matrix

_FILE_NAME = "vectors-1.sqlite"
_SCHEMA = """CREATE TABLE IF NOT EXISTS vectors (
    key BLOB PRIMARY KEY, vector BLOB NOT NULL, checksum INTEGER NOT NULL)"""
_TEXTS_PER_SAVE = 128
_KEYS_PER_QUERY = 500
_SECONDS_TO_WAIT_FOR_A_WRITER = 2


class VectorCache:
    """`progress(done, total)` is called as texts that the cache lacks are embedded."""

    def __init__(
        self,
        cache_dir: Path,
        embedder: Embedder,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self.embedder = embedder
        self._path = cache_dir / _FILE_NAME
        self._progress = progress

    def of(self, texts: Sequence[str]) -> Matrix:
        """One unit row for each text. The model loads only if a text is new."""
        if not texts:
            return np.empty((0, 0), np.float32)
        keys = [self._key(text) for text in texts]
        known = self._read(list(set(keys)))
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        known.update(self._embed_and_save(missing))
        joined = bytearray().join(known[key] for key in keys)
        return np.frombuffer(joined, np.float32).reshape(len(keys), -1)

    def _key(self, text: str) -> bytes:
        content = f"{self.embedder.model}\0{text}".encode(errors="surrogatepass")
        return hashlib.sha256(content).digest()[:16]

    def _embed_and_save(self, texts: Mapping[bytes, str]) -> dict[bytes, bytes]:
        vectors: dict[bytes, bytes] = {}
        by_length = sorted(texts, key=lambda key: len(texts[key]))  # Like lengths batch well.
        for start in range(0, len(by_length), _TEXTS_PER_SAVE):
            keys = by_length[start : start + _TEXTS_PER_SAVE]
            rows = self.embedder.embed([texts[key] for key in keys])
            batch = {key: row.tobytes() for key, row in zip(keys, rows, strict=True)}
            self._write(batch)
            vectors.update(batch)
            if self._progress:
                self._progress(len(vectors), len(texts))
        return vectors

    def _read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        with self._tolerating_faults(), closing(self._connect()) as database:
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                batch = keys[start : start + _KEYS_PER_QUERY]
                marks = ",".join("?" * len(batch))
                rows = database.execute(f"SELECT * FROM vectors WHERE key IN ({marks})", batch)
                # SQLite does not notice damage inside a value.
                found.update(
                    (key, vector)
                    for key, vector, checksum in rows
                    if isinstance(vector, bytes) and zlib.crc32(vector) == checksum
                )
        return found

    def _write(self, vectors: Mapping[bytes, bytes]) -> None:
        rows = [(key, vector, zlib.crc32(vector)) for key, vector in vectors.items()]
        with self._tolerating_faults(), closing(self._connect()) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(_SCHEMA)
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        return sqlite3.connect(self._path, timeout=_SECONDS_TO_WAIT_FOR_A_WRITER)

    @contextmanager
    def _tolerating_faults(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError):
            pass  # Empty, busy, full or read-only: the next call tries again.
        except sqlite3.DatabaseError:
            with suppress(OSError):  # Corrupt: the next write starts a new file.
                self._path.unlink()
