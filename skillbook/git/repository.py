"""Find the repository around a folder, without starting git."""

import os
from pathlib import Path


# A plain class, because importing dataclasses would slow every hook by a third.
class Repository:
    def __init__(self, work_tree: Path, git_dir: Path, common_dir: Path) -> None:
        self.work_tree = work_tree
        self.git_dir = git_dir
        self.common_dir = common_dir
        """The git directory that all worktrees share."""

    @property
    def main_work_tree(self) -> Path:
        linked = self.git_dir != self.common_dir and self.common_dir.name == ".git"
        return self.common_dir.parent if linked else self.work_tree


def find_repository(start: Path) -> Repository | None:
    for folder in (start, *start.parents):
        git_dir = folder / ".git"
        if git_dir.is_file():
            git_dir = _follow(git_dir, folder)
        if (git_dir / "HEAD").exists():
            pointer = git_dir / "commondir"
            common = _follow(pointer, git_dir) if pointer.is_file() else git_dir
            return Repository(folder, git_dir, common)
    return None


def _follow(pointer: Path, base: Path) -> Path:
    target = os.fsdecode(pointer.read_bytes()).removeprefix("gitdir:").strip()
    return (base / target).resolve()
