"""Commit hand edits as they are saved, and learn from runs as they arrive.

An event only means "look again". What happens follows from the files, and only once they have
been still for a moment, so a lost event, a save in two steps or our own commit does no harm.
"""

import logging
import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

from skillbook.book import Book
from skillbook.errors import GitError, InvalidError, NotFoundError, SkillbookError
from skillbook.learning.report import LearnReport
from skillbook.learning.traces import find_run_files
from skillbook.lint import Finding, lint
from skillbook.model.result import DeltaResult
from skillbook.store.locate import CONFIG_FILE
from skillbook.store.store import Store
from skillbook.store.worktree import is_editor_file

_STILL_SECONDS = 0.7
_LOOK_ANYWAY_SECONDS = 5.0

News = DeltaResult | Finding | LearnReport | SkillbookError
_Stamps = dict[Path, tuple[int, int] | None]


class _Look(NamedTuple):
    place: tuple[str | None, str | None]
    """The branch and its commit."""
    edits: _Stamps
    runs: _Stamps


class Watcher:
    def __init__(self, book: Book, runs: Path | None = None, outcome: str | None = None) -> None:
        self._book, self._store, self._outcome = book, Store(book.path), outcome
        self._runs = runs and runs.expanduser().resolve()
        if self._runs and not self._runs.is_dir():
            raise NotFoundError(f"{runs} is not a folder; make it, or name the folder of runs")
        if self._runs and self._is_the_books(self._runs):
            raise InvalidError(f"{runs} is one of the book's own folders; drop runs elsewhere")
        self._done = _Look((None, None), {}, {})
        self._standing: set[object] = set()
        """What was said last time and still holds, so that it is not said again."""
        self._failure: str | None = None

    def follow(self) -> Iterator[News]:
        """For ever."""
        roots = [self._book.path / root for root in self._store.layout.live_roots]
        with _alarm([*roots, *filter(None, [self._runs])]) as alarm:
            while True:
                alarm.clear()
                yield from self.catch_up()
                alarm.wait(_LOOK_ANYWAY_SECONDS)

    def catch_up(self, still_for: float = _STILL_SECONDS) -> list[News]:
        """Deal with whatever has changed and is no longer changing."""
        news: list[News] = []
        try:
            first = self._look()
            # A SKILL.md that is away may be in the middle of a save, which only time tells.
            away = any(p.name == "SKILL.md" and not stamp for p, stamp in first.edits.items())
            if first == self._done and not away:
                return []
            time.sleep(still_for)
            look = self._look()
            if look.place[0] is None:
                raise GitError("HEAD is on no branch; watching goes on once it is on one")
            if look[:2] == first[:2] and (away or look[:2] != self._done[:2]):
                news += self._commit(look)
            news += self._learn({p: s for p, s in look.runs.items() if first.runs.get(p) == s})
            self._failure = None
        except (SkillbookError, OSError) as error:
            news += [SkillbookError(str(error))] if str(error) != self._failure else []
            self._failure = str(error)
        return news

    def _look(self) -> _Look:
        status = self._store.git.status([CONFIG_FILE, *self._store.layout.live_roots])
        edits = _stamps(self._book.path / path for path in status.changed)
        return _Look((status.branch, status.head), edits, _stamps(self._dropped()))

    def _commit(self, look: _Look) -> list[News]:
        done = self._book.commit()
        self._done = self._done._replace(place=look.place, edits=look.edits)
        folders = {path.parent for path in look.edits}
        findings = [
            found
            for found in (lint(self._book.path) if look.edits else ())
            if Path(found.path).parent in folders - {self._book.path}
            or Path(found.path) in look.edits
        ]
        refusals = [r for r in done.results if r.outcome not in ("applied", "held")]
        said, self._standing = self._standing, {*refusals, *findings}
        fresh = replace(done, results=tuple(r for r in done.results if r not in said))
        return [*([fresh] if fresh.results else []), *(f for f in findings if f not in said)]

    def _learn(self, still: _Stamps) -> list[News]:
        changed = {path for path, stamp in still.items() if self._done.runs.get(path) != stamp}
        runs = find_run_files([self._runs]) if changed and self._runs else []
        # A file that is no run may give the outcome, or one step, of the run beside it.
        folders = {path.parent for path in changed.difference(runs)}
        ready = [
            run
            for run in runs
            if run in changed or (run in still and run.parent in folders) or run in folders
            if run in still or run != self._runs
        ]
        news: list[News] = [self._book.learn(ready, outcome=self._outcome)] if ready else []
        self._done = self._done._replace(runs=still)
        return news

    def _dropped(self) -> Iterator[Path]:
        for folder, folders, names in os.walk(self._runs) if self._runs else ():
            folders[:] = [
                n for n in folders if n[0] != "." and not self._is_the_books(Path(folder, n))
            ]
            whole = (name for name in names if not name.endswith((".part", ".crdownload")))
            yield from (Path(folder, name) for name in whole if name[0] != ".")

    def _is_the_books(self, path: Path) -> bool:
        root = self._book.path
        return path.is_relative_to(root) and self._store.layout.owns(
            path.relative_to(root).as_posix()
        )


def _stamps(paths: Iterable[Path]) -> _Stamps:
    stamps: _Stamps = {}
    for path in (path for path in paths if not is_editor_file(path.as_posix())):
        try:
            stat = path.lstat()
            stamps[path] = stat.st_mtime_ns, stat.st_size
        except (FileNotFoundError, NotADirectoryError):
            stamps[path] = None
    return stamps


@contextmanager
def _alarm(folders: list[Path]) -> Iterator[threading.Event]:
    alarm, observer = threading.Event(), Observer()

    class Ring(FileSystemEventHandler):
        def on_any_event(self, event: FileSystemEvent) -> None:
            # Looking opens files and runs git, and must not ring in its turn.
            in_git = ".git" in Path(os.fsdecode(event.src_path)).parts
            if not (in_git or event.event_type in ("opened", "closed_no_write")):
                alarm.set()

    observer.start()
    try:
        for folder in filter(Path.is_dir, folders):
            observer.schedule(Ring(), str(folder), recursive=True)
    except OSError as error:
        logging.getLogger("skillbook").warning(
            "the system reports no changes (%s), so a save takes a few seconds to be seen", error
        )
    try:
        yield alarm
    finally:
        observer.stop()
        observer.join()
