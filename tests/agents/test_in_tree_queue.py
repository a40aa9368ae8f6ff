"""What agents learn in an in-tree book serves this clone before anybody commits it."""

import json

import pytest

from skillbook import Book
from skillbook.lint import lint
from skillbook.tools import outbox
from skillbook.tools.toolbox import Tools
from tests.lessons import JITTER, LONG, PHOTOS, QUOTING, UTC

RULE = "Pass `-tags test_dep` to `go test`."


@pytest.fixture
def book(project):
    return Book.init(project, in_tree=True)


@pytest.fixture
def tools(book):
    return Tools(book.as_agent("coder"))


def propose(tools, text, **fields):
    (result,) = tools.propose_lesson(text, **fields)["results"]
    assert result["outcome"] == "queued"
    return result["id"]


def test_a_new_book_adds_one_folder_of_data_to_the_root(book, project):
    book.reject(book.add(JITTER).id)
    names = {path.name for path in project.iterdir()} - {".git", "main.py"}
    assert names == {"skillbook.toml", "skills", "skillbook-data"}


def test_a_correction_is_in_the_next_session_with_no_commit(book, session, git, tmp_path, cli):
    head, said = git(book.path, "rev-parse", "HEAD"), tmp_path / "today.jsonl"
    turns = (("user", f"remember: {RULE}"), ("assistant", [{"type": "text", "text": "Noted."}]))
    lines = ({"type": r, "sessionId": "s", "message": {"role": r, "content": c}} for r, c in turns)
    said.write_text("".join(json.dumps(line) + "\n" for line in lines))
    today = session("today", transcript_path=str(said))
    assert today.run("go test ./...") == ""
    today.end()

    assert RULE in session("at-a-call").run("go test ./...")
    assert RULE in session("at-a-prompt").send("prompt", prompt="Run go test with tags").context
    assert RULE in session("at-the-start").send("start").context
    assert [skill.body for skill in book.search("go test tags")] == [RULE]
    assert RULE in cli("review", cwd=book.path).out
    assert git(book.path, "status", "--porcelain") == ""
    assert git(book.path, "rev-parse", "HEAD") == head
    git(book.path, "worktree", "add", tmp_path / "other")
    (skill,) = Book.open(tmp_path / "other").list()
    assert RULE.encode() in book.get_file(skill.id, "SKILL.md")

    assert skill.id in cli("learn", "--queued", cwd=book.path).out
    assert RULE in git(book.path, "show", f"HEAD:{skill.path}")
    assert book.review() == [] and [f for f in lint(book.path) if f.severity == "error"] == []


def test_a_person_decides_on_queued_lessons(book, tools, git):
    head = git(book.path, "rev-parse", "HEAD")
    good, bad, noise, mine = (propose(tools, text) for text in (JITTER, QUOTING, UTC, PHOTOS))
    assert tools.propose_lesson(JITTER)["results"][0]["outcome"] == "duplicate"
    assert {(item.id, item.queued) for item in book.review()} == {
        (lesson, True) for lesson in (good, bad, noise, mine)
    }
    assert book.approve(good, body="Add jitter to each cache TTL.").ok
    assert book.reject(bad).ok and book.dismiss(noise).ok
    assert book.update(mine, layer="personal").ok
    assert book.review() == [] and git(book.path, "rev-parse", "HEAD") == head
    assert tools.propose_lesson(QUOTING)["results"][0]["outcome"] == "blocked"

    book.commit_queued()
    committed = git(book.path, "log", "-p", f"{head}..")
    assert "each cache TTL" in committed and QUOTING in committed
    assert noise not in committed and mine not in committed
    assert {skill.id for skill in book.list()} == {good, mine}
    assert book.commit_queued().commit is None


def test_a_queued_edit_outlasts_votes_and_can_be_rejected_alone(book, tools):
    skill, longer = book.as_agent("coder").add(LONG).id, f"{LONG}\n\nTell the team."
    tools.propose_change(skill, "It lacked a step.", content=longer)
    book.vote(skill, "helpful")
    assert (book.get(skill).body, book.get(skill).helpful) == (longer, 1)
    (item,) = book.review()
    assert "+Tell the team." in item.diff and book.reject(item.id).ok
    assert book.get(skill).body == LONG and book.review() == []


def test_a_queued_edit_merges_with_a_later_commit(book, tools):
    skill = book.as_agent("coder").add(LONG).id
    tools.propose_change(skill, "It lacked a step.", content=f"{LONG}\n\nTell the team.")
    book.update(skill, LONG.replace("Warm", "Fill"))
    book.commit_queued()
    assert book.get(skill).body == LONG.replace("Warm", "Fill") + "\n\nTell the team."


def test_a_commit_of_the_queue_can_be_undone(book, tools):
    skill = book.as_agent("coder").add(LONG).id
    tools.propose_change(skill, "It lacked a step.", content=f"{LONG}\n\nTell the team.")
    tools.finish_task("success", helpful=[skill], lessons=[UTC])
    assert book.undo(book.commit_queued().delta).ok
    assert [(skill.body, skill.helpful) for skill in book.list()] == [(LONG, 0)]


def test_a_purge_reaches_the_queue(book, tools):
    propose(tools, "Ask Zebulon Quartermain before rotating the log files.")
    book.purge("Zebulon Quartermain")
    assert "rotating" in book.list()[0].body
    book.commit_queued()
    paths = [path for path in book.path.rglob("*") if "objects" not in path.parts]
    assert not [p for p in paths if p.is_file() and b"zebulon" in p.read_bytes().lower()]
    assert not [p for p in paths if "zebulon" in p.name]


def test_reports_that_the_first_release_queued_are_taken_in(book, session, git):
    folder = book._store.local_folder / "outbox"
    folder.mkdir(parents=True)
    report = {"at": "2026-01-01", "agent": "coder", "namespace": None, "run": None}
    (folder / "a.json").write_text(
        json.dumps(report | {"operations": [{"op": "add", "content": UTC}]})
    )
    session().end()
    assert [item.proposed.body for item in book.review()] == [UTC] and not outbox.waiting(book)
    assert UTC not in git(book.path, "log", "-p")


def test_stats_count_a_stop_that_is_still_queued(book, session):
    book.add("Use pnpm here, never npm.", when=[{"command": "npm"}], stop=True)
    today = session()
    today.run("npm install")
    today.run("pnpm install")
    today.end()
    benefit = book.stats().benefit
    assert (benefit.stopped, benefit.followed) == (1, 1)
