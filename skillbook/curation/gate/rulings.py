"""What a model was asked about a text, and what it ruled. The gate never calls one itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Relation = Literal["same", "correction", "different", "unsure"]


class EarlierLesson(NamedTuple):
    text: str
    status: str
    """Such as `rejected: it charges twice`, or `in use`."""


class Comparison(NamedTuple):
    """It has no IDs, because a write's trial and the write itself draw different ones."""

    new: str
    earlier: tuple[EarlierLesson, ...]


class Ruling(NamedTuple):
    relation: Relation | None
    """None if the model gave no answer."""
    about: int = 0
    """The place of the earlier lesson that it is about."""
    reason: str = ""
    model: str = "the model"


Judge = Callable[[Sequence[Comparison]], Mapping[Comparison, Ruling]]
"""Answers each comparison, and raises nothing when the model fails."""


@dataclass(frozen=True, slots=True)
class Rulings:
    """A write runs twice: a trial outside the lock collects what to ask, then the answers count."""

    answers: Mapping[Comparison, Ruling] | None = None
    """None during the trial."""
    asked: dict[Comparison, None] = field(default_factory=dict)

    def on(self, comparison: Comparison) -> Ruling:
        if self.answers is None:
            self.asked[comparison] = None
            return Ruling("different")  # So that the trial meets the checks that come after.
        return self.answers.get(comparison, Ruling(None, reason="the book changed meanwhile"))
