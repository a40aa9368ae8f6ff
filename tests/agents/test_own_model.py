"""The user's own agent as the model: consent, the daily cap, and a login that has lapsed."""

import json
import os
import re
import subprocess
import sys
from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from skillbook import Book
from skillbook.agents.hooks.queue import learn_due
from skillbook.agents.hooks.state import HookState
from skillbook.learning.llm import spending
from skillbook.learning.llm.user_settings import load_user_settings, settings_file

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in is a POSIX script")

USAGE = {"input_tokens": 900, "output_tokens": 100}
NO_LESSON = {"result": '{"lessons": []}', "usage": USAGE, "total_cost_usd": 0.01}
LOGGED_OUT = {"is_error": True, "result": "Not logged in · Please run /login"}


@pytest.fixture(autouse=True)
def claude(tmp_path, monkeypatch):
    """A stand-in for `claude`, first on the PATH, that keeps the prompts that it is sent."""
    folder = tmp_path / "bin"
    folder.mkdir()
    log, answer = folder / "prompts", folder / "answer"
    log.touch()
    (folder / "claude").write_text(
        f"#!{sys.executable} -S\nimport json, sys\n"
        f"print(json.dumps(sys.stdin.read()), file=open({str(log)!r}, 'a'))\n"
        f"print(open({str(answer)!r}).read())\n"
    )
    (folder / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    stand_in = SimpleNamespace(
        prompts=lambda: log.read_text().splitlines(),
        answers=lambda result: answer.write_text(json.dumps({"type": "result", **result})),
    )
    stand_in.answers(NO_LESSON)
    return stand_in


@pytest.fixture
def queue(book, transcript):
    def add(*names):
        for name in names:
            HookState(book.path).add(transcript(name, branch=name), "claude-code", None, ended=True)

    return add


@pytest.fixture
def saved(home, project, transcript):
    """Saves sessions where Claude Code does, each later than the one before."""
    folder = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project.resolve()))
    folder.mkdir(parents=True)

    def save(*names):
        for number, name in enumerate(names):
            path = transcript(name, branch=name).rename(folder / f"{name}.jsonl")
            os.utime(path, (number, number))

    return save


@pytest.fixture
def in_terminal(program, project):
    """Runs `install claude-code` on a real terminal, types the lines, and gives the screen."""

    def run(*typed, options=()):
        import pty

        ours, theirs = pty.openpty()
        command = [*program, "install", "claude-code", *options]
        with subprocess.Popen(command, cwd=project, stdin=theirs, stdout=theirs, stderr=theirs):
            os.close(theirs)
            # The ends of input make a question that nobody expected fail, rather than hang.
            os.write(ours, "".join(f"{line}\n" for line in typed).encode() + b"\x04\x04")
            screen = b""
            while chunk := read(ours):
                screen += chunk
        os.close(ours)
        assert b"Abort" not in screen and b"Traceback" not in screen, screen.decode()
        return screen.decode()

    def read(terminal):
        try:
            return os.read(terminal, 4096)
        except OSError:  # Linux's way to say that the program has ended.
            return b""

    return run


def model_of(cli, folder):
    return cli("stats", "--json", cwd=folder).json.get("model", {"name": None})


def test_a_projects_model_is_the_users_own_and_covers_that_book_alone(cli, git, project, book):
    other = Book.init(project.parent / "other")
    head = git(book.path, "rev-parse", "HEAD")
    ran = cli("install", "claude-code", "--model", "claude-code", cwd=project)
    assert "what you typed" in ran.err and "200,000 tokens a day" in ran.err
    assert (git(book.path, "rev-parse", "HEAD"), git(book.path, "status", "-s")) == (head, "")
    assert (model_of(cli, project)["name"], model_of(cli, other.path)["name"]) == ("claude", None)
    cli("install", "claude-code", "--user", "--model", "claude:haiku")
    assert model_of(cli, other.path)["name"] == "claude:haiku"
    cli("install", "claude-code", cwd=project)
    assert model_of(cli, project)["name"] == "claude"
    cli("install", "claude-code", "--model", "none", cwd=project)
    assert model_of(cli, project)["name"] is None
    cli("uninstall", "claude-code", cwd=project)
    cli("uninstall", "claude-code", "--user")
    assert not settings_file().exists()


def test_a_bad_name_or_a_dry_run_changes_nothing(cli, files, home, project, book):
    before = files(project), files(home)
    assert "names no model" in cli("install", "codex", "--model", "gpt", cwd=project).err
    ran = cli("install", "codex", "--model", "codex", "--daily-tokens", 5, "--dry-run", cwd=project)
    assert "model codex" in ran.out and (files(project), files(home)) == before


@pytest.mark.parametrize("options", [(), ("--model", "claude")])
def test_without_a_terminal_nothing_is_asked_or_spent(cli, project, book, saved, claude, options):
    saved("one")
    ran = cli("install", "claude-code", *options, cwd=project)
    assert ran.code == 0 and claude.prompts() == [] and book.list() == []
    assert ("--model claude" in ran.err) == (not options)


def test_yes_sends_the_latest_sessions_and_is_asked_once(in_terminal, book, saved, claude):
    saved("oldest-branch", *(f"branch-{number}" for number in range(20)))
    screen = in_terminal("y", "y")
    assert screen.index("Secrets are redacted") < screen.index("Learn with your Claude Code login?")
    assert "Send the latest 20 to claude" in screen and "in 20 sessions" in screen
    assert "oldest-branch" not in "".join(claude.prompts())
    assert load_user_settings().model_for(book.path) == "claude"
    assert spending.hook_tokens_today() == 0
    assert "?" not in in_terminal()


def test_enter_alone_is_no_consent_and_lessons_still_show(in_terminal, book, saved, claude):
    saved("one", "two")
    screen = in_terminal("", "")
    assert "at no cost" in screen and re.search("Learned .*--set-upstream", screen)
    assert claude.prompts() == [] and len(book.list()) == 1
    assert "?" not in in_terminal()


def test_past_sessions_need_a_yes_of_their_own(in_terminal, book, saved, claude):
    saved("one")
    assert "learn --from claude-code" in in_terminal("n", options=("--model", "claude"))
    assert claude.prompts() == []


def test_a_logged_out_agent_is_asked_once_at_install(in_terminal, cli, project, saved, claude):
    saved(*"abcdef")
    claude.answers(LOGGED_OUT)
    assert "type /login" in in_terminal("y", "y") and len(claude.prompts()) == 1
    assert "type /login" in cli("doctor", cwd=project).out


def test_hooks_stop_at_the_cap_and_go_on_the_next_day(cli, monkeypatch, project, book, queue):
    cli("install", "claude-code", "--model", "claude", "--daily-tokens", 1500, cwd=project)
    queue("one", "two", "three")
    for _ in range(4):
        learn_due(book)
    assert [(s.transcript.stem, s.is_due) for s in HookState(book.path).queued()] == [
        ("three", True)
    ]
    ran = cli("doctor", cwd=project)
    assert ran.code == 0 and "wait for tomorrow" in ran.out and "2,000 tokens" in ran.out
    tomorrow = date.today() + timedelta(days=1)
    monkeypatch.setattr(spending, "date", SimpleNamespace(today=lambda: tomorrow))
    learn_due(book)
    assert HookState(book.path).queued() == []
    model = model_of(cli, project)
    assert model == cli("doctor", "--json", cwd=project).json["model"]
    assert (model["today"]["calls"], model["in_all"]["calls"]) == (1, 3)
    assert (model["hook_tokens_today"], model["daily_tokens"]) == (1000, 1500)
    assert "3 calls, 3,000 tokens, about $0.0300 in all" in cli("stats", cwd=project).out


def test_a_logged_out_agent_loses_no_session_however_often(cli, project, book, queue, claude):
    cli("install", "claude-code", "--model", "claude", cwd=project)
    queue("one", "two")
    claude.answers(LOGGED_OUT)
    for _ in range(4):
        learn_due(book)
    by_hand, checkup = cli("learn", "--queued", cwd=project), cli("doctor", cwd=project)
    assert len(claude.prompts()) == 5 and by_hand.code == checkup.code == 1
    assert "type /login" in by_hand.err and "type /login" in checkup.out
    claude.answers(NO_LESSON)
    learn_due(book)
    assert HookState(book.path).queued() == [] and cli("doctor", cwd=project).code == 0


def test_a_missing_key_loses_no_session_either(cli, monkeypatch, project, book, queue):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    assert "OPENAI_API_KEY" in cli("install", "codex", "--model", "openai:x", cwd=project).err
    queue("one")
    for _ in range(4):
        learn_due(book)
    assert [session.is_due for session in HookState(book.path).queued()] == [True]
    assert "set OPENAI_API_KEY" in cli("doctor", cwd=project).out
