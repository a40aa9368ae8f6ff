"""The public `Tools` class, and the clock that decides which task a vote belongs to."""

import threading
import time
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from typing import Any

from skillbook.book import Book
from skillbook.domain.ids import new_id
from skillbook.errors import InvalidError, SkillbookError
from skillbook.tools.progress import ProgressTools
from skillbook.tools.reading import ReadTools
from skillbook.tools.tool import Tool
from skillbook.tools.writing import WriteTools

DEFAULT_AGENT = "agent"
READ_TOOLS = (
    *("list_skills", "search_skills", "get_skill", "get_skill_file", "get_progress"),
    "triggered_skills",
)
WRITE_TOOLS = (
    *("vote_skill", "propose_lesson", "propose_change", "finish_task"),
    *("update_session", "update_feature", "update_state"),
)

READ_INSTRUCTIONS = (
    "This book holds lessons from earlier work. Before a task and after an error, call "
    "search_skills; get_skill reads a match. A skill that is not verified is unproven."
)
_WRITE_INSTRUCTIONS = (
    " When the task ends, call finish_task with what helped, harmed or was learned. In work that "
    "may outlast this conversation, start with get_progress and save steps with update_session."
)
_QUIET_SECONDS = 3600
_LONGEST_SECONDS = 24 * 3600


class Tools(ReadTools, WriteTools, ProgressTools):
    """A book's tools for a model to call, always with an agent's scope and rights.

    Make one for each task, or name the `task`: however often the model votes, it has one vote on
    a skill for a task. `book` may be a function, which is called when the book is first needed.
    """

    def __init__(
        self,
        book: Book | Callable[[], Book],
        *,
        task: str | None = None,
        read_only: bool = False,
    ) -> None:
        self._book = cache(lambda: _as_agent(book if isinstance(book, Book) else book()))
        self._task = (lambda: task) if task else TaskClock().current
        self._read_only = read_only
        self._writable = _refuse if read_only else self._book

    @property
    def instructions(self) -> str:
        """For the system prompt: when to use the tools."""
        return READ_INSTRUCTIONS if self._read_only else READ_INSTRUCTIONS + _WRITE_INSTRUCTIONS

    def functions(self) -> list[Callable[..., Any]]:
        """For a framework that reads signatures. A refusal raises `SkillbookError`."""
        names = READ_TOOLS if self._read_only else (*READ_TOOLS, *WRITE_TOOLS)
        return [getattr(self, name) for name in names]

    def schemas(self) -> list[dict[str, Any]]:
        """The `tools` argument of an OpenAI-style chat completion."""
        return [
            {
                "type": "function",
                "function": {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.input_schema,
                },
            }
            for tool in self._tools.values()
        ]

    def call(self, name: str, arguments: Mapping[str, Any] | str | None = None) -> dict[str, Any]:
        """Run a model's call. A refusal comes back as `{"error": ...}`, for the model to read."""
        try:
            if name not in self._tools:
                raise InvalidError(f"there is no tool {name[:80]!r}; use {', '.join(self._tools)}")
            return self._tools[name](arguments)
        except SkillbookError as error:
            return {"error": str(error)}

    @cached_property
    def _tools(self) -> dict[str, Tool]:
        return {function.__name__: Tool(function) for function in self.functions()}


def _as_agent(book: Book) -> Book:
    return book if book.agent else book.as_agent(DEFAULT_AGENT)


def _refuse() -> Book:
    raise InvalidError("these tools are read-only; tell the user what you would change")


class TaskClock:
    """A task starts at launch. For a server that outlives its tasks, so does one after an hour
    with no vote or report, and one after a day. Repeating a call only prolongs the task."""

    def __init__(self, now: Callable[[], float] = time.time) -> None:
        self._now = now
        self._lock = threading.Lock()
        self._task = ""
        self._started = self._last_used = 0.0

    def current(self) -> str:
        with self._lock:
            now = self._now()
            over = now - self._last_used > _QUIET_SECONDS or now - self._started > _LONGEST_SECONDS
            if over or not self._task:
                self._task, self._started = new_id("task"), now
            self._last_used = now
            return self._task
