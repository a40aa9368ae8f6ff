"""Approve or dismiss what waits in the inbox, and approve a skill that is live or disputed."""

import posixpath
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, get_args

from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.curation.gate.proposal import Proposal
from skillbook.curation.operations import lifecycle
from skillbook.curation.operations.admit import admit
from skillbook.curation.operations.apply import apply_one, without_secrets
from skillbook.curation.operations.combining import dropped_by
from skillbook.curation.operations.inbox import (
    bundle_of,
    close,
    find_waiting,
    name_of,
    require_person,
    require_version,
)
from skillbook.curation.operations.queued import QueuedLesson, find_queued, take_back
from skillbook.curation.operations.routing import holder_of_entry
from skillbook.curation.review.rivals import Rivals, rivals_in
from skillbook.curation.writer import PlanResult, Writer
from skillbook.domain.actor import Actor
from skillbook.domain.contained_wording import texts_in, texts_in_file
from skillbook.domain.delta import Operation, Restore
from skillbook.domain.delta_parsing import Malformed, parse_operation
from skillbook.domain.inbox_entry import InboxEntry, Keep
from skillbook.domain.record import EDITED_BY_HAND
from skillbook.domain.result import DeltaResult, Result, joined_reasons
from skillbook.domain.skill import PERSONAL, PROJECT
from skillbook.domain.skill_text import SkillText
from skillbook.domain.splice import with_body, with_metadata
from skillbook.errors import InvalidError, NotFoundError
from skillbook.recall.bundle import rejected_files
from skillbook.store.file_plan import counter_lines
from skillbook.store.layout import is_safe_path

_AS_REQUESTED = {
    "reject": "it is rejected, as was requested",
    "archive": "it is archived, as was requested",
    "restore": "it is restored, as was requested",
}


def approve_all(
    writer: Writer,
    ids: Sequence[str],
    edits: Mapping[str, Any],
    *,
    force: bool,
    if_version: str | None,
    keep: Keep | None = None,
) -> DeltaResult:
    if keep not in (None, *get_args(Keep)):
        raise InvalidError(f"keep is {keep!r}; it must be 'new', 'old' or 'both'")

    def act(context: WriteContext, ref: str) -> Result:
        require_person(context, "approve")
        require_version(context, ref, if_version)
        entry = find_waiting(context, ref)
        rivals = entry and rivals_in(context.draft, entry)
        accept = partial(approve, context, ref, edits, force=force)
        if entry and rivals:
            return _choose(context, entry, rivals, keep, accept)
        if keep == "old" or (keep == "new" and not entry):
            raise InvalidError(
                f"{ref} does not wait beside a live skill, so there is no {keep} one to keep; "
                "approve, dismiss or reject it"
            )
        return accept()

    return _each(writer, "approve", ids, act)


def _choose(
    context: WriteContext,
    entry: InboxEntry,
    rivals: Rivals,
    keep: Keep | None,
    accept: Callable[[], Result],
) -> Result:
    """Without `keep`, the entry is applied as it was proposed."""
    both_live = entry.operation["op"] == "archive"
    if keep == ("both" if both_live else "old"):
        dismiss(context, entry.id)
        stay = (
            f"{rivals.old.id} and {rivals.new.id} stay" if both_live else f"{rivals.old.id} stays"
        )
        return Result("dismiss", "applied", entry.id, stay)
    kept, loser = reversed(rivals) if keep == "old" else rivals
    if both_live and keep:
        close(context, entry, "review", verdict="approved")
        result = Result("approve", "applied", kept.id, name=kept.name)
    else:
        result = accept()
    if result.outcome != "applied" or keep == "both" or (both_live and not keep):
        return result
    if context.store.layer == PERSONAL != loser.layer:
        # One person's preference takes nothing away from a team.
        note = f"{loser.id} stays live in the {loser.layer} book, unless you reject it"
    elif keep:
        if loser.layer in (PROJECT, PERSONAL):
            context = context.holder(loser.id)
            context.require_own(context.target(loser.id))
        lifecycle.archive_superseded(
            context, context.target(loser.id), kept.id, context.draft.actor
        )
        note = f"it replaces {loser.id}, which is archived"
    else:
        note = f"{loser.id} is live too; to replace it, undo this and approve with `--keep new`"
    return replace(result, reason=joined_reasons(result.reason, note))


def dismiss_all(writer: Writer, ids: Sequence[str], reason: str | None) -> DeltaResult:
    return _each(writer, "dismiss", ids, lambda context, ref: dismiss(context, ref, reason))


def approve(
    context: WriteContext,
    ref: str,
    edits: Mapping[str, Any] | None = None,
    *,
    force: bool = False,
) -> Result:
    """Apply an inbox entry, with `edits` to its fields; or vouch for a skill."""
    entry = find_waiting(context, ref)
    if entry is None and (queued := find_queued(context.store, context.draft, ref)):
        return _approve_queued(context, queued, edits or {})
    if entry is None:
        return _approve_skill(context, ref)
    edits = dict(edits or {})
    # An edit's own record keeps the reason. Without one, the approval does.
    keeps_reason = entry.files or edits.keys() == {"reason"}
    reason = without_secrets(edits.pop("reason", None)) if keeps_reason else None
    op = _operation(entry, edits)
    checked = entry.version and not (force or edits)
    if checked and context.target(entry.skill).skill.version != entry.version:
        raise InvalidError(
            f"{entry.skill} has changed since {entry.id} was proposed, and approving would "
            "overwrite that; compare them with `skillbook review`, then approve with --force"
        )
    if checked and "overlap" in entry.hold_codes and (lost := dropped_by(context.draft, entry)):
        raise InvalidError(
            f"a skill in {entry.id} has changed since, and approving would lose `{lost[0]}`; "
            "run `skillbook refine` for a new proposal, or approve with --force"
        )
    author = context.draft.actor if edits else Actor.parse(entry.actor)
    request = WriteRequest(author, entry.source, reviewed=True, skill_id=entry.id)
    if entry.files:
        result = _approve_folder(context, entry, request, edits.get("body"))
    else:
        result = apply_one(context, op, request)
    name = name_of(context.draft, entry)
    if result.outcome == "duplicate" and edits:
        raise InvalidError(
            f"with your edit, {result.reason}; {name} still waits, so edit it again or dismiss it"
        )
    if result.outcome == "applied" and op.op not in ("reject", "archive"):
        allows = _rejected_in(context, result.id) if "repeat" in entry.hold_codes else []
        close(context, entry, "approve", allows=allows, reason=reason)
        if result.id and result.id != entry.skill:
            context.draft.record(result.id, "approve", held_because=entry.reason, allows=allows)
    elif result.outcome != "blocked":
        close(context, entry, "review", verdict="approved", reason=reason)
    note = result.reason or _AS_REQUESTED.get(op.op)
    return Result("approve", result.outcome, result.id, note, result.name or name)


def dismiss(context: WriteContext, entry_id: str, reason: str | None = None) -> Result:
    require_person(context, "dismiss")
    entry = find_waiting(context, entry_id)
    if entry is None and (queued := find_queued(context.store, context.draft, entry_id)):
        return take_back(context.draft, queued, "dismiss", without_secrets(reason))
    if entry is None:
        raise NotFoundError(f"nothing in the inbox has the ID {entry_id!r}; see `skillbook review`")
    close(context, entry, "review", verdict="dismissed", reason=without_secrets(reason))
    return Result("dismiss", "applied", entry.id, name=name_of(context.draft, entry))


def _approve_queued(
    context: WriteContext, lesson: QueuedLesson, edits: Mapping[str, Any]
) -> Result:
    skill = lesson.entry.skill
    if edits.keys() - {"reason"}:
        op = parse_operation({**edits, "op": "update", "skill": skill.id})
        if isinstance(op, Malformed):
            raise InvalidError(op.reason)
        edited = apply_one(context, op, WriteRequest(context.draft.actor, reviewed=True))
        if edited.outcome in ("blocked", "invalid"):
            return replace(edited, op="approve")
    context.draft.record(skill.id, "approve", reason=without_secrets(edits.get("reason")))
    note = "it stays queued until `skillbook sync --request` or `skillbook learn --queued`"
    return Result("approve", "applied", skill.id, note, skill.name)


def _approve_skill(context: WriteContext, ref: str) -> Result:
    try:
        entry = context.target(ref)
    except NotFoundError:
        raise NotFoundError(
            f"no inbox entry or skill has the ID or name {ref!r}; see `skillbook review`"
        ) from None
    skill = entry.skill
    if skill.state == "rejected" or entry.derived.archivals:
        raise InvalidError(f"{ref} is {skill.state}; use `skillbook restore` to bring it back")
    changes = ", ".join(held.id for held in context.draft.inbox.values() if held.skill == skill.id)
    note = f"a change to it still waits, as {changes}" if changes else None
    catalog, home = context.draft.catalog, context.draft.all_layers.layer_of(skill)
    in_files = rejected_files(home, skill).values()
    if allows := sorted(
        {*catalog.rejected_in(skill, home), *(id for ids in in_files for id in ids)}
    ):
        allowed = f"it may keep the wording of the tombstone {', '.join(allows)}"
        note = joined_reasons(allowed, note)
    elif entry.derived.vouched_for and skill.status == "verified":
        reason = joined_reasons("a person has approved it already", note)
        return Result("approve", "duplicate", skill.id, reason, skill.name)
    if skill.state == "archived":
        lifecycle.restore(context, Restore(skill=skill.id), WriteRequest(context.draft.actor))
    context.draft.record(skill.id, "approve", allows=allows)
    return Result("approve", "applied", skill.id, note, skill.name)


def _rejected_in(context: WriteContext, skill_id: str | None) -> list[str]:
    """The tombstones whose wording is in a skill that a person has just admitted."""
    draft = context.draft
    if not (skill_id and draft.exists(skill_id)):
        return []
    entry, rewrite = draft.entry(skill_id), draft.rewrites.get(skill_id)
    files = filter(None, rewrite.files.values()) if rewrite else ()
    texts = [*texts_in(draft.text(entry)), *(t for f in files for t in texts_in_file(f.data))]
    return draft.catalog.rejected_wording.in_texts(entry.skill, texts)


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


def _each(
    writer: Writer, op: str, ids: Sequence[str], act: Callable[[WriteContext, str], Result]
) -> DeltaResult:
    def attempt(context: WriteContext, ref: str) -> Result:
        try:
            return act(holder_of_entry(context, ref.strip()), ref.strip())
        except (InvalidError, NotFoundError) as error:
            return Result(op, "invalid", ref, str(error))

    return writer.write(
        op, lambda context: PlanResult([attempt(context, ref) for ref in dict.fromkeys(ids)])
    )


def _approve_folder(
    context: WriteContext, entry: InboxEntry, request: WriteRequest, body: str | None
) -> Result:
    draft, bundle = context.draft, bundle_of(entry)
    text = SkillText.parse((entry.files or {}).get("SKILL.md") or b"")
    text = text if body is None else with_body(text, body)
    old = context.live_target(entry.skill) if entry.operation["op"] == "update" else None
    path = old.written.path if old and old.folder == entry.folder else f"{entry.folder}/SKILL.md"
    if not all(map(is_safe_path, (path, *bundle))) or draft.layout.state_of(path) != "live":
        raise InvalidError(f"{entry.id} names a path outside the skills folder; dismiss it")
    if path != (old and old.written.path) and (draft.layout.root / path).exists():
        raise InvalidError(f"{path} is taken; rename that skill first")
    text = with_metadata(text, {"id": entry.skill, **(counter_lines(old.written) if old else {})})
    skill = draft.catalog.skill_from(text, path, "live")
    proposal = Proposal(text, skill, request.author, replaces=(skill.id,), files=bundle)
    if old:
        proposal = replace(
            proposal, old_text=draft.text(old), old_skill=old.written, reason=EDITED_BY_HAND
        )
    verdict = admit(context, proposal, replace(request, folder=posixpath.dirname(path)))
    if verdict.outcome != "applied":
        return Result("approve", verdict.outcome, verdict.near, verdict.reason)
    return Result("approve", "applied", skill.id, name=skill.name)
