"""When a lesson holds, and what the book knew at an earlier time."""

from datetime import UTC, date, datetime, timedelta

import pytest

from skillbook import Book, InvalidError, NotFoundError
from skillbook.domain.dates import today

OLD_API = "Send invoices to the v1 billing endpoint."
NEW_API = "Upload receipts through the storage gateway with a signed URL."
JITTER = "Add random jitter to cache TTLs."


def ids(skills):
    return {skill.id for skill in skills}


@pytest.fixture
def dated(book):
    old = book.add(OLD_API, valid_from="2020-01-01", valid_until="2020-12-31").id
    new = book.add(NEW_API, valid_from="2999-01-01").id
    return book, old, new


@pytest.fixture
def history(tmp_path, monkeypatch):
    """A book that was started in January, and changed at noon on the 10th of later months."""

    def on(month):
        noon = datetime(2024, month, 10, 12).astimezone().isoformat()
        monkeypatch.setenv("GIT_COMMITTER_DATE", noon)
        monkeypatch.setenv("GIT_AUTHOR_DATE", noon)

    on(1)
    book = Book.init(tmp_path / "book")
    on(2)
    jitter = book.add(JITTER).id
    billing = book.add(OLD_API, valid_until="2024-06-30").id
    on(3)
    book.vote(jitter, "helpful")
    on(4)
    book.update(jitter, "Add random jitter to cache TTLs, of about a tenth.")
    on(5)
    book.reject(jitter, "we have no cache")
    return book, jitter, billing


def test_what_has_expired_or_not_begun_is_on_no_read_path(dated):
    book, old, new = dated
    assert book.list() == book.search(OLD_API) == book.search(NEW_API) == []
    assert book.context() == ""
    for ref in (old, new):
        with pytest.raises(NotFoundError, match="is not valid on"):
            book.get(ref)
        with pytest.raises(NotFoundError):
            book.get_file(ref, "SKILL.md")
        assert book.get(ref, any_state=True).id == book.why(ref).skill.id == ref


@pytest.mark.parametrize(
    ("day", "holds"),
    [("2019-12-31", False), ("2020-01-01", True), ("2020-12-31", True), ("2021-01-01", False)],
)
def test_both_ends_are_included(dated, day, holds):
    book, old, _ = dated
    assert ids(book.list(valid_at=day)) == ({old} if holds else set())


def test_a_lesson_holds_through_its_last_day(book):
    last = book.add(JITTER, valid_until=today()).id
    book.add(OLD_API, valid_until=today() - timedelta(days=1))
    assert ids(book.list()) == {last}


def test_valid_at_works_on_every_read_path_and_in_every_spelling(dated):
    book, old, _ = dated
    spellings = ("2020-06-15", "2020/6/15", "15 June 2020", "Jun 15th, 2020", "2020-06-15T09:00Z")
    for day in (*spellings, date(2020, 6, 15), datetime(2020, 6, 15, 9, tzinfo=UTC)):
        assert ids(book.list(valid_at=day)) == {old}
    day = "2020-06-15"
    assert ids(book.search("billing endpoint for invoices", valid_at=day)) == {old}
    assert ids(book.context(valid_at=day).skills) == {old}
    assert book.get(old, valid_at=day).body == OLD_API
    assert OLD_API.encode() in book.get_file(old, "SKILL.md", valid_at=day)


@pytest.mark.parametrize("day", ["01/02/2020", "2020-02-30", "soon"])
def test_a_date_with_no_single_meaning_is_refused(book, cli, day):
    for flag in ("--valid-at", "--as-of"):
        ran = cli("list", flag, day, "--book", book.path)
        assert ran.code == 1
        assert day in ran.err and "YYYY-MM-DD" in ran.err


def test_a_date_typed_into_the_file_is_honoured_and_a_bad_one_hides_the_skill(book, cli):
    path = book.path / book.get(book.add(JITTER).id).path
    text = path.read_text()
    for typed, warned in (("2020-01-31", False), ("31 Jan 2020", False), ("01/02/2020", True)):
        path.write_text(text.replace("metadata:\n", f"metadata:\n  Valid_Until: {typed}\n"))
        ran = cli("list", "--json", "--book", book.path)
        assert ran.json["skills"] == []
        assert ("bad valid-until" in ran.err) == warned


def test_as_of_gives_the_text_counters_and_state_of_that_day(history):
    book, jitter, billing = history
    assert book.as_of("2024-02-09").list() == []
    assert ids(book.as_of("2024-02-10").list()) == {jitter, billing}
    assert book.as_of(date(2024, 3, 9)).get(jitter).helpful == 0
    march = book.as_of("10 March 2024")
    assert (march.get(jitter).helpful, march.get(jitter).body) == (1, JITTER)
    assert ids(march.search("cache expiry jitter")) == {jitter}
    assert f"[{jitter}] helpful=1" in march.context()
    assert len(march.why(jitter).votes) == 1
    assert b"tenth" in book.as_of("2024-04-10").get_file(jitter, "SKILL.md")
    assert ids(book.as_of("2024-05-10").list()) == {billing}


def test_as_of_takes_a_time_of_day_and_any_revision(history, git):
    book, jitter, _ = history
    assert book.as_of("2024-03-10T11:59").get(jitter).helpful == 0
    assert book.as_of("2024-03-10 12:00").get(jitter).helpful == 1
    git(book.path, "tag", "-a", "-m", "A release", "v1", "HEAD~2")
    for revision in ("HEAD~2", "v1", git(book.path, "rev-parse", "--short", "HEAD~2")):
        assert book.as_of(revision).get(jitter).body == JITTER


def test_what_was_known_and_what_held_are_separate_questions(history, cli):
    book, jitter, billing = history
    assert book.list() == []
    assert ids(book.list(valid_at="2024-03-01")) == {billing}
    assert ids(book.as_of("HEAD~1").list()) == {jitter, billing}
    ran = cli(
        "list", "--as-of", "2024-03-01", "--valid-at", "2024-07-01", "--json", "--book", book.path
    )
    assert [skill["id"] for skill in ran.json["skills"]] == [jitter]


def test_the_past_is_read_only_and_leaves_the_checkout_alone(history, git):
    book, jitter, _ = history
    head = git(book.path, "rev-parse", "HEAD")
    with pytest.raises(InvalidError, match="can only be read"):
        book.as_of("HEAD~1").vote(jitter, "harmful")
    with pytest.raises(NotFoundError, match="no commit from before"):
        book.as_of("2023-01-01")
    for hostile in ("--output=x", "HEAD:skillbook.toml", "HEAD~99"):
        with pytest.raises(NotFoundError):
            book.as_of(hostile)
    assert (git(book.path, "rev-parse", "HEAD"), git(book.path, "status", "-s")) == (head, "")


def test_as_of_in_a_book_that_joined_a_project_later(tmp_path, git):
    git(tmp_path, "init")
    git(tmp_path, "commit", "--allow-empty", "-m", "Start the project")
    book = Book.init(tmp_path / "docs" / "book", in_tree=True)
    jitter = book.add(JITTER).id
    book.vote(jitter, "helpful")
    assert book.as_of("HEAD~1").get(jitter).helpful == 0
    with pytest.raises(NotFoundError, match="did not exist"):
        book.as_of("HEAD~3")
