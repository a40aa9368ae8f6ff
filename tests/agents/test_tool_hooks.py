"""Lessons at tool calls, `stop`, and the index that the hooks read."""

import json
import subprocess
import sys
import time
from datetime import date, timedelta
from pathlib import Path

import pytest

from skillbook import Book
from skillbook.agents.hooks.state import HookState
from skillbook.delivery.lessons import triggered_lessons
from skillbook.domain.dates import today
from skillbook.domain.skill import Skill
from skillbook.domain.triggers import format_triggers
from skillbook.triggers.call import ToolCall
from skillbook.triggers.index import TriggerIndex, write_index
from skillbook.triggers.picking import pick

PNPM, ON_NPM = "Use pnpm here, never npm.", [{"command": "npm"}]


def start_hook(program, project, event, **fields):
    sent = json.dumps({"session_id": "one", "cwd": str(project), "tool_name": "Bash", **fields})
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen([*program, "hook", event, "--agent", "codex"], text=True, **pipes)
    process.stdin.write(sent)
    process.stdin.close()
    return process


def finished(process):
    with process:
        printed = process.stdout.read(), process.stderr.read()
    assert process.returncode == 0
    return printed


def test_a_lesson_comes_once_and_again_after_compaction_or_for_a_subagent(book, session):
    skill, agent = book.add(PNPM, when=ON_NPM).id, session()
    agent.send("start")
    assert agent.run("git commit -m 'npm install'") == ""
    assert agent.run("cd web && npm install").count(f"[{skill}] {PNPM}") == 1
    assert agent.run("npm test") == ""
    assert skill in agent.run("npm test", agent_id="a1")
    agent.send("start", source="compact")
    assert skill in agent.run("npm test")
    assert agent.run("npm ci", agent_id="a1") == ""


def test_an_agent_that_takes_no_text_before_a_call_gets_it_afterwards(book, session):
    skill, agent = book.add(PNPM, when=ON_NPM).id, session(agent="gemini")
    assert agent.before("npm install").context == ""
    assert skill in agent.run("npm install")


def test_a_new_file_is_not_taken_for_an_existing_one_after_it_was_written(project, book, session):
    book.add("Do not edit a migration.", when=[{"edit": "*.sql", "existing": True}])
    agent, call = session(), {"tool_name": "Write", "tool_input": {"file_path": "2.sql"}}
    before = agent.send("tool", **call)
    (project / "2.sql").touch()
    assert before.context == agent.send("result", **call).context == ""
    assert "migration" in agent.send("tool", **call).context


def test_a_stop_denies_each_call_once(book, session):
    skill, agent = book.add(PNPM, when=ON_NPM, stop=True).id, session()
    assert f"[{skill}] {PNPM}" in agent.before("npm install").denial
    described = {"command": "npm install", "description": "It is really needed"}
    assert agent.send("tool", tool_name="Bash", tool_input=described).denial == ""
    assert agent.before("npm test").denial and session("two").before("npm install").denial
    unnamed = session("").before("npm install")  # Its second call could not be recognised.
    assert skill in unnamed.context and not unnamed.denial


def test_the_index_follows_writes_pulls_hand_edits_and_days(
    monkeypatch, tmp_path, git, book, session
):
    names = iter("abcdefgh")

    def shown(command):
        return session(next(names)).before(command).context

    assert shown("npm ci") == ""
    skill = book.add(PNPM, when=ON_NPM)
    assert skill.id in shown("npm ci")
    git(tmp_path, "clone", str(book.path), "clone")
    Book.open(tmp_path / "clone").update(skill.id, when=[{"command": "yarn"}])
    git(book.path, "pull", "--ff-only", str(tmp_path / "clone"))
    assert skill.id in shown("yarn add x")
    file = book.path / book.get(skill.id).path
    file.write_text(file.read_text().replace("yarn", "bun"))
    session().send("start")
    assert skill.id in shown("bun add x")
    book.add("Skip the audit.", when=[{"command": "audit"}], valid_until=str(today()))
    assert "audit" in shown("audit")
    tomorrow = today() + timedelta(1)
    monkeypatch.setattr("skillbook.recall.reader.today", lambda: tomorrow)
    monkeypatch.setattr(time, "gmtime", lambda: date.timetuple(tomorrow))
    assert shown("audit") == ""


def test_the_index_keeps_to_each_agents_scope(book, session):
    private = book.add(PNPM, when=ON_NPM, scope="agent-private", owner="codex").id
    assert private in session(agent="codex").before("npm ci").context
    assert session("two").before("npm ci").context == ""


def test_the_index_loses_no_lesson_that_a_call_triggers(tmp_path):
    triggers = [
        *(
            {"command": words}
            for words in ("npm install", "npm run test", "python3", "./gradlew *")
        ),
        *({"command": words} for words in ("rm -rf", "git push --force", "mcp__{a,b}__send", "*")),
        {"command": "go test", "with": "-tags unit"},
        {"command": "rm", "with": "-fr"},
        *({"edit": glob} for glob in ("*.{ts,tsx}", "db/[mM]igrations/", "src/**/gen_*.py")),
        {"edit": "*.py", "with": "print("},
        *({"error": text} for text in ("No module NAMED", "odule nam", "無効")),
    ]
    calls = [
        *(ToolCall("Bash", {"command": c}) for c in ("npm i", "npm test", "python x", "rm -fr x")),
        *(ToolCall("Bash", {"command": c}) for c in ("gradlew b", "git -C x push a --force")),
        ToolCall("Bash", {"command": "go test -tags=a,unit"}, "no  module named x 無効です"),
        *(ToolCall("Write", {"file_path": path}) for path in ("a.tsx", "db/Migrations/1.sql")),
        ToolCall("Bash", {"command": "echo 'print(1)' > src/a/gen_b.py"}),
        ToolCall("mcp__b__send", {}),
    ]
    lessons = triggered_lessons(
        Skill(id=str(n), name="", description="", body="x", trigger_line=format_triggers([trigger]))
        for n, trigger in enumerate(triggers)
    )
    write_index(tmp_path / "index", 1, lessons, [])
    fired = set()
    with TriggerIndex(tmp_path / "index", 1) as index:
        for call in calls:
            expected = {firing.id for firing in pick(lessons, call, 99)}
            assert expected <= {lesson.id for lesson in index.lessons_near(call)}
            fired |= expected
        assert len(index.lessons_near(ToolCall("Bash", {"command": "ls"}))) == 1
    assert len(fired) == len(triggers)


@pytest.mark.parametrize("kept", [0, 3, 40, -5])
def test_a_damaged_index_is_compiled_again(book, session, kept):
    skill = book.add(PNPM, when=ON_NPM).id
    session().send("start")
    file = Path(HookState(book.path).index_file("claude-code", None, str(book.path.parent)))
    file.write_bytes(file.read_bytes()[:kept])
    assert skill in session().before("npm ci").context


def test_parallel_calls_a_huge_command_and_a_broken_book_block_nothing(program, project, book):
    skill = book.add(PNPM, when=ON_NPM).id
    commands = ["npm ci", "npm test", "npm audit", "npm x " + "'(" * 500_000]
    hooks = [start_hook(program, project, "tool", tool_input={"command": c}) for c in commands]
    assert "".join(finished(hook)[0] for hook in hooks).count(skill) == 1
    book.update(skill, stop=True)
    (book.path / "skillbook.toml").write_text("<<<<<<<")
    broken = start_hook(program, project, "tool", tool_input={"command": "npm run build"})
    assert finished(broken) == ("", "")
    assert "not valid TOML" in HookState(book.path).failures()[0]["error"]


@pytest.mark.parametrize("event", ["tool", "result", "prompt"])
def test_hooks_do_not_open_a_book_that_the_start_has_given(project, book, session, event):
    skill = book.add(PNPM, when=ON_NPM).id
    session(agent="codex").send("start")
    program = [sys.executable, "-X", "importtime", "-m", "skillbook"]
    call = {"tool_input": {"command": "npm ci"}, "prompt": "Install with npm"}
    printed, timings = finished(start_hook(program, project, event, **call))
    imported = {line.rpartition("|")[2].strip() for line in timings.splitlines()}
    assert (skill in printed) == (event != "prompt") and "skillbook.triggers.index" in imported
    assert not imported & {"skillbook.book", "typer", "git", "numpy", "yaml"}
