import shutil

import pytest

from skillbook import Book
from skillbook.agents.hooks.event import HookEvent
from skillbook.agents.hooks.handlers import handle
from skillbook.agents.hooks.state import HookState


@pytest.fixture
def new_book(tmp_path, _new_book):
    return lambda name: Book.open(shutil.copytree(_new_book, tmp_path / name))


@pytest.fixture
def company(new_book):
    return new_book("company")


@pytest.fixture
def all_in_git(git):
    """Every commit message, path and text that a push of the book could send."""
    return lambda book: git(book.path, "log", "--all", "-p")


@pytest.fixture
def hook(book):
    def send(event, session="one", **fields):
        sent = {"session_id": session, "cwd": str(book.path), **fields}
        return handle(HookEvent([event, "--agent", "claude-code"], sent), HookState(book.path))

    return send
