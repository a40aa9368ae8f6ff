"""The three versions that a merge starts from, and the skill folders in each."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from skillbook.errors import GitError
from skillbook.git.runner import Git, TreeEntry
from skillbook.store.layout import Layout

Tree = dict[str, TreeEntry]
Files = Mapping[str, TreeEntry | None]
"""Changes to a tree. None deletes."""
T = TypeVar("T")


class ThreeWay(NamedTuple, Generic[T]):
    base: T
    ours: T
    theirs: T


_UNKNOWN: ThreeWay[str | None] = ThreeWay(None, None, None)


@dataclass(frozen=True, slots=True)
class MergeSides:
    """Where two edits of one passage meet, ours is kept."""

    trees: ThreeWay[Tree]
    commits: ThreeWay[str | None] = _UNKNOWN
    replay: bool = False
    """Theirs is one commit that is picked or reverted, and not a line of history."""

    @classmethod
    def of(cls, git: Git, commits: ThreeWay[str | None], *, replay: bool = False) -> "MergeSides":
        return cls(ThreeWay(*(git.tree(c) if c else {} for c in commits)), commits, replay)


@dataclass(frozen=True, slots=True)
class SkillFolder:
    """One side's version of a skill."""

    main: str
    files: Tree
    """By name within the folder. The main file's name is the empty string, as it can change."""

    @property
    def path(self) -> str:
        return posixpath.dirname(self.main)


def changed(tree: Tree, files: Files) -> Tree:
    return {path: entry for path, entry in {**tree, **files}.items() if entry}


def differences(old: Tree, new: Tree) -> dict[str, TreeEntry | None]:
    return {path: new.get(path) for path in {*old, *new} if old.get(path) != new.get(path)}


def split_tree(tree: Tree, layout: Layout) -> tuple[dict[str, SkillFolder], Tree]:
    """The skill folders by path, and every other file."""
    folders: dict[str, SkillFolder] = {}
    loose: Tree = {}
    mains = [path for path in tree if path[-3:].lower() == ".md" and layout.state_of(path)]
    for main in sorted(mains, key=len):
        outer = _enclosing(main, folders)
        if not outer or outer.path in layout.config.skills:
            folders[posixpath.dirname(main)] = SkillFolder(main, {})
    for path, entry in tree.items():
        if folder := _enclosing(path, folders):
            folder.files["" if path == folder.main else path[len(folder.path) + 1 :]] = entry
        else:
            loose[path] = entry
    return folders, loose


def merge_in_progress(git: Git) -> tuple[str, MergeSides] | None:
    """What git has stopped in the middle of, with its three sides."""
    git_dir, head = git.repository.git_dir, git.resolve("HEAD")
    what, stages = git.unfinished(), conflicted(git)
    if what == "merge" or (stages and not what and (git_dir / "SQUASH_MSG").exists()):
        theirs = _merged_commit(git, git_dir)
        base = git.merge_base("HEAD", theirs)
        return what or "squash", MergeSides.of(git, ThreeWay(base, head, theirs))
    for name in ("REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD") if what and stages else ():
        if (what == "rebase") == (name == "REBASE_HEAD") and (commit := git.resolve(name)):
            parent = git.resolve(f"{commit}^")
            base, picked = (commit, parent) if what == "revert" else (parent, commit)
            return what or "", MergeSides.of(git, ThreeWay(base, head, picked), replay=True)
    if what or stages:  # Such as a stash that was popped: only the index knows the sides.
        trees = ({p: s[n] for p, s in stages.items() if n in s} for n in "123")
        return what or "conflict", MergeSides(ThreeWay(*trees))
    return None


def conflicted(git: Git) -> dict[str, dict[str, TreeEntry]]:
    """The book's unmerged paths, each with its entries by stage."""
    stages: dict[str, dict[str, TreeEntry]] = {}
    for path, stage, entry in index_entries(git, "--unmerged"):
        stages.setdefault(path, {})[stage] = entry
    return stages


def index_entries(git: Git, which: str) -> list[tuple[str, str, TreeEntry]]:
    entries = []
    for line in git.fields("ls-files", "-z", which):
        details, _, path = line.partition("\t")
        mode, sha, stage = details.split()
        entries.append((path, stage, TreeEntry(mode, sha)))
    return entries


def _merged_commit(git: Git, git_dir: Path) -> str:
    if (git_dir / "MERGE_HEAD").exists():
        commits = (git_dir / "MERGE_HEAD").read_text(encoding="ascii").split()
    else:
        message = (git_dir / "SQUASH_MSG").read_bytes().decode(errors="replace")
        listed = re.findall(r"(?m)^commit ([0-9a-f]{40,64})\b", message)
        commits = git.text("merge-base", "--independent", *listed[:200]).split() if listed else []
    if len(commits) != 1:
        raise GitError("cannot tell which one branch is being merged; abort, and merge each alone")
    return commits[0]


def _enclosing(path: str, folders: dict[str, SkillFolder]) -> SkillFolder | None:
    while path := path.rpartition("/")[0]:
        if path in folders:
            return folders[path]
    return None
