"""Only a person turns `stop` on. Anyone else's request for it waits in the inbox."""

from dataclasses import replace

from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.curation.facts import was_declined
from skillbook.curation.gate.proposal import Proposal, Verdict
from skillbook.curation.operations.inbox import hold
from skillbook.domain.delta import Update
from skillbook.domain.holds import HoldReason
from skillbook.domain.result import Result
from skillbook.domain.splice import with_metadata
from skillbook.triggers.picking import can_stop

NEEDS_A_PERSON = HoldReason(
    "stop", "it asks to deny the calls that fire its triggers, which only a person can turn on"
)


def propose_stop(
    context: WriteContext, skill_id: str, request: WriteRequest, reason: str | None = None
) -> Result | None:
    """Ask a person, once. None if the skill stops already, cannot stop, or a person said no."""
    draft = context.draft
    entry = draft.entry(skill_id)
    skill = entry.skill
    if skill.stop or skill.state != "live" or not any(map(can_stop, skill.when)):
        return None
    if was_declined(draft, skill_id, "stop"):
        return None
    op = Update(skill=skill_id, stop=True, reason=reason)
    as_it_is = Proposal(draft.text(entry), skill, request.author)
    request = WriteRequest(request.author, request.source)
    return hold(context, op, request, Verdict.held(NEEDS_A_PERSON), skill_id, as_it_is)


def needs_a_person(proposal: Proposal, request: WriteRequest) -> bool:
    turns_on = proposal.skill.stop and not (proposal.old_skill and proposal.old_skill.stop)
    from_a_person = not proposal.author.is_agent and request.source != "imported"
    return turns_on and not (from_a_person or request.reviewed)


def without_stop(proposal: Proposal) -> Proposal:
    text = with_metadata(proposal.text, {"stop": None})
    return replace(proposal, text=text, skill=replace(proposal.skill, stop=False))
