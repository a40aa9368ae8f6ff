"""Turn a draft into file changes: append its records, and make counters and folders agree.

A rejection only renames a folder. Who and why are records, since an edit would conflict in a merge.
"""

import os
import posixpath
from dataclasses import replace
from pathlib import Path

from skillbook.domain.ids import name_suffix
from skillbook.domain.record import Record, format_records
from skillbook.domain.skill import Skill
from skillbook.domain.skill_text import SkillText
from skillbook.domain.splice import with_field, with_metadata
from skillbook.errors import GitError
from skillbook.git.changes import PLAIN, read_blob
from skillbook.git.runner import Git, GitStatus
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft
from skillbook.store.layout import MAIN_FILES, is_safe_path
from skillbook.store.queue_files import QueuedLayout


def plan_file_changes(draft: Draft, git: Git, *, as_trunk: bool | None = None) -> GitStatus:
    """Fills in `draft.changes`, and returns the status that they were planned against."""
    _touch_combined_skills(draft)
    skills = [skill_id for skill_id in draft.touched if draft.exists(skill_id)]
    skills = [skill_id for skill_id in skills if not draft.other_layer(skill_id)]
    folders = [
        posixpath.dirname(copy) for skill_id in skills for copy in _paths_on_disk(draft, skill_id)
    ]
    evidence = [draft.layout.evidence(skill_id) for skill_id in draft.touched]
    if isinstance(draft.layout, QueuedLayout):  # As on a branch, so that it merges anywhere.
        status = GitStatus(None, "", {})
    else:
        status = git.status([*folders, *evidence] or draft.layout.own_paths)
    on_trunk = draft.layout.config.is_trunk(status.branch) if as_trunk is None else as_trunk
    planner = _FilePlanner(draft, status, on_trunk)
    for skill_id in skills:
        planner.plan_skill(skill_id)
    planner.plan_records()
    return status


def counter_lines(skill: Skill) -> dict[str, str]:
    return {"status": skill.status, "helpful": str(skill.helpful), "harmful": str(skill.harmful)}


def _touch_combined_skills(draft: Draft) -> None:
    """Skills that were combined share their evidence, so their files change together."""
    queue = list(draft.touched)
    for skill_id in queue:
        for record in draft.ledger.records(skill_id):
            for other in (*record.get("absorbs", ()), record.get("into")):
                if other and other not in draft.touched and draft.exists(other):
                    draft.touch(other)
                    queue.append(other)


def _paths_on_disk(draft: Draft, skill_id: str) -> list[str]:
    """The skill's main file first, then any copies that a scan has come across."""
    rewrite = draft.rewrites.get(skill_id)
    main = rewrite.previous_path if rewrite else draft.entry(skill_id).written.path
    copies = vars(draft.catalog).get("copies", {}).get(skill_id, ())
    return list(dict.fromkeys(filter(None, (main, *(copy.path for copy in copies)))))


class _FilePlanner:
    def __init__(self, draft: Draft, status: GitStatus, on_trunk: bool) -> None:
        self._draft = draft
        self._layout = draft.layout
        self._changes = draft.changes
        self._on_trunk = on_trunk
        self._left_alone: set[str] = set()
        self._changed = {p: how for p, how in status.changed.items() if p not in draft.accepted}
        self._edited_folders = {
            "/".join(parts[:depth])
            for parts in (path.split("/") for path, how in self._changed.items() if how != "??")
            for depth in range(1, len(parts))
        }
        for path, how in self._changed.items():
            if how == "UU" and self._layout.owns(path):
                raise GitError(f"{path} has a merge conflict; run `skillbook merge` first")

    def plan_skill(self, skill_id: str) -> None:
        entry, rewrite = (
            self._draft.entry(skill_id, recount=True),
            self._draft.rewrites.get(skill_id),
        )
        paths = _paths_on_disk(self._draft, skill_id)
        source = rewrite.previous_path if rewrite else paths[0]
        if source and self._is_edited(source):
            if rewrite or entry.derived.withdrawn:
                raise GitError(
                    f"{source} has uncommitted edits; take them in with `skillbook commit`, "
                    "or discard them, and try again"
                )
            self._left_alone.add(skill_id)
        if self._layout.evidence(skill_id) in self._changed:
            self._left_alone.add(skill_id)
        if source and entry.derived.withdrawn:
            self._delete_folder(source)
            return
        target = self._target(entry)
        if source and source != target:
            self._move(source, target)
            if entry.skill.state == "archived" and not entry.derived.archivals:
                self._draft.record(skill_id, "dispute", path=posixpath.dirname(source))
        text = self._new_text(entry, target, is_new=source is None)
        if text:
            mode = read_blob(Path(self._layout.place(source))) if source else None
            self._changes.write(target, text.data, mode.mode if mode else PLAIN)
        for name, blob in (rewrite.files if rewrite else {}).items():
            path = f"{posixpath.dirname(target)}/{name}"
            self._changes.files[path] = blob
            self._changes.carried.pop(path, None)
        for copy in paths:
            misplaced = self._layout.state_of(copy) != entry.skill.state
            if copy not in (source, target) and misplaced and not self._is_edited(copy):
                self._delete_folder(copy)

    def plan_records(self) -> None:
        ledger, waiting = self._draft.catalog.ledger, []
        folded = set()
        for skill_id in self._draft.touched:
            path = self._layout.evidence(skill_id)
            if not self._on_trunk or skill_id in self._left_alone or path in self._changed:
                waiting += ledger.added.get(skill_id, [])
                continue
            # Records that wait in unmerged/ come too, so the counters equal this file's sum.
            filed = {record.id for record in ledger.filed(skill_id)}
            self._append(path, [r for r in ledger.records(skill_id) if r.id not in filed])
            folded.add(skill_id)
        if waiting:
            self._changes.write(self._layout.unmerged(self._draft.id), format_records(waiting))
        if self._draft.folds_unmerged:
            for path, records in ledger.unmerged_files.items():
                whole = path not in ledger.damaged
                if whole and all(record.skill in folded for record in records):
                    self._changes.delete(path)

    def _delete_folder(self, main_file: str) -> None:
        for path in self._layout.own_files(posixpath.dirname(main_file)):
            if path not in self._changed:
                self._changes.delete(path)

    def _append(self, path: str, records: list[Record]) -> None:
        if records:
            old = self._layout.read(path) or b""
            gap = b"\n" if old and not old.endswith(b"\n") else b""
            self._changes.write(path, old + gap + format_records(records))

    def _new_text(self, entry: CatalogEntry, target: str, *, is_new: bool) -> SkillText | None:
        """None when the file stays byte for byte."""
        skill, rewritten = entry.skill, entry.skill.id in self._draft.rewrites
        counted = skill.state == "live" or (
            skill.state == "archived" and not entry.derived.archivals
        )
        may_count = is_new or (self._on_trunk and skill.id not in self._left_alone)
        wanted = counter_lines(skill) if counted and may_count else {}
        name = target.split("/")[-2]
        renamed = skill.state == "live" and target != entry.written.path and name != skill.name
        if not (rewritten or renamed or (wanted and wanted != counter_lines(entry.written))):
            return None
        text = with_metadata(self._draft.text(entry), wanted)
        return with_field(text, "name", name) if renamed else text

    def _target(self, entry: CatalogEntry) -> str:
        skill = entry.skill
        if skill.state == entry.written.state:
            return entry.written.path
        if skill.state != "live":
            return f"{self._layout.state_folder(skill.state)}/{skill.id}/{MAIN_FILES[skill.state]}"
        renamed = replace(skill, name=f"{skill.name[:58].rstrip('-')}-{name_suffix(skill.id)}")
        folders = (entry.derived.last_folder, *map(self._layout.default_folder, (skill, renamed)))
        paths = [f"{folder}/SKILL.md" for folder in folders if is_safe_path(folder)]
        return next((path for path in paths if self._is_free(path)), paths[-1])

    def _is_free(self, path: str) -> bool:
        planned = self._changes.files
        taken = planned[path] if path in planned else os.path.lexists(self._layout.place(path))
        return self._layout.state_of(path) == "live" and not taken

    def _is_edited(self, main_file: str) -> bool:
        return main_file in self._changed or posixpath.dirname(main_file) in self._edited_folders

    def _move(self, source: str, target: str) -> None:
        old, new = posixpath.dirname(source), posixpath.dirname(target)
        deleted = [path for path in self._changed if path.startswith(old + "/")]
        for path in self._layout.own_files(old, {*self._layout.files_in(old), *deleted}):
            moved = target if path == source else new + path.removeprefix(old)
            self._changes.files[moved] = read_blob(Path(self._layout.place(path)))
            if path not in self._draft.accepted:
                self._changes.carried[moved] = path
            if moved != path:
                self._changes.delete(path)
