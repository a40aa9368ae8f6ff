"""Give a tombstone to each skill that someone deleted without skillbook."""

import logging
import os
import posixpath
from functools import cached_property

from skillbook.curation.context import WriteContext
from skillbook.domain.actor import Actor, Audience
from skillbook.domain.record import Record
from skillbook.domain.result import Result
from skillbook.domain.skill import Skill, State
from skillbook.domain.wording import wording_key
from skillbook.git.changes import Blob, read_blob
from skillbook.git.runner import Git
from skillbook.store.deleted import DeletedContent, DeletedFile, DeletionFinder, skills_outside_book
from skillbook.store.draft import Draft
from skillbook.store.layout import MAIN_FILES
from skillbook.store.versions import SkillVersion, parse_version

# Reverting one of these takes back a batch, and passes no judgement on each lesson in it.
_BATCH_SOURCES = ("imported", "refined", "adopted")


def tombstone_deleted(context: WriteContext) -> list[Result]:
    finder, draft, git = DeletionFinder(context.store), context.draft, context.store.git
    deleted, remaining = finder.find(), _RemainingSkills(draft, git)
    blobs = git.blobs(f"{gone.last_seen}:./{gone.path}" for gone in deleted)
    missing = []
    for gone in deleted:
        last = parse_version(draft.catalog, blobs.get(f"{gone.last_seen}:./{gone.path}"), gone.path)
        if last and last.skill.id and not remaining.include(gone, last.skill):
            missing.append((gone, last))
    content = DeletedContent(git, draft.layout, [(gone, last.skill.id) for gone, last in missing])
    results = [
        result
        for gone, last in missing
        if last.skill.id not in draft.rewrites
        and (result := _tombstone(draft, git, gone, last, content, remaining))
    ]
    if not results:
        finder.mark_checked()
    return results


class _RemainingSkills:
    def __init__(self, draft: Draft, git: Git) -> None:
        self._draft, self._catalog, self._git = draft, draft.catalog, git

    def include(self, gone: DeletedFile, skill: Skill) -> bool:
        """It was renamed, went back to the inbox, or is in the middle of an edit."""
        if skill.id in self._catalog.copies or self._draft.waiting(skill.id):
            return True
        if self._draft.ledger.derived_state(skill.id).withdrawn:
            return True
        read, name = self._catalog.layout.read, skill.id.encode()
        if any(p == skill.path or name in (read(p) or b"") for p in self._catalog.unreadable):
            return True
        renamed = any(not copy.id for copy in self._live.get(wording_key(skill.body), ()))
        return renamed or self._is_edited_in_place(gone) or self._moved_out(gone, skill)

    def duplicate_of(self, skill: Skill) -> Skill | None:
        copies = self._live.get(wording_key(skill.body), ()) if skill.body else ()
        return next((t for t in copies if Audience.of(t).covers(Audience.of(skill))), None)

    def _is_edited_in_place(self, gone: DeletedFile) -> bool:
        """Its ID is lost or mistyped, and `commit` will put that back."""
        now = self._by_path.get(gone.path)
        if now is None or not now.id:
            return now is not None
        moved_in = self._draft.ledger.derived_state(now.id).has_origin
        return gone.author is None and not (moved_in and len(self._catalog.copies[now.id]) == 1)

    def _moved_out(self, gone: DeletedFile, skill: Skill) -> bool:
        for path in self._outside.get(skill.id, ()):
            if self._git.file_at(gone.last_seen, path) is None:
                logging.getLogger("skillbook").warning(
                    "%s has moved out of the book; move it back, or add its new folder to "
                    "`skills` in skillbook.toml",
                    path,
                )
                return True
        return False

    @cached_property
    def _by_path(self) -> dict[str, Skill]:
        return {skill.path: skill for copies in self._catalog.copies.values() for skill in copies}

    @cached_property
    def _live(self) -> dict[str, list[Skill]]:
        by_wording: dict[str, list[Skill]] = {}
        for entry in self._catalog.entries.values():
            recorded = entry.derived.has_origin or not entry.written.id
            if entry.skill.state == "live" and recorded:
                by_wording.setdefault(wording_key(entry.skill.body), []).append(entry.written)
        return by_wording

    @cached_property
    def _outside(self) -> dict[str, list[str]]:
        return skills_outside_book(self._catalog, self._git)


def _tombstone(
    draft: Draft,
    git: Git,
    gone: DeletedFile,
    last: SkillVersion,
    content: DeletedContent,
    remaining: _RemainingSkills,
) -> Result | None:
    skill, kept = last.skill, draft.ledger.records(last.skill.id)
    if (
        skill.state != "live"
        and not draft.ledger.derived_state(skill.id).has_origin
        and gone.by_revert
    ):
        return None  # It came and went with the reverted commit, and was never live.
    # A revert takes a skill's records with it, and they say which mistake not to learn again.
    known = {record.id for record in kept}
    lost = [record for record in content.records(gone, skill.id) if record.id not in known]
    origin = next((record for record in (*lost, *kept) if record.kind == "origin"), None)
    if origin is None:
        return None  # It never was a skill of this book.
    for record in lost:
        draft.ledger.add(record)
    draft.accepted.add(draft.layout.evidence(skill.id))
    derived = draft.ledger.derived_state(skill.id)
    state: State = "rejected" if derived.rejections else "archived"
    why = "its folder was deleted, and is put back"
    if not (derived.rejections or derived.archivals):
        by = Actor(gone.author, is_agent=False) if gone.author else git.person
        reverted = gone.by_revert or (origin in lost and gone.author is not None)
        state, why = _record_deletion(
            draft, skill, by, origin, reverted, remaining.duplicate_of(skill)
        )
    path = f"{draft.layout.state_folder(state)}/{skill.id}/{MAIN_FILES[state]}"
    draft.rewrite(last.text, path, None, _bundle(draft, gone, content.files(gone)))
    note = f"{why}; it is {state}, and `skillbook restore {skill.id}` makes it live"
    op = "reject" if state == "rejected" else "archive"
    return Result(op, "applied", skill.id, note, skill.name)


def _record_deletion(
    draft: Draft, skill: Skill, by: Actor, origin: Record, reverted: bool, copy: Skill | None
) -> tuple[State, str]:
    why = "its commit was reverted" if reverted else "it was deleted by hand"
    folder = posixpath.dirname(skill.path) if skill.state == "live" else None
    if reverted and origin.get("source") in _BATCH_SOURCES:
        draft.record(skill.id, "archive", by, cause="revert", path=folder)
        return "archived", why
    if copy:
        # A tombstone would also reject the copy that was kept.
        why = f"{why}, and {copy.id} says the same"
        draft.record(skill.id, "archive", by, cause="undo", reason=why, path=folder)
        return "archived", why
    draft.record(skill.id, "reject", by, reason=why, path=folder)
    return "rejected", why


def _bundle(draft: Draft, gone: DeletedFile, committed: dict[str, Blob]) -> dict[str, Blob | None]:
    """The skill's other files. What is left of its folder goes with it."""
    folder, root = posixpath.dirname(gone.path), draft.layout.root
    files: dict[str, Blob | None] = {}
    reused = os.path.lexists(root / gone.path)
    for path, blob in committed.items():
        left = None if reused else read_blob(root / path)
        if path != gone.path:
            files[path.removeprefix(folder + "/")] = blob
        # A file with uncommitted changes has not been through the gate, so it stays.
        if not reused and (left == blob or (left is None and gone.author is None)):
            draft.accepted.add(path)
            draft.changes.delete(path)
    return files
