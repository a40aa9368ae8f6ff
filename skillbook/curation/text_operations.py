"""The operations that bring text into the book: add, supersede, update and combine."""

import os
import posixpath
from dataclasses import replace

from skillbook.curation import authoring, guards, unconfirmed
from skillbook.curation.desk import Desk, Request
from skillbook.curation.loss import word_count
from skillbook.curation.proposal import Proposal
from skillbook.domain.actor import Audience
from skillbook.domain.delta import Add, Combine, Supersede, Update
from skillbook.domain.edits import changes_between
from skillbook.domain.ids import new_skill_id
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.result import Result
from skillbook.domain.skill import Skill
from skillbook.domain.skill_text import SkillText
from skillbook.errors import InvalidError
from skillbook.store.catalog import CatalogEntry
from skillbook.text.secrets import redact


def add(desk: Desk, op: Add | Supersede, request: Request) -> Result:
    draft, author = desk.draft, request.author
    old = desk.live_target(op.skill) if isinstance(op, Supersede) else None
    section = op.section or (old.skill.section if old else "pit" if op.error_pattern else "str")
    skill_id = request.skill_id or new_skill_id(section)
    text = authoring.new_text(op, skill_id, author, draft.layout.config, old.skill if old else None)
    skill = _placed(desk, text, None)
    doubt = guards.doubt_about_new(skill, author)
    if old:
        doubt = guards.doubt_about_change(old, skill, author, draft.policy, new_meaning=True)
    mistakes = (*op.mistakes, *(old.standing.mistakes if old else ()))
    replaces = (old.skill.id,) if old else ()
    proposal = Proposal(text, skill, author, None, replaces, tuple(op.mistakes), doubt=doubt)
    verdict = desk.gate.judge(proposal, approved=request.reviewed)
    repeated = draft.waiting(verdict.near or "") if verdict.outcome == "duplicate" else None
    if repeated and repeated.lapses:
        return add_again(desk, repeated, op, request)
    # Whoever approves it later has another namespace, so the entry states the author's.
    stated = op.model_copy(update=Audience.of(skill)._asdict() if skill.scope != "global" else {})
    admissible = verdict.outcome in ("applied", "held")
    if admissible and not request.reviewed and unconfirmed.is_unconfirmed(op.runs):
        reason = "; ".join(filter(None, (unconfirmed.REASON, verdict.reason)))
        target, lapses = old.skill.id if old else None, unconfirmed.lapse_date()
        return desk.hold(stated, request, reason, target, verdict.near, skill_id, proposal, lapses)
    if verdict.outcome != "applied":
        return desk.answer(stated, request, proposal, verdict)
    _refuse_if_taken(desk, skill)
    draft.rewrite(text, skill.path, None)
    runs = [run.to_dict() for run in op.runs]
    details = {"runs": runs, "mistakes": list(mistakes), "reason": op.reason}
    draft.record(skill_id, "origin", author, source=request.source, **details)
    desk.changed(skill_id)
    if old:
        _retire(desk, old, request, cause="superseded", by_skill=skill_id)
    return Result(op.op, "applied", skill_id, name=skill.name)


def add_again(desk: Desk, entry: InboxEntry, op: Add | Supersede, request: Request) -> Result:
    """Put `op` in the place of an unconfirmed lesson that it repeats, with the runs of both."""
    runs = unconfirmed.take_out(desk, entry, op.runs)
    if not op.runs:  # Someone wrote it outright, so it no longer rests on that session alone.
        runs = [run.model_copy(update={"basis": None}) for run in runs]
    mistakes = list(dict.fromkeys((*entry.operation.get("mistakes", ()), *op.mistakes)))
    again = op.model_copy(update={"runs": runs, "mistakes": mistakes})
    result = add(desk, again, replace(request, skill_id=entry.id))
    if not desk.draft.waiting(entry.id):
        desk.draft.record(entry.skill, "review", entry=entry.id, verdict="confirmed")
    return result


def update(desk: Desk, op: Update, request: Request) -> Result:
    old = desk.live_target(op.skill)
    if op.if_version and op.if_version != old.skill.version and not request.reviewed:
        raise InvalidError(f"{old.skill.name} has changed since it was read; read it again")
    proposal = _edit(desk, old, op, op.body, request)
    if not changes_between(old.written, proposal.skill):
        return Result(op.op, "duplicate", old.skill.id, "it changes nothing", old.skill.name)
    verdict = desk.gate.judge(proposal, approved=request.reviewed)
    if verdict.outcome != "applied":
        return desk.answer(op, request, proposal, verdict)
    _rewrite(desk, old, proposal, op.reason)
    return Result(op.op, "applied", old.skill.id, name=proposal.skill.name)


def combine(desk: Desk, op: Combine, request: Request) -> Result:
    kept, *others = entries = [desk.live_target(ref) for ref in op.skills]
    ids = [entry.skill.id for entry in entries]
    if len(set(ids)) < len(ids):
        raise InvalidError("it names one skill twice; name each once")
    if len({Audience.of(entry.skill) for entry in entries}) > 1:
        raise InvalidError("the skills have different scopes; give them the same one first")
    tags = list(dict.fromkeys(tag for entry in entries for tag in entry.skill.tags))
    op = op.model_copy(update={"skills": ids, "tags": op.tags or tags or None})
    proposal = _edit(desk, kept, op, None, request)
    doubts = (
        guards.doubt_about_change(entry, proposal.skill, request.author, desk.draft.policy)
        for entry in entries
    )
    proposal = replace(proposal, replaces=tuple(ids), doubt=next(filter(None, doubts), None))
    verdict = desk.gate.judge(proposal, approved=request.reviewed)
    if verdict.outcome != "applied":
        return desk.answer(op, request, proposal, verdict)
    if changes_between(kept.written, proposal.skill):
        _rewrite(desk, kept, proposal, op.reason)
    absorb(desk, kept, others, request, op.reason)
    return Result(op.op, "applied", ids[0], name=proposal.skill.name)


def absorb(
    desk: Desk, kept: CatalogEntry, others: list[CatalogEntry], request: Request, reason: str | None
) -> None:
    absorbs = [other.skill.id for other in others]
    desk.draft.record(kept.skill.id, "combine", request.author, absorbs=absorbs, reason=reason)
    desk.changed(kept.skill.id)
    for other in others:
        _retire(desk, other, request, cause="combined", into=kept.skill.id)


def record_edit(desk: Desk, old: Skill, proposal: Proposal, reason: str | None) -> None:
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
    details = {"changes": changes, "words": word_count(old.lesson.text), "reason": reason}
    desk.draft.record(proposal.skill.id, "edit", proposal.author, **details)
    desk.changed(proposal.skill.id)


def _edit(
    desk: Desk, old: CatalogEntry, op: Update | Combine, body: str | None, request: Request
) -> Proposal:
    old_text = desk.draft.text(old)
    text = authoring.edited_text(old_text, old.written, op, body)
    skill = _placed(desk, text, old)
    doubt = guards.doubt_about_change(old, skill, request.author, desk.draft.policy)
    return Proposal(text, skill, request.author, old_text, (old.skill.id,), doubt=doubt)


def _rewrite(desk: Desk, old: CatalogEntry, proposal: Proposal, reason: str | None) -> None:
    if proposal.skill.path != old.written.path:
        _refuse_if_taken(desk, proposal.skill)
    desk.draft.rewrite(proposal.text, proposal.skill.path, old.written.path)
    record_edit(desk, old.written, proposal, reason)


def _retire(desk: Desk, old: CatalogEntry, request: Request, **details: str) -> None:
    desk.draft.record(old.skill.id, "archive", request.author, path=old.folder, **details)
    desk.changed(old.skill.id)


def _placed(desk: Desk, text: SkillText, old: CatalogEntry | None) -> Skill:
    """The skill that a text describes, at the path where its name and scope put it."""
    skill = desk.draft.catalog.skill_from(text, "new/SKILL.md", "live")
    if skill.scope == "agent-private" and not skill.owner:
        raise InvalidError("an agent-private skill needs an owner; name the agent")
    path = f"{desk.draft.layout.default_folder(skill)}/SKILL.md"
    if old and (skill.scope == "agent-private") == (old.skill.scope == "agent-private"):
        if skill.name == old.skill.name and skill.owner == old.skill.owner:
            path = old.written.path
        elif skill.scope != "agent-private":
            path = posixpath.join(posixpath.dirname(old.folder), skill.name, "SKILL.md")
    return replace(skill, path=path)


def _refuse_if_taken(desk: Desk, skill: Skill) -> None:
    rivals = (entry.skill for entry in desk.draft.find(skill.name) if entry.skill.id != skill.id)
    same_name = any(
        rival.state == "live" and Audience.of(rival).overlaps(Audience.of(skill))
        for rival in rivals
    )
    if same_name or os.path.lexists(desk.draft.layout.root / skill.path):
        raise InvalidError(f"the name {skill.name} is taken; choose another, or give none")
