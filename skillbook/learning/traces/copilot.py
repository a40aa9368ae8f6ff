"""Copilot CLI's `events.jsonl`: lines of `{type, data, id, timestamp, parentId}`."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from skillbook.domain.run import Run, Via
from skillbook.learning.traces.results import is_error_code
from skillbook.learning.traces.text import Record, mapping, text_of
from skillbook.learning.traces.transcript import Transcript
from skillbook.learning.traces.user_words import texts_in, typed_text

_EVENT_TYPE = re.compile(r"session\.start|(?:user|assistant)\.message|tool\.execution_\w+")
_SHELL_FOOTER = re.compile(r"<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>")
_REJECTED = "The user rejected this tool call. User feedback: "
_ANSWERED = "User responded: "


def is_event(record: Record) -> bool:
    return "data" in record and bool(_EVENT_TYPE.fullmatch(str(record.get("type"))))


def read_events(records: Iterable[Record], path: Path) -> Run:
    transcript = Transcript(path, "copilot", "copilot")
    session = None
    questions: set[str] = set()
    for record in records:
        kind, data, at = record.get("type"), mapping(record.get("data")), record.get("timestamp")
        call = str(data.get("toolCallId"))
        if record.get("agentId") or data.get("parentToolCallId"):
            continue  # A subagent's events are no part of its parent's run.
        if kind == "session.start":
            session = session or data.get("sessionId")
            if parent := data.get("detachedFromSpawningParentSessionId"):
                transcript.set_parent(parent)
        elif kind == "user.message" and _is_typed(data):
            via: Via = "queued" if data.get("delivery") in ("steering", "queued") else "prompt"
            transcript.hear(typed_text(texts_in(data.get("content"))), at, via)
        elif kind == "abort":
            transcript.note_interrupt()
        elif kind == "assistant.message":
            transcript.say("assistant", data.get("content"))
        elif kind == "tool.execution_start":
            transcript.call(call, data.get("toolName"), data.get("arguments"))
            if data.get("toolName") == "ask_user":
                questions.add(call)
        elif kind == "tool.execution_complete":
            _add_result(transcript, data, at, was_question=call in questions)
    return transcript.run(session or (path.parent.name if path.stem == "events" else path.stem))


def _is_typed(message: Record) -> bool:
    source = message.get("source") or "user"
    return source == "user" and not message.get("isAutopilotContinuation")


def _add_result(transcript: Transcript, data: Record, at: Any, was_question: bool) -> None:
    error = mapping(data.get("error")).get("message")
    text, typed = text_of(error or mapping(data.get("result")).get("content")), ""
    code = mapping(data.get("shellExecution")).get("exitCode")
    if error and text.startswith(_REJECTED):
        text, typed = _REJECTED, text.removeprefix(_REJECTED)
    elif was_question and text.startswith(_ANSWERED):
        typed = text.removeprefix(_ANSWERED)
    elif footers := list(_SHELL_FOOTER.finditer(text)):
        # A command that exits with an error still counts as a successful call.
        text, code = text[: footers[-1].start()], code or footers[-1][1]
    failed = data.get("success") is False or is_error_code(code)
    transcript.answer(data.get("toolCallId"), text, failed)
    transcript.hear(typed_text([typed]), at, "rejection")
