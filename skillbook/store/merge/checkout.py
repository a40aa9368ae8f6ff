"""Work out which files of this checkout must change to match a merged tree."""

from collections.abc import Callable

from skillbook.errors import GitError
from skillbook.git.changes import Blob, FileChanges, read_blob, write_blob
from skillbook.git.checkout import SUBMODULE, changes_to, merged_tree
from skillbook.git.runner import Git, TreeEntry
from skillbook.store.draft import Draft
from skillbook.store.layout import Layout, is_safe_path
from skillbook.store.locate import CONFIG_FILE
from skillbook.store.merge.sides import MergeSides, Tree, conflicted, index_entries, split_tree
from skillbook.store.merge.trees import MergedTree
from skillbook.store.publishing import REPOSITORY_FILES


def common_base(git: Git, theirs: str, name: str) -> str | None:
    """None for two books that were started apart, which merge as if from an empty one."""
    if base := git.merge_base("HEAD", theirs):
        return base
    if (git.repository.common_dir / "shallow").exists():
        raise GitError(f"this clone is too shallow to merge {name}; run `git fetch --unshallow`")
    files = git.fields("ls-tree", "-r", "-z", "--name-only", "--full-tree", theirs)
    if git.prefix + CONFIG_FILE not in files and not all(map(REPOSITORY_FILES.fullmatch, files)):
        raise GitError(
            f"{name} holds no book and shares no history with this one. To keep the book on a "
            'spare branch, set `branch = "skillbook"` under [sync] in skillbook.toml.'
        )
    return None


def changes_for_merge(
    git: Git, layout: Layout, sides: MergeSides, merged: MergedTree, theirs: str
) -> FileChanges | None:
    """From the repository's top: our merge of the book's files, and git's of all the others.

    None if git must merge in the working tree, as when it leaves a conflict to a person.
    """
    current = sides.trees[2 if sides.commits.ours == theirs else 1]
    paths = _differing(current, merged)
    if not (merged.left_to_git or _changes_outside(git, layout, sides.commits.base, theirs)):
        return _changes(git, merged, paths).below(git.prefix)
    is_ours = _merged_by_us(layout, sides, merged)

    def is_gits(path: str) -> bool:
        return not (path.startswith(git.prefix) and is_ours(path.removeprefix(git.prefix)))

    by_git = merged_tree(git.top, theirs)
    if not by_git or any(map(is_gits, by_git[1])):
        return None
    own = _changes(git, merged, set(filter(is_ours, paths))).below(git.prefix)
    others = changes_to(git.top, by_git[0], is_gits)
    return others and others.followed_by(own)


def changes_from(git: Git, current: Tree, merged: MergedTree) -> FileChanges:
    return _changes(git, merged, _differing(current, merged))


def _differing(current: Tree, merged: MergedTree) -> set[str]:
    return {p for p in {*current, *merged.files} if merged.files.get(p) != current.get(p)}


def _merged_by_us(layout: Layout, sides: MergeSides, merged: MergedTree) -> Callable[[str], bool]:
    in_skills = {p for tree in sides.trees for p in tree.keys() - split_tree(tree, layout)[1]}
    return lambda path: (path in in_skills or layout.owns(path)) and path not in merged.left_to_git


def _changes_outside(git: Git, layout: Layout, base: str | None, theirs: str) -> bool:
    command = ("diff-tree", "--no-renames", base) if base else ("ls-tree", "--full-tree")
    lines = git.text(command[0], "-r", "-z", *command[1:], theirs)
    paths = git.fields(command[0], "-r", "-z", "--name-only", *command[1:], theirs)
    inside = (p.startswith(git.prefix) and layout.owns(p.removeprefix(git.prefix)) for p in paths)
    return f"{SUBMODULE} " in lines or not all(inside)


def changes_to_index(
    git: Git, layout: Layout, sides: MergeSides, merged: MergedTree
) -> FileChanges:
    """Replace git's attempt at the book's files, except where a person has resolved one."""
    index = {path: entry for path, stage, entry in index_entries(git, "--stage") if stage == "0"}
    stages, (base, ours, theirs) = conflicted(git), sides.trees
    touched = {
        p for p in {*base, *ours, *theirs} if not base.get(p) == ours.get(p) == theirs.get(p)
    }
    candidates = touched | stages.keys() | (merged.files.keys() - index.keys())
    paths = {
        path
        for path in filter(_merged_by_us(layout, sides, merged), candidates)
        if path != CONFIG_FILE and (path in stages or merged.files.get(path) != index.get(path))
    }
    changes = _changes(git, merged, paths)
    resolved = {path for path, _, _ in index_entries(git, "--resolve-undo")} - stages.keys()
    for path in (resolved | _resolved_unstaged(git, stages)) & paths:
        if not path.endswith(".jsonl"):  # Nobody means to drop records by picking a side.
            changes.files[path] = read_blob(git.root / path)
    return changes


def resolve_settings(git: Git, sides: MergeSides, merged: MergedTree) -> None:
    """Git finds a conflict in the settings of books started apart, even if one has the defaults."""
    if CONFIG_FILE in conflicted(git) and CONFIG_FILE not in merged.left_to_git:
        if isinstance(settings := merged.files.get(CONFIG_FILE), Blob):  # Both moved a pin.
            write_blob(git.root, CONFIG_FILE, settings)
            git.output("add", "--", CONFIG_FILE)
            return
        side = 1 if merged.files.get(CONFIG_FILE) == sides.trees.ours.get(CONFIG_FILE) else 2
        git.output("checkout", "--quiet", str(sides.commits[side]), "--", CONFIG_FILE)


def unresolved(git: Git) -> tuple[str, ...]:
    """The whole repository's conflicts, from its top."""
    names = git.fields("diff", "-z", "--name-only", "--no-relative", "--diff-filter=U")
    return tuple(dict.fromkeys(names))


def current_branch(git: Git) -> str:
    """The current branch, or the one that is being rebased."""
    for folder in ("rebase-merge", "rebase-apply"):
        if name := read_blob(git.repository.git_dir / folder / "head-name"):
            return name.data.decode(errors="replace").strip().removeprefix("refs/heads/")
    return git.text("branch", "--show-current")


def new_skills(base: Tree, side: Tree, draft: Draft) -> tuple[set[str], set[str]]:
    """The IDs of the live skills, and of the tombstones, that one side has and the base lacks."""
    new = side.keys() - base.keys()
    skills = [
        copy for copies in draft.catalog.copies.values() for copy in copies if copy.path in new
    ]
    live, rejected = (
        {s.id for s in skills if s.id and s.state == state} for state in ("live", "rejected")
    )
    return live, rejected


def _resolved_unstaged(git: Git, stages: dict[str, dict[str, TreeEntry]]) -> set[str]:
    """Files that both sides edited, and that now hold no marker and are neither side's."""
    blobs = git.blobs(entry.sha for entries in stages.values() for entry in entries.values())
    resolved = set()
    for path, entries in stages.items():
        blob = read_blob(git.root / path)
        versions = (blobs.get(entry.sha, b"").replace(b"\r\n", b"\n") for entry in entries.values())
        edited = (
            blob
            and b"<<<<<<<" not in blob.data
            and blob.data.replace(b"\r\n", b"\n") not in versions
        )
        if edited and {"2", "3"} <= entries.keys():
            resolved.add(path)
    return resolved


def _changes(git: Git, merged: MergedTree, paths: set[str]) -> FileChanges:
    if unsafe := next((path for path in paths if not is_safe_path(path)), None):
        raise GitError(
            f"the other side has a file at {unsafe!r}, outside the book; do not merge it"
        )
    files = {path: merged.files.get(path) for path in sorted(paths)}
    blobs = git.blobs(file.sha for file in files.values() if isinstance(file, TreeEntry))
    return FileChanges(
        {
            path: Blob(blobs[file.sha], file.mode) if isinstance(file, TreeEntry) else file
            for path, file in files.items()
            if not (file and file.mode == SUBMODULE)
        }
    )
