"""What some runs came to after reflection, before any of it is written."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from skillbook.domain.naming import clip
from skillbook.learning.builtin import Incident
from skillbook.learning.observations import Observations
from skillbook.learning.reflection import Basis, ReflectionInput
from skillbook.learning.report import Discarded, Unlearned

Note = dict[str, Any]

CONFIRM = "confirm"
"""The `op` of a proposal that is only more evidence for a skill."""


@dataclass(frozen=True, slots=True)
class RunAnalysis:
    """Holds no transcript, so that memory does not grow with the runs."""

    note: Note
    incidents: tuple[Incident, ...] = ()


class RunSupport(NamedTuple):
    """How one run supports a lesson."""

    basis: Basis | None = None
    quote: str = ""


@dataclass(slots=True)
class ProposedOperation:
    operation: dict[str, Any]
    runs: dict[str, RunSupport]
    """The runs that call for it, by key."""
    replaces_entry: str | None = None
    """The unconfirmed lesson in the inbox that it repeats or corrects."""


@dataclass(slots=True)
class LearningBatch:
    analyses: list[RunAnalysis] = field(default_factory=list)
    proposals: list[ProposedOperation] = field(default_factory=list)
    unlearned: list[Unlearned] = field(default_factory=list)
    discarded: list[Discarded] = field(default_factory=list)
    observations: list[Observations] = field(default_factory=list)
    captured: bool = False
    """Hooks learn unasked, so a session that leads to nothing makes no commit."""


def note_of(case: ReflectionInput, reflector: str, keep_task: bool) -> Note:
    run = case.run
    note = {
        "key": case.key,
        "id": clip(run.parent or run.id, 200),
        "outcome": run.status,
        "outcome_source": run.outcome_source,
        "format": run.format,
        "task": clip(run.task, 200) if keep_task and not run.parent else None,
        "reflector": reflector,
        "read": case.part and case.part.to_dict(),
    }
    return {name: value for name, value in note.items() if value}
