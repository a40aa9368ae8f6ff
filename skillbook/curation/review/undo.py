"""Take a delta back with compensating records. What it added is archived, not rejected."""

from dataclasses import replace
from typing import Any

from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.curation.operations.apply import apply_one
from skillbook.curation.review.decisions import dismiss
from skillbook.curation.review.earlier_files import put_files_back
from skillbook.curation.review.reopening import follow_records, has_changed_since, made_by_verdicts
from skillbook.curation.writer import PlanResult, Writer
from skillbook.domain import change as progress_changes
from skillbook.domain.change import TOPICS
from skillbook.domain.delta import Update
from skillbook.domain.derived_state import DerivedState, in_force
from skillbook.domain.edits import fields_before
from skillbook.domain.ids import is_usable_id
from skillbook.domain.naming import is_valid_name
from skillbook.domain.record import UNDO_OF, Record
from skillbook.domain.result import DeltaResult, Result, joined_reasons
from skillbook.errors import InvalidError, NotFoundError
from skillbook.git.runner import Git
from skillbook.store.catalog import Catalog
from skillbook.store.change_log import log_of
from skillbook.store.draft import Draft
from skillbook.store.history import read_log
from skillbook.store.runs import read_run_notes

# These say where a skill or its folder came from, which stays true.
_LASTING = frozenset({"origin", "dispute"})
# An edit's record names the bundled files and the other keys that changed, without their content.
_ONLY_NAMED = ("files", "frontmatter")


def undo_delta(writer: Writer, ref: str) -> DeltaResult:
    def plan(context: WriteContext) -> PlanResult:
        delta = _delta_named(writer.store.git, ref.strip())
        personal = context.personal_catalog
        if moved := _move_back(context, delta):
            return PlanResult([moved], f"Undo {delta}")
        books = [context.personal()] if personal and _has(personal, delta) else []
        if not books or _has(context.draft.catalog, delta):
            books.append(context)
        results = [result for book in books for result in _undo(book, delta)]
        return PlanResult(results, f"Undo {delta}")

    return writer.write("undo", plan)


def _move_back(context: WriteContext, delta: str) -> Result | None:
    """None unless all that the delta did was to move one skill to another layer."""
    catalogs = filter(None, (context.draft.catalog, context.personal_catalog))
    found = [(c, r) for c in catalogs for r in c.ledger.of_delta(delta) if r.kind != "retract"]
    if len(found) != 1 or found[0][1].get("cause") != "moved":
        return None
    home, record = found[0]
    if not (left := home.entries.get(record.skill)):
        return None
    if left.skill.state == "live":
        return Result("undo", "duplicate", record.skill, "it is back already", left.skill.name)
    scope = {"layer": home.layer, "about": left.skill.about, "machine": left.skill.machine}
    update = _update(record.skill, UNDO_OF + delta, scope)
    return replace(apply_one(context, update, WriteRequest(context.draft.actor)), op="undo")


def _has(catalog: Catalog, delta: str) -> bool:
    held = any(entry.delta == delta for entry in catalog.inbox.values())
    noted = any(run.get("delta") == delta for run in read_run_notes(catalog).values())
    return held or noted or bool(catalog.ledger.of_delta(delta))


def _delta_named(git: Git, ref: str) -> str:
    """A delta's ID, from that ID or from its commit."""
    if ref.startswith("dlt-") and is_usable_id(ref):
        return ref
    commit = git.resolve(ref)
    if not commit:
        raise NotFoundError(f"{ref!r} is no delta or commit; `skillbook log` lists them")
    delta = read_log(git, (), 1, commit)[0].delta
    if not delta:
        raise InvalidError(f"skillbook did not make the commit {ref}; use `git revert` for it")
    return delta


def _undo(context: WriteContext, delta: str) -> list[Result]:
    draft = context.draft
    draft.actor.require_person("undo a delta")
    by_skill: dict[str, list[Record]] = {}
    for record in draft.ledger.of_delta(delta):
        if record.get("cause") == "moved":
            raise InvalidError(
                f"{delta} moved a skill to another layer; move it back with "
                f"`skillbook update {record.skill} --layer {draft.catalog.layer}`"
            )
        by_skill.setdefault(record.skill, []).append(record)
    held = [entry for entry in draft.inbox.values() if entry.delta == delta]
    notes = [
        path for path, run in read_run_notes(draft.catalog).items() if run.get("delta") == delta
    ]
    progress = _undo_progress(draft, delta)
    if not (by_skill or held or notes or progress):
        raise NotFoundError(
            f"the book has nothing from the delta {delta} to undo; see `skillbook log`, and use "
            "`git revert` for a change of settings or of included books"
        )
    made = made_by_verdicts(context, [r for records in by_skill.values() for r in records])
    before = {skill_id: draft.ledger.derived_state(skill_id) for skill_id in by_skill}
    results = [_undo_skill(context, delta, own, key in made) for key, own in by_skill.items()]
    results = [_with_files(context, result, before[result.id or ""]) for result in results]
    results += progress
    for entry in held:
        results.append(replace(dismiss(context, entry.id, UNDO_OF + delta), op="undo"))
    for path in notes:
        draft.changes.delete(path)
    return results or [Result("undo", "applied", delta, "its runs can be learned again")]


def _undo_skill(
    context: WriteContext, delta: str, records: list[Record], by_verdict: bool
) -> Result:
    draft, skill_id = context.draft, records[0].skill
    name = draft.entry(skill_id).skill.name if draft.exists(skill_id) else None
    active = in_force(draft.ledger.records(skill_id))
    if any(record.get("undoes") == delta for record in active):
        return Result("undo", "duplicate", skill_id, "it is undone already", name)
    added = any(r.kind == "origin" and r.get("source") != "adopted" for r in records)
    if by_verdict and name and not has_changed_since(draft, _origin_in(records)):
        # The counters that a file came with have a fixed ID, and must count at the next approval.
        targets = [record.id for record in records if record.kind != "adjust"]
        file = draft.entry(skill_id).written.path
        draft.record(skill_id, "retract", targets=targets, undoes=delta, file=file)
        return Result("undo", "applied", skill_id, name=name)
    if added and name:
        entry = draft.entry(skill_id)
        path = entry.folder if entry.written.state == "live" else None
        draft.record(skill_id, "archive", cause="undo", undoes=delta, path=path)
    edits = [r.get("changes", {}) for r in records if r.kind == "edit" and name and not added]
    for changes in reversed(edits):
        fields = fields_before(draft.entry(skill_id).skill, changes)
        update = _update(skill_id, UNDO_OF + delta, fields)
        result = apply_one(context, update, WriteRequest(draft.actor, reviewed=True))
        if result.outcome == "blocked":
            raise InvalidError(f"{name} cannot have its old text back: {result.reason}")
    files, keys = ([n for changes in edits for n in changes.get(part, ())] for part in _ONLY_NAMED)
    if files and put_files_back(context, skill_id, delta, files):
        files = []
    left = _beyond_undo([*files, *keys])
    if left and len(edits) == len(records) and skill_id not in draft.rewrites:
        return Result("undo", "blocked", skill_id, left, name)
    targets = [record.id for record in records if record.kind not in _LASTING]
    # Whoever puts an old text back has neither written it nor vouched for it.
    targets += [r.id for r in draft.ledger.added.get(skill_id, ()) if r.kind == "edit"]
    if added:
        targets = [record.id for record in records if record.kind == "reject"]
    if targets:
        draft.record(skill_id, "retract", targets=targets, undoes=delta)
    if name:
        context.reindex(skill_id)
    if added and by_verdict:
        left = "it has changed since, so it goes to the archive and not to the inbox"
    return Result("undo", "applied", skill_id, left, name)


def _origin_in(records: list[Record]) -> Record:
    return next(record for record in records if record.kind == "origin")


def _with_files(context: WriteContext, result: Result, before: DerivedState) -> Result:
    draft, skill_id = context.draft, result.id or ""
    waiting = follow_records(context, skill_id, before)
    name = draft.entry(skill_id).skill.name if draft.exists(skill_id) else waiting
    what = "the change" if draft.ledger.derived_state(skill_id).has_origin else "it"
    notes = (waiting and f"{what} waits in the inbox again", result.reason)
    return replace(result, name=name, reason=joined_reasons(*notes))


def _beyond_undo(names: list[str]) -> str | None:
    if not names:
        return None
    return (
        f"the change to {', '.join(names)} stays, since only git has what was there before; "
        "put that back by hand, then run `skillbook commit`"
    )


def _update(skill_id: str, reason: str, fields: dict[str, Any]) -> Update:
    """Unchecked, as a file edited by hand may be over a lesson's limits. A name becomes a path."""
    if "name" in fields and not is_valid_name(fields["name"]):
        raise InvalidError(f"{skill_id} cannot have its old name back; rename it by hand")
    return Update.model_construct(skill=skill_id, reason=reason, **fields)


def _undo_progress(draft: Draft, delta_id: str) -> list[Result]:
    """Replay leaves the delta out from now on. Later changes stand."""
    results = []
    for topic in TOPICS:
        log = log_of(draft, topic)
        for key, history in log.histories().items():
            if any(change.delta == delta_id for change in progress_changes.in_force(history)):
                log.add(draft, key, "undo", {"undoes": delta_id})
                results.append(Result("undo", "applied", key))
            elif any(change.delta == delta_id for change in history):
                results.append(Result("undo", "duplicate", key, "it is undone already"))
    return results
