import json
import os
import sys
from dataclasses import replace

import pytest

from skillbook.learning.llm.interface import (
    Message,
    PromptTooLongError,
    SetupError,
    UnavailableError,
)
from skillbook.learning.llm.model import Model
from skillbook.learning.llm.spec import parse_spec

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-ins are POSIX scripts")


def write(name, text="Hello", **settings):
    model = Model(replace(parse_spec(name), **settings))
    return model.write("Be brief.", [Message("user", text)]), model.meter.usage


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Puts a program on the PATH that prints these events, and gives what it was started with."""

    def install(name, *events, code=0):
        (tmp_path / name).write_text(
            f"#!{sys.executable} -S\nimport json, os, sys\n"
            "seen = [sys.argv[1:], os.listdir(), os.environ['SKILLBOOK_HOOKS'], sys.stdin.read()]\n"
            f"json.dump(seen, open({str(tmp_path / 'seen')!r}, 'w'))\n"
            f"for event in {events!r}: print(json.dumps(event))\n"
            f"sys.exit({code})\n"
        )
        (tmp_path / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        return lambda: json.loads((tmp_path / "seen").read_text())

    return install


def test_the_prompt_reaches_a_command_as_text_and_never_as_shell(tmp_path):
    text = f"é $(touch {tmp_path}/ran) `touch {tmp_path}/ran`"
    reply, usage = write("command:cat", text)
    assert reply == f"Be brief.\n\n{text}" and usage.tokens > 0
    assert not (tmp_path / "ran").exists()


def test_a_command_that_fails_hangs_or_is_missing(waits):
    with pytest.raises(UnavailableError, match=r"4 tries.*status 3 \(no credit\)"):
        write("command:echo no credit >&2; exit 3")
    with pytest.raises(UnavailableError, match=r"no answer in 0\.05 seconds"):
        write("command:sleep 600 | cat", timeout=0.05)
    with pytest.raises(SetupError, match="cannot run 'no-such-program'"):
        write("command:no-such-program")


def test_claude_runs_with_no_tools_hooks_or_transcript(stand_in):
    usage = {"input_tokens": 3, "cache_read_input_tokens": 40, "output_tokens": 7}
    result = {"type": "result", "result": "Hi", "usage": usage, "total_cost_usd": 0.02}
    seen = stand_in("claude", result)
    reply, used = write("claude:haiku")
    assert (reply, used.input_tokens, used.output_tokens, used.cost) == ("Hi", 43, 7, 0.02)
    arguments, files, hooks, prompt = seen()
    assert arguments[arguments.index("--tools") + 1] == ""
    assert {"--safe-mode", "--strict-mcp-config", "--no-session-persistence"} < set(arguments)
    assert (arguments[-2:], files, hooks) == (["--model", "haiku"], [], "off")
    assert prompt.endswith("Hello\n")


def claude_error(text, status=None):
    return "claude", {
        "type": "result",
        "is_error": True,
        "result": text,
        "api_error_status": status,
    }


def codex_error(text):
    return "codex", {"type": "turn.failed", "error": {"message": text}}


def gemini_error(text, code):
    return "gemini", {"error": {"message": text, "code": code}}


@pytest.mark.parametrize(
    ("failure", "kind", "remedy"),
    [
        (claude_error("Not logged in · Please run /login"), SetupError, "type /login"),
        (claude_error("Some new wording", 401), SetupError, "type /login"),
        (claude_error("Credit balance is too low", 400), SetupError, "billing"),
        (claude_error("There's an issue with the model", 404), SetupError, "model's name"),
        (claude_error("Prompt is too long", 400), PromptTooLongError, "too long"),
        (claude_error("API Error: 529 Overloaded", 529), UnavailableError, "try again"),
        (codex_error("unexpected status 401 Unauthorized"), SetupError, "codex login"),
        (codex_error("Missing environment variable: `KEY`."), SetupError, "its key"),
        (gemini_error("API key not valid.", 400), SetupError, "sign in"),
        (
            gemini_error("The input token count (9) exceeds the maximum", 400),
            PromptTooLongError,
            "too long",
        ),
    ],
)
def test_only_an_agents_passing_fault_is_tried_again(stand_in, waits, failure, kind, remedy):
    stand_in(*failure, code=1)
    with pytest.raises(kind, match=remedy):
        write(failure[0])
    assert bool(waits) == (kind is UnavailableError)


def test_a_command_that_is_logged_out_is_not_tried_again(waits):
    with pytest.raises(SetupError, match="check its login"):
        write("command:echo Not logged in >&2; exit 1")
    assert waits == []


def test_gemini_attaches_no_file_and_keeps_no_session(stand_in, monkeypatch, home):
    monkeypatch.delenv("GEMINI_CLI_HOME", raising=False)
    monkeypatch.setattr("uuid.uuid4", lambda: "12345678-abcd")
    chats = home / ".gemini/tmp/skillbook-model/chats"
    chats.mkdir(parents=True)
    for name in ("12345678", "87654321"):
        (chats / f"session-2026-01-01T00-00-{name}.jsonl").touch()
    tokens = {"tokens": {"prompt": 50, "candidates": 2, "thoughts": 3}}
    stats = {"models": {"router": tokens, "main": tokens}}
    seen = stand_in("gemini", {"response": r"Use \@types", "stats": stats})
    reply, used = write("gemini-cli:flash", "Read @notes.txt")
    arguments, _, hooks, prompt = seen()
    assert (reply, used.tokens, hooks) == ("Use @types", 110, "off")
    assert r"Read \@notes.txt" in prompt and {"--policy", "flash"} < set(arguments)
    assert [file.stem[-8:] for file in chats.iterdir()] == ["87654321"]


def test_codex_keeps_the_users_provider_and_starts_none_of_their_servers(stand_in, home):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text('[mcp_servers."a.b"]\ncommand = "x"\n')
    seen = stand_in(
        "codex", {"type": "item.completed", "item": {"type": "agent_message", "text": "Hi"}}
    )
    write("codex")
    assert 'mcp_servers={"a.b"={enabled=false}}' in seen()[0]
    assert "--ignore-user-config" not in seen()[0]


def test_codex_runs_with_no_shell_hooks_or_transcript(stand_in):
    seen = stand_in(
        "codex",
        {"type": "item.completed", "item": {"type": "reasoning", "text": "Hmm"}},
        {"type": "item.completed", "item": {"type": "agent_message", "text": "Hi"}},
        {"type": "turn.completed", "usage": {"input_tokens": 50, "output_tokens": 2}},
    )
    reply, used = write("codex")
    assert (reply, used.tokens) == ("Hi", 52)
    assert {"--ephemeral", "features.shell_tool=false", "features.hooks=false"} < set(seen()[0])
