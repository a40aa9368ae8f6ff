"""Where everything in a book is. Paths are relative to the book, with forward slashes."""

import hashlib
import os
import posixpath
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from skillbook.domain.naming import slug
from skillbook.domain.skill import Skill, State
from skillbook.store.config import Config, load_config
from skillbook.store.locate import CONFIG_FILE

MAIN_FILES: dict[State, str] = {
    "live": "SKILL.md",
    "archived": "ARCHIVED.md",
    "rejected": "TOMBSTONE.md",
}
DATA_FOLDERS = (
    *("private", "evidence", "unmerged", "inbox", "tombstones", "archive", "runs"),
    *("sessions", "features", "state"),
)
NEVER_SKILLS = frozenset({".git", ".skillbook", "node_modules", ".venv", "__pycache__"})


@dataclass(frozen=True, slots=True)
class Layout:
    root: Path
    config: Config

    @classmethod
    def load(cls, root: Path) -> "Layout":
        return cls(root, load_config(root / CONFIG_FILE))

    def place(self, path: str) -> str:
        """Where to read a file of the book."""
        return f"{self.root}/{path}"

    def folder(self, name: str) -> str:
        """One of DATA_FOLDERS."""
        return join(self.config.data, name)

    def evidence(self, skill_id: str) -> str:
        return f"{self.folder('evidence')}/{shard(skill_id)}/{skill_id}.jsonl"

    def unmerged(self, delta_id: str) -> str:
        return f"{self.folder('unmerged')}/{delta_id}.jsonl"

    def inbox(self, entry_id: str) -> str:
        return f"{self.folder('inbox')}/{entry_id}.yaml"

    def run(self, token: str) -> str:
        return f"{self.folder('runs')}/{shard(token)}/{token}.json"

    def state_folder(self, state: State) -> str:
        """Where the skills go that are rejected or archived."""
        return self.folder("tombstones" if state == "rejected" else "archive")

    def default_folder(self, skill: Skill) -> str:
        name = slug(skill.name) or skill.id
        if skill.scope == "agent-private":
            return f"{self.folder('private')}/{slug(skill.owner or '') or 'agent'}/{name}"
        return join(self.config.skills[0], name)

    @property
    def live_roots(self) -> tuple[str, ...]:
        return (*self.config.skills, self.folder("private"))

    @property
    def own_paths(self) -> tuple[str, ...]:
        """Every file and folder that belongs to the book and not to a project around it."""
        return (CONFIG_FILE, *self.config.skills, *map(self.folder, DATA_FOLDERS))

    def owns(self, path: str) -> bool:
        if any(own != "." and is_within(path, own) for own in self.own_paths):
            return True
        # With skills at the top level, only the folders that hold one are the book's.
        return "." in self.config.skills and (self.root / path.split("/")[0] / "SKILL.md").exists()

    def state_of(self, path: str) -> State | None:
        """What a skill's main file at this path says of it; None for any other file."""
        folder, name = posixpath.split(path)
        state: State
        for state in ("archived", "rejected"):
            if is_within(path, self.state_folder(state)):
                at_top = posixpath.dirname(folder) == self.state_folder(state)
                return state if at_top and name == MAIN_FILES[state] else None
        in_root = any(is_within(folder, root) and folder != root for root in self.live_roots)
        return "live" if in_root and name.lower() == "skill.md" else None

    def main_files(self) -> Iterator[tuple[str, State]]:
        """Every skill's main file: live ones first, then archived, then rejected."""
        data = frozenset(map(self.folder, DATA_FOLDERS))
        for root in self.live_roots:
            yield from ((path, "live") for path in find_skills(self.root, root, skip=data))
        state: State
        for state in ("archived", "rejected"):
            for name in self.names_in(self.state_folder(state)):
                path = f"{self.state_folder(state)}/{name}/{MAIN_FILES[state]}"
                if os.path.isfile(f"{self.root}/{path}"):
                    yield path, state

    def names_in(self, folder: str, *, in_order: bool = True) -> list[str]:
        try:
            names = os.listdir(f"{self.root}/{folder}")
            return sorted(names) if in_order else names
        except (FileNotFoundError, NotADirectoryError):
            return []

    def files_in(self, folder: str) -> list[str]:
        """Files and links at any depth. Links are not followed."""
        found = []
        for name in self.names_in(folder):
            path = join(folder, name)
            found.extend(self.files_in(path) if self.is_folder(path) else [path])
        return found

    def is_folder(self, path: str) -> bool:
        full = f"{self.root}/{path}"
        return os.path.isdir(full) and not os.path.islink(full)

    def own_files(self, folder: str, paths: Iterable[str] | None = None) -> list[str]:
        """A skill's files. If `skills` lists its folder, the skills inside are not among them."""
        paths = self.files_in(folder) if paths is None else list(paths)
        if folder not in self.config.skills:
            return paths
        mains = (p for p in (*paths, *self.files_in(folder)) if p.lower().endswith("/skill.md"))
        inner = {posixpath.dirname(main) for main in mains} - {folder}
        return [path for path in paths if not any(is_within(path, other) for other in inner)]

    def read(self, path: str) -> bytes | None:
        try:
            with open(self.place(path), "rb", buffering=0) as file:
                return file.read()
        except (FileNotFoundError, NotADirectoryError):
            return None


def find_skills(
    root: Path, folder: str, skip: frozenset[str] = frozenset(), top: bool = True
) -> Iterator[str]:
    """SKILL.md files below a folder. What is inside a skill is its own; links are left out."""
    try:
        with os.scandir(f"{root}/{folder}") as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except (FileNotFoundError, NotADirectoryError):
        return
    main = next((entry for entry in entries if entry.name.lower() == "skill.md"), None)
    if main and not top:
        yield join(folder, main.name)
        return
    for entry in entries:
        path = join(folder, entry.name)
        if entry.is_dir(follow_symlinks=False) and not (entry.name in NEVER_SKILLS or path in skip):
            # Where names are case-sensitive, one call tells as much as listing the folder.
            if sys.platform == "linux" and os.access(f"{entry.path}/SKILL.md", os.F_OK):
                yield f"{path}/SKILL.md"
            else:
                yield from find_skills(root, path, skip, top=False)


def shard(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:2]


def join(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder}/{name}"


def is_within(path: str, folder: str) -> bool:
    return folder == "." or path == folder or path.startswith(folder + "/")


def is_safe_path(path: str) -> bool:
    """A path that came from another clone may not climb out of the book."""
    parts = path.replace("\\", "/").lower().split("/")
    return path[1:2] != ":" and not {"", "..", ".git"} & {*parts}
