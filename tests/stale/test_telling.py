"""Lint, delivery and refine each tell of a stale lesson."""

import json
import os
import subprocess
import sys
import time

import anyio
import pytest
from mcp import Client, StdioServerParameters

from skillbook import Book
from skillbook.agents.hooks.event import HookEvent
from skillbook.agents.hooks.handlers import handle
from skillbook.agents.hooks.state import HookState
from skillbook.lint import lint

LESSON = "Before you push, check everything.\nRun `./scripts/test.sh` for that."
MARK = "`scripts/test.sh` is now `scripts/all.sh`"


def found(path, **options):
    return [f for f in lint(path, **options) if f.rule == "stale-reference"]


def hook(book, folder, event, session="one", **fields):
    sent = {"session_id": session, "cwd": str(folder), **fields}
    return handle(HookEvent([event, "--agent", "claude-code"], sent), HookState(book.path)).context


def call(command="./scripts/test.sh"):
    return {"tool_name": "Bash", "tool_input": {"command": command}}


@pytest.mark.parametrize("place", [".skillbook", ".", "agents/book"])
def test_lint_names_the_line_and_the_new_name(project, place):
    book = Book.init(project.top / place, in_tree=place != ".skillbook")
    book.add(LESSON)
    assert found(book.path) == []
    project.rename("scripts/test.sh", "scripts/all.sh")
    [one] = found(book.path)
    assert MARK in one.message and one.severity == "warning"
    with open(one.path) as file:
        assert file.readlines()[one.line - 1].startswith("Run `./scripts")
    assert found(book.path, disable=["stale-reference"]) == []


def test_a_skill_outside_a_book_is_checked_and_may_name_its_own_files(project):
    text = "---\nname: {}\ndescription: Tests.\n---\nRun `scripts/test.sh`.\n"
    skills = {f".claude/skills/{name}/SKILL.md": text.format(name) for name in "ab"}
    project.commit({**skills, ".claude/skills/b/scripts/test.sh": "own\n"})
    project.commit({"scripts/test.sh": None})
    [one] = found(project.top / ".claude/skills")
    assert one.path.endswith("a/SKILL.md") and "no longer exists" in one.message


def test_the_pull_request_that_renames_fails_even_in_a_shallow_clone(project, git, tmp_path, cli):
    book = Book.init(project.top, in_tree=True)
    book.add(LESSON)
    book.add("Lint the sources with `npm run check`.")
    project.commit({"package.json": {"lint": "eslint src"}})
    project.git("checkout", "-qb", "request")
    project.rename("scripts/test.sh", "scripts/all.sh")
    severities = {f.message.split()[0]: f.severity for f in found(book.path, base="main")}
    assert severities == {"`scripts/test.sh`": "error", "`check`": "warning"}

    git(tmp_path, "clone", "-q", "--depth=1", "--no-single-branch", project.top.as_uri(), "ci")
    ran = cli("lint", cwd=tmp_path / "ci")
    assert ran.code == 0 and "shallow clone" in ran.out and "fetch-depth: 0" in ran.out
    ran = cli("lint", "--base", "origin/main", "--format", "github", cwd=tmp_path / "ci")
    assert ran.code == 1 and "::error file=" in ran.out and MARK in ran.out


def test_a_partial_clone_fetches_nothing_and_says_what_it_lacks(project, git, tmp_path):
    Book.init(project.top, in_tree=True).add(LESSON)
    project.commit({"package.json": {"lint": "eslint src"}})
    project.rename("scripts/test.sh", "scripts/all.sh")
    project.git("config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--filter=blob:none", project.top.as_uri(), "ci")
    before = git(tmp_path / "ci", "count-objects", "-v")
    messages = " ".join(f.message for f in found(tmp_path / "ci"))
    assert MARK in messages and "partial clone" in messages
    assert git(tmp_path / "ci", "count-objects", "-v") == before


def test_every_way_to_a_lesson_marks_it_but_only_in_that_worktree(project, book, tmp_path, cli):
    skill = book.add(LESSON).results[0].id
    other = tmp_path / "other"
    project.git("worktree", "add", "-q", other)
    project.rename("scripts/test.sh", "scripts/all.sh")
    for folder, is_stale in ((project.top, True), (other, False), (project.top, True)):
        name = str(time.monotonic())
        texts = [
            hook(book, folder, "start", name),
            hook(book, folder, "tool", name, **call()),
            hook(book, folder, "prompt", f"{name}b", prompt="What must I check before I push?"),
            cli("context", cwd=folder).out,
            cli("get", skill, cwd=folder).out,
            cli("search", "scripts/test.sh", cwd=folder).out,
            cli("search", "--command", "./scripts/test.sh", cwd=folder).out,
        ]
        assert [(skill in text, MARK in text) for text in texts] == [(True, is_stale)] * 7
    assert book.get(skill).to_dict()["stale"][0]["new_name"] == "scripts/all.sh"
    with book.task("Push the branch") as task:
        assert MARK in task.playbook
    assert "stale" not in book.export("json").text


def test_mcp_marks_it_while_the_server_runs(project, book):
    skill = book.add(LESSON).results[0].id

    async def use():
        arguments = ["-m", "skillbook", "serve"]
        server = StdioServerParameters(
            command=sys.executable, args=arguments, cwd=project.top, env=dict(os.environ)
        )
        async with Client(server) as client:
            before = await client.call_tool("get_skill", {"skill": skill})
            assert "stale" not in before.structured_content
            project.rename("scripts/test.sh", "scripts/all.sh")
            after = await client.call_tool("get_skill", {"skill": skill})
            assert after.structured_content["stale"] == [MARK]
            matches = await client.call_tool("search_skills", {"query": "scripts/test.sh"})
            assert matches.structured_content["skills"][0]["stale"] == [MARK]

    anyio.run(use)


def test_a_tool_hook_sees_a_rename_in_mid_session_without_git(project, book):
    book.add(LESSON)
    book.add("Lint the sources with `npm run check`.")
    assert "stale" not in hook(book, project.top, "start")
    project.write({"package.json": {"lint": "eslint src"}})
    assert "is now `lint`" in hook(book, project.top, "tool", **call("npm run check"))
    project.rename("scripts/test.sh", "scripts/all.sh")
    program = [sys.executable, "-X", "importtime", "-m", "skillbook", "hook", "tool"]
    sent = json.dumps({"session_id": "one", "cwd": str(project.top), **call()})
    done = subprocess.run(
        [*program, "--agent", "claude-code"], input=sent, capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "`scripts/test.sh` no longer exists" in done.stdout
    assert not imported & {"git", "skillbook.git.runner"}
    deadline = time.monotonic() + 60  # A worker asks git for the new name.
    while MARK not in hook(book, project.top, "tool", str(time.monotonic()), **call()):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_stale_lesson_is_listed_although_the_rules_file_has_it(project, book):
    book.add(LESSON)
    project.commit({"CLAUDE.md": LESSON})
    assert "scripts/test.sh" not in hook(book, project.top, "start")
    project.rename("scripts/test.sh", "scripts/all.sh")
    assert MARK in hook(book, project.top, "start", "two")


def test_refine_proposes_and_a_person_decides(project, book):
    renamed = book.add(LESSON, when=[{"command": "scripts/test.sh"}]).results[0].id
    gone = book.add("Lint the sources with `npm run check`.").results[0].id
    book.vote(renamed, "helpful")
    project.rename("scripts/test.sh", "scripts/all.sh")
    project.commit({"package.json": {}})
    asked = {result.op: result for result in book.refine().results}
    assert {op: result.outcome for op, result in asked.items()} == {
        "update": "held",
        "archive": "held",
    }
    assert book.get(renamed).body == LESSON and book.refine().results == ()

    book.approve(asked["update"].id)
    book.dismiss(asked["archive"].id)
    skill = book.get(renamed)
    assert skill.body == LESSON.replace("test.sh", "all.sh") and not skill.stale
    assert (skill.helpful, skill.when) == (1, [{"command": "scripts/all.sh"}])
    assert book.get(gone).stale and book.refine().results == ()


def test_refine_withdraws_its_proposal_when_the_file_is_back(project, book):
    skill = book.add(LESSON).results[0].id
    project.commit({"scripts/test.sh": None})
    book.refine()
    project.git("revert", "--no-edit", "HEAD")
    book.refine()
    assert book.review() == []
    project.commit({"scripts/test.sh": None})
    book.approve(book.refine().results[0].id)
    assert book.get(skill, any_state=True).state == "archived"
