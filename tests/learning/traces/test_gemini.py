import json

import pytest

from skillbook.learning.traces import read_runs

HEADER = {"sessionId": "s-1", "projectHash": "abc", "startTime": "2026-01-01T00:00:00Z"}
ASKED = {
    "id": "m1",
    "type": "user",
    "content": [
        {"text": "Run the tests"},
        {"text": "<hook_context>&lt;skillbook&gt;A lesson&lt;/skillbook&gt;</hook_context>"},
    ],
}


def shell(id, command, output):
    wrapped = f'<untrusted_context source="shell">\nOutput: {output}\n</untrusted_context>'
    answer = {"functionResponse": {"id": id, "response": {"output": wrapped}}}
    call = {"id": id, "name": "run_shell_command", "args": {"command": command}}
    return {**call, "status": "success", "result": [answer]}


FIRST = shell("c1", "pytest", "No module named app\nExit Code: 2\nProcess Group PGID: 7")
SECOND = shell("c2", "PYTHONPATH=src pytest", "3 passed\nProcess Group PGID: 8")
REPLY = {"id": "m2", "type": "gemini", "content": "Running them."}
WHOLE = {**REPLY, "toolCalls": [FIRST, SECOND]}
LINES = [HEADER, ASKED, REPLY, {"$set": {"lastUpdated": "x"}}, {**REPLY, "toolCalls": [FIRST]}]


@pytest.mark.parametrize(
    "records",
    [
        [*LINES, WHOLE, {"$set": {"messages": [ASKED, WHOLE]}}],
        [{**HEADER, "messages": [ASKED, WHOLE]}],
    ],
    ids=["lines", "one object"],
)
def test_a_chat_gives_each_step_once_and_no_injected_text(tmp_path, records):
    path = tmp_path / "session.jsonl"
    path.write_text("\n".join(map(json.dumps, records)))
    (run,) = read_runs(path)
    assert (run.id, run.format, run.task, run.status) == (
        "s-1",
        "gemini",
        "Run the tests",
        None,
    )
    assert [(step.text or step.result, step.failed) for step in run.steps[1:]] == [
        ("Running them.", None),
        ("No module named app", True),
        ("3 passed", False),
    ]
