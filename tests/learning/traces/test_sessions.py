import json

import pytest

from skillbook.learning.traces import read_runs
from skillbook.learning.traces.transcript import Transcript

PASSED = ("Bash", {"command": "pytest -q"}, "3 passed in 0.1s", False)
FAILED = ("Bash", {"command": "pytest -q"}, "1 failed, 2 passed in 0.1s", True)
PIPED = ("Bash", {"command": "pytest -q | tail -1"}, "1 failed, 2 passed in 0.1s", False)
EDIT = ("Edit", {"file_path": "a.py"}, "ok", False)
LOOK = ("Bash", {"command": "git status"}, "clean", False)
GAVE_UP = ("mcp__skillbook__finish_task", {"outcome": "failed"}, "noted", False)


def session(path, *calls, prompt="Fix it.", **fields):
    contents = [("user", prompt)]
    for n, (tool, arguments, result, failed) in enumerate(calls):
        call = {"type": "tool_use", "id": f"t{n}", "name": tool, "input": arguments}
        answer = {"type": "tool_result", "tool_use_id": f"t{n}", "content": result}
        contents += [("assistant", [call]), ("user", [{**answer, "is_error": failed}])]
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (
        {"type": role, "message": {"content": content}, **fields} for role, content in contents
    )
    path.write_text("\n".join(map(json.dumps, lines)))
    [run] = read_runs(path)
    return run


@pytest.mark.parametrize(
    ("calls", "status", "source"),
    [
        ([FAILED, EDIT, PASSED, LOOK], "success", "last-test"),
        ([PASSED, EDIT, FAILED], "failed", "last-test"),
        ([PIPED], "failed", "last-test"),
        ([PASSED, GAVE_UP], "failed", "agent-report"),
        ([PASSED, EDIT], None, None),
        ([EDIT, LOOK], None, None),
    ],
)
def test_only_a_benchmark_run_takes_its_outcome_from_the_last_test(tmp_path, calls, status, source):
    benchmark = Transcript(tmp_path, "atif")
    for call in calls:
        benchmark.add_finished_call(*call)
    run = benchmark.run("r")
    assert (run.status, run.outcome_source) == (status, source)

    run = session(tmp_path / "s.jsonl", *calls)
    expected = (status, source) if source == "agent-report" else (None, None)
    assert (run.status, run.outcome_source) == expected


def test_injected_text_and_the_books_own_tools_are_stripped(tmp_path):
    fetched = ("mcp__skillbook__get_skill", {"skill": "a"}, "OLD LESSON", False)
    reminded = ("Read", {}, "x = 1<system-reminder>HARNESS</system-reminder>", False)
    prompt = "<skillbook>\nOLD LESSON\n</skillbook>\nFix it."
    run = session(tmp_path / "s.jsonl", fetched, reminded, prompt=prompt)
    assert run.task == "Fix it."
    assert [step.result for step in run.steps] == [None, "x = 1"]
    assert "OLD LESSON" not in repr(run)


def test_a_renamed_session_keeps_its_key_and_a_different_one_does_not(tmp_path):
    key = session(tmp_path / "a.jsonl", PASSED, sessionId="a").key
    assert session(tmp_path / "b.jsonl", PASSED, sessionId="b").key == key
    assert session(tmp_path / "c.jsonl", FAILED, sessionId="a").key != key
