"""Score an answer from 0 to 1: by its target, a command's exit status or a Python function."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

from skillbook.errors import InvalidError
from skillbook.evaluation.functions import guarded, load_function
from skillbook.evaluation.tasks import Task
from skillbook.learning.llm.process import refuse_if_missing, run_with_task

ScoreFunction = Callable[[dict[str, Any], str], Any]

_NUMBER = re.compile(
    r"(?<![\w.])(?P<sign>[-\u2212]?)[$€£]?"
    r"(?:(?P<grouped>[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?)(?!\d)|(?P<plain>\d+(?:[.,]\d+)?|\.\d+))"
    r"(?P<exponent>[eE][-+]?\d+)?"
)
_LONGEST_FEEDBACK = 20_000


class ScoreResult(NamedTuple):
    score: float
    feedback: str = ""


Scorer = Callable[[Task, str], ScoreResult | None]
"""None if the task has nothing to be scored against."""


def scorer_for(how: str | ScoreFunction | None, timeout: float) -> Scorer:
    if callable(how):
        return partial(_by_function, guarded(how))
    kind, _, rest = (how or "auto").strip().partition(":")
    match kind.lower():
        case "auto" | "exact" | "numeric" if not rest:
            return partial(_by_target, kind.lower())
        case "command" if rest.strip():
            return partial(_by_command, rest.strip(), timeout)
        case "python":
            return partial(_by_function, guarded(load_function(rest)))
    raise InvalidError(
        f"{how!r} is no way to score; use exact, numeric, command:COMMAND or "
        "python:FILE.py:FUNCTION"
    )


def needs_targets(how: str | ScoreFunction | None) -> bool:
    return how is None or (isinstance(how, str) and ":" not in how)


def check_targets(tasks: Sequence[Task], how: str | ScoreFunction | None) -> None:
    """Before any call is paid for."""
    kind = how.strip().lower() if isinstance(how, str) else None
    for task in tasks if kind in ("exact", "numeric") else ():
        if task.target is None:
            raise InvalidError(f"task {task.id} has no target, which --score {kind} needs")
        if kind == "numeric" and _as_number(task.target) is None:
            raise InvalidError(
                f"the target of task {task.id}, {task.target[:40]!r}, is not a number; "
                "correct it, or use --score exact"
            )


def _by_target(kind: str, task: Task, answer: str) -> ScoreResult | None:
    if task.target is None:
        return None
    wanted = None if kind == "exact" else _as_number(task.target)
    if wanted is None:
        return ScoreResult(float(_plain(answer) == _plain(task.target)))
    found = list(_NUMBER.finditer(answer))
    return ScoreResult(float(bool(found) and math.isclose(_value(found[-1]), wanted, rel_tol=1e-9)))


def _plain(text: str) -> str:
    return " ".join(text.split()).casefold()


def _as_number(text: str) -> float | None:
    found = _NUMBER.fullmatch(text.strip(" %+"))
    return _value(found) if found else None


def _value(found: re.Match[str]) -> float:
    """A comma before groups of three digits marks thousands, and any other the decimals."""
    digits = (found["grouped"] or "").replace(",", "") or found["plain"].replace(",", ".")
    return float(f"{'-' * bool(found['sign'])}{digits}{found['exponent'] or ''}")


def _by_command(command: str, timeout: float, task: Task, answer: str) -> ScoreResult:
    finished = run_with_task(command, f"{answer}\n", task.for_scorer, timeout)
    refuse_if_missing(command, finished)
    output = f"{finished.stdout}\n{finished.stderr}".strip()
    return ScoreResult(float(finished.code == 0), output[-_LONGEST_FEEDBACK:])


def _by_function(function: ScoreFunction, task: Task, answer: str) -> ScoreResult:
    given = function(task.for_scorer, answer)
    score, feedback = given if isinstance(given, tuple) and len(given) == 2 else (given, "")
    if not isinstance(score, Real) or not 0 <= float(score) <= 1:
        raise InvalidError(
            f"the scorer returned {str(given)[:60]} for task {task.id}; return True, False or a "
            "number from 0 to 1, alone or as (score, feedback)"
        )
    return ScoreResult(float(score), str(feedback or "")[-_LONGEST_FEEDBACK:])
