"""OpenHands events: the SDK's (told by `kind`) and the older actions and observations."""

from collections.abc import Iterable
from pathlib import Path

from skillbook.domain.run import Run
from skillbook.learning.traces.outcome import Outcome, status_named
from skillbook.learning.traces.text import Record, label, mapping, mappings
from skillbook.learning.traces.transcript import Transcript

_HOUSEKEEPING = ("system", "recall", "change_agent_state", "condensation", "null", "think")
_CONTENTS = ("llm_message", "tool_call", "observation")
_NOT_ARGUMENTS = ("kind", "thought", "security_risk", "summary", "confirmation_state")


def is_event(record: Record) -> bool:
    if label(record.get("kind")).endswith("event"):
        return True
    return "source" in record and ({"action", "args"} <= record.keys() or "extras" in record)


def read_events(records: Iterable[Record], path: Path) -> Run:
    return _transcript(records, path).run(path.parent.name if path.is_dir() else path.stem)


def is_run(record: Record) -> bool:
    return any(map(is_event, _events_in(record)))


def read_run(record: Record, path: Path) -> Run:
    """A page of the server's events, or one line of an evaluation's `output.jsonl`."""
    status = status_named(mapping(record.get("report")).get("resolved"))
    outcome = Outcome(status, "report") if status else None
    transcript = _transcript(_events_in(record), path)
    return transcript.run(record.get("instance_id") or path.stem, outcome)


def _events_in(record: Record) -> list[Record]:
    keys = ("items", "events", "history", "trajectory")
    return next(filter(None, (mappings(record.get(key)) for key in keys)), [])


def _transcript(events: Iterable[Record], path: Path) -> Transcript:
    transcript = Transcript(path, "openhands", "openhands")
    action_ids: dict[str, object] = {}
    for event in events:
        if "kind" in event or _has_sdk_content(event):
            _add_sdk_event(transcript, event, action_ids)
        else:
            _add_older_event(transcript, event)
    return transcript


def _add_sdk_event(transcript: Transcript, event: Record, action_ids: dict[str, object]) -> None:
    kind, source = label(event.get("kind")), label(event.get("source"))
    action_id = event.get("action_id") or action_ids.get(str(event.get("tool_call_id")))
    if kind == "messageevent":
        if source in ("user", "agent"):
            content = mapping(event.get("llm_message")).get("content")
            transcript.say("user" if source == "user" else "assistant", content)
        elif source != "environment":
            transcript.leave_out("source", event.get("source"))
    elif kind == "actionevent":
        action_ids[str(event.get("tool_call_id"))] = event.get("id")
        transcript.say("assistant", event.get("thought"))
        call = mapping(event.get("tool_call"))
        given = (mapping(call.get("function")) or call).get("arguments")
        transcript.call(event.get("id"), event.get("tool_name"), given or _own(event.get("action")))
    elif kind == "observationevent":
        seen = mapping(event.get("observation"))
        failed = _exit_failed(seen) or seen.get("is_error")
        transcript.answer(action_id, seen.get("content", seen.get("output")), failed)
    elif kind == "agenterrorevent":
        transcript.answer(action_id, event.get("error"), True)
    elif kind == "userrejectobservation":
        reason = event.get("rejection_reason", "")
        transcript.answer(action_id, f"Rejected by the user: {reason}", True)
    elif _has_sdk_content(event):
        transcript.leave_out("kind", event.get("kind"))


def _has_sdk_content(event: Record) -> bool:
    return any(mapping(event.get(key)) for key in _CONTENTS)


def _add_older_event(transcript: Transcript, event: Record) -> None:
    action, arguments = event.get("action"), mapping(event.get("args"))
    if action == "message":
        speaker_is_user = event.get("source") == "user"
        transcript.say("user" if speaker_is_user else "assistant", arguments.get("content"))
    elif action == "finish":
        transcript.say("assistant", arguments.get("final_thought"))
        transcript.report(arguments.get("task_completed"))
    elif action and action not in _HOUSEKEEPING and event.get("source") == "agent":
        transcript.say("assistant", arguments.get("thought"))
        if action == "call_tool_mcp":
            transcript.call(event.get("id"), arguments.get("name"), arguments.get("arguments"))
        else:
            transcript.call(event.get("id"), action, _own(arguments))
    elif "observation" in event and event.get("cause") is not None:
        failed = event["observation"] == "error" or _exit_failed(mapping(event.get("extras")))
        transcript.answer(event["cause"], event.get("content"), failed)


def _own(arguments: object) -> Record:
    return {key: value for key, value in mapping(arguments).items() if key not in _NOT_ARGUMENTS}


def _exit_failed(fields: Record) -> bool | None:
    code = fields.get("exit_code", mapping(fields.get("metadata")).get("exit_code"))
    return code > 0 if isinstance(code, int) and code >= 0 else None  # -1: still running
