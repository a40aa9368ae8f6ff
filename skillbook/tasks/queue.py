"""Finished tasks, a file each, until their commit has landed. Any process may learn from them.

A file holds messages as they were sent, so only its owner may read the folder.
"""

import json
import logging
import os
import threading
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import filelock

from skillbook.book import Book
from skillbook.domain.actor import Actor
from skillbook.domain.ids import random_token
from skillbook.domain.run import Run, Step
from skillbook.errors import SkillbookError
from skillbook.files import write_atomically
from skillbook.learning.intake import Source
from skillbook.learning.llm.interface import SetupError
from skillbook.learning.llm.spending import charged_to_hooks, hook_tokens_left
from skillbook.learning.observations import Observation, Observations
from skillbook.learning.report import LearnReport, Unlearned
from skillbook.options import LearnOptions

MOST_WAITING = 1_000
_LOCK_WAIT_SECONDS = 900
_log = logging.getLogger("skillbook")


@dataclass(frozen=True, slots=True)
class QueuedTask:
    agent: str
    namespace: str | None
    run: Run
    seen: Observations


class TaskQueue:
    def __init__(self, book: Book) -> None:
        self._book = book
        self._unasked = book._queue if book.in_tree else book
        self._folder = book._store.local_folder / "tasks"

    def waiting(self) -> list[Path]:
        """Oldest first."""
        return sorted(self._folder.glob("[0-9]*.json"))

    def is_full(self) -> bool:
        """What was set aside counts too."""
        return self._folder.is_dir() and len(os.listdir(self._folder)) >= MOST_WAITING

    def add(self, task: QueuedTask) -> None:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        data = json.dumps(asdict(task), default=list).encode()
        write_atomically(self._folder / f"{time.time_ns()}-{random_token(8)}.json", data)

    def learn(self, *, dry_run: bool = False, commits: bool = False) -> LearnReport:
        """One write for each agent. After a kill, learning a task again counts nothing twice.

        In a code repository the changes are only queued, unless a person has asked for `commits`.
        """
        if not self._folder.is_dir():
            return LearnReport()
        try:
            with filelock.FileLock(self._folder.with_suffix(".lock"), _LOCK_WAIT_SECONDS):
                return self._learn_all(self._book if commits else self._unasked, dry_run)
        except filelock.Timeout:
            raise SkillbookError(
                f"another process is still learning from the tasks of {self._book.path}; "
                "try again later"
            ) from None

    def _learn_all(self, book: Book, dry_run: bool) -> LearnReport:
        report = LearnReport()
        by_agent: dict[tuple[str, str | None], dict[Path, QueuedTask]] = {}
        for path in self.waiting():
            try:
                task = _read(path)
                by_agent.setdefault((task.agent, task.namespace), {})[path] = task
            except (ValueError, KeyError, TypeError, AttributeError):
                report += _set_aside(path, "it is damaged", dry_run)
        for (agent, namespace), tasks in by_agent.items():
            reader = replace(book._reader, actor=Actor(agent, True, namespace))
            report += _learn_together(Book(reader), tasks, dry_run)
        return report


def _learn_together(book: Book, tasks: dict[Path, QueuedTask], dry_run: bool) -> LearnReport:
    """A task that breaks learning is set aside, so that it does not hold up the others."""
    runs = [task.run for task in tasks.values() if task.run.steps]
    try:
        report = _learn(book, [*runs, *(task.seen for task in tasks.values())], dry_run)
        fault = next((r.reason for r in report.results if r.op == "learn"), None)
    except (SkillbookError, OSError):
        raise  # The book is at fault, and the tasks can wait.
    except Exception as error:
        if _is_exiting():
            raise
        fault = f"{type(error).__name__}: {error}"
    if not fault:
        for path in () if dry_run else tasks:
            path.unlink()
        return report
    if len(tasks) == 1:
        return _set_aside(next(iter(tasks)), fault, dry_run)
    halves = (dict([*tasks.items()][start::2]) for start in (0, 1))
    return sum((_learn_together(book, half, dry_run) for half in halves), LearnReport())


def _learn(book: Book, sources: list[Source], dry_run: bool) -> LearnReport:
    """Nobody watches the cost, so the hooks' cap holds. Votes never wait for a model."""
    options: LearnOptions = {"captured": True, "max_tokens": hook_tokens_left()}
    try:
        with charged_to_hooks():
            report = book.learn(sources, dry_run=dry_run, **options)
    except SetupError as error:
        report = LearnReport(stopped=str(error))
    for item in report.unlearned:
        if item.code == "bad-reply":
            _log.warning("The task %s taught no lesson: %s", item.run, item.reason)
    if not report.stopped:
        return report
    if _is_exiting():  # That may be why the model failed, so the next process asks it again.
        raise SkillbookError(report.stopped)
    _log.warning("Tasks are learned without the model: %s", report.stopped)
    roles = dict.fromkeys(("default", "judge"), "none")
    rest = book.learn(sources, dry_run=dry_run, captured=True, model=roles)
    return replace(report, unlearned=()) + rest


def _is_exiting() -> bool:
    """Python then refuses the new threads that a model's client may need."""
    return not threading.main_thread().is_alive()


def _read(path: Path) -> QueuedTask:
    saved = json.loads(path.read_bytes())
    run, seen = saved["run"], saved["seen"]
    steps = tuple(Step(**step) for step in run["steps"])
    by_skill = {id: Observation(**fields) for id, fields in seen["by_skill"].items()}
    return QueuedTask(
        saved["agent"],
        saved["namespace"],
        Run(**run | {"steps": steps}),
        Observations(**seen | {"by_skill": by_skill, "voted_on": frozenset(seen["voted_on"])}),
    )


def _set_aside(path: Path, why: str, dry_run: bool) -> LearnReport:
    aside = path if dry_run else path.rename(path.with_suffix(".failed"))
    reason = f"a task could not be learned ({why}); look at {aside}, and delete it"
    _log.warning("%s", reason)
    return LearnReport(unlearned=(Unlearned("failed", None, reason),))
