"""The operations that bring text into the book: add, supersede, update and combine."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace

from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.curation.gate import agent_limits
from skillbook.curation.gate.proposal import Proposal, Verdict
from skillbook.curation.operations import authoring, unconfirmed
from skillbook.curation.operations.admit import admit, not_admitted
from skillbook.curation.operations.combining import absorb, losses
from skillbook.curation.operations.lifecycle import archive_superseded
from skillbook.domain import limits
from skillbook.domain.actor import Audience
from skillbook.domain.delta import Add, Combine, SkillFields, Supersede, Update
from skillbook.domain.edits import changes_between
from skillbook.domain.holds import HoldReason
from skillbook.domain.ids import new_skill_id
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.result import Result, joined_reasons
from skillbook.domain.skill import Skill
from skillbook.domain.skill_text import SkillText
from skillbook.domain.triggers import format_triggers
from skillbook.errors import InvalidError
from skillbook.store.catalog import CatalogEntry
from skillbook.triggers.faults import faults_of, why_unusable


def add(context: WriteContext, op: Add | Supersede, request: WriteRequest) -> Result:
    draft, author = context.draft, request.author
    old = context.live_target(op.skill) if isinstance(op, Supersede) else None
    section = op.section or (old.skill.section if old else "pit" if op.error_pattern else "str")
    skill_id = request.skill_id or new_skill_id(section)
    text = authoring.new_text(op, skill_id, author, draft.layout.config, old.skill if old else None)
    skill = _placed(context, text, None)
    _require_usable_triggers(skill, op)
    reasons = agent_limits.check_new(skill, author)
    if old:
        if _is_own_correction(context, old, op, request):
            old = replace(old, derived=old.derived._replace(written_by_person=False))
        reasons = agent_limits.check_change(old, skill, author, draft.policy, new_meaning=True)
    if unconfirmed.is_unconfirmed(op.runs):
        reasons.insert(0, unconfirmed.REASON)
    proposal = Proposal(
        text,
        skill,
        author,
        replaces=(old.skill.id,) if old else (),
        mistakes=tuple(op.mistakes),
        hold_reasons=reasons,
        reason=op.reason,
        runs=[run.to_dict() for run in op.runs],
        as_given=op.as_given,
    )
    verdict = admit(context, proposal, request)
    repeated = draft.waiting(verdict.near or "") if verdict.outcome == "duplicate" else None
    if repeated and repeated.lapses:
        return add_again(context, repeated, op, request)
    if verdict.outcome == "duplicate" and (op.when or op.stop) and not op.runs:
        verdict = replace(verdict, reason=f"{verdict.reason}; to set its triggers, update it")
    if verdict.outcome != "applied":
        # Whoever approves it later has another namespace, so the entry states the author's.
        stated = Audience.of(skill)._asdict() if skill.scope != "global" else {}
        return not_admitted(context, op.model_copy(update=stated), request, proposal, verdict)
    if not (author.is_agent or request.reviewed or verdict.reason):
        verdict = replace(verdict, reason=context.gate.warning(proposal))
    if old:
        archive_superseded(context, old, skill_id, author)
    remarks = _remarks(op, verdict, old.skill if old else None)
    return Result(op.op, "applied", skill_id, remarks, skill.name)


def _is_own_correction(
    context: WriteContext, old: CatalogEntry, op: Add | Supersede, request: WriteRequest
) -> bool:
    """The person has said this in a session, and nobody else has written in the old skill.

    Only `learn` checks the quote behind a basis, so an agent cannot claim one for itself.
    """
    if request.source != "learned" or all(run.basis != "stated" for run in op.runs):
        return False
    records = context.draft.ledger.records(old.skill.id)
    writers = {r.actor for r in records if r.kind in ("origin", "edit") and r.by_person}
    return writers == {str(context.store.git.person)}


def add_again(
    context: WriteContext, entry: InboxEntry, op: Add | Supersede, request: WriteRequest
) -> Result:
    """Put `op` in the place of an unconfirmed lesson that it repeats, with the runs of both."""
    runs = unconfirmed.take_out(context, entry, op.runs)
    if not op.runs:  # Someone wrote it outright, so it no longer rests on that session alone.
        runs = [run.model_copy(update={"basis": None}) for run in runs]
    mistakes = list(dict.fromkeys((*entry.operation.get("mistakes", ()), *op.mistakes)))
    again = op.model_copy(update={"runs": runs, "mistakes": mistakes})
    result = add(context, again, replace(request, skill_id=entry.id))
    if not context.draft.waiting(entry.id):
        context.draft.record(entry.skill, "review", entry=entry.id, verdict="confirmed")
    return result


def update(
    context: WriteContext, op: Update, request: WriteRequest, holds: Sequence[HoldReason] = ()
) -> Result:
    old = context.live_target(op.skill)
    if op.if_version and op.if_version != old.skill.version and not request.reviewed:
        raise InvalidError(f"{old.skill.name} has changed since it was read; read it again")
    proposal = _edit(context, old, op, op.body, request)
    proposal = replace(proposal, hold_reasons=[*proposal.hold_reasons, *holds])
    if not changes_between(old.written, proposal.skill):
        return Result(op.op, "duplicate", old.skill.id, "it changes nothing", old.skill.name)
    verdict = admit(context, proposal, request)
    if verdict.outcome != "applied":
        return not_admitted(context, op, request, proposal, verdict)
    return Result(
        op.op, "applied", old.skill.id, _remarks(op, verdict, old.skill), proposal.skill.name
    )


def combine(context: WriteContext, op: Combine, request: WriteRequest) -> Result:
    kept, *others = entries = [context.live_target(ref) for ref in op.skills]
    for entry in entries:
        context.require_own(entry)
    ids = [entry.skill.id for entry in entries]
    if len(set(ids)) < len(ids):
        raise InvalidError("it names one skill twice; name each once")
    if len({Audience.of(entry.skill) for entry in entries}) > 1:
        raise InvalidError("the skills have different scopes; give them the same one first")
    tags = list(dict.fromkeys(tag for entry in entries for tag in entry.skill.tags))
    op = op.model_copy(update={"skills": ids, "tags": op.tags or tags or None})
    if op.when is None:
        op = op.model_copy(update=_combined_triggers([entry.skill for entry in entries], op.stop))
    proposal = _edit(context, kept, op, None, request)
    policy = context.draft.policy
    found = (agent_limits.check_change(e, proposal.skill, request.author, policy) for e in entries)
    reasons = [request.hold] if request.hold else next(filter(None, found), [])
    proposal = replace(proposal, replaces=tuple(ids), hold_reasons=reasons)
    verdict = admit(context, proposal, request)
    if verdict.outcome != "applied":
        return not_admitted(context, op, request, proposal, verdict)
    lost = list(losses(context.draft, entries, proposal.skill))
    absorb(context, kept, others, request, op.reason)
    remarks = joined_reasons(_remarks(op, verdict), *lost)
    return Result(op.op, "applied", ids[0], remarks, proposal.skill.name)


def _combined_triggers(skills: list[Skill], stop: bool | None) -> dict[str, object]:
    """All their triggers, unless that would make a trigger stop calls that did not before."""
    stopping = [skill for skill in skills if skill.stop and stop is not False]
    triggers = {str(trigger): trigger for skill in stopping or skills for trigger in skill.when}
    when = list(triggers.values())[: limits.TRIGGERS]
    return {"when": when or None, "stop": True if stopping else stop}


def _require_usable_triggers(skill: Skill, op: SkillFields) -> None:
    if (op.stop or op.when is not None) and (fault := why_unusable(skill)):
        raise InvalidError(fault)


def _remarks(op: SkillFields, verdict: Verdict, old: Skill | None = None) -> str | None:
    replaced = old.when if old and (op.when or isinstance(op, Supersede)) else []
    dropped = [trigger for trigger in replaced if trigger not in (op.when or ())]
    gone = dropped and f"it no longer has `{format_triggers(dropped)}`"
    faults = (fault for trigger in op.when or () for fault in faults_of(trigger).values())
    return joined_reasons(verdict.reason, gone or None, *faults)


def _edit(
    context: WriteContext,
    old: CatalogEntry,
    op: Update | Combine,
    body: str | None,
    request: WriteRequest,
) -> Proposal:
    context.require_own(old)
    old_text = context.draft.text(old)
    text = authoring.edited_text(old_text, old.written, op, body)
    skill = _placed(context, text, old)
    _require_usable_triggers(skill, op)
    reasons = agent_limits.check_change(old, skill, request.author, context.draft.policy)
    return Proposal(
        text,
        skill,
        request.author,
        old_text,
        replaces=(old.skill.id,),
        hold_reasons=[request.hold] if request.hold else reasons,
        old_skill=old.written,
        as_given=op.as_given,
        reason=op.reason,
    )


def _placed(context: WriteContext, text: SkillText, old: CatalogEntry | None) -> Skill:
    """The skill that a text describes, at the path where its name and scope put it."""
    skill = context.draft.catalog.skill_from(text, "new/SKILL.md", "live")
    if skill.scope == "agent-private" and not skill.owner:
        raise InvalidError("an agent-private skill needs an owner; name the agent")
    path = f"{context.draft.layout.default_folder(skill)}/SKILL.md"
    if old and (skill.scope == "agent-private") == (old.skill.scope == "agent-private"):
        if skill.name == old.skill.name and skill.owner == old.skill.owner:
            path = old.written.path
        elif skill.scope != "agent-private":
            path = posixpath.join(posixpath.dirname(old.folder), skill.name, "SKILL.md")
    return replace(skill, path=path)
