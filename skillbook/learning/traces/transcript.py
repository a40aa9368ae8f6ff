"""Collect a run's steps: pair calls with results, drop injected text and bound the size."""

import logging
import re
from pathlib import Path
from typing import Any, Literal

from skillbook.domain.run import SESSION_FORMATS, Run, Step, Via, map_strings
from skillbook.errors import InvalidError
from skillbook.learning.traces.outcome import Outcome, last_check, status_named
from skillbook.learning.traces.results import unwrapped
from skillbook.learning.traces.steps import Steps
from skillbook.learning.traces.text import cleaned, clipped, decoded, mapping, text_of
from skillbook.triggers.call import DENIAL_TAG

_TEXT_LIMIT = 16_000
# Once a run holds this much text, later steps keep little more than an error needs.
_RUN_BUDGET = 4_000_000
_LEAN_LIMIT, _LEAN_ERROR_LIMIT = 300, 1_500
# Only a paste is longer than the first limit, or fills the budget that brings in the second.
_TYPED_LIMIT, _TYPED_BUDGET, _LATE_TYPED_LIMIT = 64_000, 8_000_000, 8_000

_OWN_TOOL = re.compile(
    r"(?:.*skillbook[^a-z]+)?(list_skills|search_skills|get_skill|get_skill_file|vote_skill"
    r"|propose_lesson|propose_change|finish_task|get_progress|update_session|update_feature"
    r"|update_state|triggered_skills)",
    re.I,
)


def is_skillbook_tool(name: str) -> bool:
    return bool(_OWN_TOOL.fullmatch(name))


class EmptyRunError(InvalidError):
    """A trace of a known format in which nothing happened."""


class Transcript:
    def __init__(self, path: Path, format: str, agent: str | None = None) -> None:
        self._path = path
        self.format = format
        self.agent = agent
        self._steps = Steps()
        self._spent = 0
        # Calls that await a result, by call ID. IDs repeat within a run and may be missing.
        self._waiting: dict[str, list[int]] = {}
        self._turn_start = 0
        self._report: Outcome | None = None
        self._unknown_steps, self._first_unknown = 0, ""
        self._parent: str | None = None
        self._brief = ""
        self._typed_length = 0
        self._interrupted = False

    def set_parent(self, session: Any) -> None:
        """Mark this as a subagent's run, in which another agent speaks as the user."""
        self._parent = cleaned(str(session or "unknown"))

    def note_interrupt(self) -> None:
        self._interrupted = True

    def hear(self, text: str, at: Any = None, via: Via = "prompt") -> None:
        """Add what the person typed in a session, as `typed_text` gives it."""
        if self._parent:
            self._brief = self._brief or text
        elif text:
            limit = _TYPED_LIMIT if self._typed_length < _TYPED_BUDGET else _LATE_TYPED_LIMIT
            text = clipped(text, limit)
            self._typed_length += len(text)
            via = "interrupt" if self._interrupted and via == "prompt" else via
            self._steps.add_always_kept(Step("user", text, via=via, at=str(at or "")))
            self._turn_start, self._interrupted = self._steps.count, False

    def say(self, kind: Literal["user", "assistant"], content: Any) -> None:
        if text := self._kept(cleaned(text_of(content))):
            self._turn_start = self._steps.add(Step(kind, text)) + 1

    def call(self, call_id: Any, tool: Any, arguments: Any) -> None:
        arguments = decoded(arguments)
        if not isinstance(arguments, dict):
            arguments = mapping(arguments) or ({"input": arguments} if arguments else {})
        name = cleaned(str(tool or "")) or "tool"
        if (own := _OWN_TOOL.fullmatch(name)) and own[1] == "finish_task":
            self.report(arguments.get("outcome"))
        kept = map_strings(arguments, lambda text: self._kept(cleaned(text)))
        number = self._steps.add(Step("tool", tool=name, arguments=kept))
        self._waiting.setdefault(_id(call_id), []).append(number)

    def answer(self, call_id: Any, content: Any, failed: Any = None) -> None:
        """Give a waiting call its result. A result whose call is not in the trace is dropped."""
        index = self._take_waiting(_id(call_id))
        # A call that a lesson denied has no result. A host may put a few words before the tag.
        if index is None or DENIAL_TAG in (text := text_of(content))[:200]:
            return
        output, wrapper_failed = unwrapped(cleaned(text))
        verdicts = [said for said in (failed, wrapper_failed) if isinstance(said, bool)]
        verdict = any(verdicts) if verdicts else None
        result = self._kept(output.strip(), _LEAN_ERROR_LIMIT if verdict else _LEAN_LIMIT)
        self._steps.answer(index, result, verdict)
        if not self._waiting:
            self._turn_start = self._steps.count

    def add_finished_call(self, tool: Any, arguments: Any, content: Any, failed: Any) -> None:
        call_id = f"step {self._steps.count}"
        self.call(call_id, tool, arguments)
        self.answer(call_id, content, failed)

    def report(self, outcome: Any) -> None:
        """Note the agent's own verdict on its work. The last one counts."""
        status = status_named(outcome)
        if status in ("success", "failed"):
            self._report = Outcome(status, "agent-report")

    def leave_out(self, field: str, value: Any) -> None:
        """Note a step that has content, but whose `field` does not say what it is."""
        self._unknown_steps += 1
        self._first_unknown = self._first_unknown or f"{field} {value!r:.40} is unknown"

    def run(self, run_id: Any, outcome: Outcome | None = None, task: Any = None) -> Run:
        """The finished run. With no `outcome` given, a benchmark's steps may show one."""
        steps = tuple(step for step in self._steps.kept() if not is_skillbook_tool(step.tool))
        if not steps:
            raise EmptyRunError("it holds no messages or tool calls. Give a trace that has steps")
        if self._unknown_steps:
            logging.getLogger("skillbook").warning(
                "%s: %s, so its step is left out (%d in all)",
                self._path,
                self._first_unknown,
                self._unknown_steps,
            )
        if self._steps.lost_errors:
            logging.getLogger("skillbook").warning(
                "A run of %d steps has too many errors to keep, so the earliest %d are left out. "
                "Split the file to learn from them all",
                self._steps.count,
                self._steps.lost_errors,
            )
        # A session moves from topic to topic, so its last test says nothing of the whole.
        outcome = outcome or self._report or (Outcome() if self._is_session else last_check(steps))
        asked = next((step.text for step in steps if step.kind == "user"), "")
        task = clipped(cleaned(text_of(task)) or self._brief, _TEXT_LIMIT) or asked
        run_id = cleaned(str(run_id))
        return Run(run_id, task, *outcome, self.format, self.agent, steps, self._parent)

    @property
    def _is_session(self) -> bool:
        return self.format in SESSION_FORMATS

    def _take_waiting(self, call_id: str) -> int | None:
        if not call_id and self._waiting:
            call_id = min(self._waiting, key=lambda key: self._turn_order(self._waiting[key][-1]))
        elif call_id not in self._waiting:
            call_id = ""
        if not (indexes := self._waiting.get(call_id)):
            return None
        index = min(indexes, key=self._turn_order)
        indexes.remove(index)
        if not indexes:
            del self._waiting[call_id]
        return index

    def _turn_order(self, index: int) -> tuple[bool, int]:
        """This turn's calls in order, then older unanswered ones from the latest back."""
        return (False, index) if index >= self._turn_start else (True, -index)

    def _kept(self, text: str, lean_limit: int = _LEAN_LIMIT) -> str:
        text = clipped(text, _TEXT_LIMIT if self._spent < _RUN_BUDGET else lean_limit)
        self._spent += len(text)
        return text


def _id(call_id: Any) -> str:
    return "" if call_id is None else str(call_id)
