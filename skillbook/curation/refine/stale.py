"""For a stale lesson, propose the new name of what it names, or else to archive it."""

from collections.abc import Sequence
from typing import Any

from skillbook.curation import facts
from skillbook.curation.operations.combining import was_asked_about
from skillbook.curation.refine.questions import Question, hold, withdraw
from skillbook.curation.refine.refine_pass import RefinePass
from skillbook.domain.skill import PROJECT, Skill
from skillbook.domain.stale import StaleReference
from skillbook.stale.checkout import checkout_for
from skillbook.stale.mentions import with_new_names


def propose_for_stale(refining: RefinePass) -> None:
    """A person decides, because another branch may still have the old name."""
    store, draft = refining.context.store, refining.context.draft
    checkout = checkout_for(store, {PROJECT: store.root}) if store.layer == PROJECT else None
    if not checkout:  # A personal lesson may hold in the next project.
        return
    due = {}
    for entry in filter(facts.is_managed, facts.current(draft)):
        skill = entry.skill
        found = checkout.stale_in(skill)
        if stale := [one for one in found if not was_asked_about(draft, entry, [str(one)])]:
            operation, reason = _proposal(skill, stale)
            due[skill.id] = Question(operation, entry, None, "stale", reason)
    for waiting in [entry for entry in draft.inbox.values() if "stale" in entry.hold_codes]:
        question = due.get(waiting.skill)
        asks = question and (question.operation, question.skill.skill.version)
        if asks == (waiting.operation, waiting.version):
            del due[waiting.skill]
        else:
            withdraw(refining, waiting)
    for question in due.values():
        hold(refining, question)


def _proposal(skill: Skill, stale: Sequence[StaleReference]) -> tuple[dict[str, Any], str]:
    """What has a new name comes first. The next pass asks about the rest."""
    body = with_new_names(skill.body, stale)
    if body == skill.body:
        reason = f"{'; '.join(map(str, stale))}; approve to archive it, or dismiss to keep it"
        return {"op": "archive", "skill": skill.id}, reason
    description = with_new_names(skill.description, stale)
    when = [
        {k: with_new_names(v, stale) if isinstance(v, str) else v for k, v in trigger.items()}
        for trigger in skill.when
    ]
    operation: dict[str, Any] = {"op": "update", "skill": skill.id, "body": body}
    operation |= {"description": description} if description != skill.description else {}
    operation |= {"when": when} if when != skill.when else {}
    renamed = "; ".join(str(one) for one in stale if one.new_name)
    return operation, f"{renamed}; approve to write the new name, or dismiss to keep the old"
