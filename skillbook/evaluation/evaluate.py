"""Measure a book against none, an earlier revision, or itself without one skill."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

from skillbook.domain.skill import Skill
from skillbook.errors import InvalidError
from skillbook.evaluation.intervals import Estimate, mean_score, paired_difference
from skillbook.evaluation.runner import Attempt, TaskRunner, TaskSetup, score_of
from skillbook.evaluation.tasks import Task, TaskSource, read_tasks
from skillbook.learning.llm.interface import BadReplyError
from skillbook.learning.llm.meter import Usage, UsageMeter
from skillbook.learning.llm.reply_cache import ReplyCache
from skillbook.learning.llm.role_models import ModelNames, RoleModels
from skillbook.recall.reader import Reader


@dataclass(frozen=True, slots=True)
class Answer:
    task: str
    answer: str
    score: float
    error: str | None = None

    @classmethod
    def of(cls, task: Task, attempt: Attempt) -> "Answer":
        return cls(task.id, attempt.answer, score_of(task, attempt), attempt.error)

    def to_dict(self) -> dict[str, Any]:
        return {"answer": self.answer, "score": self.score, "error": self.error}


@dataclass(frozen=True, slots=True)
class Evaluation:
    answers: tuple[Answer, ...]
    base_answers: tuple[Answer, ...] = ()
    """Empty if nothing was compared."""
    usage: Usage = field(default_factory=Usage)

    @property
    def score(self) -> Estimate:
        return mean_score(_scores(self.answers))

    @property
    def base_score(self) -> Estimate | None:
        return mean_score(_scores(self.base_answers)) if self.base_answers else None

    @property
    def difference(self) -> Estimate | None:
        if not self.base_answers:
            return None
        return paired_difference(_scores(self.answers), _scores(self.base_answers))

    @property
    def better(self) -> list[str]:
        return [one.task for one, base in self._pairs if one.score > base.score]

    @property
    def worse(self) -> list[str]:
        return [one.task for one, base in self._pairs if one.score < base.score]

    @property
    def _pairs(self) -> list[tuple[Answer, Answer]]:
        return list(zip(self.answers, self.base_answers, strict=False))

    def to_dict(self) -> dict[str, Any]:
        estimates = {name: getattr(self, name) for name in ("score", "base_score", "difference")}
        return {
            **{name: estimate and estimate._asdict() for name, estimate in estimates.items()},
            "better": self.better,
            "worse": self.worse,
            "tasks": [
                {"id": answer.task, **answer.to_dict(), "base": base.to_dict() if base else None}
                for answer, base in zip_longest(self.answers, self.base_answers)
            ],
            "usage": self.usage.to_dict(),
        }


def evaluate(
    book: Reader,
    tasks: TaskSource,
    *,
    as_of: Reader | None = None,
    base: Reader | None = None,
    without: str | None = None,
    compare: bool = True,
    cache: str | os.PathLike[str] | None = None,
    model: ModelNames = None,
    max_calls: int | None = None,
    max_tokens: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    **setup: Any,
) -> Evaluation:
    """Measures `as_of`, or else `book`. The models are always those that `book` names now."""
    if sum(map(bool, (base, without, not compare))) > 1:
        raise InvalidError("compare with one thing: a base revision, one skill less, or nothing")
    store, todo, subject = book.store, read_tasks(tasks), as_of or book
    role_models = RoleModels(store, model, UsageMeter(max_calls, max_tokens), setup.get("timeout"))
    runner = TaskRunner(TaskSetup(**setup), role_models, book.resources.searcher)
    runner.check(todo, must_score=True)
    if cache:
        runner.reply_cache = ReplyCache(Path(cache).expanduser() / runner.identity)
    skills = subject.skills()
    others = _without(subject, skills, without) if without else base.skills() if base else []
    # A task that gets the same playbook on both sides is done once: any change would be noise.
    differing = [
        index
        for index, task in enumerate(todo)
        if compare and runner.playbook(task, skills) != runner.playbook(task, others)
    ]
    ticks = _Ticks(progress, len(todo) + len(differing))
    answers = _answers(runner, todo, skills, ticks)
    if all(answer.error for answer in answers):
        raise BadReplyError(f"no task got an answer: {answers[0].error}")
    redone = _answers(runner, [todo[index] for index in differing], others, ticks)
    base_answers = dict(enumerate(answers)) | dict(zip(differing, redone, strict=True))
    return Evaluation(
        answers, tuple(base_answers.values()) if compare else (), role_models.meter.usage
    )


class _Ticks:
    def __init__(self, progress: Callable[[int, int], None] | None, total: int) -> None:
        self._show, self._total, self._done = progress or (lambda done, total: None), total, 0
        self._show(0, total)

    def tick(self) -> None:
        self._done += 1
        self._show(self._done, self._total)


def _answers(
    runner: TaskRunner, tasks: Sequence[Task], skills: Sequence[Skill], ticks: _Ticks
) -> tuple[Answer, ...]:
    answers = {}
    for index, attempt in runner.attempts(tasks, skills):
        answers[index] = Answer.of(tasks[index], attempt)
        ticks.tick()
    return tuple(answers[index] for index in range(len(tasks)))


def _without(reader: Reader, skills: Sequence[Skill], ref: str) -> list[Skill]:
    left_out = reader.one(ref)[1]
    return [skill for skill in skills if skill.path != left_out.path]


def _scores(answers: Sequence[Answer]) -> list[float]:
    return [answer.score for answer in answers]
