"""Codex rollouts: lines of `{timestamp, type, payload}`."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from skillbook.domain.run import Run, map_strings
from skillbook.learning.traces.messages import add_message
from skillbook.learning.traces.results import is_error_code
from skillbook.learning.traces.text import Record, decoded, label, mapping, mappings, text_of
from skillbook.learning.traces.transcript import Transcript
from skillbook.learning.traces.user_words import own_answers, texts_in, typed_text

_LINE_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
# Older versions mark these with no provenance and no tag.
_UNMARKED = re.compile(
    r"\s*(?:# AGENTS\.md instructions|Another language model started to solve"
    r"|Warning: (?:apply_patch was|The maximum number of unified exec)"
    r"|A previous agent produced the plan below|PLEASE IMPLEMENT THIS PLAN:"
    r"|</?image(?: name=[^>]*)?>\Z)"
)
_EDITOR_CONTEXT = re.compile(r"\A\s*# .*?^## My request(?: for Codex)?:", re.S | re.M)
_ANSWER_LABEL = re.compile(r"\Auser_note: |\ANone of the above\Z")
_SCRIPT_TOOL = "exec"


def is_event(record: Record) -> bool:
    first_version = "record_type" in record or {"id", "timestamp", "instructions"} <= record.keys()
    return first_version or (record.get("type") in _LINE_TYPES and "payload" in record)


def read_events(records: Iterable[Record], path: Path) -> Run:
    transcript = Transcript(path, "codex", "codex")
    reader, session = _CodexReader(transcript), None
    for record in records:
        kind, at = record.get("type"), record.get("timestamp")
        item = mapping(record.get("payload", record))  # The first rollouts have no envelope.
        if kind == "session_meta" or (kind is None and "instructions" in record):
            if not session and (parent := _parent_of(item)):  # A later one is a fork's origin.
                transcript.set_parent(parent)
            session = session or item.get("id")
        elif kind == "event_msg":
            reader.add_event(item, at)
        elif kind == "response_item" or "payload" not in record:
            reader.add_item(item, at)
        elif kind not in _LINE_TYPES and not {"role", "call_id"}.isdisjoint(item):
            transcript.leave_out("type", kind)
    return transcript.run(session or path.name.partition(".")[0])


def _parent_of(meta: Record) -> Any:
    """The thread that started this one. Older versions do not name it for every subagent."""
    source = mapping(meta.get("source"))
    spawn = mapping(mapping(source.get("subagent")).get("thread_spawn"))
    parent = meta.get("parent_thread_id") or spawn.get("parent_thread_id")
    return parent or ("unknown" if source.keys() & {"subagent", "internal"} else None)


class _CodexReader:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._calls: set[int] = set()
        self._questions: dict[str, Record] = {}
        self._script: Record = {}
        self._scripts: set[str] = set()
        self._in_turn, self._working = False, False
        # A prompt is written twice, as an item and as an event, in either order.
        self._prompt: tuple[str, str] | None = None

    def add_item(self, item: Record, at: Any) -> None:
        call = str(item.get("call_id"))
        if label(item.get("role")) == "user":
            self._add_prompt("item", _words(_parts(item, typed_only=False)), at, item)
            return
        if item.get("role") == "assistant" or "call_id" in item:
            self._working, self._prompt = self._in_turn, None
        if (item.get("type"), item.get("name")) == ("custom_tool_call", _SCRIPT_TOOL):
            self._script = item
            self._scripts.add(call)
        elif call in self._scripts:
            # A script is a step only if no event has told of the calls that it made.
            self._scripts.remove(call)
            if str(self._script.get("call_id")) == call:
                self._add_call(_SCRIPT_TOOL, self._script.get("input"), item.get("output"), None)
        else:
            self._calls.add(hash(call))
            add_message(self._transcript, _with_full_name(item))
            self._note_question(call, item, at)

    def add_event(self, event: Record, at: Any) -> None:
        kind = event.get("type")
        if kind == "item_completed":
            event = mapping(event.get("item"))
            kind = event.get("type")
        if kind in ("task_started", "task_complete", "turn_aborted"):
            self._in_turn, self._working = kind == "task_started", False
            if event.get("reason") == "interrupted":
                self._transcript.note_interrupt()
        elif kind in ("user_message", "UserMessage"):
            texts = texts_in(event.get("message") or event.get("content"))
            self._add_prompt("event", _words(texts), at, {})
        elif hash(str(event.get("call_id") or event.get("id"))) not in self._calls:
            self._add_scripted_call(kind, event)

    def _add_prompt(self, written_as: str, text: str, at: Any, item: Record) -> None:
        if not text:
            return
        if self._prompt and self._prompt[0] != written_as and self._prompt[1] == text:
            self._prompt = None
            return
        self._prompt = (written_as, text)
        typed = _words(_parts(item, typed_only=True)) if item else text
        self._transcript.hear(typed, at, "queued" if self._working else "prompt")

    def _add_scripted_call(self, kind: Any, event: Record) -> None:
        """In code mode a script calls the tools, and only events record those calls."""
        failed = label(event.get("status")) in ("failed", "declined")
        if kind in ("CommandExecution", "exec_command_end"):
            if label(event.get("source")).replace("_", "") != "usershell":
                arguments = {"cmd": _command(event.get("command"))}
                failed = failed or is_error_code(event.get("exit_code"))
                self._add_call("exec_command", arguments, event.get("aggregated_output"), failed)
        elif kind in ("FileChange", "patch_apply_end"):
            arguments = {"paths": list(mapping(event.get("changes")))}
            output = event.get("stderr") or event.get("stdout")
            self._add_call("apply_patch", arguments, output, failed)
        elif kind == "McpToolCall":
            result, tool = (
                mapping(event.get("result")),
                f"{event.get('server')}__{event.get('tool')}",
            )
            output = result.get("content") or mapping(event.get("error")).get("message")
            failed = failed or bool(result.get("isError"))
            self._add_call(f"mcp__{tool}", event.get("arguments"), output, failed)

    def _add_call(self, tool: str, arguments: Any, output: Any, failed: bool | None) -> None:
        self._script = {}
        self._transcript.add_finished_call(tool, arguments, output, failed)

    def _note_question(self, call: str, item: Record, at: Any) -> None:
        if item.get("name") == "request_user_input":
            self._questions[call] = mapping(decoded(item.get("arguments")))
        elif asked := self._questions.pop(call, None):
            answers = mapping(decoded(text_of(item.get("output")))).get("answers")
            answers = map_strings(answers, lambda answer: _ANSWER_LABEL.sub("", answer))
            self._transcript.hear(own_answers(answers, asked), at, "rejection")


def _parts(item: Record, typed_only: bool) -> list[str]:
    """Newer versions say of each part of a message who wrote it."""
    content = item.get("content")
    metadata = mapping(item.get("internal_chat_message_metadata_passthrough"))
    notes = mappings(metadata.get("content_item_metadata"))
    if typed_only and notes and len(notes) == len(parts := mappings(content)):
        authors = (mapping(note.get("provenance")).get("type", "user") for note in notes)
        content = [part for part, author in zip(parts, authors, strict=True) if author == "user"]
    return texts_in(content)


def _words(texts: list[str]) -> str:
    return typed_text(_EDITOR_CONTEXT.sub("", text) for text in texts if not _UNMARKED.match(text))


def _command(words: Any) -> Any:
    """The line that the agent wrote, without the shell that Codex starts for it."""
    in_shell = isinstance(words, list) and len(words) > 2 and words[-2] in ("-lc", "-c", "-Command")
    return words[-1] if in_shell else words


def _with_full_name(item: Record) -> Record:
    if item.get("namespace") and item.get("name"):
        return {**item, "name": f"{str(item['namespace']).rstrip('_')}__{item['name']}"}
    return item
