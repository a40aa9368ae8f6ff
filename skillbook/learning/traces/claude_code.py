"""Claude Code sessions, and the output of `claude -p --output-format stream-json`."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from skillbook.domain.run import Run, Via
from skillbook.learning.traces import claude_code_words as words
from skillbook.learning.traces.messages import add_message
from skillbook.learning.traces.text import Record, mapping, mappings, text_of
from skillbook.learning.traces.transcript import Transcript
from skillbook.learning.traces.user_words import texts_in

_SPEAKERS = ("user", "assistant")
_BARE_COMMAND = re.compile(r"/[\w:-]+")


def is_event(record: Record) -> bool:
    if record.get("type") in _SPEAKERS:
        return "message" in record
    return "type" in record and not {"sessionId", "leafUuid", "snapshot"}.isdisjoint(record)


def read_events(records: Iterable[Record], path: Path) -> Run:
    reader = _ClaudeCodeReader(Transcript(path, "claude-code", "claude-code"))
    session, in_subagent = None, None
    for record in records:
        if record.get("type") in (*_SPEAKERS, "attachment"):
            # A subagent's lines in its parent's file are no part of the parent's run.
            sidechain = bool(record.get("isSidechain") or record.get("parent_tool_use_id"))
            in_subagent = sidechain if in_subagent is None else in_subagent
            if sidechain != in_subagent:
                continue
            # A fork opens with lines that bear the ID of the session that it came from.
            session = record.get("sessionId") or record.get("session_id") or session
            if in_subagent:
                reader.transcript.set_parent(session)
        reader.add(record)
    reader.hear_queued()
    return reader.transcript.run(path.stem if in_subagent or not session else session)


class _ClaudeCodeReader:
    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self._seen: set[int] = set()
        self._questions: dict[str, Record] = {}
        self._working = False
        # A queued message waits for the next step, as only its delivery says if a person sent it.
        self._queued: list[tuple[str, Via, Any]] = []
        self._undelivered: list[str] = []
        self._last_operation: Any = None

    def add(self, record: Record) -> None:
        kind, message = record.get("type"), mapping(record.get("message"))
        attachment = mapping(record.get("attachment"))
        if kind == "queue-operation":
            self._add_to_queue(record)
        elif attachment.get("type") == "queued_command":
            if self._is_new(record.get("uuid"), attachment):
                self._add_prompt({**record, **attachment}, attachment.get("prompt"), "queued")
        elif kind == "user":
            self._add_user_line(record, message.get("content"))
        elif kind == "assistant":
            if not words.is_from_harness(record):
                self._add_reply(record.get("uuid"), message)
        elif message.get("role") in _SPEAKERS and kind != "api-request-blob":
            self.transcript.leave_out("type", kind)

    def hear_queued(self) -> None:
        for text, via, at in self._queued:
            self.transcript.hear(text, at, via)
        self._queued.clear()

    def _add_to_queue(self, record: Record) -> None:
        previous, self._last_operation = self._last_operation, record.get("operation")
        if self._last_operation != "enqueue" or words.is_from_harness(record):
            return
        text, at = words.prompt_words(record.get("content")), record.get("timestamp")
        queued_again = previous == "popAll" and text in self._undelivered  # Taken back to edit.
        if text and not queued_again and not _BARE_COMMAND.fullmatch(text):
            self._queued.append((text, "queued" if self._working else "prompt", at))
            self._undelivered.append(text)

    def _add_user_line(self, record: Record, content: Any) -> None:
        results = [block for block in mappings(content) if block.get("type") == "tool_result"]
        for block in results:
            self._add_result(block, mapping(record.get("toolUseResult")), record.get("timestamp"))
        if (texts := texts_in(content)) and self._is_new(record.get("uuid"), texts):
            # Text beside a result is a note that the person added while they allowed the call.
            self._add_prompt(record, content, "queued" if results else "prompt")

    def _add_prompt(self, record: Record, content: Any, via: Via) -> None:
        text = words.prompt_words(content)
        if words.is_from_harness(record):
            self._queued = [queued for queued in self._queued if queued[0] != text]
        elif text:
            self.hear_queued()
            if via == "prompt" and self._last_operation == "remove":
                self._undelivered.clear()  # The agent took those in the middle of its turn.
            if not self._delivers_queued(text):
                self.transcript.hear(text, record.get("timestamp"), via)
                if via == "prompt":  # The person can send one only when the queue is empty.
                    self._undelivered.clear()
            self._working = True
        if any(part.startswith(words.INTERRUPTED) for part in texts_in(content)):
            self.hear_queued()
            self.transcript.note_interrupt()
            self._working = False

    def _delivers_queued(self, text: str) -> bool:
        """Whether a message is only what was queued before, alone or several joined."""
        rest, undelivered = f"\n{text}\n", []
        for queued in sorted(self._undelivered, key=len, reverse=True):
            before, found, after = rest.partition(f"\n{queued}\n")
            if found:
                rest = f"{before}\n{after}"
            else:
                undelivered.append(queued)
        self._undelivered = undelivered
        return not rest.strip()

    def _add_reply(self, line_id: Any, message: Record) -> None:
        self.hear_queued()
        self._working = message.get("stop_reason") != "end_turn"
        content = message.get("content")
        blocks = [{"text": content}] if isinstance(content, str) else mappings(content)
        blocks = [block for block in blocks if self._is_new(block.get("id") or line_id, block)]
        for block in blocks:
            if block.get("name") == "AskUserQuestion":
                self._questions[str(block.get("id"))] = mapping(block.get("input"))
        add_message(self.transcript, {"role": "assistant", "content": blocks})

    def _add_result(self, block: Record, details: Record, at: Any) -> None:
        call, result = block.get("tool_use_id"), text_of(block.get("content"))
        asked, typed = self._questions.pop(str(call), {}), ""
        if block.get("is_error"):
            result, typed = words.split_rejection(result, asked)
        elif asked:
            typed = words.answer_words(result, details, asked)
        self.transcript.answer(call, result, block.get("is_error"))
        if typed and self._is_new(call, typed):
            self.hear_queued()
            self.transcript.hear(typed, at, "rejection")

    def _is_new(self, identifier: Any, content: Any) -> bool:
        """False for what a resumed session writes again."""
        if not identifier:
            return True
        known = (key := hash(f"{identifier} {content}")) in self._seen
        self._seen.add(key)
        return not known
