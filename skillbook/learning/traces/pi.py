"""Sessions of pi, and of OpenClaw, which is built on it: a `session` line, then messages."""

import re
from collections.abc import Iterable
from pathlib import Path

from skillbook.domain.run import Run, Via
from skillbook.learning.traces.messages import add_message
from skillbook.learning.traces.results import is_error_code
from skillbook.learning.traces.text import Record, label, mapping
from skillbook.learning.traces.transcript import Transcript
from skillbook.learning.traces.user_words import texts_in, typed_text

_PI_FILE = re.compile(r"\d{4}-\d\d-\d\dT[\dZ-]+_")  # OpenClaw names a file by its ID alone.
_NOT_STEPS = ("bashExecution", "custom", "hookMessage", "branchSummary", "compactionSummary")
_UNMARKED = ("A new session was started via", "Read HEARTBEAT.md", "Pre-compaction memory")
# What stands before the person's words: a skill's body, or OpenClaw's notes on the chat.
_PREAMBLE = re.compile(
    r"\A(?:\s*(?:<skill name=.*?\n</skill>|System: \[[^\n]*"
    r"|[^\n]*\(untrusted[^\n]*\):\n```json\n.*?\n```))+",
    re.S,
)


def is_event(record: Record) -> bool:
    if record.get("type") == "session":
        return "id" in record
    return record.get("type") == "message" and "role" in mapping(record.get("message"))


def read_events(records: Iterable[Record], path: Path) -> Run:
    agent = "pi" if _PI_FILE.match(path.name) else "openclaw"
    transcript = Transcript(path, agent, agent)
    session, working = None, False
    for record in records:
        message = mapping(record.get("message"))
        role = message.get("role")
        if record.get("type") == "session":
            session = session or record.get("id")
        elif role == "toolResult":
            transcript.answer(message.get("toolCallId"), message.get("content"), _failed(message))
        elif label(role) == "user":
            via: Via = "queued" if working else "prompt"
            transcript.hear(_words(message), record.get("timestamp"), via)
        elif message and role not in _NOT_STEPS and message.get("model") != "delivery-mirror":
            add_message(transcript, message)
            working = message.get("stopReason") == "toolUse"
            if message.get("stopReason") == "aborted":
                transcript.note_interrupt()
    return transcript.run(session or path.stem)


def _failed(result: Record) -> bool:
    """`isError` stays false for a missing file or a non-zero exit, which only `details` shows."""
    details = mapping(result.get("details"))
    errored = details.get("status") in ("error", "failed")
    return bool(result.get("isError")) or is_error_code(details.get("exitCode")) or errored


def _words(message: Record) -> str:
    if mapping(message.get("provenance")).get("kind", "external_user") != "external_user":
        return ""
    texts = (_PREAMBLE.sub("", text).strip() for text in texts_in(message.get("content")))
    return typed_text(text for text in texts if not text.startswith(_UNMARKED))
