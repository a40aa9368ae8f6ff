"""Pick a book's files out of a commit, and read its skills and records without a checkout."""

import posixpath
from collections.abc import Iterable

from skillbook.domain.record import Record, parse_records
from skillbook.domain.skill import Skill
from skillbook.git.checkout import SUBMODULE
from skillbook.git.runner import Git
from skillbook.store.layout import DATA_FOLDERS, Layout, is_within
from skillbook.store.locate import CONFIG_FILE
from skillbook.store.merge.sides import Tree, split_tree
from skillbook.store.snapshot import Snapshot

_DATA_FILES = (".jsonl", ".json", ".yaml", "/.gitkeep")


def book_files(git: Git, layout: Layout, commit: str | None) -> Tree:
    """Skills, data and settings. A project may keep code beside them, as in `features/`."""
    tree = git.tree(commit, layout.own_paths) if commit else {}
    loose, data = split_tree(tree, layout)[1], [layout.folder(name) for name in DATA_FOLDERS]

    def is_books(path: str) -> bool:
        if any(is_within(path, folder) for folder in data):
            return path.endswith(_DATA_FILES)
        return path == CONFIG_FILE or path in (f"{root}/.gitkeep" for root in layout.config.skills)

    return {
        p: e for p, e in tree.items() if e.mode != SUBMODULE and (p not in loose or is_books(p))
    }


def holds_records(layout: Layout, path: str) -> bool:
    folders = (layout.folder("evidence"), layout.folder("unmerged"))
    return path.endswith(".jsonl") and any(is_within(path, folder) for folder in folders)


def record_files(git: Git, layout: Layout, tree: Tree) -> dict[str, list[Record]]:
    files = {path: entry.sha for path, entry in tree.items() if holds_records(layout, path)}
    blobs = git.blobs(files.values())
    return {path: parse_records(blobs[sha])[0] for path, sha in files.items()}


def records_in(git: Git, layout: Layout, tree: Tree) -> dict[str, Record]:
    return {r.id: r for records in record_files(git, layout, tree).values() for r in records}


def skills_at(git: Git, commit: str | None) -> dict[str, Skill]:
    """By ID, in any state."""
    if not commit or git.file_at(commit, CONFIG_FILE) is None:
        return {}
    snapshot = Snapshot(git, commit)
    return {key: entry.skill for key, entry in snapshot.catalog().entries.items()}


def files_of(layout: Layout, skills: Iterable[Skill], paths: Iterable[str]) -> set[str]:
    """Those of the paths that are in the skills' folders, or are their evidence."""
    skills = list(skills)
    folders = {posixpath.dirname(skill.path) for skill in skills}
    evidence = {layout.evidence(skill.id) for skill in skills}
    return {p for p in paths if p in evidence or any(is_within(p, folder) for folder in folders)}
