"""Put back what a verdict changed: the inbox entry, and the skill or tombstone made of it."""

import posixpath
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from skillbook.curation.context import WriteContext
from skillbook.curation.operations.inbox import name_of
from skillbook.curation.review.earlier_files import files_at
from skillbook.domain.derived_state import DerivedState, in_force
from skillbook.domain.ids import timestamp
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.record import Record
from skillbook.domain.skill_text import SkillText
from skillbook.errors import InvalidError
from skillbook.git.changes import Blob
from skillbook.git.runner import Git
from skillbook.store.draft import Draft

_LATER_WORK = frozenset({"edit", "combine", "archive", "reject", "restore"})


def made_by_verdicts(context: WriteContext, records: list[Record]) -> set[str]:
    """The skills and tombstones that a delta made of inbox entries which can wait again."""
    git, layout = context.store.git, context.draft.layout
    closings = [
        record
        for record in records
        if record.get("entry") and _last_commit_with(git, layout.inbox(record.get("entry")))
    ]
    made = {record.get("entry") for record in closings}
    if any(record.get("verdict") == "rejected" for record in closings):
        # A rejected edit's tombstone has an ID of its own, and never had a live folder.
        made |= {r.skill for r in records if r.kind == "reject" and not r.get("path")}
    return made & {record.skill for record in records if record.kind == "origin"}


def has_changed_since(draft: Draft, origin: Record) -> bool:
    return any(
        record.kind in _LATER_WORK and record.get("delta") != origin.get("delta")
        for record in in_force(draft.ledger.records(origin.skill))
    )


def follow_records(context: WriteContext, skill_id: str, before: DerivedState) -> str | None:
    """Bring the inbox in line with records that were retracted. Gives the name of what waits."""
    draft, waiting = context.draft, None
    after = draft.ledger.derived_state(skill_id)
    if before.withdrawn and after.has_origin:
        _put_folder_back(context, skill_id)
    for entry in filter(None, map(draft.waiting, after.closed_entries)):
        draft.release(entry)
    for entry_id in before.closed_entries:
        is_a_skill = draft.ledger.derived_state(entry_id).has_origin
        if not (entry_id in after.closed_entries or is_a_skill):
            waiting = _hold_again(context, entry_id) or waiting
    return waiting


def _hold_again(context: WriteContext, entry_id: str) -> str | None:
    git, path = context.store.git, context.draft.layout.inbox(entry_id)
    commit = _last_commit_with(git, path)
    if not (commit and (data := git.file_at(commit, path))):
        return None
    entry = InboxEntry.from_yaml(data)
    # It keeps its place in the inbox, but must differ, or a merge would take its deletion.
    with suppress(ValueError):
        later = datetime.fromisoformat(entry.at) + timedelta(microseconds=1)
        entry = replace(entry, at=timestamp(later))
    context.draft.hold(entry)
    return name_of(context.draft, entry)


def _put_folder_back(context: WriteContext, skill_id: str) -> None:
    draft, git = context.draft, context.store.git
    removals = (r for r in reversed(draft.ledger.records(skill_id)) if r.kind == "retract")
    path = next((record.get("file") for record in removals if record.get("file")), "")
    commit = draft.layout.state_of(path) and _last_commit_with(git, path)
    if not commit or (draft.layout.root / path).exists():
        raise InvalidError(f"{skill_id} cannot have its folder back; decide it in the inbox")
    files: dict[str, Blob | None] = {**files_at(git, commit, posixpath.dirname(path))}
    files.pop(posixpath.basename(path), None)
    draft.rewrite(SkillText.parse(git.file_at(commit, path) or b""), path, None, files)


def _last_commit_with(git: Git, deleted: str) -> str | None:
    """None if a shallow clone lacks it."""
    options = ("-1", "--format=%H", "--diff-filter=D", "--no-renames", "--no-show-signature")
    commit = git.text("log", *options, "--", deleted)
    return f"{commit}^" if commit else None
