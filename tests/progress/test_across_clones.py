import pytest

from skillbook import Book
from skillbook.store.layout import Layout


def count_up(book, times):
    return book.apply([{"op": "increment", "path": "n"}] * times)


def files(book, key="n"):
    return list((book.path / "state" / key).iterdir())


@pytest.fixture
def clock_at(monkeypatch):
    return lambda year: monkeypatch.setattr(
        "skillbook.domain.change.now", lambda: f"{year}-01-01T00:00:00.000000Z"
    )


def test_what_two_clones_did_all_survives(book, clone, pull):
    book.state.set("n", 3)
    book.sessions.start("s", next=["a", "b"])
    book.features.add("f", "A feature", steps="one")
    other = clone(book, "other")
    for who, item in ((book, "a"), (other, "b")):
        who.state.increment("n")
        who.state.append("log", "same")
        who.sessions.update("s", completed=item)
    other.features.update("f", steps="two")
    book.features.verify("f", 1)
    assert book.features.complete("f").ok

    pull(book, other)
    pull(other, book)

    for who in (book, other):
        assert who.state.get() == {"log": ["same", "same"], "n": 5}
        assert who.sessions.get("s").completed == ("a", "b")
        assert who.features.get("f").status == "in-progress"


def test_a_slow_clock_does_not_lose_a_later_change(book, clock_at):
    clock_at(2090)
    book.state.set("mode", "first")
    book.sessions.start("first")
    clock_at(2001)
    book.state.set("mode", "second")
    book.undo(book.state.set("mode", "third").delta)
    book.sessions.start("second")

    assert book.state.get("mode") == "second"
    assert book.sessions.resume().session.id == "second"


def test_a_change_that_no_longer_fits_is_reported_until_it_is_settled(book, clone, pull, caplog):
    other = clone(book, "other")
    book.state.set("n", "many")
    lost = other.state.increment("n")
    pull(book, other)

    assert book.state.get("n") == "many"
    assert lost.delta in caplog.text
    caplog.clear()
    book.state.set("n", 2)
    assert (book.state.get("n"), caplog.text) == (2, "")


def test_compaction_keeps_what_a_late_branch_and_undo_need(book, clone, pull):
    late = clone(book, "late")
    count_up(book, 10)
    late.state.set("n", 100)
    second = count_up(book, 10)
    book.merge()
    assert (len(files(book)), book.state.get("n")) == (1, 20)

    pull(book, late)
    assert book.state.get("n") == 110
    book.undo(second.delta)
    assert book.state.get("n") == 100


def test_only_the_trunk_compacts_and_a_second_squash_counts_nothing_twice(book, git):
    git(book.path, "switch", "-qc", "work")
    count_up(book, 20)
    book.merge()
    assert len(files(book)) == 20
    git(book.path, "switch", "-q", "main")

    for _ in range(2):
        git(book.path, "merge", "--squash", "work")
        git(book.path, "commit", "-qm", "Squash")
        assert book.state.get("n") == 20
        book.merge()
        assert (len(files(book)), book.state.get("n")) == (1, 20)


@pytest.mark.parametrize("size", [0, 150, 250, 2000])
def test_two_clones_that_both_compact_merge_with_plain_git(book, clone, pull, size):
    """Git must not take a packed file for renamed to a later record with the same text."""
    line = {"op": "append", "path": "log", "value": "x" * size}
    book.apply([line] * 16)
    other = clone(book, "other")
    for who in (book, other):
        who.apply([line] * 2)
        who.merge()
        who.apply([line] * 2)
    assert (len(files(book, "log")) == 3) == (size <= 150)

    pull(book, other)
    book.merge()

    assert len(book.state.get("log")) == 24


def test_a_reader_misses_nothing_while_files_are_packed(book, monkeypatch):
    count_up(book, 20)
    read = Layout.read

    def pack_first(layout, path):
        if path.startswith("state/"):
            monkeypatch.setattr(Layout, "read", read)
            Book.open(book.path).merge()
        return read(layout, path)

    monkeypatch.setattr(Layout, "read", pack_first)
    assert book.state.get("n") == 20
    assert len(files(book)) == 1


def test_sync_brings_every_clone_to_the_same_count(book, git, tmp_path):
    git(tmp_path, "clone", "-q", "--bare", str(book.path), "remote.git")
    for name in "ab":
        git(tmp_path, "clone", "-q", "remote.git", name)
    books = [Book.open(tmp_path / name) for name in "ab"]
    for who in books:
        count_up(who, 17)
    for who in (*books, books[0]):
        who.sync()

    assert [who.state.get("n") for who in books] == [34, 34]
    assert len(files(books[0])) <= 2
