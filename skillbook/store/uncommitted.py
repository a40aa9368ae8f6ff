"""Find what this checkout has of a book that its branch does not, and so no `sync` would push."""

from collections.abc import Iterator, Sequence

from skillbook.git.runner import Git
from skillbook.git.transaction import DETACHED_WRITE
from skillbook.store.layout import Layout
from skillbook.store.worktree import is_editor_file
from skillbook.text.plural import count


def uncommitted_files(git: Git, paths: Sequence[str]) -> list[str]:
    changed = git.status(paths).changed
    return sorted(path for path, how in changed.items() if how != "??" or not is_editor_file(path))


def left_behind(git: Git, layout: Layout) -> Iterator[str]:
    """A warning for each kind."""
    if git.unfinished():
        return
    if paths := list(filter(layout.owns, uncommitted_files(git, layout.own_paths))):
        yield (
            f"the book has uncommitted changes in {count(len(paths), 'file')}, such as {paths[0]}, "
            "which no other clone gets; run `skillbook commit`, then sync"
        )
    for commit in _detached_writes(git):
        yield (
            f"commit {commit[:10]} was written on a detached HEAD, and no branch has it; run "
            f"`skillbook merge {commit[:10]}`, or git will drop it in about 30 days"
        )


def _detached_writes(git: Git) -> list[str]:
    """The last of each line of them that HEAD has left, from the reflog."""
    only_ours = f"--grep-reflog=^{DETACHED_WRITE}: "
    written = git.attempt("log", "-g", "--no-show-signature", "--format=%H", only_ours).stdout
    if not written:
        return []
    unreached = ("--stdin", "--parents", "--not", "--branches", "--remotes", "--tags", "HEAD")
    lines = [line.split() for line in git.text("rev-list", *unreached, stdin=written).splitlines()]
    parents = {parent for _, *theirs in lines for parent in theirs}
    return [commit for commit, *_ in lines if commit not in parents]
