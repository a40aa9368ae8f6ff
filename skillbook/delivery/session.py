"""Decide what one conversation is shown or denied, and note what happened as events.

Tool hooks import this on every call, so it loads nothing heavy.
"""

import json
import time
import zlib

from skillbook.triggers.picking import MOST_SKILLS, pick

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from skillbook.triggers.call import ToolCall
    from skillbook.triggers.index import TriggeredLesson
    from skillbook.triggers.picking import Firing

    Event = dict[str, Any]

DECIDING_KINDS = ("start", "shown", "stopped", "deferred")
"""The events that decisions rest on. The others (`prompt`, `call`, `result`) are read later."""

_KEPT_CHARACTERS = 2_000
_KEPT_ITEMS = 20
_FOR_CALL = "These lessons from earlier work bear on this call:"
_DENIAL = (
    "This call was not run, because it goes against a lesson from earlier work:\n{}\n"
    "If the lesson does not apply here, the very same call will run when it is sent again."
)


class CallAnswer:
    def __init__(self, context: str = "", denial: str = "", fired: "Iterable[Firing]" = ()) -> None:
        self.context = context
        """Lessons for the agent to read."""
        self.denial = denial
        """Why the call must not run."""
        self.fired = [firing.id for firing in fired]
        """The IDs of all lessons that the call triggered, shown or not."""


class Conversation:
    """A session's main conversation, or one subagent's. They share `events`, and add to it."""

    def __init__(self, events: "list[Event]", subagent: str = "") -> None:
        self._events = events
        self._subagent = subagent

    def start(self) -> None:
        """The agent begins, or has lost what it was shown, as after compaction."""
        self._note("start")

    def note_prompt(self, text: str) -> None:
        self._note("prompt", text=text)

    def note_shown(self, moment: str, ids: "Iterable[str]", call: str = "") -> None:
        """`moment` is `start`, `rules` (its own rules files), `prompt` or `call`."""
        if lessons := list(ids):
            self._note("shown", moment=moment, lessons=lessons, call=call)

    def had(self, moment: str | None = None) -> set[str]:
        """The IDs of the lessons that the agent has been shown and has not lost."""
        ids: set[str] = set()
        for event in self._own("start", "shown"):
            if event["kind"] == "start":
                ids.clear()
            elif moment in (None, event["moment"]):
                ids.update(event["lessons"])
        return ids

    def before_call(
        self,
        call: "ToolCall",
        lessons: "Sequence[TriggeredLesson]",
        *,
        can_show: bool = True,
        can_stop: bool = True,
    ) -> CallAnswer:
        """Without `can_show`, the lessons wait for the call's result."""
        key, fired = _call_key(call), pick(lessons, call, len(lessons))
        self._note_call("call", call, key, fired)
        stops = [firing.id for firing in fired if firing.stops and can_stop]
        if stops and all(event["call"] != key for event in self._own("stopped")):
            self._note("stopped", lessons=stops, call=key)
            self.note_shown("call", stops, key)
            return CallAnswer(denial=_DENIAL.format(_lines(lessons, stops)), fired=fired)
        if fired and not can_show:
            self._note("deferred", lessons=[firing.id for firing in fired], call=key)
            return CallAnswer(fired=fired)
        return self._show(lessons, fired, key)

    def after_call(self, call: "ToolCall", lessons: "Sequence[TriggeredLesson]") -> CallAnswer:
        key = _call_key(call)
        deferred = {id for e in self._own("deferred") if e["call"] == key for id in e["lessons"]}
        # By now, a file that the call has created exists too.
        fired = pick(lessons, call, len(lessons))
        fired = [f for f in fired if f.id in deferred or not f.trigger.get("existing")]
        self._note_call("result", call, key, fired, output=_kept(call.output), failed=call.failed)
        return self._show(lessons, fired, key)

    def _show(
        self, lessons: "Sequence[TriggeredLesson]", fired: "list[Firing]", key: str
    ) -> CallAnswer:
        had = self.had("call")
        new = [firing.id for firing in fired if firing.id not in had][:MOST_SKILLS]
        self.note_shown("call", new, key)
        return CallAnswer(f"{_FOR_CALL}\n{_lines(lessons, new)}" if new else "", fired=fired)

    def _note_call(
        self, kind: str, call: "ToolCall", key: str, fired: "list[Firing]", **more: object
    ) -> None:
        self._note(
            kind,
            call=key,
            tool=call.tool,
            arguments=_kept(dict(call.arguments)),
            paths=[edit.path for edit in call.edits] if call.is_editor else [],
            fired={firing.id: firing.trigger for firing in fired[:_KEPT_ITEMS]},
            **more,
        )

    def _note(self, kind: str, **fields: object) -> None:
        self._events.append({"kind": kind, "in": self._subagent, "time": time.time(), **fields})

    def _own(self, *kinds: str) -> "list[Event]":
        return [e for e in self._events if e["kind"] in kinds and e["in"] == self._subagent]


def _call_key(call: "ToolCall") -> str:
    """Of what the call does. An agent that sends it again may describe it in other words."""
    edits = [(edit.path, edit.text) for edit in call.edits] if call.is_editor else None
    done = call.line.strip() or edits or call.arguments
    data = json.dumps([call.tool, done], sort_keys=True, default=str).encode()
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def _lines(lessons: "Sequence[TriggeredLesson]", ids: list[str]) -> str:
    lines = {lesson.id: lesson.line for lesson in lessons}
    return "\n".join(lines[id] for id in ids[:MOST_SKILLS])


def _kept(value: object, depth: int = 4) -> object:
    """Enough to learn from: the two ends of a long text, and the first items of a long list."""
    if isinstance(value, str) and len(value) > _KEPT_CHARACTERS:
        return f"{value[: _KEPT_CHARACTERS // 2]}\n[...]\n{value[-_KEPT_CHARACTERS // 2 :]}"
    if isinstance(value, dict):
        return {k: _kept(v, depth - 1) for k, v in list(value.items())[:_KEPT_ITEMS] if depth}
    if isinstance(value, list):
        return [_kept(item, depth - 1) for item in value[:_KEPT_ITEMS] if depth]
    return value
