"""The agent tools of one task, which keep their writes for that task's commit."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

from skillbook.book import Book
from skillbook.domain.result import Result
from skillbook.errors import InvalidError, SkillbookError
from skillbook.tools.progress import ProgressTools
from skillbook.tools.schemas import WriteAnswer, write_answer
from skillbook.tools.toolbox import READ_INSTRUCTIONS, Tools
from skillbook.tools.writing import Operation

_INSTRUCTIONS = (
    " Call vote_skill for a skill that helped or misled you, and propose_lesson with what would "
    "save a later agent a mistake."
)


class TaskTools(Tools):
    def __init__(self, book: Book, task: str) -> None:
        super().__init__(book, task=task)
        self._operations: list[Operation] = []
        self._is_closed = False

    @property
    def instructions(self) -> str:
        return READ_INSTRUCTIONS + _INSTRUCTIONS

    def functions(self) -> list[Callable[..., Any]]:
        """A refusal comes back as `{"error": ...}`, since an exception would end most runs.

        The program says how the task ended, and each tool for progress makes its own commit.
        """
        left_out = {"finish_task", *vars(ProgressTools)}
        return [_answering(f) for f in super().functions() if f.__name__ not in left_out]

    def close(self) -> tuple[Operation, ...]:
        self._is_closed = True
        return tuple(self._operations)

    def _write(self, operations: list[Operation], run: dict[str, str] | None = None) -> WriteAnswer:
        if self._is_closed:
            raise InvalidError("the task has ended; use the tools of the task that is under way")
        if any("about" in operation for operation in operations):
            # The person may be a customer, and the personal book is the developer's.
            raise InvalidError("this book keeps no lessons about a person or a machine")
        book = self._book()
        trial = (book._queue if book.in_tree else book).apply(operations, dry_run=True)
        answer = write_answer(replace(trial, results=tuple(map(_as_queued, trial.results))))
        judged = zip(operations, trial.results, strict=True)
        self._operations += [op for op, result in judged if result.outcome != "blocked"]
        return answer


def _as_queued(result: Result) -> Result:
    """The IDs and names of a trial are not the ones that the commit will give."""
    if result.outcome not in ("applied", "held"):
        return result
    reasons = ("this is saved when the task ends", result.reason)
    return Result(result.op, "queued", reason="; ".join(filter(None, reasons)))


def _answering(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def tool(*args: Any, **arguments: Any) -> Any:
        try:
            return function(*args, **arguments)
        except SkillbookError as error:
            return {"error": str(error)}

    return tool
