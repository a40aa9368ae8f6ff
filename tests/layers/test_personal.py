"""The personal book: what goes there, and what never leaves it or a project."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from skillbook import Book, InvalidError, Tools
from skillbook.store.locate import existing_personal_book, state_folder
from tests.lessons import JITTER, PHOTOS, QUOTING, UTC
from tests.sessions import write_session

BRIEF = "Answer me in short sentences, without emoji."


def served(book):
    return {skill.body: skill.layer for skill in book.list()}


def test_it_is_made_when_first_needed_and_works_without_a_project(book, cli, home):
    assert cli("add", "--personal", BRIEF, "--dry-run").code == 0
    book.add(JITTER)
    assert not existing_personal_book()
    added = cli("add", "--personal", BRIEF, "--json").json["results"][0]
    assert added["layer"] == "personal" and existing_personal_book().is_relative_to(home)
    assert BRIEF in cli("list").out and BRIEF in cli("why", added["id"]).out
    assert "has 1 skill" in cli("init", "--personal").out
    assert served(book) == {JITTER: "project", BRIEF: "personal"}
    assert served(Book.open("personal")) == {BRIEF: "personal"}
    assert cli("add", UTC).code == 1
    assert Book.open("personal").as_agent("coder").add(UTC).outcome == "invalid"


def test_lessons_go_to_the_layer_of_their_scope(book, new_book, tmp_path, all_in_git):
    said = f"remember: {JITTER}\n\nRemember for me: {BRIEF}\n\nremember on this machine: {PHOTOS}"
    book.learn(write_session(tmp_path / "one.jsonl", said))
    tools = Tools(book)
    tools.propose_lesson(QUOTING, about="person")
    own = [skill for skill in book.list() if skill.layer == "personal"]
    tools.finish_task("success", helpful=[own[0].id], lessons=[{"content": UTC, "about": "person"}])
    book.vote(own[1].id, "harmful")
    mine = dict.fromkeys((BRIEF, PHOTOS, QUOTING, UTC), "personal")
    assert served(book) == {JITTER: "project", **mine}
    assert served(new_book("other")) == mine
    assert book.get(own[0].id).helpful == 1

    public = all_in_git(book) + book.export("json").text
    for skill in Book.open("personal").list():
        assert not any(text in public for text in (skill.body, skill.id, skill.name))
    assert JITTER not in all_in_git(Book.open("personal"))

    (state_folder() / "machine").write_text("another")
    assert PHOTOS not in served(book) and BRIEF in served(book)


def test_a_models_lesson_waits_in_the_personal_book_for_a_second_project(
    book, new_book, tmp_path, all_in_git
):
    lesson = {"quote": "too long", "basis": "implied", "lesson": BRIEF, "about": "person"}
    reply = f"import json; print(json.dumps({{'lessons': [{lesson!r}]}}))"
    command = shlex.join([Path(sys.executable).as_posix(), "-S", "-c", reply])
    model, other = {"reflector": f"command:{command}", "curator": "none"}, new_book("other")
    book.learn(write_session(tmp_path / "one.jsonl", "That answer is too long."), model=model)
    [item] = other.review()
    assert item.layer == "personal" and served(book) == {}
    other.learn(write_session(tmp_path / "two.jsonl", "Again too long, sorry."), model=model)
    assert served(book) == {BRIEF: "personal"}
    assert not re.search(f"emoji|{item.id}", all_in_git(book) + all_in_git(other))


def test_a_tombstone_in_either_layer_stops_the_other(book, all_in_git):
    agent = book.as_agent("coder")
    book.reject(book.add(BRIEF, about="person").id, "my own reason")
    book.reject(book.add(UTC).id)
    assert agent.add(BRIEF).outcome == agent.add(UTC, about="person").outcome == "blocked"
    agent.add("Keep your answers to short sentences and leave out emoji, please.")
    assert served(book) == {} and "my own reason" not in all_in_git(book)


def test_the_personal_book_is_no_way_around_a_projects_review(book):
    config = book.path / "skillbook.toml"
    config.write_text(config.read_text().replace('review = "held"', 'review = "all"'))
    held = book.as_agent("coder").add(BRIEF, about="person")
    assert held.outcome == "held" and served(book) == {}
    book.approve(held.id)
    assert served(book) == {BRIEF: "personal"}


def test_a_lesson_moves_with_its_evidence_and_files(book, new_book, cli):
    skill, other = book.add(BRIEF, name="brief").id, new_book("other")
    (book.path / "skills/brief/example.md").write_text("Yes.")
    book.commit()
    book.vote(skill, "helpful", task="a")
    assert book.as_agent("coder").update(skill, layer="personal").outcome == "invalid"
    assert cli("update", "brief", "--layer", "personal", cwd=book.path).code == 0
    assert served(book) == served(other) == {BRIEF: "personal"}
    assert other.get_file("brief", "example.md") == b"Yes."
    other.vote(skill, "helpful", task="b")
    book.update(skill, layer="project")
    assert (served(book), served(other)) == ({BRIEF: "project"}, {})
    assert {vote["task"] for vote in book.why(skill).to_dict()["votes"]} == {"a", "b"}


def test_a_move_that_reached_only_one_book_can_be_run_again(book, new_book, git):
    skill = book.add(BRIEF).id
    book.vote(skill, "helpful")
    book.update(skill, layer="personal")
    git(book.path, "reset", "--hard", "HEAD~")
    assert book.update(skill, layer="personal").outcome == "applied"
    assert served(book) == served(new_book("other")) == {BRIEF: "personal"}
    assert book.get(skill).helpful == 1


def test_one_delta_is_whole_or_nothing_in_both_books(book):
    both = [{"op": "add", "content": UTC}, {"op": "add", "content": BRIEF, "about": "person"}]
    assert not book.apply([*both, {"op": "vote", "skill": "nowhere", "vote": "helpful"}]).ok
    assert served(book) == {}
    written = book.apply(both)
    assert served(book) == {UTC: "project", BRIEF: "personal"}
    book.undo(written.delta)
    assert served(book) == {}


def test_a_broken_or_absent_personal_book_costs_the_project_nothing(book, caplog, monkeypatch):
    book.add(BRIEF, about="person")
    (existing_personal_book() / "skillbook.toml").write_text("[")
    assert book.add(UTC).outcome == "applied"
    assert served(book) == {UTC: "project"} and "'personal' is left out" in caplog.text
    monkeypatch.setenv("SKILLBOOK_PERSONAL", "off")
    assert "SKILLBOOK_PERSONAL" in book.add(QUOTING, about="person").results[0].reason
    with pytest.raises(InvalidError, match="SKILLBOOK_PERSONAL"):
        Book.init(personal=True)


def test_a_repository_below_a_book_gets_its_own_unless_told(tmp_path, cli, git):
    above = Book.init(tmp_path / ".skillbook")
    for name in ("a", "b", "c"):
        git(tmp_path, "init", name)
    assert "`skillbook init` gives it its own" in cli("add", UTC, cwd=tmp_path / "a").err
    cli("init", cwd=tmp_path / "a")
    cli("install", "claude-code", cwd=tmp_path / "b")
    cli("install", "claude-code", "--book", above.path, cwd=tmp_path / "c")
    assert [path.parent.name for path in sorted(tmp_path.glob("*/.skillbook"))] == ["a", "b"]
    assert cli("add", JITTER, cwd=tmp_path / "b").err == ""
    assert served(above) == {UTC: "project"}


def test_no_benchmark_reads_or_writes_its_users_own_book():
    scripts = (Path(__file__).parents[2] / "benchmarks").rglob("*.py")
    texts = {path.name: path.read_text("utf-8") for path in scripts}
    opening = {name for name, text in texts.items() if "__main__" in text and "Book." in text}
    assert opening and [name for name in opening if "SKILLBOOK_PERSONAL" not in texts[name]] == []


def test_a_projects_correction_hides_a_personal_lesson_there_alone(book, new_book, all_in_git):
    mine = book.add(BRIEF, about="person").id
    book.apply([{"op": "supersede", "skill": mine, "content": UTC, "about": "project"}])
    assert served(book) == {UTC: "project"} and served(new_book("other")) == {BRIEF: "personal"}
    assert "emoji" not in all_in_git(book)


def test_a_preference_that_is_approved_takes_nothing_from_the_project(book):
    ours, mine = "Use npm for packages.", "Use pnpm for packages."
    book.add(ours)
    held = book.as_agent("coder").add(mine, about="person")
    [result] = book.approve(held.id, keep="new").results
    assert "stays live" in result.reason and served(book) == {ours: "project", mine: "personal"}
