"""What each agent sends to a hook, and what it is told in return."""

import json

import pytest

from skillbook.agents.hooks.agent_output import output_text
from skillbook.agents.hooks.duplicates import another_hook_answers
from skillbook.agents.hooks.event import EVENTS, HookEvent, HookReply
from skillbook.agents.hosts import HOSTS
from skillbook.learning.traces.text import cleaned

COPILOT = {"session_id": "s", "timestamp": "2026-01-01T00:00:00Z"}
CURSOR = {"conversation_id": "s", "cursor_version": "3.0", "transcript_path": "/t.jsonl"}
TAGGED = "<skillbook>\nUse uv.\n</skillbook>"
DENIED = "<skillbook denied>\nUse uv.\n</skillbook>"


def event(name, agent, sent=None, *options):
    return HookEvent([name, "--agent", agent, *options], sent or {})


def printed(name, agent, reply):
    return [json.loads(line) for line in output_text(event(name, agent), reply).splitlines()]


@pytest.mark.parametrize(
    ("agent", "installed_for", "failures"),
    [
        ("claude-code", "claude-code", [True, False]),
        ("codex", "codex", [None, None]),
        ("gemini", "gemini", [True, False]),
        ("copilot", "copilot", [True, False]),
        ("copilot", "claude-code", [True, False]),
    ],
)
def test_recorded_sessions_are_read(shared_data, agent, installed_for, failures):
    lines = (shared_data / f"agents/{agent}-hooks.hooks.jsonl").read_text("utf-8").splitlines()
    names = HOSTS[agent].hook_events
    events = [
        event(names[each["event"]], installed_for, each["in"]) for each in map(json.loads, lines)
    ]
    assert {each.agent for each in events} == {agent} and events[0].source == "startup"
    assert len({each.session for each in events}) == 1 and events[0].session
    assert {bool(each.transcript) for each in events} == {agent != "copilot"}
    results = [each for each in events if each.name == "result"]
    bad, good = (each for each in results if "ledger" in each.arguments.get("command", ""))
    assert bad.output.strip().endswith("(--memo)") and good.output.strip() == "posted"
    assert [bad.failed, good.failed] == failures
    assert results[-1].output.startswith('{"') and results[-1].failed is False


def test_cursors_documented_input_is_read(tmp_path):
    call = {**CURSOR, "workspace_roots": [str(tmp_path)], "tool_input": '{"command": "make"}'}
    ended = event("result", "cursor", {**call, "tool_output": '{"exitCode": 2, "stdout": "No"}'})
    assert (ended.session, ended.folder, ended.transcript) == ("s", tmp_path, "")
    assert (ended.arguments, ended.output, ended.failed) == ({"command": "make"}, "No", True)
    failed = event("result", "claude-code", {**call, "error_message": "Timed out"})
    assert (failed.agent, failed.output, failed.failed) == ("cursor", "Timed out", True)


def test_a_written_file_is_no_output():
    written = {"type": "create", "content": "raise OSError('disk full')"}
    assert event("result", "claude-code", {"tool_response": written}).output == ""


def test_geminis_prompt_is_only_what_the_person_typed():
    sent = {"prompt": "<hook_context>&lt;skillbook&gt;\nUse uv.</hook_context>\n\nremember: this"}
    assert event("prompt", "gemini", sent).prompt == "remember: this"


def test_copilots_subagent_belongs_to_its_parents_session():
    sent = {**COPILOT, "session_id": "child", "agent_id": "child", "parent_agent_id": "s"}
    call = event("tool", "copilot", sent)
    assert (call.session, call.subagent) == ("s", "child")


@pytest.mark.parametrize("agent", HOSTS)
def test_values_of_any_type_are_read_without_an_error(agent):
    keys = ("tool_input", "tool_response", "tool_result", "tool_output", "error", "workspace_roots")
    for value in (None, 7, "", "{", "[" * 5000, [7, {"text": 7}], {"content": [7], "error": 7}):
        read = event("result", agent, dict.fromkeys(keys, value))
        assert isinstance(read.output, str) and isinstance(read.arguments, dict)
        assert read.folder.is_dir()


def test_each_agent_is_denied_in_its_own_way():
    denial = {"permissionDecision": "deny", "permissionDecisionReason": DENIED}
    wrapped = {"hookSpecificOutput": {"hookEventName": "PreToolUse", **denial}}
    assert {agent: printed("tool", agent, HookReply(denial="Use uv.")) for agent in HOSTS} == {
        "claude-code": [wrapped],
        "codex": [wrapped],
        "cursor": [{"permission": "deny", "agent_message": DENIED}],
        "gemini": [{"decision": "deny", "reason": DENIED}],
        "copilot": [denial],
        "opencode": [{"denial": DENIED}],
    }


def test_each_agent_is_given_text_and_a_notice_in_its_own_way():
    context = {"hookEventName": "SessionStart", "additionalContext": TAGGED}
    wrapped = {"hookSpecificOutput": context, "systemMessage": "News"}
    reply = HookReply("Use uv.", notice="News")
    assert {agent: printed("start", agent, reply) for agent in HOSTS} == {
        "claude-code": [wrapped],
        "codex": [wrapped],
        "cursor": [{"additional_context": TAGGED}],
        "gemini": [wrapped],
        "copilot": [{"type": "progress", "message": "News"}, {"additionalContext": TAGGED}],
        "opencode": [{"context": TAGGED, "notice": "News"}],
    }


@pytest.mark.parametrize("agent", HOSTS)
def test_no_reply_approves_a_call_or_prolongs_a_turn(agent):
    assert [printed(name, agent, HookReply()) for name in EVENTS] == [[]] * len(EVENTS)
    assert "permission" not in output_text(event("tool", agent), HookReply("Use uv.")).lower()
    assert printed("stop", agent, HookReply("Use uv.", denial="No.")) == []


def test_gemini_is_told_what_its_escapes_stand_for():
    (output,) = printed("start", "gemini", HookReply("Run `make 2>&1`."))
    text = output["hookSpecificOutput"]["additionalContext"]
    assert "> stands for the greater-than sign" in text and "less-than" not in text
    assert cleaned(text) == ""


@pytest.mark.parametrize("scope", ["--project", "--user"])
@pytest.mark.parametrize(("agent", "sent"), [("copilot", COPILOT), ("cursor", CURSOR)])
def test_claude_codes_hook_stands_in_until_the_agent_has_its_own(
    cli, project, book, agent, sent, scope
):
    borrowed = event("tool", "claude-code", {**sent, "cwd": str(project)}, "--book", str(book.path))
    cli("install", "claude-code", cwd=project)
    assert borrowed.agent == agent and not another_hook_answers(borrowed)
    cli("install", agent, scope, cwd=project)
    assert another_hook_answers(borrowed)
    assert not another_hook_answers(event("tool", "claude-code", {"cwd": str(project)}))


@pytest.mark.parametrize("agent", HOSTS)
def test_a_user_wide_hook_answers_only_for_another_book(cli, tmp_path, project, book, agent):
    other, sent = type(book).init(tmp_path / "other"), {"cwd": str(project)}
    assert not another_hook_answers(event("tool", agent, sent, "--user"))
    cli("install", agent, cwd=project)
    assert another_hook_answers(event("tool", agent, sent, "--user"))
    assert not another_hook_answers(event("tool", agent, sent, "--user", f"--book={other.path}"))


def test_a_worktree_has_the_hooks_of_claude_code_alone(cli, git, tmp_path, project, book):
    worktree = tmp_path / "worktree"
    git(project, "worktree", "add", worktree)
    for agent in ("claude-code", "gemini"):
        cli("install", agent, cwd=project)
        user_wide = event("start", agent, {"cwd": str(worktree)}, "--user")
        assert another_hook_answers(user_wide) == (agent == "claude-code")
    claude, gemini = cli("doctor", "--json", cwd=worktree).json["notes"][:2]
    assert "runs its hooks" in claude and "has no hooks" in gemini and "install gemini" in gemini
