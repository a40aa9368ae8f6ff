"""Gemini CLI chats: a header line and then messages, or in older versions one object."""

import re
from collections.abc import Iterable
from pathlib import Path

from skillbook.learning.traces.text import Record, label, mapping, mappings, text_of
from skillbook.learning.traces.transcript import Transcript
from skillbook.learning.traces.typed import typed_text
from skillbook.model.run import Run

_NOTICES = ("info", "warning", "error")
_WRAPPER = re.compile(r"\A<untrusted_context[^>\n]*>\n|\n</untrusted_context>\Z")
_SHELL_FOOTER = re.compile(r"(?:\n(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*)+\Z")


def is_event(record: Record) -> bool:
    return {"sessionId", "projectHash"} <= record.keys()


def is_run(record: Record) -> bool:
    return is_event(record) and "messages" in record


def read_run(record: Record, path: Path) -> Run:
    return read_events([record], path)


def read_events(records: Iterable[Record], path: Path) -> Run:
    transcript = Transcript(path, "gemini", "gemini")
    session = None
    seen: set[str] = set()
    for record in records:
        session = session or record.get("sessionId")
        listed = record.get("messages") or mapping(record.get("$set")).get("messages")
        for message in mappings(listed) or [record]:
            kind = label(message.get("type"))
            if kind in ("user", "gemini"):
                _add_message(transcript, kind, message, seen)
            elif kind not in _NOTICES and (message.get("content") or message.get("toolCalls")):
                transcript.leave_out("type", message.get("type"))
    return transcript.run(session or path.stem)


def _add_message(transcript: Transcript, kind: str, message: Record, seen: set[str]) -> None:
    """A message is written again, whole, each time that it gains a call or a result."""
    content, name = message.get("content"), str(message.get("id"))
    parts = [{"text": content}] if isinstance(content, str) else mappings(content)
    texts = [p["text"] for p in parts if isinstance(p.get("text"), str) and not p.get("thought")]
    if any(texts) and name not in seen:
        seen.add(name)
        if kind == "user":
            transcript.hear(typed_text(texts), message.get("timestamp"))
        else:
            transcript.say("assistant", texts)
    for call in mappings(message.get("toolCalls")):
        key = f"{name} {call.get('id')}"
        if call.get("result") and call.get("status") != "cancelled" and key not in seen:
            seen.add(key)
            transcript.call(key, call.get("name"), call.get("args"))
            transcript.answer(key, *_result(call))


def _result(call: Record) -> tuple[str, bool]:
    answers = (mapping(part.get("functionResponse")) for part in mappings(call["result"]))
    response = mapping(next(filter(None, answers), mapping(None)).get("response"))
    text = _WRAPPER.sub("", text_of(response.get("error") or response.get("output")))
    failed = call.get("status") == "error" or bool(response.get("error"))
    if call.get("name") == "run_shell_command":
        # An exit code is given only if it is not 0, and the call counts as a success even so.
        if footer := _SHELL_FOOTER.search(text, max(0, len(text) - 300)):
            failed = failed or bool(re.search(r"Exit Code: -?[1-9]|Signal: \w", footer[0]))
            text = text[: footer.start()]
        text = text.removeprefix("Output: ")
    return text, failed
