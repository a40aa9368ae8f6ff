"""Learn from the tasks that end at about the same time in one commit.

The thread that does it ends when the queue is empty, and Python waits for it at exit.
"""

import concurrent.futures.thread  # noqa: F401 (it must register its exit handler first)
import logging
import os
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from skillbook.book import Book
from skillbook.errors import SkillbookError
from skillbook.learning.report import LearnReport
from skillbook.tasks.queue import QueuedTask, TaskQueue

_SHORT_PAUSE_SECONDS, _LONG_PAUSE_SECONDS = 0.02, 0.1
_GATHER_SECONDS = 1.0
_THREAD = "skillbook-learn"
_log = logging.getLogger("skillbook")


class Batches:
    def __init__(self, book: Book) -> None:
        self._queue = TaskQueue(book)
        self._adding = threading.Lock()
        self._lock = threading.Lock()
        self._next: list[Future[LearnReport]] = []
        self._is_awaited = self._is_working = False

    def add(self, task: QueuedTask, *, waits: bool) -> Future[LearnReport]:
        """It returns once the task is on disk. When the queue is full, it first makes room."""
        learned: Future[LearnReport] = Future()
        learned.set_running_or_notify_cancel()  # One who stops waiting cancels nothing.
        if lost := self._save(task):
            _log.warning("The task %s is not learned: %s", task.run.id, lost)
            learned.set_result(LearnReport(stopped=lost))
            return learned
        with self._lock:
            self._next.append(learned)
            self._is_awaited |= waits
            starts, self._is_working = not self._is_working, True
        if starts:
            try:
                threading.Thread(target=self._work, name=_THREAD, daemon=False).start()
            except RuntimeError:  # Python is exiting.
                self._work()
        return learned

    def _save(self, task: QueuedTask) -> str | None:
        """Why it could not be kept, if so. That is no reason to fail the agent's own work."""
        with self._adding:
            if self._queue.is_full():
                why = self._learn().stopped
                if self._queue.is_full():
                    return f"the queue is full; {why or 'delete the tasks that were set aside'}"
            try:
                self._queue.add(task)
            except OSError as error:
                return f"cannot write {error.filename}: {error.strerror}"
        return None

    def _work(self) -> None:
        while True:
            self._gather()
            with self._lock:
                batch, self._next, self._is_awaited = self._next, [], False
            report = self._learn()
            for learned in batch:
                with suppress(RuntimeError):  # Its event loop has closed.
                    learned.set_result(report)
            with self._lock:
                if not self._next:
                    self._is_working = False
                    return

    def _gather(self) -> None:
        """While tasks keep ending, or nobody waits, but never for long. A lone task goes soon."""
        deadline = time.monotonic() + _GATHER_SECONDS
        while time.monotonic() < deadline and threading.main_thread().is_alive():
            before = len(self._next)
            time.sleep(_SHORT_PAUSE_SECONDS if before == 1 else _LONG_PAUSE_SECONDS)
            if self._is_awaited and len(self._next) == before:
                return

    def _learn(self) -> LearnReport:
        try:
            return self._queue.learn()
        except Exception as error:  # Whatever it is, those who wait must be told.
            is_expected = isinstance(error, SkillbookError | OSError)
            _log.warning("Tasks stay in the queue: %s", error, exc_info=not is_expected)
            return LearnReport(stopped=str(error))


def batches_of(book: Book) -> Batches:
    return _batches(book.path, os.getpid())


@lru_cache(maxsize=64)
def _batches(book: Path, process: int) -> Batches:
    return Batches(Book.open(book))


def _wait_for_learning() -> None:
    for thread in threading.enumerate():
        if thread.name == _THREAD:
            thread.join()


# A model's client needs thread pools, and those have closed by the time that `atexit` runs.
with suppress(AttributeError, RuntimeError):
    threading._register_atexit(_wait_for_learning)  # type: ignore[attr-defined]
