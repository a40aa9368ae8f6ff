"""The public `AgentTask`. It may be imported on an event loop, so it loads nothing heavy."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, Any, Self

from skillbook.errors import InvalidError

if TYPE_CHECKING:
    from skillbook.book import Book
    from skillbook.domain.skill import Skill
    from skillbook.learning.report import LearnReport
    from skillbook.options import RunOutcome
    from skillbook.tasks.running import RunningTask
    from skillbook.tools.toolbox import Tools

_CURRENT: ContextVar[AgentTask | None] = ContextVar("skillbook_task", default=None)
_BEGINNING: list[AgentTask] = []
_MOST_UPCOMING = 64


class AgentTask:
    """One task of a Python agent. Get it from `Book.task`, and enter it once."""

    def __init__(self, book: Book, description: str, id: str | None, wait: bool) -> None:
        if not isinstance(description, str):
            raise InvalidError("a task's description is not text; say in words what is to be done")
        self._book, self._description, self._id, self._wait = book, description, id, wait
        self._running: RunningTask | None = None
        self._messages: list[Any] = []
        self._has_ended = False
        self.outcome: RunOutcome = "unknown"
        self.report: LearnReport | None = None
        """Once the task has waited: the report on its batch, which other tasks may share."""

    @property
    def id(self) -> str:
        """The task that its votes name."""
        return self._entered.id

    @property
    def playbook(self) -> str:
        """For the agent's instructions: the best lessons, then those that fit this task."""
        return self._entered.playbook

    @property
    def lessons(self) -> list[Skill]:
        """The skills that the agent has been given so far, in the playbook or at a call."""
        return self._entered.lessons()

    @property
    def tools(self) -> Tools:
        """For the agent to search, vote and propose. What they write joins the task's commit."""
        return self._entered.tools

    def before_call(
        self, tool: str, arguments: Mapping[str, Any] | str, *, subagent: str = ""
    ) -> str:
        """Empty if the call may run. Otherwise give the model this text as the call's result."""
        return self._under_way.before_call(tool, arguments, subagent)

    def after_call(
        self,
        tool: str,
        arguments: Mapping[str, Any] | str,
        result: object,
        *,
        failed: bool | None = None,
        subagent: str = "",
    ) -> str:
        """The lessons that the call has triggered, if any, to add to its result."""
        return self._under_way.after_call(tool, arguments, result, failed, subagent)

    def finish(self, messages: object = None, *, outcome: RunOutcome | None = None) -> None:
        """Say what happened: a framework's result or messages, as objects or as JSON.

        In a long conversation, give only this task's messages. Anything that is not messages
        raises `InvalidError`. The outcome is `unknown` unless you name one.
        """
        from skillbook.learning.intake import outcome_named
        from skillbook.learning.traces.objects import messages_in

        _ = self._under_way
        named = outcome_named(outcome)
        self._messages = [] if messages is None else messages_in(messages)
        self.outcome = named or self.outcome

    def __enter__(self) -> Self:
        self._begin(time.monotonic())
        self._outer = _CURRENT.get()
        _CURRENT.set(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        waits = self._leave(error)
        if (learned := self._end(error, waits)) and waits:
            self.report = learned.result()

    async def __aenter__(self) -> Self:
        import asyncio

        _BEGINNING.append(self)
        try:
            beginning = _thread("begin", os.getpid()).submit(self._begin, time.monotonic())
            await asyncio.wrap_future(beginning)
        finally:
            _BEGINNING.remove(self)
        self._outer = _CURRENT.get()
        _CURRENT.set(self)
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        import asyncio

        waits = self._leave(error)
        saving = _thread("end", os.getpid()).submit(self._end, error, waits)
        # A task that is cancelled now must still reach the queue.
        if (learned := await asyncio.shield(asyncio.wrap_future(saving))) and waits:
            self.report = await asyncio.wrap_future(learned)

    def _begin(self, asked_at: float) -> None:
        from skillbook.tasks.running import RunningTask

        if self._running:
            raise InvalidError("a task is entered only once; call book.task() for each task")
        upcoming = [task._description for task in _BEGINNING[:_MOST_UPCOMING]]
        self._running = RunningTask(self._book, self._description, self._id, asked_at, upcoming)

    def _leave(self, error: BaseException | None) -> bool:
        """Whether to wait for the commit, which a cancellation or Ctrl-C must not."""
        _CURRENT.set(self._outer)
        self._has_ended = True
        if error is not None:
            self.outcome = "failed"
        return self._wait and isinstance(error, Exception | None)

    def _end(self, error: BaseException | None, waits: bool) -> Future[LearnReport] | None:
        try:
            return self._entered.end(self._messages, self.outcome, waits)
        except Exception:
            if error is None:
                raise
            import logging

            # The task's own exception is the one to raise.
            logging.getLogger("skillbook").exception("The task %s was not learned", self.id)
            return None

    @property
    def _entered(self) -> RunningTask:
        if not self._running:
            raise InvalidError("the task has not begun; enter it with `with` or `async with`")
        return self._running

    @property
    def _under_way(self) -> RunningTask:
        if self._has_ended:
            raise InvalidError("the task has ended; make this call inside its `with` block")
        return self._entered


def current_task() -> AgentTask:
    """For an adapter, which is made once and serves every task."""
    if task := _CURRENT.get():
        return task
    raise InvalidError("no task is under way; run the agent inside `with book.task(...)`")


@cache
def _thread(job: str, process: int) -> ThreadPoolExecutor:
    """One for each job, as more would take the interpreter's time from the event loop.

    A forked process has none of its parent's threads, so it gets its own.
    """
    return ThreadPoolExecutor(1, f"skillbook-{job}")
