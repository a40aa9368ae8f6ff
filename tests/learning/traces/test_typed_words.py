"""In each session format, a user step holds what the person typed, once, and nothing else."""

import json

import pytest

from skillbook.learning.traces import read_runs

PLAYBOOK = "## strategies\n[str-1] helpful=1 harmful=0 candidate :: OLD\n  LESSON\n\n"
QUESTIONS = {"questions": [{"question": "Which?", "options": [{"label": "A"}, {"label": "B, C"}]}]}
REFUSED = "The user doesn't want to proceed with this tool use. To tell you how, the user said:\n"


def user(content, **fields):
    return {"type": "user", "sessionId": "s", "message": {"content": content}, **fields}


def called(id, tool, arguments):
    call = {"type": "tool_use", "id": id, "name": tool, "input": arguments}
    return {"type": "assistant", "sessionId": "s", "message": {"content": [call]}}


def result(id, text, failed=False, **fields):
    block = {"type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed}
    return user([block], **fields)


def queue(operation, content=None):
    return {"type": "queue-operation", "sessionId": "s", "operation": operation, "content": content}


def item(**payload):
    return {"type": "response_item", "payload": payload}


def event(**payload):
    return {"type": "event_msg", "payload": payload}


def codex_user(text, author="user"):
    notes = {"content_item_metadata": [{"provenance": {"type": author}}]}
    parts = [{"type": "input_text", "text": text}]
    return item(role="user", content=parts, internal_chat_message_metadata_passthrough=notes)


def gemini_user(id, text, **fields):
    return {"id": id, "type": "user", "content": [{"text": text}], **fields}


def gemini_call(tool, arguments, output):
    answer = [{"functionResponse": {"response": {"output": output}}}]
    call = {"id": "c", "name": tool, "args": arguments, "result": answer}
    return {"id": tool, "type": "gemini", "toolCalls": [call]}


def copilot(kind, **data):
    return {"type": kind, "data": data}


def pi(role, content, **fields):
    return {"type": "message", "message": {"role": role, "content": content, **fields}}


def opencode(role, *parts, **info):
    return {"info": {"role": role, "time": {"created": 1_000}, **info}, "parts": list(parts)}


def opencode_call(tool, **state):
    return {"type": "tool", "tool": tool, "state": state}


SESSIONS = {
    "claude-code": [
        queue("enqueue", PLAYBOOK + "first"),
        queue("dequeue"),
        user(PLAYBOOK + "first"),
        called("1", "Bash", {"command": "npm i"}),
        result("1", REFUSED + "refusal\n\nNote: The user's next message may be...", failed=True),
        queue("enqueue", "meanwhile"),
        queue("enqueue", "<new-kind>HARNESS</new-kind>"),
        called("2", "Bash", {"command": "cat log"}),
        result("2", REFUSED + "OUTPUT"),
        queue("remove"),
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "meanwhile"}},
        called("3", "AskUserQuestion", QUESTIONS),
        result("3", 'Answered: "Which?"="A, B, C" user notes: answer. You can now continue.'),
        user("HARNESS", origin={"kind": "task-notification"}),
        user("Implement the following plan:\n\nHARNESS"),
        user("<bash-stdout>HARNESS</bash-stdout><bash-stderr></bash-stderr>"),
        user("<command-name>/clear</command-name><command-args></command-args>"),
        user("[Request interrupted by user]"),
        user("stop", uuid="u"),
        user("stop", uuid="u"),
        user("HARNESS", isSidechain=True),
    ],
    "codex": [
        {"type": "session_meta", "payload": {"id": "s"}},
        event(type="task_started"),
        codex_user("# AGENTS.md instructions for /app\n\nHARNESS"),
        codex_user("HARNESS", author="harness"),
        codex_user("# Context from my IDE setup:\nHARNESS\n## My request for Codex:\nfirst"),
        event(type="user_message", message="first"),
        item(type="function_call", call_id="1", name="request_user_input", arguments=QUESTIONS),
        item(
            type="function_call_output",
            call_id="1",
            output=json.dumps({"answers": {"q": {"answers": ["A", "user_note: answer"]}}}),
        ),
        codex_user("meanwhile"),
        event(type="turn_aborted", reason="interrupted"),
        codex_user("<turn_aborted>HARNESS</turn_aborted>"),
        event(type="item_completed", item={"type": "UserMessage", "content": [{"text": "stop"}]}),
        codex_user("stop"),
    ],
    "gemini": [
        {"sessionId": "s", "projectHash": "p"},
        gemini_user("1", "EXPANSION", displayContent=[{"text": "first"}]),
        gemini_user("2", "HOOK", displayContent=[{"text": "first"}]),
        gemini_call(
            "exit_plan_mode", {}, "Plan rejected. User feedback: refusal\n\nThe plan is stored at"
        ),
        gemini_user("3", "User steering update:\n<user_input>\nmeanwhile\n</user_input>\nHARNESS"),
        gemini_call("ask_user", QUESTIONS, json.dumps({"answers": {"0": "A", "1": "answer"}})),
        gemini_user("4", "HOOK", displayContent=[{"functionResponse": {}}]),
        {"id": "5", "type": "info", "content": "Request cancelled."},
        gemini_user("6", "stop"),
    ],
    "copilot": [
        copilot("session.start", sessionId="s"),
        copilot("user.message", content="first", transformedContent="HARNESS first"),
        copilot("user.message", content="HARNESS", source="skill-pdf"),
        {**copilot("user.message", content="BRIEF"), "agentId": "a"},
        copilot("tool.execution_start", toolCallId="1", toolName="bash"),
        copilot(
            "tool.execution_complete",
            toolCallId="1",
            success=False,
            error={"message": "The user rejected this tool call. User feedback: refusal"},
        ),
        copilot("user.message", content="meanwhile", delivery="steering"),
        copilot("tool.execution_start", toolCallId="2", toolName="ask_user"),
        copilot(
            "tool.execution_complete", toolCallId="2", result={"content": "User responded: answer"}
        ),
        copilot("abort"),
        copilot("user.message", content="stop"),
    ],
    "pi": [
        {"type": "session", "id": "s"},
        pi("user", '<skill name="a" location="b">\nHARNESS\n</skill>\n\nfirst'),
        pi("assistant", [{"type": "toolCall", "id": "1", "name": "bash"}], stopReason="toolUse"),
        pi("toolResult", "done", toolCallId="1"),
        pi("user", "meanwhile"),
        pi("custom", "HARNESS"),
        pi("assistant", [], stopReason="aborted"),
        pi("user", "stop"),
    ],
    "opencode": [
        {
            "info": {"id": "ses_1"},
            "messages": [
                opencode(
                    "user",
                    {"type": "text", "text": "first"},
                    {"type": "text", "text": "HARNESS", "synthetic": True},
                ),
                opencode(
                    "assistant",
                    opencode_call(
                        "bash",
                        status="error",
                        error="The user rejected permission to use this specific tool call "
                        "with the following feedback: refusal",
                    ),
                    opencode_call(
                        "question",
                        status="completed",
                        input=QUESTIONS,
                        metadata={"answers": [["A", "answer"]]},
                    ),
                    error={"name": "MessageAbortedError"},
                ),
                opencode("user", {"type": "text", "text": "stop"}),
            ],
        }
    ],
}
VIA = {
    "first": "prompt",
    "refusal": "rejection",
    "meanwhile": "queued",
    "answer": "rejection",
    "stop": "interrupt",
}


def read(tmp_path, records):
    path = tmp_path / "2026-01-01T10-00-00-000Z_s.jsonl"
    path.write_text("\n".join(map(json.dumps, records)))
    [run] = read_runs(path)
    return run


def heard(run):
    return [step.text for step in run.steps if step.kind == "user"]


@pytest.mark.parametrize(
    ("format", "typed"),
    [
        ("claude-code", "first refusal meanwhile answer stop"),
        ("codex", "first answer meanwhile stop"),
        ("gemini", "first refusal meanwhile answer stop"),
        ("copilot", "first refusal meanwhile answer stop"),
        ("pi", "first meanwhile stop"),
        ("opencode", "first refusal answer stop"),
    ],
)
def test_the_person_is_heard_and_the_harness_is_not(tmp_path, caplog, format, typed):
    run = read(tmp_path, SESSIONS[format])
    assert (run.format, run.task, run.status, run.parent) == (format, "first", None, None)
    assert run.id == ("ses_1" if format == "opencode" else "s")
    assert heard(run) == typed.split()
    for before, step in zip((None, *run.steps), run.steps, strict=False):
        assert step.kind != "user" or step.via == VIA[step.text]
        assert step.via != "rejection" or before.kind == "tool"
    assert caplog.text == ""


@pytest.mark.parametrize("format", SESSIONS)
def test_the_start_of_a_file_gives_the_start_of_its_steps(tmp_path, format):
    def steps(records):
        found = getattr(read(tmp_path, records), "steps", ())
        return [(step.number, step.text, step.tool, step.via) for step in found]

    whole = steps(SESSIONS[format])
    for cut in range(len(SESSIONS[format]) + 1):
        start = steps(SESSIONS[format][:cut])
        assert start == whole[: len(start)]


@pytest.mark.parametrize(
    ("format", "mark"),
    [
        ("codex", lambda line: line["payload"].update(parent_thread_id="p")),
        ("codex", lambda line: line["payload"].update(source={"subagent": "review"})),
        ("gemini", lambda line: line.update(kind="subagent")),
        ("opencode", lambda line: line["info"].update(parentID="p")),
    ],
)
def test_a_subagents_brief_is_only_its_task(tmp_path, format, mark):
    records = json.loads(json.dumps(SESSIONS[format]))
    mark(records[0])
    run = read(tmp_path, records)
    assert run.parent
    assert (run.task, heard(run)) == ("first", [])


def test_a_sidechain_names_its_parent(tmp_path):
    lines = [user("Be brief."), called("1", "Bash", {}), result("1", REFUSED + "no", failed=True)]
    run = read(tmp_path, [{**line, "isSidechain": True} for line in lines])
    assert (run.parent, run.task, heard(run)) == ("s", "Be brief.", [])


def test_a_fork_has_its_own_id(tmp_path):
    assert read(tmp_path, [user("old"), user("new", sessionId="fork")]).id == "fork"


WORKING = called("1", "Bash", {})


@pytest.mark.parametrize(
    ("lines", "typed"),
    [
        ([user("yes"), WORKING, user("yes")], ["yes", "yes"]),
        ([queue("enqueue", "yes"), queue("remove"), WORKING, user("yes")], ["yes", "yes"]),
        ([queue("enqueue", "a"), queue("enqueue", "b"), WORKING, user("a\nb")], ["a", "b"]),
        ([queue("enqueue", "a"), queue("popAll", "a"), queue("enqueue", "a")], ["a"]),
        ([queue("enqueue", "TIMER"), queue("dequeue"), user("TIMER", isMeta=True), WORKING], []),
        ([user("<b>Why</b> is this bold?")], ["<b>Why</b> is this bold?"]),
        ([user("<command-name>/fix</command-name><command-args>it</command-args>")], ["/fix it"]),
        ([user("Implement the following plan:\nPLAN\nUser feedback on this plan: a")], ["a"]),
        (
            [
                called("q", "AskUserQuestion", QUESTIONS),
                result("q", "", toolUseResult={"answers": {"Which?": "A or D"}}),
            ],
            ["A or D"],
        ),
    ],
)
def test_claude_code_hears_each_message_once(tmp_path, lines, typed):
    assert heard(read(tmp_path, lines)) == typed


def test_a_codex_command_is_one_step_though_an_event_repeats_it(tmp_path):
    done = {"type": "CommandExecution", "id": "1", "command": ["sh", "-lc", "ls"], "exit_code": 0}
    lines = [
        item(type="function_call", call_id="1", name="exec_command", arguments={"cmd": "ls"}),
        event(type="item_completed", item=done),
        event(type="item_completed", item={**done, "id": "2", "source": "user_shell"}),
        item(type="function_call_output", call_id="1", output="a.py"),
    ]
    assert [step.result for step in read(tmp_path, lines).steps] == ["a.py"]
