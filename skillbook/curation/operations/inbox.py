"""Put an operation in the inbox, find and preview an entry, and close or reject it."""

import hashlib
from typing import Any, Unpack

from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.curation.gate.proposal import Proposal, Verdict
from skillbook.curation.operations import authoring, unconfirmed
from skillbook.curation.operations.queued import find_queued
from skillbook.domain.actor import Actor
from skillbook.domain.delta import (
    Combine,
    NewSkill,
    Operation,
    Update,
    operation_dict,
)
from skillbook.domain.delta_parsing import parse_operation
from skillbook.domain.ids import new_id, new_skill_id, now
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.record import RecordDetails, RecordKind
from skillbook.domain.result import Result
from skillbook.domain.skill import Skill
from skillbook.domain.skill_text import SkillText
from skillbook.domain.splice import with_metadata
from skillbook.domain.wording import wording_key
from skillbook.errors import InvalidError
from skillbook.git.changes import PLAIN, Blob
from skillbook.store.draft import Draft
from skillbook.store.layout import MAIN_FILES, is_safe_path

_ENTRY_VERSION = "entry-"


def hold(
    context: WriteContext,
    op: Operation,
    request: WriteRequest,
    verdict: Verdict,
    target: str | None,
    proposal: Proposal | None = None,
) -> Result:
    """`target` is the ID of the skill that the operation would change."""
    draft, operation = context.draft, operation_dict(op)
    files = {name: blob and blob.data for name, blob in request.files.items()} or None
    modes = {name: b.mode for name, b in request.files.items() if b and b.mode != PLAIN}
    if "skill" in operation:
        operation["skill"] = target
    for waiting in draft.inbox.values() if op.op != "add" else ():
        if _effect(waiting.operation) == _effect(operation) and waiting.files == files:
            return Result(op.op, "duplicate", waiting.id, "the inbox has it already")
    entry = InboxEntry(
        id=proposal.skill.id if proposal and isinstance(op, NewSkill) else new_id("chg"),
        reason=verdict.reason or "",
        codes=list(verdict.codes),
        near=verdict.near,
        at=now(),
        actor=str(request.author),
        delta=draft.id,
        source=request.source,
        version=draft.entry(target).skill.version if target and proposal else None,
        lapses=unconfirmed.lapse_date() if "unconfirmed" in verdict.codes else None,
        operation=operation,
        folder=request.folder,
        files=files,
        modes=modes or None,
    )
    context.hold(entry)
    name = proposal.skill.name if proposal else target and draft.entry(target).skill.name
    return Result(op.op, "held", entry.id, entry.reason, name)


def close(
    context: WriteContext, entry: InboxEntry, kind: RecordKind, /, **details: Unpack[RecordDetails]
) -> None:
    """The record outlives the file, which a repeated squash merge can bring back."""
    context.release(entry)
    details = {"entry": entry.id, "held_because": entry.reason, **details}
    if proposed := [field for field in ("when", "stop") if entry.operation.get(field)]:
        details["proposed"] = proposed  # So that what a person refused is not proposed again.
    context.draft.record(entry.skill, kind, **details)


def find_waiting(context: WriteContext, ref: str) -> InboxEntry | None:
    """The entry with this ID or, for a person, the new lesson with this name that no skill has."""
    draft = context.draft
    if (entry := draft.waiting(ref)) or draft.actor.is_agent or draft.find(ref):
        return entry
    proposed = ((entry, preview(draft, entry)[1]) for entry in draft.inbox.values())
    named = [entry for entry, skill in proposed if skill and skill.name == ref]
    if len(named) > 1:
        ids = ", ".join(entry.id for entry in named)
        raise InvalidError(f"{len(named)} entries are named {ref!r}; use one of their IDs: {ids}")
    return named[0] if named else None


def reject_entry(context: WriteContext, entry_id: str, reason: str | None) -> Result:
    """Tombstone the proposed text. A skill that it would have changed stays as it is."""
    require_person(context, "reject")
    draft, entry = context.draft, find_waiting(context, entry_id)
    assert entry
    text, skill = preview(draft, entry)
    close(context, entry, "review", verdict="rejected", reason=reason)
    current = draft.entry(entry.skill).skill if draft.exists(entry.skill) else None
    stays = f"the change is dropped, and {current.name} stays as it is" if current else None
    if not (text and skill) or (
        current and wording_key(current.lesson.text) == wording_key(skill.lesson.text)
    ):
        note = f"{stays or 'the entry is dropped'}; it had no new lesson that needs a tombstone"
        return Result("reject", "applied", entry.id, note, name_of(draft, entry))
    mistakes = entry.operation.get("mistakes")
    is_edit = entry.operation["op"] in ("update", "combine")
    tombstone = new_skill_id(skill.section) if is_edit else entry.id
    text = with_metadata(text, {"id": tombstone})
    path = f"{draft.layout.state_folder('rejected')}/{tombstone}/{MAIN_FILES['rejected']}"
    bundle = {} if is_edit else bundle_of(entry)
    draft.rewrite(text, path, None, {name: b for name, b in bundle.items() if is_safe_path(name)})
    author, runs = Actor.parse(entry.actor), entry.operation.get("runs")
    draft.record(tombstone, "origin", author, source=entry.source, runs=runs, mistakes=mistakes)
    draft.record(tombstone, "reject", reason=reason)
    context.reindex(tombstone)
    return Result("reject", "applied", tombstone, stays, skill.name)


def bundle_of(entry: InboxEntry) -> dict[str, Blob | None]:
    """A held folder's files beside SKILL.md. None deletes."""
    return {
        name: None if data is None else Blob(data, (entry.modes or {}).get(name, PLAIN))
        for name, data in (entry.files or {}).items()
        if name != "SKILL.md"
    }


def name_of(draft: Draft, entry: InboxEntry) -> str | None:
    """Of the skill that the entry would change, or else of its new lesson."""
    skill = draft.entry(entry.skill).skill if draft.exists(entry.skill) else None
    skill = skill or preview(draft, entry)[1]
    return skill.name if skill else None


def version_of(draft: Draft, entry: InboxEntry) -> str:
    """Changes with what the entry proposes, and with the skill that it would change."""
    changed = draft.entry(entry.skill).skill.version if draft.exists(entry.skill) else None
    seen = repr((_effect(entry.operation), entry.files, changed))
    return _ENTRY_VERSION + hashlib.sha256(seen.encode(errors="replace")).hexdigest()[:12]


def require_version(context: WriteContext, ref: str, version: str | None) -> None:
    """A verdict is on what the person saw. `version` is an inbox entry's or a skill's."""
    if not version:
        return
    draft, entry = context.draft, find_waiting(context, ref)
    queued = None if entry else find_queued(context.store, draft, ref)
    changed = entry.skill if entry else queued.entry.skill.id if queued else ref
    skill = context.target(changed).skill if draft.find(changed) else None
    name = skill.name if skill else name_of(draft, entry) if entry else ref
    if not version.startswith(_ENTRY_VERSION):
        is_current = not skill or skill.version == version
    elif entry:
        is_current = version_of(draft, entry) == version
    else:
        now_is = f", and is {skill.state} now" if skill else ""
        raise InvalidError(f"{name} has left the inbox since it was read{now_is}; read it again")
    if not is_current:
        raise InvalidError(f"{name} has changed since it was read; read it again")


def require_person(context: WriteContext, verb: str) -> None:
    context.draft.actor.require_person(f"{verb} what waits for review")


def preview(draft: Draft, entry: InboxEntry) -> tuple[SkillText | None, Skill | None]:
    """The proposed text. None for an operation that has none, or whose skill is gone."""
    op = parse_operation(entry.operation)
    old = draft.entry(entry.skill) if draft.exists(entry.skill) else None
    try:
        if entry.files:
            text = SkillText.parse(entry.files["SKILL.md"] or b"")
        elif isinstance(op, NewSkill):
            author, config = Actor.parse(entry.actor), draft.layout.config
            text = authoring.new_text(op, entry.id, author, config, old.skill if old else None)
        elif isinstance(op, Update | Combine) and old:
            text = authoring.edited_text(
                draft.text(old), old.written, op, getattr(op, "body", None)
            )
        else:
            return None, None
        return text, draft.catalog.skill_from(text, draft.layout.inbox(entry.id), "live")
    except (InvalidError, KeyError):
        return None, None


def _effect(operation: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in operation.items() if key not in ("reason", "runs")}
