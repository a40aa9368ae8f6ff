"""`merge REF`, which goes by meaning."""

import pytest

from skillbook import Book, GitError, NotFoundError
from tests.lessons import JITTER, LONG, QUOTING, UTC


@pytest.fixture
def diverge(book, git):
    """Do one thing on a branch and another on the trunk, then merge."""

    def call(on_branch, on_trunk):
        git(book.path, "switch", "-c", "work")
        on_branch()
        git(book.path, "switch", "main")
        on_trunk()
        return book.merge("work")

    return call


def test_a_merge_is_one_commit_with_both_parents_and_exact_counters(book, diverge, git, settled):
    skill = book.add(JITTER).id
    result = diverge(lambda: book.vote(skill, "helpful"), lambda: book.vote(skill, "helpful"))
    assert result.commit == git(book.path, "rev-parse", "HEAD")
    assert git(book.path, "rev-parse", "HEAD^2") == git(book.path, "rev-parse", "work")
    assert book.get(skill).helpful == 2
    settled(book)


@pytest.mark.parametrize("rejecting_side", [0, 1])
def test_a_rejection_wins_over_an_edit(book, diverge, settled, rejecting_side):
    skill = book.add(JITTER).id
    acts = [lambda: book.update(skill, "Spread expiry over ten minutes.")]
    acts.insert(rejecting_side, lambda: book.reject(skill, "Wrong"))
    diverge(*acts)
    assert (book.list(), book.review()) == ([], [])
    settled(book)
    assert book.add(JITTER).outcome == "blocked"


@pytest.mark.parametrize("rejecting_side", [0, 1])
@pytest.mark.parametrize(
    "wording", [QUOTING, "Always quote shell variables which might contain spaces."]
)
def test_added_here_and_rejected_there_is_not_live(book, diverge, settled, rejecting_side, wording):
    acts = [lambda: book.add(wording)]
    acts.insert(rejecting_side, lambda: book.reject(book.add(QUOTING).id, "Wrong"))
    diverge(*acts)
    assert book.list() == []
    settled(book)


@pytest.mark.parametrize("name", [None, "jitter"])
def test_one_lesson_added_twice_becomes_one_with_all_evidence(book, diverge, settled, name):
    def add_and_vote():
        book.vote(book.add(JITTER, name=name).id, "helpful")

    diverge(add_and_vote, add_and_vote)
    [skill] = book.list()
    assert skill.helpful == len(book.why(skill.id).votes) == 2
    settled(book)


def test_two_lessons_with_one_name_both_stay(book, diverge, settled):
    diverge(lambda: book.add(JITTER, name="tip"), lambda: book.add(UTC, name="tip"))
    assert book.get("tip").body == UTC
    assert {skill.body for skill in book.list()} == {JITTER, UTC}
    settled(book)


def test_edits_of_different_passages_and_fields_both_apply(book, diverge, settled):
    skill = book.add(LONG, tags=["cache"], description="Move traffic safely.").id
    diverge(
        lambda: book.update(
            skill, LONG.replace("slowly", "in steps"), tags=["deploy"], name="moved"
        ),
        lambda: book.update(skill, LONG.replace("alarms", "pages"), section="checks"),
    )
    merged = book.get(skill)
    assert merged.body == LONG.replace("slowly", "in steps").replace("alarms", "pages")
    assert (merged.name, merged.tags, merged.section) == ("moved", ("deploy",), "checks")
    assert book.review() == []
    settled(book)


def test_of_two_edits_of_one_passage_the_other_can_be_approved(book, diverge, settled):
    skill = book.add(LONG).id
    result = diverge(
        lambda: book.update(skill, LONG.replace("slowly", "in steps")),
        lambda: book.update(skill, LONG.replace("slowly", "by region")),
    )
    [held] = [r for r in result.results if r.outcome == "held"]
    assert "by region" in book.get(skill).body
    book.vote(skill, "helpful")
    assert book.approve(held.id).outcome == "applied"
    assert "in steps" in book.get(skill).body
    settled(book)


def test_an_edit_that_was_squashed_already_is_no_conflict(book, git, settled):
    skill = book.add(LONG).id
    git(book.path, "switch", "-c", "work")
    book.update(skill, LONG.replace("slowly", "in steps"))
    git(book.path, "switch", "main")
    git(book.path, "merge", "--squash", "work")
    git(book.path, "commit", "-m", "Squashed")
    book.update(skill, LONG.replace("slowly", "by region"))
    book.merge("work")
    assert "by region" in book.get(skill).body
    assert book.review() == []
    settled(book)


def test_opposite_combines_leave_one_skill_live(book, diverge, settled):
    ids = [book.add(JITTER).id, book.add(UTC).id]
    book.apply([{"op": "vote", "skill": skill, "vote": "helpful"} for skill in ids])
    diverge(
        *(
            lambda o=order: book.apply([{"op": "combine", "skills": o}])
            for order in (ids, ids[::-1])
        )
    )
    assert [skill.helpful for skill in book.list()] == [2]
    settled(book)


def test_a_deletion_on_a_branch_becomes_a_tombstone(book, diverge, git, settled):
    skill = book.get(book.add(JITTER).id)

    def delete():
        git(book.path, "rm", skill.path)
        git(book.path, "commit", "-m", "Drop it")

    diverge(delete, lambda: book.vote(skill.id, "helpful"))
    assert book.get(skill.id, any_state=True).state == "rejected"
    settled(book)


def test_a_conflict_outside_the_book_is_left_to_git(tmp_path, git, cli):
    def commit_code(text):
        (tmp_path / "app.py").write_text(text)
        git(tmp_path, "add", "app.py")
        git(tmp_path, "commit", "-m", text)

    git(tmp_path, "init")
    commit_code("base")
    book = Book.init(tmp_path / "lessons", in_tree=True)
    skill = book.add(LONG).id
    for switch, word in ((["-c", "work"], "in steps"), (["main"], "by region")):
        git(tmp_path, "switch", *switch)
        commit_code(word)
        book.update(skill, LONG.replace("slowly", word))
    ran = cli("merge", "work", "--json", "--book", book.path)
    assert (ran.code, ran.json["conflicts"]) == (1, ["app.py"])
    assert "<<<<<<<" in (tmp_path / "app.py").read_text()
    assert "<<<<<<<" not in book.get(skill).body
    (tmp_path / "app.py").write_text("both")
    git(tmp_path, "add", "app.py")
    assert book.merge().commit
    assert git(tmp_path, "status", "--porcelain") == ""
    assert len(book.review()) == 1


def test_uncommitted_edits_stop_a_merge_and_survive(book, git):
    skill = book.get(book.add(LONG).id)
    git(book.path, "switch", "-c", "work")
    book.update(skill.id, LONG.replace("slowly", "in steps"))
    git(book.path, "switch", "main")
    book.add(UTC)
    file = book.path / skill.path
    file.write_text(file.read_text() + "Mine.\n")
    with pytest.raises(GitError, match="uncommitted edits"):
        book.merge("work")
    assert file.read_text().endswith("Mine.\n")


@pytest.mark.parametrize("ref", ["nowhere", "--help"])
def test_an_unknown_revision_is_named(book, ref):
    with pytest.raises(NotFoundError, match="no branch or commit"):
        book.merge(ref)


@pytest.mark.parametrize(
    ("later", "kept"),
    [
        ({}, ["first"]),
        ({"pinned": True}, ["second"]),
        ({"description": "For Redis."}, ["first", "second"]),
    ],
)
def test_a_merge_combines_duplicates_by_the_rule_of_refine(book, git, later, kept):
    git(book.path, "branch", "other")
    book.add(JITTER, name="first")
    git(book.path, "switch", "other")
    book.add(JITTER, name="second", **later)
    git(book.path, "switch", "main")
    book.merge("other")
    assert [skill.name for skill in book.list()] == kept
    book.refine()
    assert [skill.name for skill in book.list()] == kept
