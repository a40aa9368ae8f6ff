"""A person's verdict on what waits in the inbox: approve, reject or dismiss."""

from collections.abc import Mapping
from typing import Any

from skillbook.curation import operations, standing_operations
from skillbook.curation.desk import Desk, Request
from skillbook.curation.previews import preview
from skillbook.domain.actor import Actor, Audience
from skillbook.domain.delta import Operation, Restore
from skillbook.domain.delta_parsing import Malformed, parse_operation
from skillbook.domain.ids import new_skill_id
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.result import Result
from skillbook.domain.splice import with_metadata
from skillbook.domain.wording import wording_key
from skillbook.errors import InvalidError, NotFoundError
from skillbook.store.layout import MAIN_FILES


def waiting_as(desk: Desk, ref: str) -> InboxEntry | None:
    """The entry with this ID or, for a person, the new lesson with this name that no skill has."""
    draft = desk.draft
    if (entry := draft.waiting(ref)) or draft.actor.is_agent or draft.find(ref):
        return entry
    proposed = ((entry, preview(draft, entry)[1]) for entry in draft.inbox.values())
    named = [entry for entry, skill in proposed if skill and skill.name == ref]
    if len(named) > 1:
        ids = ", ".join(entry.id for entry in named)
        raise InvalidError(f"{len(named)} entries are named {ref!r}; use one of their IDs: {ids}")
    return named[0] if named else None


def approve(
    desk: Desk,
    ref: str,
    edits: Mapping[str, Any] | None = None,
    *,
    force: bool = False,
    if_version: str | None = None,
) -> Result:
    """Apply an inbox entry, with `edits` to its fields; or vouch for a skill."""
    _person_only(desk, "approve")
    entry = waiting_as(desk, ref)
    changed = entry.skill if entry else ref
    if if_version and desk.draft.find(changed) and desk.target(changed).skill.version != if_version:
        raise InvalidError(f"{changed} has changed since it was read; read it again")
    if entry is None:
        return _vouch_for(desk, ref)
    op = _operation(entry, edits or {})
    checked = entry.version and not (force or edits)
    if checked and desk.target(entry.skill).skill.version != entry.version:
        raise InvalidError(
            f"{entry.skill} has changed since {entry.id} was proposed, and approving would "
            "overwrite that; compare them with `skillbook review`, then approve with --force"
        )
    author = desk.draft.actor if edits else Actor.parse(entry.actor)
    request = Request(author, entry.source, reviewed=True, skill_id=entry.id)
    if entry.files:
        from skillbook.curation.held_folders import approve_files

        result = approve_files(desk, entry, request, (edits or {}).get("body"))
    else:
        result = operations.apply_one(desk, op, request)
    if result.outcome == "applied" and op.op not in ("reject", "archive"):
        _close(desk, entry, "approve")
        if result.id and result.id != entry.skill:
            desk.draft.record(result.id, "approve", held_because=entry.reason)
    elif result.outcome != "blocked":
        _close(desk, entry, "review", verdict="approved")
    return Result("approve", result.outcome, result.id, result.reason, result.name)


def dismiss(desk: Desk, entry_id: str, reason: str | None = None) -> Result:
    _person_only(desk, "dismiss")
    entry = waiting_as(desk, entry_id)
    if entry is None:
        raise NotFoundError(f"nothing in the inbox has the ID {entry_id!r}; see `skillbook review`")
    _close(desk, entry, "review", verdict="dismissed", reason=operations.without_secrets(reason))
    return Result("dismiss", "applied", entry.id)


def reject_entry(desk: Desk, entry_id: str, reason: str | None) -> Result:
    """Tombstone the proposed text. A skill that it would have changed stays as it is."""
    _person_only(desk, "reject")
    draft, entry = desk.draft, waiting_as(desk, entry_id)
    assert entry
    text, skill = preview(draft, entry)
    _close(desk, entry, "review", verdict="rejected", reason=reason)
    current = draft.entry(entry.skill).skill if draft.exists(entry.skill) else None
    if not (text and skill) or (current and _says_the_same(current.lesson.text, skill.lesson.text)):
        return Result("reject", "applied", entry.id, "dropped; it had no new lesson to tombstone")
    mistakes = entry.operation.get("mistakes")
    near = draft.entry(entry.near).skill if entry.near and draft.exists(entry.near) else None
    if near and near.state == "rejected" and Audience.of(near) == Audience.of(skill):
        draft.record(near.id, "alias", text=skill.lesson.text, mistakes=mistakes, reason=reason)
        desk.changed(near.id)
        return Result("reject", "applied", near.id, f"it joins the tombstone {near.id}", near.name)
    is_edit = entry.operation["op"] in ("update", "combine")
    tombstone = new_skill_id(skill.section) if is_edit else entry.id
    text = with_metadata(text, {"id": tombstone})
    draft.rewrite(
        text, f"{draft.layout.state_folder('rejected')}/{tombstone}/{MAIN_FILES['rejected']}", None
    )
    origin = {"source": entry.source, "runs": entry.operation.get("runs"), "mistakes": mistakes}
    draft.record(tombstone, "origin", Actor.parse(entry.actor), **origin)
    draft.record(tombstone, "reject", reason=reason)
    desk.changed(tombstone)
    return Result("reject", "applied", tombstone, name=skill.name)


def _vouch_for(desk: Desk, ref: str) -> Result:
    try:
        entry = desk.target(ref)
    except NotFoundError:
        raise NotFoundError(
            f"no inbox entry or skill goes by {ref!r}; see `skillbook review`"
        ) from None
    skill = entry.skill
    if skill.state == "rejected" or entry.standing.archivals:
        raise InvalidError(f"{ref} is {skill.state}; use `skillbook restore` to bring it back")
    changes = ", ".join(held.id for held in desk.draft.inbox.values() if held.skill == skill.id)
    note = f"a change to it still waits, as {changes}" if changes else None
    if entry.standing.vouched_for and skill.status == "verified":
        reason = "; ".join(filter(None, ("a person vouches for it already", note)))
        return Result("approve", "duplicate", skill.id, reason, skill.name)
    if skill.state == "archived":
        standing_operations.restore(desk, Restore(skill=skill.id), Request(desk.draft.actor))
    desk.draft.record(skill.id, "approve")
    return Result("approve", "applied", skill.id, note, skill.name)


def _operation(entry: InboxEntry, edits: Mapping[str, Any]) -> Operation:
    fields = {**entry.operation, **edits}
    if "body" in edits:
        fields |= dict.fromkeys(("content", "error_pattern", "correct_approach"))
        if fields["op"] != "update":
            fields["content"] = fields.pop("body")
    if entry.files:
        fields = {key: fields.get(key) for key in ("op", "skill")}
        fields |= {"content": "its files"}
    op = parse_operation(fields)
    if isinstance(op, Malformed):
        raise InvalidError(f"inbox entry {entry.id}: {op.reason}")
    return op


def _close(desk: Desk, entry: InboxEntry, kind: str, **details: str | None) -> None:
    """The record outlives the file, which a repeated squash merge can bring back."""
    desk.draft.release(entry)
    if not desk.draft.exists(entry.id) and "memory" in vars(desk):
        desk.memory.forget(entry.id)
    desk.draft.record(entry.skill, kind, entry=entry.id, held_because=entry.reason, **details)


def _says_the_same(one: str, other: str) -> bool:
    return wording_key(one) == wording_key(other)


def _person_only(desk: Desk, verb: str) -> None:
    if desk.draft.actor.is_agent:
        raise InvalidError(f"only a person can {verb} what waits for review; ask one")
