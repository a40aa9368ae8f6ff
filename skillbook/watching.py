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
from skillbook.domain.result import DeltaResult
from skillbook.errors import GitError, InvalidError, NotFoundError, SkillbookError
from skillbook.learning.report import LearnReport
from skillbook.learning.traces import find_run_files
from skillbook.lint import Finding, lint
from skillbook.options import RunOutcome
from skillbook.store.locate import CONFIG_FILE
from skillbook.store.worktree import is_editor_file

_STILL_SECONDS = 0.7
_POLL_SECONDS = 5.0

WatchEvent = DeltaResult | Finding | LearnReport | SkillbookError
_Stamps = dict[Path, tuple[int, int] | None]


class _Scan(NamedTuple):
    head: tuple[str | None, str | None]
    """The branch and its commit."""
    edits: _Stamps
    runs: _Stamps


class Watcher:
    def __init__(
        self, book: Book, runs: Path | None = None, outcome: RunOutcome | None = None
    ) -> None:
        self._book, self._store, self._outcome = book, book._store, outcome
        self._runs = runs and runs.expanduser().resolve()
        if self._runs and not self._runs.is_dir():
            raise NotFoundError(f"{runs} is not a folder; make it, or name the folder of runs")
        if self._runs and self._is_in_book(self._runs):
            raise InvalidError(f"{runs} is one of the book's own folders; save runs elsewhere")
        self._done = _Scan((None, None), {}, {})
        self._reported: set[object] = set()
        """What was said last time and still holds, so that it is not said again."""
        self._failure: str | None = None

    def follow(self) -> Iterator[WatchEvent]:
        """Yield events until the caller stops."""
        roots = [self._book.path / root for root in self._store.layout.live_roots]
        with _change_signal([*roots, *filter(None, [self._runs])]) as changed:
            while True:
                changed.clear()
                yield from self.catch_up()
                changed.wait(_POLL_SECONDS)

    def catch_up(self, still_for: float = _STILL_SECONDS) -> list[WatchEvent]:
        """Deal with whatever has changed and is no longer changing."""
        events: list[WatchEvent] = []
        try:
            first = self._scan()
            # A SKILL.md that is away may be in the middle of a save, which only time tells.
            away = any(p.name == "SKILL.md" and not stamp for p, stamp in first.edits.items())
            if first == self._done and not away:
                return []
            time.sleep(still_for)
            scan = self._scan()
            if scan.head[0] is None:
                raise GitError("HEAD is on no branch; check out a branch and watching will resume")
            if scan[:2] == first[:2] and (away or scan[:2] != self._done[:2]):
                events += self._commit(scan)
            events += self._learn({p: s for p, s in scan.runs.items() if first.runs.get(p) == s})
            self._failure = None
        except (SkillbookError, OSError) as error:
            events += [SkillbookError(str(error))] if str(error) != self._failure else []
            self._failure = str(error)
        return events

    def _scan(self) -> _Scan:
        status = self._store.git.status([CONFIG_FILE, *self._store.layout.live_roots])
        edits = _stamps(self._book.path / path for path in status.changed)
        return _Scan((status.branch, status.head), edits, _stamps(self._run_files()))

    def _commit(self, scan: _Scan) -> list[WatchEvent]:
        done = self._book.commit()
        self._done = self._done._replace(head=scan.head, edits=scan.edits)
        folders = {path.parent for path in scan.edits}
        findings = [
            found
            for found in (lint(self._book.path) if scan.edits else ())
            if Path(found.path).parent in folders - {self._book.path}
            or Path(found.path) in scan.edits
        ]
        refusals = [r for r in done.results if r.outcome not in ("applied", "held")]
        said, self._reported = self._reported, {*refusals, *findings}
        fresh = replace(done, results=tuple(r for r in done.results if r not in said))
        return [*([fresh] if fresh.results else []), *(f for f in findings if f not in said)]

    def _learn(self, still: _Stamps) -> list[WatchEvent]:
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
        events: list[WatchEvent] = [self._book.learn(ready, outcome=self._outcome)] if ready else []
        self._done = self._done._replace(runs=still)
        return events

    def _run_files(self) -> Iterator[Path]:
        for folder, folders, names in os.walk(self._runs) if self._runs else ():
            folders[:] = [
                n for n in folders if n[0] != "." and not self._is_in_book(Path(folder, n))
            ]
            whole = (name for name in names if not name.endswith((".part", ".crdownload")))
            yield from (Path(folder, name) for name in whole if name[0] != ".")

    def _is_in_book(self, path: Path) -> bool:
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
def _change_signal(folders: list[Path]) -> Iterator[threading.Event]:
    changed, observer = threading.Event(), Observer()

    class SignalChange(FileSystemEventHandler):
        def on_any_event(self, event: FileSystemEvent) -> None:
            # A scan opens files and runs git, and must not trigger another scan.
            in_git = ".git" in Path(os.fsdecode(event.src_path)).parts
            if not (in_git or event.event_type in ("opened", "closed_no_write")):
                changed.set()

    observer.start()
    try:
        for folder in filter(Path.is_dir, folders):
            observer.schedule(SignalChange(), str(folder), recursive=True)
    except OSError as error:
        logging.getLogger("skillbook").warning(
            "the system reports no changes (%s), so a save takes a few seconds to be seen", error
        )
    try:
        yield changed
    finally:
        observer.stop()
        observer.join()
