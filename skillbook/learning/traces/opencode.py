"""What `opencode export` prints: `{info, messages}`, in which a message is `{info, parts}`."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from skillbook.domain.run import Run
from skillbook.learning.traces.results import is_error_code
from skillbook.learning.traces.text import Record, Streamed, mapping, mappings, text_of
from skillbook.learning.traces.transcript import Transcript
from skillbook.learning.traces.user_words import own_answers, texts_in, typed_text

_REJECTED = "The user rejected permission to use this specific tool call"
_FEEDBACK = f"{_REJECTED} with the following feedback: "


def is_run(record: Record) -> bool:
    return "messages" in record and str(mapping(record.get("info")).get("id")).startswith("ses")


def read_run(record: Record, path: Path) -> Run:
    transcript = Transcript(path, "opencode", "opencode")
    session, messages = mapping(record.get("info")), record.get("messages")
    if session.get("parentID"):
        transcript.set_parent(session["parentID"])
    for message in messages if isinstance(messages, list | Streamed) else ():
        if isinstance(message, Mapping):
            _add_message(transcript, mapping(message.get("info")), mappings(message.get("parts")))
    return transcript.run(session.get("id"))


def _add_message(transcript: Transcript, info: Record, parts: list[Record]) -> None:
    parts = [part for part in parts if not (part.get("synthetic") or part.get("ignored"))]
    at = _time_stamp(mapping(info.get("time")).get("created"))
    if info.get("role") == "user":
        texts = texts_in([part for part in parts if part.get("type") == "text"])
        transcript.hear(typed_text(texts), at)
    elif info.get("role") != "assistant":
        transcript.leave_out("role", info.get("role"))
    elif not info.get("summary"):
        for part in parts:
            if part.get("type") == "text":
                transcript.say("assistant", part.get("text"))
            elif part.get("type") == "tool":
                _add_call(transcript, part.get("tool"), mapping(part.get("state")), at)
        if mapping(info.get("error")).get("name") == "MessageAbortedError":
            transcript.note_interrupt()


def _add_call(transcript: Transcript, tool: Any, state: Record, at: str) -> None:
    arguments, details = mapping(state.get("input")), mapping(state.get("metadata"))
    if state.get("status") not in ("completed", "error"):
        transcript.call(None, tool, arguments)
        return
    text, typed = text_of(state.get("error") or state.get("output")), ""
    if state.get("error") and text.startswith(_FEEDBACK):
        text, typed = _REJECTED, typed_text([text.removeprefix(_FEEDBACK)])
    elif tool == "question":
        typed = own_answers(details.get("answers"), arguments)
    failed = state["status"] == "error" or is_error_code(details.get("exit"))
    transcript.add_finished_call(tool, arguments, text, failed)
    transcript.hear(typed, at, "rejection")


def _time_stamp(milliseconds: Any) -> str:
    with suppress(TypeError, ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat()
    return ""
