"""The process that a hook leaves behind for slow work. It ends when the work does."""

import contextlib
import sys
from pathlib import Path

import filelock

from skillbook.agents.hooks.queue import learn_due
from skillbook.agents.hooks.state import HookState
from skillbook.book import Book
from skillbook.git.repository import find_repository
from skillbook.stale.history import keep_history, kept_history, read_history


def embed(book: Book) -> None:
    """Fetch the model and fill the cache of vectors, as any search does."""
    book.search("prepare the vectors", 1)


def _work(job: str, hook_state: HookState) -> None:
    book = Book.open(hook_state.book)
    if job == "learn":
        learn_due(book)
    with (
        contextlib.suppress(filelock.Timeout),
        filelock.FileLock(hook_state.folder / "embed.lock", 0),
    ):
        embed(book)


def _read_history(checkout: Path) -> None:
    if repository := find_repository(checkout):
        keep_history(repository, read_history(repository, kept_history(repository)))


def _main(job: str, book: str, checkout: str = "") -> None:
    hook_state, step = HookState(Path(book)), "the background worker"
    try:
        if job == "history":
            _read_history(Path(checkout))
        else:
            _work(job, hook_state)
        hook_state.clear_failure(step)
    except Exception as error:  # It has no terminal; `doctor` shows this.
        hook_state.note_failure(step, error)


if __name__ == "__main__":
    _main(*sys.argv[1:])
