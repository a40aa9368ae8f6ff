"""What docs/reference/agents.md says that each agent allows."""

import json
import shutil

import pytest

LESSON = "Compress old logs with zstd."


def add(place, *options):
    return json.loads(place.run("skillbook", "add", LESSON, *options, "--json"))["results"][0]["id"]


def test_the_tools_answer_at_once_and_an_edit_can_be_stopped(place, agent):
    lesson = add(place, "--on-edit", "*.gz", "--stop")
    place.run("skillbook", "install", agent)
    files = [place.project / "old.gz", place.project / "old.zst"]
    edits = [place.calls.create(file, "log") for file in files]
    _, found, denied, _ = place.session("Tidy up.", place.calls.search("compress logs"), *edits)
    assert "effectiveness" in found and denied.count(lesson) > found.count(lesson)
    assert [file.exists() for file in files] == [False, True]


@pytest.mark.agents("claude-code", "copilot", "opencode")
def test_a_subagent_starts_with_the_playbook(place, agent):
    lesson = add(place)
    place.run("skillbook", "install", agent)
    _, of_subagent, _ = place.session("Tidy up.", place.calls.delegate("Count files."), "One.")
    assert "Tidy up." not in of_subagent and of_subagent.count(lesson) == 1


def test_a_new_worktree_needs_no_install(place, agent):
    """Only Claude Code reads the main checkout's hooks. The others need those of the user."""
    lesson = add(place)
    place.run("skillbook", "install", agent, "--project" if agent == "claude-code" else "--user")
    place.run("git", "worktree", "add", place.worktree)
    (first,) = place.session("Tidy up.", folder=place.worktree)
    assert first.count(lesson) == 1


@pytest.mark.agents("copilot")
def test_copilot_is_served_once_by_claude_codes_hooks_or_by_its_own(place, agent):
    lesson = add(place)
    for installed in ("claude-code", "copilot"):
        place.run("skillbook", "install", installed)
        first, _ = place.session("Tidy up.", place.calls.shell("./ledger post --memo A"))
        assert first.count(lesson) == 1
        assert json.loads(place.run("skillbook", "doctor", "--json"))["ok"]


def test_the_agent_works_on_when_the_book_and_the_program_are_gone(place, agent):
    place.run("skillbook", "install", agent)
    shutil.rmtree(place.book.path)
    for file in filter(
        lambda path: path.suffix in (".json", ".toml", ".js"), place.project.rglob("*")
    ):
        file.write_text(file.read_text().replace("bin/skillbook", "bin/gone"))
    place.talk("Post it.", place.calls.shell("./ledger post --memo A"))
    assert place.postings() == ["post --memo A"]
