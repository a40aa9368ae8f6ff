"""Git packs a book's repository by itself."""

import time

import pytest

from tests.lessons import JITTER


@pytest.fixture
def packs(book, git, monkeypatch):
    """Gives the number of packs, in a book that has one too many."""
    git(book.path, "repack", "-d")
    book.add(JITTER, name="jitter")
    git(book.path, "repack", "-d")
    git(book.path, "config", "gc.autoPackLimit", "1")
    git(book.path, "config", "maintenance.strategy", "gc")
    monkeypatch.setattr("skillbook.git.transaction._COMMITS_BETWEEN_CHECKS", 1)
    return lambda: len(list(book.path.glob(".git/objects/pack/pack-*.pack")))


def test_a_warning_from_the_last_packing_does_not_stop_the_next(book, git, packs):
    git(book.path, "config", "gc.autoDetach", "true")
    log = book.path / ".git/gc.log"
    log.write_text("warning: There are too many unreachable loose objects\n")
    book.vote("jitter", "helpful")
    deadline = time.monotonic() + 60
    while log.exists():
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert packs() == 1


@pytest.mark.parametrize(
    ("key", "value", "left"),
    [("maintenance.auto", "true", 1), ("maintenance.auto", "Off", 2), ("gc.auto", "0", 2)],
)
def test_the_user_can_switch_packing_off(book, git, packs, key, value, left):
    git(book.path, "config", key, value)
    book.vote("jitter", "helpful")
    assert packs() == left
