"""Gemini CLI chats: a header line and then messages, or in older versions one object."""

import re
from collections.abc import Iterable
from pathlib import Path

from skillbook.domain.run import Run
from skillbook.learning.traces.text import (
    Record,
    cleaned,
    decoded,
    label,
    mapping,
    mappings,
    text_of,
)
from skillbook.learning.traces.transcript import Transcript
from skillbook.learning.traces.user_words import own_answers, texts_in, typed_text

_NOTICES = ("info", "warning", "error")
_WRAPPER = re.compile(r"\A<untrusted_context[^>\n]*>\n|\n</untrusted_context>\Z")
_SHELL_FOOTER = re.compile(r"(?:\n(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*)+\Z")
_UNMARKED = re.compile(
    r"Please continue\.\Z|System: |I ran the following shell command|<state_snapshot>"
    r"|This is the Gemini CLI\. "
)
_REFERENCED_FILES = "--- Content from referenced files ---"
_STEERING = re.compile(r"User (?:steering update|hints):\n<user_input>\n(.*)\n</user_input>", re.S)
_PLAN_FEEDBACK = re.compile(r"Plan rejected\. User feedback: (.*)\n\nThe plan is stored at", re.S)


def is_event(record: Record) -> bool:
    return {"sessionId", "projectHash"} <= record.keys()


def is_run(record: Record) -> bool:
    return is_event(record) and "messages" in record


def read_run(record: Record, path: Path) -> Run:
    return read_events([record], path)


def read_events(records: Iterable[Record], path: Path) -> Run:
    transcript = Transcript(path, "gemini", "gemini")
    reader, session = _GeminiReader(transcript), None
    for record in records:
        session = session or record.get("sessionId")
        if record.get("kind") == "subagent":
            transcript.set_parent(path.parent.name)  # It is saved in a folder named for its parent.
        listed = record.get("messages") or mapping(record.get("$set")).get("messages")
        for message in mappings(listed) or [record]:
            reader.add(message)
    return transcript.run(session or path.stem)


class _GeminiReader:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        # A message is written again, whole, each time that it gains a call or a result.
        self._seen: set[str] = set()
        self._last_prompt = ""

    def add(self, message: Record) -> None:
        kind, name = label(message.get("type")), str(message.get("id"))
        content = message.get("content")
        if not isinstance(content, str):
            content = [part for part in mappings(content) if not part.get("thought")]
        texts = texts_in(content)
        if kind not in ("user", "gemini", *_NOTICES):
            if content or message.get("toolCalls"):
                self._transcript.leave_out("type", message.get("type"))
            return
        if any(texts) and self._is_new(name):
            if kind == "user":
                self._add_prompt(message, texts)
            elif kind == "gemini":
                self._transcript.say("assistant", texts)
            elif texts == ["Request cancelled."]:
                self._transcript.note_interrupt()
        for call in mappings(message.get("toolCalls")):
            finished = call.get("result") and call.get("status") != "cancelled"
            if finished and self._is_new(f"{name} {call.get('id')}"):
                self._add_call(call)

    def _add_prompt(self, message: Record, texts: list[str]) -> None:
        at = message.get("timestamp")
        if hints := [found[1] for found in map(_STEERING.match, texts) if found]:
            self._transcript.hear(typed_text(hints), at, "queued")
        elif not any("functionResponse" in part for part in mappings(message.get("content"))):
            sent = _words(texts)
            # What the person typed is saved apart if it differs from what the model was sent.
            shown = message.get("displayContent")
            typed = _words(texts_in(shown)) if shown else sent
            # When a hook prolongs a turn, its text is sent under the prompt of that turn.
            if typed == sent or typed != self._last_prompt:
                self._transcript.hear(typed, at)
            self._last_prompt = typed or self._last_prompt

    def _add_call(self, call: Record) -> None:
        tool, (text, failed), typed = call.get("name"), _result(call), ""
        if tool == "ask_user":
            typed = own_answers(mapping(decoded(text)).get("answers"), mapping(call.get("args")))
        elif tool == "exit_plan_mode" and (feedback := _PLAN_FEEDBACK.match(text)):
            typed = typed_text([feedback[1]])
        self._transcript.add_finished_call(tool, call.get("args"), text, failed)
        self._transcript.hear(typed, call.get("timestamp"), "rejection")

    def _is_new(self, key: str) -> bool:
        known = key in self._seen
        self._seen.add(key)
        return not known


def _words(texts: list[str]) -> str:
    typed = typed_text(text for text in texts if not _UNMARKED.match(text))
    return typed.partition(_REFERENCED_FILES)[0].strip()


def _result(call: Record) -> tuple[str, bool]:
    answers = (mapping(part.get("functionResponse")) for part in mappings(call["result"]))
    response = mapping(next(filter(None, answers), mapping(None)).get("response"))
    # A hook's context follows the wrapper and the exit code, so it is removed first.
    text = _WRAPPER.sub("", cleaned(text_of(response.get("error") or response.get("output"))))
    failed = call.get("status") == "error" or bool(response.get("error"))
    if call.get("name") == "run_shell_command":
        # An exit code is given only if it is not 0, and the call counts as a success even so.
        if footer := _SHELL_FOOTER.search(text, max(0, len(text) - 300)):
            failed = failed or bool(re.search(r"Exit Code: -?[1-9]|Signal: \w", footer[0]))
            text = text[: footer.start()]
        text = text.removeprefix("Output: ")
    return text, failed
