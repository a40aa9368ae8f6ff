"""A task under way: what it has been shown, what its calls did, and what is kept of it."""

import re
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from skillbook.book import Book
from skillbook.delivery.attempts import attempts_in, run_of
from skillbook.delivery.lessons import prompt_text
from skillbook.delivery.outcomes import observe
from skillbook.delivery.session import Conversation
from skillbook.domain.ids import new_id
from skillbook.domain.run import PYTHON_TASK, Run, Step
from skillbook.domain.skill import Skill
from skillbook.errors import InvalidError
from skillbook.learning.builtin.failures import has_failed
from skillbook.learning.report import LearnReport
from skillbook.learning.traces import parse_run
from skillbook.learning.traces.objects import as_json, result_text
from skillbook.learning.traces.results import unwrapped
from skillbook.learning.traces.text import clipped, decoded, mapping
from skillbook.learning.traces.transcript import is_skillbook_tool
from skillbook.options import RunOutcome
from skillbook.tasks.batches import batches_of
from skillbook.tasks.briefing import briefing_for
from skillbook.tasks.queue import QueuedTask
from skillbook.tasks.tools import TaskTools
from skillbook.tools.toolbox import DEFAULT_AGENT
from skillbook.triggers.call import DENIAL_TAG, ToolCall

if TYPE_CHECKING:
    from skillbook.delivery.session import Event

_ID = re.compile(r"[\w.:@/#-]{1,100}")
_LONGEST_OUTPUT = 100_000  # Calls are matched on the event loop.


class RunningTask:
    def __init__(
        self, book: Book, description: str, id: str | None, asked_at: float, upcoming: list[str]
    ) -> None:
        """`upcoming` are the descriptions of the tasks that wait to begin."""
        if book._reader.present:
            raise InvalidError("a past book cannot learn; start the task on the book itself")
        self.id = new_id("run") if id is None else str(id)
        if not _ID.fullmatch(self.id):
            raise InvalidError("a task's ID has up to 100 letters, digits and signs of -_.:@/#")
        self._book = book if book.agent else book.as_agent(DEFAULT_AGENT)
        self._description = description
        self._briefing = briefing = briefing_for(self._book, asked_at)
        self._events: list[Event] = []
        self._lock = threading.Lock()  # A framework may run calls on several threads.
        fitting = briefing.lessons_for(description, upcoming)
        self._added, self._fired = prompt_text(fitting), set[str]()
        self.playbook = f"{briefing.playbook.text}\n\n{self._added}".strip()
        self.tools = TaskTools(self._book, self.id)
        conversation = Conversation(self._events)
        conversation.note_shown("start", briefing.playbook.listed)
        conversation.note_shown("prompt", (skill.id for skill in fitting))

    def lessons(self) -> list[Skill]:
        shown = (
            id for event in self._events if event["kind"] == "shown" for id in event["lessons"]
        )
        return [self._briefing.skills[id] for id in dict.fromkeys(shown)]

    def before_call(self, tool: str, arguments: Mapping[str, Any] | str, subagent: str) -> str:
        call = self._call(_step(tool, arguments))
        with self._lock:
            answer = Conversation(self._events, subagent).before_call(
                call, self._briefing.index.lessons_near(call), can_show=False
            )
            self._added += answer.denial
            self._fired.update(answer.fired)
        # The tags keep skillbook's own words from being learned as a tool's.
        return answer.denial and f"{DENIAL_TAG}\n{answer.denial}\n</skillbook>"

    def after_call(
        self,
        tool: str,
        arguments: Mapping[str, Any] | str,
        result: object,
        failed: bool | None,
        subagent: str,
    ) -> str:
        if isinstance(result, BaseException):
            result, failed = str(result) or type(result).__name__, failed is not False
        output, marked = unwrapped(clipped(result_text(result), _LONGEST_OUTPUT))
        step = replace(_step(tool, arguments), result=output)
        call = self._call(replace(step, failed=marked if failed is None else failed or marked))
        with self._lock:
            answer = Conversation(self._events, subagent).after_call(
                call, self._briefing.index.lessons_near(call)
            )
            self._added += answer.context
            self._fired.update(answer.fired)
        return answer.context and f"<skillbook>\n{answer.context}\n</skillbook>"

    def end(self, messages: list[Any], outcome: RunOutcome, waits: bool) -> Future[LearnReport]:
        """Put the task in the queue. The future is done once it has been learned."""
        steps = self._steps(messages)
        if all(event["kind"] == "shown" for event in self._events):
            self._replay(steps)
        given = self.lessons()
        seen = observe(self.id, self._events, given, time.time())
        # Its own votes name this task, so none need be matched by its time.
        seen = replace(seen, started="", ended="", operations=self.tools.close())
        run = Run(self.id, self._description, outcome, "flag", PYTHON_TASK, self._book.agent, steps)
        self._briefing.count(self.id, self._added, sorted(self._fired))
        task = QueuedTask(self._book.agent or "", self._book.namespace, run, seen)
        return batches_of(self._book).add(task, waits=waits)

    def _steps(self, messages: list[Any]) -> tuple[Step, ...]:
        if messages:
            return tuple(self._with_causes(parse_run({"messages": messages}).steps))
        logged = run_of(self.id, self._events, "")
        return tuple(s for s in logged.steps if not is_skillbook_tool(s.tool)) if logged else ()

    def _with_causes(self, steps: tuple[Step, ...]) -> Iterator[Step]:
        """A framework may keep an error's cause from the model, and so from its messages."""
        failures = [attempt.step for attempt in attempts_in(self._events) if attempt.step.failed]
        for step in steps:
            same = (s for s in failures if (s.tool, s.arguments) == (step.tool, step.arguments))
            if step.failed and (seen := next(same, None)):
                failures.remove(seen)
                step = replace(step, result=seen.result)
            yield step

    def _replay(self, steps: tuple[Step, ...]) -> None:
        """No call was reported as it ran, so only the playbook's lessons could be heeded."""
        conversation = Conversation(self._events)
        had = conversation.had()
        for step in (step for step in steps if step.result is not None):
            before, after = self._call(replace(step, result=None)), self._call(step)
            near = [one for one in self._briefing.index.lessons_near(after) if one.id in had]
            conversation.before_call(before, near, can_show=False, can_stop=False)
            self._fired.update(conversation.after_call(after, near).fired)

    def _call(self, step: Step) -> ToolCall:
        failed = None if step.result is None else has_failed(step)
        return ToolCall(
            step.tool, step.arguments, step.result or "", failed, self._briefing.project
        )


def _step(tool: str, arguments: Mapping[str, Any] | str) -> Step:
    return Step("tool", tool=tool, arguments=mapping(as_json(decoded(arguments))))
