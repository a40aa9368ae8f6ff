"""Find the skills that people have edited in the working tree, with their committed versions."""

import logging
import posixpath
import re
from dataclasses import dataclass, field

from skillbook.domain.ids import name_suffix
from skillbook.domain.skill import Skill
from skillbook.domain.skill_text import SkillText
from skillbook.domain.wording import wording_key
from skillbook.git.changes import Blob, read_blob
from skillbook.git.runner import Git, GitStatus
from skillbook.store.catalog import Catalog
from skillbook.store.versions import SkillVersion, first_added, lost_ids, versions_at

_EDITOR_FILE = re.compile(
    r"(?:~|\.sw[a-px]|[.-]tmp(?:\.[\d.a-f]+)?|\.(?:bak|orig|pyc|crswap|kate-swp)|___jb_\w+___)$"
    r"|(?:^|/)(?:\.?#[^/]*|4913|\.goutputstream-\w+|\.DS_Store|Thumbs\.db|desktop\.ini)$"
)


def is_editor_file(path: str) -> bool:
    """What editors and file managers leave beside a file."""
    return bool(_EDITOR_FILE.search(path))


@dataclass(frozen=True, slots=True)
class HandEdit:
    """A live skill's folder that differs from HEAD, or that the book has no record of."""

    written: Skill
    text: SkillText
    old: SkillVersion | None = None
    """The committed skill that this one continues, perhaps from another folder."""
    files: dict[str, Blob | None] = field(default_factory=dict)
    """Uncommitted bundled files, relative to its folder."""
    only_moved: frozenset[str] = frozenset()
    """Those of `files` that came unchanged from the old folder."""
    paths: tuple[str, ...] = ()
    """Every uncommitted path that belongs to this edit."""
    is_copy: bool = False
    """Another live folder has a better claim to its ID."""

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.written.path)

    @property
    def changed_files(self) -> dict[str, Blob | None]:
        return {name: blob for name, blob in self.files.items() if name not in self.only_moved}


class Worktree:
    def __init__(self, catalog: Catalog, git: Git, status: GitStatus) -> None:
        self._catalog, self._git, self._head = catalog, git, status.head
        self.changed = {
            path: how
            for path, how in status.changed.items()
            if how != "??" or not is_editor_file(path)
        }
        self._by_folder: dict[str, list[str]] = {}
        for path in self.changed:
            parts = path.split("/")
            for depth in range(1, len(parts)):
                self._by_folder.setdefault("/".join(parts[:depth]), []).append(path)
        for root in self._by_folder.keys() & {*catalog.layout.config.skills}:
            if own := catalog.layout.own_files(root, self._by_folder.pop(root)):
                self._by_folder[root] = own
        self._edited = self._edited_skills()
        main_files = [path for path in self.changed if catalog.layout.state_of(path) == "live"]
        paths = [*(skill.path for skill in self._edited), *main_files]
        self._committed = versions_at(catalog, git, [(self._head, path) for path in paths])
        self._originals = {skill.id: self._original(skill.id) for skill in self._edited if skill.id}
        self._left = {
            path: version
            for path in main_files
            if (version := self._committed.get(path))
            and self._originals.get(version.skill.id) != path
        }
        """Committed skills that are no longer at their path."""

    def edits(self) -> list[HandEdit]:
        unnamed = [s.path for s in self._edited if not s.id and s.path in self._committed]
        earlier = lost_ids(self._catalog, self._git, unnamed)
        tracked = self._tracked(self._edited)
        return [self._edit(skill, earlier.get(skill.path)) for skill in tracked]

    def deleted_copies(self) -> dict[str, list[str]]:
        """By ID, the paths of deleted folders that no edit continues, if the skill has another."""
        return {
            version.skill.id: self._deleted_in(posixpath.dirname(path))
            for path, version in self._left.items()
            if version.skill.id in self._catalog.copies and "D" in self.changed[path]
        }

    def _edited_skills(self) -> list[Skill]:
        return [
            skill
            for key, copies in self._catalog.copies.items()
            for skill in copies
            if skill.state == "live"
            if posixpath.dirname(skill.path) in self._by_folder
            or not self._catalog.entries[key].derived.has_origin
            or len(copies) > 1
        ]

    def _tracked(self, skills: list[Skill]) -> list[Skill]:
        """Committing a skill that git does not see would undo a .gitignore or break a submodule."""
        unseen = {s.path for s in skills} - self.changed.keys() - self._committed.keys()
        for path in sorted(unseen):
            logging.getLogger("skillbook").warning(
                "%s is left alone, because git ignores it or it is in another repository", path
            )
        return [skill for skill in skills if skill.path not in unseen]

    def _original(self, skill_id: str) -> str:
        """Of the live folders with this ID, the one that had it first."""
        paths = [copy.path for copy in self._catalog.copies[skill_id] if copy.state == "live"]
        had_it = [
            path
            for path in paths
            if path in self._committed and self._committed[path].skill.id == skill_id
        ]
        paths = had_it or paths
        named_after = [p for p in paths if posixpath.dirname(p).endswith(name_suffix(skill_id))]
        paths = named_after or paths
        return first_added(self._git, paths) if had_it and len(paths) > 1 else paths[0]

    def _edit(self, skill: Skill, earlier: SkillVersion | None) -> HandEdit:
        folder, root = posixpath.dirname(skill.path), self._catalog.layout.root
        is_copy = bool(skill.id) and self._originals[skill.id] != skill.path
        moved = None if is_copy else self._moved_here(skill)
        old = moved or earlier or self._committed.get(skill.path)
        paths = self._by_folder.get(folder, [])
        files = {p[len(folder) + 1 :]: read_blob(root / p) for p in paths if p != skill.path}
        only_moved: frozenset[str] = frozenset()
        if moved:
            was = posixpath.dirname(moved.skill.path)
            left = self._deleted_in(was)
            names = {
                p[len(was) + 1 :]: f"{self._head}:./{p}" for p in left if p != moved.skill.path
            }
            blobs = self._git.blobs(names.values())
            files = dict.fromkeys(n for n in names if not (root / folder / n).exists()) | files
            only_moved = frozenset(
                name
                for name, blob in files.items()
                if blob and blob.data == blobs.get(names.get(name, ""))
            )
            paths = [*paths, *left]
        text = self._catalog.text(skill.path)
        written = self._catalog.skill_from(text, skill.path, "live")
        return HandEdit(written, text, old, files, only_moved, tuple(paths), is_copy)

    def _moved_here(self, skill: Skill) -> SkillVersion | None:
        """A skill is known by its ID, or by its wording if it has lost that."""
        for path, version in self._left.items():
            was = version.skill
            if skill.id:
                same = was.id == skill.id
            else:
                gone = "D" in self.changed[path] and was.id not in self._catalog.copies
                same = gone and wording_key(was.body) == wording_key(skill.body)
            if same and path != skill.path:
                return self._left.pop(path)
        return None

    def _deleted_in(self, folder: str) -> list[str]:
        return [path for path in self._by_folder[folder] if "D" in self.changed[path]]
