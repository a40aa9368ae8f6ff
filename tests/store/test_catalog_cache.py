"""A catalog that a long-running process keeps and updates says what a new one would."""

import random
import shutil
import time

import pytest

from skillbook import Book, GitError
from skillbook.store import catalog_cache, parse_cache
from skillbook.store.catalog import Catalog
from skillbook.store.store import Store
from tests.lessons import JITTER, LESSONS, QUOTING


@pytest.fixture(autouse=True)
def _every_book_is_large(monkeypatch):
    monkeypatch.setattr(catalog_cache, "_LARGE_BOOK", 1)


@pytest.fixture
def old_files(monkeypatch):
    """Files count as settled at once, so nothing is read again just for being young."""
    monkeypatch.setattr(parse_cache, "_FINE_TICK_NANOSECONDS", -1)


def seen(book):
    catalog = book._reader.catalog()
    return {
        "entries": [(key, entry.written, entry.skill) for key, entry in catalog.entries.items()],
        "unreadable": catalog.unreadable,
        "inbox": list(catalog.inbox),
        "current": book._reader.current(),
        "found": [skill.id for skill in book.search(JITTER)],
    }


def skill_text(name, text):
    return f"---\nname: {name}\ndescription: {text}\n---\n{text}\n"


class Changes:
    """Each method is one thing that can happen to a book while a server has it open."""

    def __init__(self, book, git, chance):
        self.book, self.git, self.chance = book, git, chance

    def _writer(self):
        return self.chance.choice((self.book, self.book, Book.open(self.book.path)))

    def _skill(self, state="live"):
        skills = Book.open(self.book.path).list(state=state)
        return self.chance.choice(skills or self.book.list(state="all"))

    def _file(self):
        files = sorted(self.book.path.glob("skills/**/SKILL.md"))
        return self.chance.choice(files)

    def vote(self):
        self._writer().vote(self._skill().id, self.chance.choice(("helpful", "harmful")))

    def add(self):
        self._writer().add(self.chance.choice(LESSONS))

    def add_in_private(self):
        self._writer().as_agent("qa").add(self.chance.choice(LESSONS), scope="agent-private")

    def update(self):
        self._writer().update(
            self._skill().id, f"Wait {self.chance.random()} seconds for the lock."
        )

    def reject(self):
        self._writer().reject(self._skill().id)

    def restore(self):
        self._writer().restore(self._skill("rejected").id)

    def combine(self):
        self._writer().combine([self._skill().id, self._skill().id])

    def queue(self):
        self._writer()._queue.add(self.chance.choice(LESSONS))

    def edit_by_hand(self):
        with self._file().open("a") as file:
            file.write(f"\n{self._skill('rejected').body}\n")

    def break_by_hand(self):
        self._file().write_text("---\nname: [\n")

    def copy_by_hand(self):
        shutil.copytree(self._file().parent, self.book.path / f"skills/copy-{self.chance.random()}")

    def add_by_hand(self):
        name = f"new-{self.chance.randrange(10**6)}"
        (folder := self.book.path / f"skills/group/{name}").mkdir(parents=True)
        (folder / "SKILL.md").write_text(skill_text(name, self.chance.choice(LESSONS)))

    def delete_by_hand(self):
        self._file().unlink()

    def discard_edits(self):
        self.git(self.book.path, "stash", "--include-untracked")

    def commit_edits(self):
        self._writer().commit()

    def vote_and_lose_the_note(self):
        self.vote()
        (self.book.path / ".git/skillbook/book/commits.jsonl").write_text("[[1")

    def switch_branch(self):
        self.git(self.book.path, "switch", "-C", self.chance.choice(("main", "work")))

    def reset(self):
        if int(self.git(self.book.path, "rev-list", "--count", "HEAD")) > 2:
            self.git(self.book.path, "reset", "--hard", "HEAD^")


@pytest.mark.usefixtures("old_files")
@pytest.mark.parametrize("seed", range(3))
def test_an_updated_catalog_equals_a_new_one(book, git, seed):
    book.apply([{"op": "add", "content": text} for text in LESSONS[:8]])
    chance = random.Random(seed)
    changes = Changes(book, git, chance)
    names = [name for name in vars(Changes) if not name.startswith("_")]
    steps = [*names, *["vote"] * 10, "edit_by_hand", "add_by_hand", "update"]
    chance.shuffle(steps)
    seen(book)
    for number, step in enumerate(steps):
        time.sleep(0.005)  # A tick of the file system's clock.
        try:
            getattr(changes, step)()
        except GitError as error:
            assert "uncommitted" in str(error)
        assert seen(book) == seen(Book.open(book.path)), " ".join(steps[: number + 1])


@pytest.mark.usefixtures("old_files")
def test_after_a_write_only_its_own_skill_is_read(book, monkeypatch):
    voted, _ = book.add(JITTER).id, book.add(QUOTING)
    book.list()
    read, read_skill = [], Catalog._skill
    for writer in (book, Book.open(book.path)):
        writer.vote(voted, "helpful")
        with monkeypatch.context() as patch:
            patch.setattr(Catalog, "_skill", lambda *a: read.append(a[1]["id"]) or read_skill(*a))
            book.list()
    assert read == [voted, voted]


@pytest.mark.usefixtures("old_files")
def test_a_huge_book_shows_writes_at_once_and_hand_edits_in_a_second(book, monkeypatch):
    monkeypatch.setattr(catalog_cache, "_HUGE_BOOK", 1)
    voted, edited = book.add(JITTER).id, book.get(book.add(QUOTING).id)
    book.list()
    with (book.path / edited.path).open("a") as file:
        file.write("Edited by hand.\n")
    deadline, votes = time.monotonic() + 1, 0
    while time.monotonic() < deadline:  # Its own writes must not put the check off.
        book.vote(voted, "helpful")
        assert sum(skill.helpful for skill in book.list()) == (votes := votes + 1)
    assert any("Edited by hand." in skill.body for skill in book.list())
    Book.open(book.path).vote(voted, "helpful")
    assert sum(skill.helpful for skill in book.list()) == votes + 1


@pytest.mark.usefixtures("old_files")
def test_what_was_read_during_a_failed_write_is_forgotten(book, monkeypatch):
    monkeypatch.setattr(catalog_cache, "_HUGE_BOOK", 0)
    skill, server = book.add(JITTER).id, Book.open(book.path)

    def read_and_fail(*_):
        assert server.list()[0].helpful == 1
        raise GitError("no space")

    monkeypatch.setattr("skillbook.git.transaction.Transaction._publish", read_and_fail)
    with pytest.raises(GitError):
        book.vote(skill, "helpful")
    assert server.list()[0].helpful == 0


def test_a_young_file_is_read_again_though_its_stamp_is_the_same(book, monkeypatch):
    file, store = book.path / book.get(book.add(JITTER).id).path, Store(book.path)
    stamp = ((int(time.time()) + 1) * 10**9, 0, 0, 0)
    for module in ("files", "store.parse_cache"):
        monkeypatch.setattr(f"skillbook.{module}.file_stamp", lambda _: stamp)
    assert store.catalog().entries
    file.write_text(f"{file.read_text()}Edited by hand.\n")
    assert "Edited by hand." in next(iter(store.catalog().entries.values())).skill.body
