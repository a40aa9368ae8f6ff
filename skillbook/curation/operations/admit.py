"""The one way for a text to enter the book: the gate judges it, and it is written and recorded."""

import os
import posixpath
from dataclasses import replace

from skillbook.curation.adoption import record_origin
from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.curation.gate.agent_limits import word_count
from skillbook.curation.gate.proposal import Proposal, Verdict
from skillbook.curation.operations import stops
from skillbook.curation.operations.inbox import hold
from skillbook.domain.actor import Audience
from skillbook.domain.delta import Operation
from skillbook.domain.edits import changes_between
from skillbook.domain.result import Result
from skillbook.domain.skill import Skill
from skillbook.errors import InvalidError
from skillbook.store.draft import Draft
from skillbook.text.secrets import redact


def admit(
    context: WriteContext,
    proposal: Proposal,
    request: WriteRequest,
    *,
    on_disk: bool = False,
    committed: bool = False,
    unchanged: bool = False,
    inactive: bool = False,
    reindex: bool = True,
) -> Verdict:
    """Operations, hand edits, approved folders, imports and new files from a merge all come here.

    If the verdict is not `applied`, `not_admitted` gives the result and fills the inbox.

    - `on_disk`: its file is at its path already.
    - `committed`: git has it already, so it cannot be left out. A duplicate stays, and a repeat of
      a tombstone is written as a tombstone.
    - `unchanged`: git had this very text before, as a skill of the book or before there was one.
    - `inactive`: it is bound for the archive, so nothing holds it.
    - `reindex`: later texts of this write are compared with it.
    """
    asks_to_stop = not committed and stops.needs_a_person(proposal, request)
    if asks_to_stop:
        proposal = _stop_set_aside(proposal)
    draft, skill = context.draft, proposal.skill
    verdict = Verdict("applied")
    if not unchanged:
        verdict = context.gate.judge(proposal, approved=request.reviewed, judged=request.judged)
    if asks_to_stop and verdict.outcome == "held":  # Approving it would turn `stop` on as well.
        verdict = verdict.also_held(stops.NEEDS_A_PERSON)
    if verdict.outcome == "duplicate" and (committed or request.source == "adopted"):
        verdict = Verdict("applied")
    if committed and verdict.outcome == "blocked" and draft.other_layer(verdict.near):
        verdict = Verdict("applied")  # The project has it already, and the project wins.
    if inactive and verdict.outcome in ("applied", "held"):
        verdict = _archived_copy(context, proposal) or replace(verdict, outcome="applied")
    rejected = verdict.outcome == "blocked" and verdict.near and committed and not proposal.old_text
    if verdict.outcome == "applied" or rejected:
        _write(draft, proposal, request, on_disk)
        if context.rulings and verdict.reason and not rejected:
            draft.record(skill.id, "review", verdict="admitted", reason=verdict.reason)
        if rejected:
            folder = posixpath.dirname(skill.path)
            draft.record(skill.id, "reject", reason=verdict.reason, path=folder)
        if reindex:
            context.reindex(skill.id)
    if asks_to_stop and verdict.outcome == "applied" and not inactive:
        return _with_stop_proposed(context, proposal, request, verdict)
    return verdict


def not_admitted(
    context: WriteContext,
    op: Operation,
    request: WriteRequest,
    proposal: Proposal,
    verdict: Verdict,
) -> Result:
    """Hold the operation, or note it as evidence on the skill or tombstone that it repeats."""
    draft, near = context.draft, verdict.near
    if verdict.outcome == "held":
        return hold(context, op, request, verdict, next(iter(proposal.replaces), None), proposal)
    if near is None:
        return Result(op.op, verdict.outcome, None, verdict.reason)
    records = draft.ledger.records(near)
    seen = {run.get("key") for record in records for run in record.get("runs", ())}
    runs, text = [r for r in proposal.runs if r["key"] not in seen], proposal.new_wording[:500]
    if verdict.outcome == "duplicate" and runs:
        mistakes = list(proposal.mistakes)
        context.holder(near).draft.record(
            near, "recurrence", request.author, runs=runs, mistakes=mistakes
        )
    elif verdict.outcome == "blocked" and (
        runs or not any(r.kind == "blocked" and r.get("text") == text for r in records)
    ):
        draft.record(near, "blocked", request.author, text=text, runs=runs)
    if not draft.actor.sees(context.duplicates.get(near).audience):
        reason = verdict.reason if verdict.outcome == "blocked" else "the book has it already"
        return Result(op.op, verdict.outcome, None, reason)
    name = draft.entry(near).skill.name if draft.exists(near) else None
    return Result(op.op, verdict.outcome, near, verdict.reason, name)


def _stop_set_aside(proposal: Proposal) -> Proposal:
    """The rest goes through the gate without it. If there is no rest, the whole waits."""
    rest = stops.without_stop(proposal)
    if rest.old_skill and not (changes_between(rest.old_skill, rest.skill) or rest.files):
        return replace(rest, hold_reasons=[stops.NEEDS_A_PERSON])
    return rest


def _with_stop_proposed(
    context: WriteContext, proposal: Proposal, request: WriteRequest, verdict: Verdict
) -> Verdict:
    waiting = stops.propose_stop(context, proposal.skill.id, request, proposal.reason)
    note = (
        f"it stops no call until a person runs `skillbook approve {waiting.id}`"
        if waiting
        else "`stop` stays off, since it has no command or edit trigger or a person has refused it"
    )
    return replace(verdict, reason=note)


def _write(draft: Draft, proposal: Proposal, request: WriteRequest, on_disk: bool) -> None:
    skill, old = proposal.skill, proposal.old_skill
    others = [other for other in proposal.replaces if other != skill.id]
    if old and others and not changes_between(old, skill):
        return  # A combine that keeps the first skill's text as it is.
    previous_path = skill.path if on_disk else old.path if old else None
    if skill.path != previous_path and not request.folder:
        _refuse_if_taken(draft, skill)
    draft.rewrite(proposal.text, skill.path, previous_path, proposal.files)
    if not draft.ledger.derived_state(skill.id).has_origin:
        inherited = (mistake for other in others for mistake in draft.entry(other).derived.mistakes)
        record_origin(
            draft,
            skill,
            request.author,
            source=request.source,
            runs=list(proposal.runs),
            mistakes=[*proposal.mistakes, *inherited],
            reason=proposal.reason,
        )
    elif old:
        _record_edit(draft, old, proposal, request)


def _archived_copy(context: WriteContext, proposal: Proposal) -> Verdict | None:
    for known in context.duplicates.repeated_by(proposal.lesson.text):
        if known.state in ("archived", "disputed") and known.audience == proposal.audience:
            return Verdict("duplicate", "the archive has it already", known.id)
    return None


def _record_edit(draft: Draft, old: Skill, proposal: Proposal, request: WriteRequest) -> None:
    changes = changes_between(old, proposal.skill)
    for hunk in changes.get("body", ()):
        # The edit may be the very one that takes a secret out.
        hunk["before"] = redact("\n".join(hunk["before"])).split("\n") if hunk["before"] else []
    if "description" in changes:
        changes["description"][0] = redact(changes["description"][0])
    old_front, front = proposal.old_text.front if proposal.old_text else {}, proposal.text.front
    other_keys = {*old_front, *front} - {"name", "description", "metadata"}
    if changed_keys := sorted(key for key in other_keys if old_front.get(key) != front.get(key)):
        changes["frontmatter"] = changed_keys
    if proposal.files:
        changes["files"] = sorted(proposal.files)
    words, reason = word_count(old.lesson.text), proposal.reason
    draft.record(
        proposal.skill.id,
        "edit",
        proposal.author,
        changes=changes,
        words=words,
        reason=reason,
        source="imported" if request.source == "imported" else None,
    )


def _refuse_if_taken(draft: Draft, skill: Skill) -> None:
    rivals = (entry.skill for entry in draft.find(skill.name) if entry.skill.id != skill.id)
    same_name = any(
        (rival.state, rival.layer) == ("live", skill.layer)
        and Audience.of(rival).overlaps(Audience.of(skill))
        for rival in rivals
    )
    if same_name or os.path.lexists(draft.layout.place(skill.path)):
        raise InvalidError(f"the name {skill.name} is taken; choose another, or give none")
