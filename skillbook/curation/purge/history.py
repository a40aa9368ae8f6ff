"""Find a text in the history of a book's own repository, and rewrite that history without it."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from skillbook.curation.purge.checkout import File
from skillbook.domain.ids import now, random_token
from skillbook.errors import GitError
from skillbook.git.remote import Remote
from skillbook.git.runner import Git, error_text
from skillbook.store.locate import state_folder
from skillbook.store.purging.files import FileCleaner
from skillbook.store.store import Store

MESSAGE = ""
"""In place of a path, for the message and the authors of a commit or a tag."""

_OBJECTS_PER_READ = 2000


def files_in_history(git: Git, *revisions: str) -> Iterator[File]:
    """Each version of each file that these commits wrote, and their messages."""
    options = ("-z", "-m", "--root", "--raw", "--no-abbrev", "--no-renames", "--relative")
    log = git.fields("log", *options, "--no-show-signature", "--format=", *revisions, "--")
    versions = list({(p, line.split()[3]) for line, p in zip(log[::2], log[1::2], strict=True)})
    for start in range(0, len(versions), _OBJECTS_PER_READ):
        batch = versions[start : start + _OBJECTS_PER_READ]
        blobs = git.blobs(sha for _, sha in batch)
        yield from ((path, blobs[sha]) for path, sha in batch if sha in blobs)
    messages = ("-z", "--no-show-signature", "--format=%an %ae %cn %ce%n%B")
    yield from ((MESSAGE, m) for m in git.output("log", *messages, *revisions, "--").split(b"\0"))
    if "--all" in revisions:
        yield MESSAGE, git.output("for-each-ref", "--format=%(refname) %(contents)")


def refuse_unless_rewritable(store: Store) -> None:
    git = store.git
    obstacles = {
        "this clone is shallow; run `git fetch --unshallow`": (
            git.repository.common_dir / "shallow"
        ).exists(),
        "it is on no branch; switch to one": not git.text("branch", "--show-current"),
        "it has a stash, which would be lost; apply or drop that": git.resolve("refs/stash"),
        "it has other worktrees; remove them with `git worktree remove`": any(
            git.repository.common_dir.glob("worktrees/*")
        ),
    }
    if obstacle := next((words for words, found in obstacles.items() if found), None):
        raise GitError(
            f"the history of {git.root} must be rewritten to purge a text, but {obstacle}, "
            "and try again"
        )


def back_up(git: Git) -> Path:
    """A bundle that `git clone` opens. It holds the text, so only this user may read it."""
    folder = state_folder() / "backups"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    backup = folder / f"book-{now()[:10]}-{random_token(6)}.bundle"
    git.output("bundle", "create", "--quiet", str(backup), "--all")
    backup.chmod(0o600)
    return backup


def rewrite_history(store: Store, cleaner: FileCleaner, keep: str | None = None) -> None:
    """The last commit must be clean already. `keep` is a commit whose history is, too.

    git-filter-repo works on a copy, since it resets the checkout and drops the remotes. Here only
    the refs move, all at once, so a failure changes nothing.
    """
    git = store.git
    before = refs_of(git)
    stale = refs_of(git, f"--no-merged={keep}") if keep else before
    revisions = [*stale, f"^{keep}"] if keep else ["--all"]
    with tempfile.TemporaryDirectory(prefix="purge-", dir=git.repository.common_dir) as copy:
        if stale:
            _filter_copy(store, cleaner, copy, revisions)
            options = ("--quiet", "--atomic", "--prune", "--no-tags", "--update-head-ok")
            git.output("fetch", *options, "--no-auto-gc", "--", copy, "+refs/*:refs/*")
    for name in ("ORIG_HEAD", "FETCH_HEAD", "COMMIT_EDITMSG", "AUTO_MERGE", "REBASE_HEAD"):
        (git.repository.git_dir / name).unlink(missing_ok=True)
    # The index remembers the versions of past conflicts, which would keep them from being pruned.
    git.output("update-index", "--clear-resolve-undo")
    git.attempt("write-tree")  # This drops the names of old folders from the index.
    git.output("reflog", "expire", "--expire=now", "--expire-unreachable=now", "--all")
    git.output("gc", "--quiet", "--prune=now")


def refs_of(git: Git, *filters: str) -> dict[str, str]:
    """Each ref's commit, without symbolic refs."""
    lines = git.text("for-each-ref", "--format=%(refname) %(objectname) %(symref)", *filters)
    return {parts[0]: parts[1] for line in lines.splitlines() if len(parts := line.split()) == 2}


def push_command(remote: Remote, source: str, replaces: str | None) -> str:
    """With `replaces`, git refuses if anyone has pushed since that commit."""
    force = f"--force-with-lease={remote.branch}:{replaces}" if replaces else "--force"
    name = remote.name if remote.name in remote.git.text("remote").split() else "URL"
    target = f"{source}:refs/heads/{remote.branch}"
    return shlex.join(("git", "-C", str(remote.git.root), "push", force, name, target))


def _filter_copy(store: Store, cleaner: FileCleaner, copy: str, revisions: list[str]) -> None:
    # Inside a git hook, these would lead git from the copy to the book itself.
    inherited = store.git.text("rev-parse", "--local-env-vars").split()
    env = {name: value for name, value in os.environ.items() if name not in inherited}
    job = {"book": str(store.root), "text": cleaner.text, "skills": sorted(cleaner.skills)}
    # The text goes by standard input, because anyone can list a process's arguments.
    done = subprocess.run(
        [sys.executable, "-P", "-m", "skillbook.curation.purge.filter_repo"],
        input=json.dumps(job | {"revisions": revisions}).encode(),
        capture_output=True,
        cwd=copy,
        env=env,
        check=False,
    )
    if done.returncode:
        said = cleaner.spellings.replace(error_text(done).splitlines()[-1])
        raise GitError(
            f"git-filter-repo failed ({said}). The text is out of the files, and the history "
            "is unchanged; try again when that is put right."
        )
