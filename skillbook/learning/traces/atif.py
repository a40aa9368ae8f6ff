"""Harbor's Agent Trajectory Interchange Format."""

import re
from pathlib import Path

from skillbook.domain.run import Run
from skillbook.learning.traces.text import Record, label, mapping, mappings, text_of
from skillbook.learning.traces.transcript import Transcript

# For a model without tool calling, OpenHands puts an example before the task and calls in text.
_TASK = re.compile(r"-+ NEW TASK DESCRIPTION -+(.*?)-+ END OF NEW TASK", re.S)
_WRITTEN_CALL = re.compile(r"<function=([\w.-]+)>(.*?)(?:</function>|\Z)", re.S)
_PARAMETER = re.compile(r"<parameter=([\w.-]+)>(.*?)</parameter>", re.S)


def is_run(record: Record) -> bool:
    return str(record.get("schema_version")).upper().startswith("ATIF")


def read_run(record: Record, path: Path) -> Run:
    agent = mapping(record.get("agent")).get("name")
    transcript = Transcript(path, "atif", agent if isinstance(agent, str) else None)
    for step in mappings(record.get("steps")):
        if step.get("is_copied_context"):
            continue
        text = text_of(step.get("message"))
        if label(step.get("source")) == "user":
            transcript.say("user", task[1] if (task := _TASK.search(text)) else text)
        elif label(step.get("source")) == "agent":
            _add_agent_step(transcript, step, text)
        elif label(step.get("source")) != "system":
            transcript.leave_out("source", step.get("source"))
    return transcript.run(record.get("trajectory_id") or record.get("session_id") or path.stem)


def _add_agent_step(transcript: Transcript, step: Record, text: str) -> None:
    calls = mappings(step.get("tool_calls")) or [
        {"function_name": name, "arguments": dict(_PARAMETER.findall(body))}
        for name, body in _WRITTEN_CALL.findall(text)
    ]
    transcript.say("assistant", _WRITTEN_CALL.sub("", text))
    for call in calls:
        name, arguments = call.get("function_name"), call.get("arguments")
        transcript.call(call.get("tool_call_id"), name, arguments)
        if name == "finish":
            transcript.report(mapping(arguments).get("task_completed"))
        elif name == "mark_task_complete":
            transcript.report("success")
    results = mappings(mapping(step.get("observation")).get("results"))
    for result in results:
        failed = mapping(result.get("extra")).get("is_error")
        transcript.answer(result.get("source_call_id"), result.get("content"), failed)
    if len(results) == 1 and not results[0].get("source_call_id"):
        for call in calls[1:]:  # One screen of a terminal answers a whole batch of commands.
            transcript.answer(call.get("tool_call_id"), results[0].get("content"))
