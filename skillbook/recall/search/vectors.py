"""Embeddings of stored texts, kept in SQLite so that no text is embedded twice.

The cache only saves time. Whatever is wrong with it, the vectors are computed instead.
"""

import hashlib
import logging
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from skillbook.errors import EmbedderError
from skillbook.recall.search.embedder import Embedder, Matrix, OfflineEmbedder
from skillbook.recall.search.model_files import DEFAULT_MODEL, missing_package
from skillbook.text.languages import is_english

_FILE_NAME = "vectors-1.sqlite"
_SCHEMA = """CREATE TABLE IF NOT EXISTS vectors (
    key BLOB PRIMARY KEY, vector BLOB NOT NULL, checksum INTEGER NOT NULL)"""
_TEXTS_PER_SAVE = 128
_KEYS_PER_QUERY = 500
_SECONDS_TO_WAIT_FOR_A_WRITER = 2
_TOLD_FILE = "told-no-embedder"

# A model reads other languages if it puts these nearer to their meaning than to another.
_MEANING, _OTHER_MEANING = "The dog sleeps in the garden.", "Prices rose sharply last year."
_TRANSLATIONS = ("狗在花园里睡觉。", "Собака спит в саду.", "El perro duerme en el jardín.")
_CLEARLY_NEARER = 0.5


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
        self._has_warned = False

    def can_read(self, text: str) -> bool:
        """To an English model, all texts in another language look alike."""
        return is_english(text) or self.is_multilingual

    def warn_of(self, error: EmbedderError) -> None:
        """Say once that words stand in for the model. A missing package is told once a clone."""
        if self._has_warned:
            return
        self._has_warned = True
        if missing_package():
            told = self._path.with_name(_TOLD_FILE)
            if told.exists() or isinstance(self.embedder, OfflineEmbedder):  # Nobody sees a hook.
                return
            with suppress(OSError):
                told.parent.mkdir(parents=True, exist_ok=True)
                told.touch()
        logging.getLogger("skillbook").warning("%s Lessons are compared by their words.", error)

    @cached_property
    def is_multilingual(self) -> bool:
        if self.embedder.model == DEFAULT_MODEL:
            return False
        rows = self.of([_MEANING, _OTHER_MEANING, *_TRANSLATIONS])
        return bool((rows[2:] @ (rows[0] - rows[1])).mean() >= _CLEARLY_NEARER)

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

    def saved(self, name: str) -> bytes | None:
        key = self._key(f"\0{name}")
        return self._read([key]).get(key)

    def save(self, name: str, data: bytes) -> None:
        """For something that was put together from this model's vectors."""
        self._write({self._key(f"\0{name}"): data})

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
