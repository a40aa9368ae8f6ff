"""Merge three trees skill by skill. A skill is followed by its ID, wherever its folder went."""

import hashlib
import posixpath
from dataclasses import dataclass, field
from typing import TypeVar

from skillbook.domain.fields import skill_fields
from skillbook.domain.ids import name_suffix
from skillbook.domain.skill_text import SkillText, SkillTextError
from skillbook.domain.splice import with_field
from skillbook.git.changes import PLAIN, Blob
from skillbook.git.runner import Git, TreeEntry
from skillbook.store.config import is_default_for
from skillbook.store.layout import DATA_FOLDERS, Layout, is_within
from skillbook.store.locate import CONFIG_FILE
from skillbook.store.merge import texts
from skillbook.store.merge.sides import MergeSides, SkillFolder, ThreeWay, split_tree

T = TypeVar("T")
File = TreeEntry | Blob
_STATE_RANK = {"live": 0, "archived": 1, "rejected": 2, None: 0}
_VERSIONS_SEARCHED = 500


@dataclass(slots=True)
class MergedTree:
    files: dict[str, File] = field(default_factory=dict)
    """Every file of the book after the merge."""
    left_to_git: set[str] = field(default_factory=set)
    """Files in the book's folder that are not the book's to merge, and that both sides changed."""
    overruled: dict[str, dict[str, Blob]] = field(default_factory=dict)
    """By skill, the files with their version of each passage that both sides edited."""
    rejected_as: dict[str, bytes] = field(default_factory=dict)
    """By skill, the text that one side rejected while the other edited it."""


class TreeMerge:
    def __init__(self, git: Git, layout: Layout, sides: MergeSides) -> None:
        self._git, self._layout, self._sides = git, layout, sides
        self._blobs: dict[str, bytes] = {}
        self._result = MergedTree()

    def run(self) -> MergedTree:
        folders, loose = zip(*(split_tree(t, self._layout) for t in self._sides.trees), strict=True)
        self._merge_loose(ThreeWay(*loose))
        changed: dict[str, ThreeWay[SkillFolder | None]] = {}
        for path in sorted({path for side in folders for path in side}):
            versions = ThreeWay(*(side.get(path) for side in folders))
            if versions.base and versions.base == versions.ours == versions.theirs:
                self._place("", versions.base.main, versions.base.files)
            else:
                changed[path] = versions
        self._load([f.files[""] for versions in changed.values() for f in versions if f])
        # Ours come first, so that they keep their folders if two skills want the same one.
        for key, versions in sorted(self._skills(changed).items(), key=lambda s: not s[1].ours):
            self._merge_skill(key, versions)
        return self._result

    def _merge_loose(self, trees: ThreeWay[dict[str, TreeEntry]]) -> None:
        data = [self._layout.folder(name) for name in DATA_FOLDERS]
        versions = {p: ThreeWay(*(t.get(p) for t in trees)) for p in {*trees.ours, *trees.theirs}}
        contested = {path: v for path, v in versions.items() if len({*v}) == 3}
        self._load([e for p, v in contested.items() if p.endswith(".jsonl") for e in v if e])
        for path, entries in versions.items():
            file: File | None = _changed(entries) if path not in contested else None
            if path in contested and path == CONFIG_FILE and (kept := self._settings(entries)):
                file = kept
            elif path in contested and not any(is_within(path, folder) for folder in data):
                self._result.left_to_git.add(path)
            elif path in contested and path.endswith(".jsonl"):
                contents = (self._blobs[entry.sha] if entry else b"" for entry in entries)
                file = Blob(texts.merged_records(*contents, replay=self._sides.replay))
            elif path in contested:
                file = entries.ours or entries.theirs
            if file:
                self._result.files[path] = file

    def _settings(self, entries: ThreeWay[TreeEntry | None]) -> File | None:
        """Of two books that were started apart, the one whose settings were changed keeps them."""
        from skillbook.store.pins import merged_pins

        base, ours, theirs = entries
        if not (ours and theirs):
            return None
        self._load([entry for entry in entries if entry])
        was, mine, other = (self._blobs[entry.sha] if entry else b"" for entry in entries)
        if not base and is_default_for(other, mine):
            return ours
        if not base and is_default_for(mine, other):
            return theirs
        merged = merged_pins(was, mine, other, self._pin_moved_at)
        return Blob(merged) if merged else None

    def _pin_moved_at(self, side: int, commit: str) -> int:
        if not (tip := self._sides.commits[side]):
            return 0
        options = ("-1", "--format=%at", "--no-show-signature", f"-S{commit}")
        return int(self._git.text("log", *options, tip, "--", CONFIG_FILE) or 0)

    def _skills(
        self, changed: dict[str, ThreeWay[SkillFolder | None]]
    ) -> dict[str, ThreeWay[SkillFolder | None]]:
        skills: dict[str, list[SkillFolder | None]] = {}
        for path, versions in sorted(changed.items(), key=lambda item: not item[1].base):
            ids = [self._id(folder) if folder else "" for folder in versions]
            named = {*ids} - {""}
            for side, (folder, skill_id) in enumerate(zip(versions, ids, strict=True)):
                # A file with no ID is the skill that the other side has adopted it as.
                key = skill_id or (next(iter(named)) if len(named) == 1 else path)
                if folder:
                    key = path if skills.get(key, [None] * 3)[side] else key
                    skills.setdefault(key, [None] * 3)[side] = folder
        return {key: ThreeWay(*versions) for key, versions in skills.items()}

    def _merge_skill(self, key: str, versions: ThreeWay[SkillFolder | None]) -> None:
        base, ours, theirs = versions
        if ours and theirs and len({repr(version) for version in versions}) == 3:
            places = ThreeWay(base and base.main, ours.main, theirs.main)
            main = str(_changed(places))
            if len({*places}) == 3:
                main = max(ours.main, theirs.main, key=self._rank)
            self._place(key, main, self._merge_files(key, base, ours, theirs))
            return
        kept = _changed(versions)
        if base and base not in (ours, theirs) and not (ours and theirs):
            # A deletion is a rejection, and wins over an edit. It gets its tombstone later.
            other = ours or theirs
            kept = other if other and self._rank(other.main) + self._rank(base.main) else None
        if kept:
            self._place(key, kept.main, kept.files)

    def _merge_files(
        self, key: str, base: SkillFolder | None, ours: SkillFolder, theirs: SkillFolder
    ) -> dict[str, File]:
        files: dict[str, File] = {}
        for name in {*ours.files, *theirs.files}:
            entries = ThreeWay(*(f.files.get(name) if f else None for f in (base, ours, theirs)))
            if not (entries.ours and entries.theirs and len({*entries}) == 3):
                either = entries.ours or entries.theirs
                if file := either if len({*entries}) == 3 else _changed(entries):
                    files[name] = file
                continue
            self._load([entry for entry in entries if entry])
            was, mine, other = (self._blobs[entry.sha] if entry else b"" for entry in entries)
            merged = (
                texts.merged_lines(self._git, was, mine, other)
                if name
                else self._merge_main(was, ours, theirs)
            )
            mode = _changed(ThreeWay(*(entry and entry.mode for entry in entries))) or PLAIN
            files[name] = Blob(merged.kept, str(mode))
            if merged.other is not None:
                self._result.overruled.setdefault(key, {})[name] = Blob(merged.other, str(mode))
        for folder in (ours, theirs):
            if self._layout.state_of(folder.main) == "rejected":
                self._result.rejected_as[key] = self._blobs[folder.files[""].sha]
        return files

    def _merge_main(self, base: bytes, ours: SkillFolder, theirs: SkillFolder) -> texts.MergedFile:
        mine, other = (self._blobs[folder.files[""].sha] for folder in (ours, theirs))
        merged = texts.merged_skill(self._git, base, mine, other)
        if merged.other is not None and (shared := self._shared_version(ours, theirs)):
            return texts.merged_skill(self._git, shared, mine, other)
        return merged

    def _shared_version(self, ours: SkillFolder, theirs: SkillFolder) -> bytes | None:
        """A squash or a rebase hides from git that both sides once had the same later text."""
        base, *tips = self._sides.commits
        if self._sides.replay or not all(tips):
            return None
        options = ("--format=", "--raw", "--no-abbrev", "--no-renames", f"-{_VERSIONS_SEARCHED}")
        histories = []
        for tip in tips:
            span = f"{base}..{tip}" if base else str(tip)
            paths = (ours.main, theirs.main, *self._old_paths(ours, theirs))
            log = self._git.text("log", *options, "--no-show-signature", span, "--", *paths)
            blobs = self._git.blobs(line.split()[3] for line in log.splitlines() if line[:1] == ":")
            histories.append({texts.without_counters(data): data for data in blobs.values()})
        return next((data for text, data in histories[1].items() if text in histories[0]), None)

    def _old_paths(self, *folders: SkillFolder) -> list[str]:
        names = (self._fields(folder).get("name", "") for folder in folders)
        return [
            posixpath.join(self._layout.config.skills[0], n, "SKILL.md")
            for n in names
            if n.replace("-", "").isalnum()
        ]

    def _place(self, key: str, main: str, files: dict[str, TreeEntry] | dict[str, File]) -> None:
        folder, file_name = posixpath.split(main)
        placed: dict[str, File] = dict(files)
        if main in self._result.files and self._rank(main) == 0:
            suffix = (
                name_suffix(key) if "/" not in key else hashlib.sha256(key.encode()).hexdigest()[:4]
            )
            name = f"{posixpath.basename(folder)[:58].rstrip('-')}-{suffix}"
            folder = posixpath.join(posixpath.dirname(folder), name)
            placed[""] = self._renamed(placed[""], name)
        for name, file in placed.items():
            self._result.files.setdefault(f"{folder}/{name or file_name}", file)

    def _renamed(self, file: File, name: str) -> File:
        data = file.data if isinstance(file, Blob) else self._git.blobs([file.sha])[file.sha]
        try:
            return Blob(with_field(SkillText.parse(data), "name", name).data, file.mode)
        except SkillTextError:
            return file

    def _id(self, folder: SkillFolder) -> str:
        return self._fields(folder).get("id", "")

    def _fields(self, folder: SkillFolder) -> dict[str, str]:
        try:
            return skill_fields(SkillText.parse(self._blobs.get(folder.files[""].sha, b"")), "")
        except SkillTextError:
            return {}

    def _rank(self, main: str) -> int:
        return _STATE_RANK[self._layout.state_of(main)]

    def _load(self, entries: list[TreeEntry]) -> None:
        self._blobs |= self._git.blobs(e.sha for e in entries if e.sha not in self._blobs)


def _changed(versions: ThreeWay[T]) -> T:
    """Theirs if only they changed it, else ours."""
    return versions.theirs if versions.ours == versions.base else versions.ours
