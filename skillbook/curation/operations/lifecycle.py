"""The operations that move a skill out of use and back: archive, reject and restore."""

from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.curation.gate.proposal import Verdict
from skillbook.curation.operations.inbox import hold
from skillbook.domain.actor import Actor
from skillbook.domain.delta import Archive, Reject, Restore
from skillbook.domain.holds import HoldReason
from skillbook.domain.result import Outcome, Result
from skillbook.store.catalog import CatalogEntry


def remove(context: WriteContext, op: Archive | Reject, request: WriteRequest) -> Result:
    entry = context.target(op.skill)
    if entry.skill.state == "rejected" or (op.op == "archive" and entry.derived.archivals):
        return _result(op, "duplicate", entry, f"it is {entry.skill.state} already")
    if request.author.is_agent and not request.reviewed:
        verdict = Verdict.held(HoldReason("agent-limit", f"an agent asks to {op.op} it"))
        return hold(context, op, request, verdict, entry.skill.id)
    # A rejection is the act of the person who approves it.
    path = entry.folder if entry.written.state == "live" else None
    context.draft.record(entry.skill.id, op.op, reason=op.reason, path=path)
    context.reindex(entry.skill.id)
    return _result(op, "applied", entry)


def archive_superseded(context: WriteContext, old: CatalogEntry, new_id: str, by: Actor) -> None:
    context.draft.record(
        old.skill.id, "archive", by, path=old.folder, cause="superseded", by_skill=new_id
    )
    context.reindex(old.skill.id)


def restore(context: WriteContext, op: Restore, request: WriteRequest) -> Result:
    request.author.require_person("restore a skill")
    entry = context.target(op.skill)
    skill, derived = entry.skill, entry.derived
    if skill.state == "live" and skill.status != "disputed":
        return _result(op, "duplicate", entry, "it is live already")
    lifts = [*derived.rejections, *derived.archivals]
    if skill.state == "rejected" and not lifts:
        # Its folder was put among the tombstones by hand, so there is no record to name yet.
        lifts.append(context.draft.record(skill.id, "reject", reason="moved by hand").id)
    folder = None if derived.last_folder else context.draft.layout.default_folder(skill)
    context.draft.record(skill.id, "restore", lifts=lifts, reason=op.reason, path=folder)
    if folder and skill.state == "rejected":
        _allow_rejected_wording(context, entry)
    for record in context.draft.ledger.records(skill.id):
        if record.id in lifts and record.get("into"):
            context.draft.record(record.get("into"), "split", releases=[skill.id])
    context.reindex(skill.id)
    return _result(op, "applied", entry)


def _allow_rejected_wording(context: WriteContext, entry: CatalogEntry) -> None:
    """A rejected entry may quote the tombstone that it was held for, and no agent would get it."""
    draft = context.draft
    if allows := draft.catalog.rejected_wording.in_main_file(entry.skill, draft.text(entry)):
        draft.record(entry.skill.id, "approve", allows=allows)


def _result(
    op: Archive | Reject | Restore,
    outcome: Outcome,
    entry: CatalogEntry,
    reason: str | None = None,
) -> Result:
    return Result(op.op, outcome, entry.skill.id, reason, entry.skill.name)
