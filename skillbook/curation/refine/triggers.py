"""Propose triggers, which a model has written, for the skills that have none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from skillbook.curation import facts
from skillbook.curation.operations.apply import apply_one
from skillbook.curation.refine.refine_pass import REFINE_REQUEST, RefinePass
from skillbook.domain.actor import Audience
from skillbook.domain.delta import Update
from skillbook.domain.skill import Skill
from skillbook.domain.triggers import Trigger
from skillbook.store.draft import Draft


@dataclass(slots=True)
class WrittenTriggers:
    by_skill: list[tuple[Skill, list[Trigger]]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


TriggerSource = Callable[[Sequence[Skill]], WrittenTriggers]


def lacking_triggers(draft: Draft) -> list[Skill]:
    """The most useful first. One whose triggers were cleared, refused or still wait is left out."""
    waiting = {entry.skill for entry in draft.inbox.values() if "when" in entry.operation}
    skills = [
        entry.skill
        for entry in filter(facts.is_managed, facts.current(draft))
        if not entry.skill.trigger_line
        and entry.skill.id not in waiting
        and draft.actor.sees(Audience.of(entry.skill))
        and not facts.was_declined(draft, entry.skill.id, "when")
    ]
    return sorted(skills, key=lambda skill: (-skill.effectiveness, skill.body))


def propose_triggers(refining: RefinePass, written: WrittenTriggers) -> None:
    draft = refining.context.draft
    refining.notes += written.notes
    for asked, triggers in written.by_skill:
        # The model was asked before the lock was taken, and before this pass removed skills.
        now = draft.entry(asked.id).skill if draft.exists(asked.id) else None
        if now and now.state == "live" and now.version == asked.version:
            op = Update(skill=asked.id, when=triggers, reason="a model wrote these triggers")
            refining.results.append(apply_one(refining.context, op, REFINE_REQUEST))
