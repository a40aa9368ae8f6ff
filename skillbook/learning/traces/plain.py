"""The plain run format: `{id, task, status, messages}`, or nothing but the messages."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from skillbook.domain.run import Run
from skillbook.errors import InvalidError
from skillbook.learning.traces import otel
from skillbook.learning.traces.frameworks import as_chat
from skillbook.learning.traces.messages import add_message, has_known_role
from skillbook.learning.traces.outcome import Outcome, status_named
from skillbook.learning.traces.text import Record, Streamed
from skillbook.learning.traces.transcript import Transcript


def is_run(record: Record) -> bool:
    return "messages" in record or {"task", "status"} <= record.keys()


def read_run(record: Record, path: Path) -> Run:
    outcome = _outcome(record.get("status"))
    messages = record.get("messages")
    if not messages and outcome.status in ("running", "pending"):
        messages = [{"role": "user", "content": record.get("task")}]  # It has barely begun.
    if not isinstance(messages, list | tuple | Streamed):
        raise InvalidError('"messages" is not a list. Give the run a list of chat messages')
    agent = record.get("agent")
    transcript = Transcript(path, "plain", agent if isinstance(agent, str) else None)
    for number, message in enumerate(messages, 1):
        if not isinstance(message, Mapping):
            raise InvalidError(f'message {number} is not an object. Give it "role" and "content"')
        if not has_known_role(message) and as_chat(message) is None:
            raise InvalidError(
                f"message {number} has the role {message.get('role')!r:.40}. "
                "Use system, user, assistant or tool"
            )
        _add(transcript, message)
    run_id = record.get("id")
    return transcript.run(path.stem if run_id is None else run_id, outcome, record.get("task"))


def is_message(record: Record) -> bool:
    is_chat = "role" in record and not {"content", "tool_calls", "parts"}.isdisjoint(record)
    return is_chat or bool(as_chat(record))


def read_messages(records: Iterable[Record], path: Path) -> Run:
    transcript = Transcript(path, "plain")
    for message in records:
        _add(transcript, message)
    return transcript.run(path.stem, Outcome())


def _add(transcript: Transcript, message: Record) -> None:
    for chat in [message] if (native := as_chat(message)) is None else native:
        (otel.add_message if "parts" in chat else add_message)(transcript, chat)


def _outcome(status: Any) -> Outcome:
    if status is None or not str(status).strip():
        return Outcome()
    if known := status_named(status):
        return Outcome(known, "status")
    raise InvalidError(
        f"the status {str(status)[:40]!r} is unknown. Use success, failed, running or pending"
    )
