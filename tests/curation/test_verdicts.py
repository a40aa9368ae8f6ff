"""A verdict does what it says, to what the person saw, and `undo` takes it back."""

import pytest

from skillbook import Book
from skillbook.lint import lint

RETRY = "Retry a failed deploy at once, without reading its log."
OPPOSITE = "Do not retry a failed deploy at once, without reading its log."
TAGS = "Sign release tags."
SCREENED = "Attach @notes.md to each release."
MINE = "Write the release notes by hand."


def hold_folder(book):
    folder = book.path / "skills" / "tidy"
    folder.mkdir()
    front = "name: tidy\ndescription: Tidy up.\nallowed-tools: Bash(rm *)"
    (folder / "SKILL.md").write_text(f"---\n{front}\n---\nRun tidy.sh.\n")
    (folder / "tidy.sh").write_text("rm -r build\n")
    return book.commit().id


def hold(book, kind):
    agent = book.as_agent("coder")
    skill = agent.add(TAGS).id
    if kind == "folder":
        return hold_folder(book)
    target = {"add": {}, "combine": {"skills": [skill, kind == "combine" and book.add(RETRY).id]}}
    text = {} if kind == "reject" else {"content": SCREENED}
    return agent.apply([{"op": kind, **target.get(kind, {"skill": skill}), **text}]).id


def everything(book):
    return book.list(state="all"), [(item.id, item.proposed) for item in book.review()]


@pytest.mark.parametrize("kind", ["add", "update", "supersede", "combine", "reject", "folder"])
def test_undo_puts_the_entry_back_after_every_verdict(book, git, kind):
    entry = hold(book, kind)
    book.add("Run `ls` with ${CLAUDE_SKILL_DIR}.")
    before = everything(book)
    verdicts = [book.approve, book.reject, book.dismiss]
    verdicts += [lambda ref: book.approve(ref, body=MINE)] * (kind != "reject")
    for verdict in verdicts:
        done = verdict(entry)
        assert done.outcome == "applied"
        undone = book.undo(done.delta)
        assert everything(book) == before
        assert all(result.name for result in (*done.results, *undone.results))
    assert not git(book.path, "status", "--porcelain")


def test_an_undone_approval_is_no_deletion_here_or_in_a_clone(book, cli, git, tmp_path):
    entry = book.as_agent("coder").add(SCREENED).id
    approval = book.approve(entry)
    git(tmp_path, "clone", book.path, "other")
    other = Book.open(tmp_path / "other")
    other.vote(entry, "helpful")
    assert "in the inbox again" in cli("undo", approval.delta, "--book", book.path).out
    assert not lint(book.path, base=approval.commit)
    other.sync(push=False)
    assert [item.id for item in other.review()] == [entry]
    for each in (book, other):
        each.dismiss(entry)
        each.add(TAGS)
        assert [skill.body for skill in each.list(state="all")] == [TAGS]


@pytest.mark.parametrize("layer", ["project", "personal"])
def test_undo_puts_it_back_on_a_branch_and_in_the_personal_book(book, git, layer):
    git(book.path, "switch", "-c", "topic")
    entry = book.add(SCREENED, layer=layer).id
    before = everything(book)
    for verdict in (book.approve, book.reject, book.approve):
        book.undo(verdict(entry).delta)
        assert everything(book) == before


def test_the_undo_of_a_verdict_can_be_undone(book):
    entry = hold_folder(book)
    for verdict in (book.approve, book.reject):
        done = verdict(entry)
        after = everything(book)
        again = book.undo(book.undo(done.delta).delta)
        assert everything(book) == after
        assert book.get_file(entry, "tidy.sh", any_state=True) == b"rm -r build\n"
        assert not list(book.path.glob("inbox/*.yaml"))
        book.undo(again.delta)
        assert ([item.id for item in book.review()], book.list(state="all")) == ([entry], [])


def test_undo_keeps_work_that_was_done_after_the_approval(book):
    entry = book.add(SCREENED).id
    approval = book.approve(entry)
    book.update(entry, MINE)
    assert "has changed since" in book.undo(approval.delta).results[0].reason
    assert [(s.body, s.state) for s in book.list(state="all")] == [(MINE, "archived")]


@pytest.mark.parametrize("text", [OPPOSITE, f"Some say this.\n\n{RETRY}\n\nAsk first."])
def test_an_entry_near_a_tombstone_gets_its_own(book, text):
    agent, old = book.as_agent("coder"), book.reject(book.add(RETRY).id, "it hid an outage").id
    entry = agent.add(text).id
    assert book.reject(entry, "too obvious").id == entry
    assert "too obvious" in agent.add(text).results[0].reason
    book.restore(entry)
    assert agent.get(entry).body == text
    assert [skill.id for skill in book.list(state="rejected")] == [old]


@pytest.mark.parametrize("kind", ["add", "update", "supersede", "folder"])
def test_an_entry_that_is_edited_into_a_duplicate_still_waits(book, kind):
    book.add(MINE)
    entry = hold(book, kind)
    refused = book.approve(entry, body=MINE)
    assert (refused.ok, refused.commit) == (False, None)
    assert [item.id for item in book.review()] == [entry]


def test_a_verdict_on_what_has_since_changed_is_refused(book):
    entry = book.add(SCREENED).id
    (seen,) = book.review()
    book.approve(entry, body=MINE, if_version=seen.version)
    assert book.reject(entry, if_version=seen.version).outcome == "invalid"
    version = book.get(entry).version
    book.update(entry, TAGS)
    assert book.approve(entry, if_version=seen.version).outcome == "invalid"
    assert book.reject(entry, if_version=version).outcome == "invalid"
    assert book.reject(entry, if_version=book.get(entry).version).outcome == "applied"


@pytest.mark.parametrize("edits", [{}, {"body": MINE}])
@pytest.mark.parametrize("kind", ["add", "folder"])
def test_the_reason_for_an_approval_is_kept(book, kind, edits):
    entry = hold(book, kind)
    book.approve(entry, reason="I read it", **edits)
    assert "I read it" in [record.get("reason") for record in book.why(entry).history]


def test_a_commit_says_what_was_done_to_which_skill(book):
    agent, subject = book.as_agent("coder"), lambda: book.log()[0].subject
    book.add(TAGS, name="tags", when=[{"command": "git tag"}])
    for fields, said in [
        ({"pinned": True}, "Pin tags"),
        ({"pinned": False}, "Unpin tags"),
        ({"stop": True}, "Turn stop on for tags"),
        ({"stop": False, "tags": ["git"]}, "Update tags"),
    ]:
        book.update("tags", **fields)
        assert subject() == said
    book.reject(agent.update("tags", SCREENED).id)
    assert subject() == "Reject a change to tags"
    book.apply([{"op": "supersede", "skill": "tags", "content": RETRY, "name": "notes"}])
    assert subject() == "Supersede tags with notes"
    book.dismiss(agent.reject("notes").id)
    assert subject() == "Dismiss a change to notes"
    book.approve(agent.reject("notes").id)
    assert subject() == "Reject notes"
