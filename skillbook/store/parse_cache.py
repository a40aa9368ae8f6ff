"""A cache of parsed files, in memory and in SQLite. Deleting it changes no answer."""

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillbook.files import FileStamp, file_stamp

if TYPE_CHECKING:
    import sqlite3

# A file can change twice within one tick of its timestamp, so a young file is read again.
_MIN_AGE_NANOSECONDS = 2_000_000_000
_FINE_TICK_NANOSECONDS = 20_000_000
# Change the number when what a parser returns changes.
_VERSION = 4
_to_json = json.JSONEncoder(default=str, check_circular=False).encode


class ParseCache:
    def __init__(self, folder: Path | None, name: str = "files") -> None:
        self._file = folder / f"{name}-{_VERSION}.sqlite" if folder else None
        self._known: dict[str, tuple[FileStamp, Any]] = {}
        self._loaded = False

    @cached_property
    def of_tombstones(self) -> "ParseCache":
        """A small cache apart, because reading one skill should not load this whole one."""
        return ParseCache(self._file and self._file.parent, "tombstones")

    def parsed(
        self,
        place: Callable[[str], str],
        paths: Iterable[str],
        parse: Callable[[str], Any],
        stamps: dict[str, FileStamp] | None = None,
    ) -> dict[str, Any]:
        """`parse(path)` for each file that exists, called only for those that have changed.

        `stamps` receives each file's stamp from before it was read, or an empty one if the file
        is so young that a change might keep its stamp.
        """
        self._load()
        found, fresh = {}, []
        now = time.time_ns()
        for path in paths:
            try:
                stamp = file_stamp(place(path))
                if stamps is not None:
                    stamps[path] = stamp if abs(now - stamp[0]) > _tick_of(stamp) else ()
                known = self._known.get(path)
                if known and known[0] == stamp:
                    found[path] = known[1]
                    continue
                found[path] = value = parse(path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            if now - stamp[0] > _MIN_AGE_NANOSECONDS:
                self._known[path] = (stamp, value)
                fresh.append((os.fsencode(path), _to_json((path, stamp, value))))
        if fresh:
            with self._database() as database:
                database.executemany("replace into files values (?, ?)", fresh)
        return found

    def _load(self) -> None:
        if not self._loaded:
            self._loaded = True
            with self._database() as database:
                rows = ",".join(row for (row,) in database.execute("select row from files"))
                for path, stamp, value in json.loads(f"[{rows}]"):
                    self._known[path] = (tuple(stamp), value)

    @contextlib.contextmanager
    def _database(self) -> Iterator["sqlite3.Connection"]:
        """Any fault of the cache only costs speed, so none reaches the caller."""
        import sqlite3

        with contextlib.closing(self._connect()) as database:
            try:
                with database:
                    yield database
            except sqlite3.OperationalError:
                pass  # Busy, read-only or full.
            except (sqlite3.DatabaseError, ValueError, TypeError):
                self._known.clear()
                self._discard()

    def _connect(self) -> "sqlite3.Connection":
        import sqlite3

        schema = "create table if not exists files (path blob primary key, row text)"
        if self._file:
            try:
                self._file.parent.mkdir(parents=True, exist_ok=True)
                with contextlib.ExitStack() as on_failure:
                    database = sqlite3.connect(self._file, timeout=0.2)
                    on_failure.callback(database.close)
                    database.execute("pragma synchronous = off")
                    database.execute(schema)
                    on_failure.pop_all()
                return database
            except (OSError, sqlite3.OperationalError):
                pass
            except sqlite3.DatabaseError:
                self._discard()
        database = sqlite3.connect(":memory:")
        database.execute(schema)
        return database

    def _discard(self) -> None:
        if self._file:
            with contextlib.suppress(OSError):
                self._file.unlink()


def _tick_of(stamp: FileStamp) -> int:
    """Some file systems keep only whole seconds."""
    return _FINE_TICK_NANOSECONDS if stamp[0] % 10**9 else _MIN_AGE_NANOSECONDS
