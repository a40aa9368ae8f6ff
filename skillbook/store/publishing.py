"""Which remote branch a book syncs with, and which commits `sync` may push to it."""

import os
import re

from skillbook.errors import GitError
from skillbook.git.remote import Remote, place_of
from skillbook.git.runner import Git
from skillbook.store.config import Include
from skillbook.store.layout import Layout, is_within

REPOSITORY_FILES = re.compile(
    r"(readme|licen[cs]e|copying|codeowners)[^/]*|\.git(ignore|attributes|lab-ci\.yml)|\.github/.*"
    r"|\.pre-commit-config\.yaml",
    re.IGNORECASE,
)
"""What a repository may hold beside the book when the book is all that it is for."""


def choose_remote(git: Git, layout: Layout, name: str | None, branch: str | None) -> Remote:
    current = git.text("branch", "--show-current")
    if not current:
        raise GitError(f"{git.root} is on no branch; switch to one, then sync")
    return _remote_for(git, layout, current, name, branch)


def choose_trunk(git: Git, layout: Layout, name: str | None, branch: str | None) -> Remote:
    """What the trunk syncs with, whatever is checked out."""
    return _remote_for(git, layout, layout.config.trunk, name, branch)


def _remote_for(
    git: Git, layout: Layout, current: str, name: str | None, branch: str | None
) -> Remote:
    git.forget_old_config()
    remotes = [one for one in git.text("remote").split() if not _include_at(git, layout, one)]
    tracked = git.config.get(f"branch.{current}.remote".lower())
    usual = tracked if tracked in remotes else "origin" if "origin" in remotes else None
    name = name or usual or (remotes[0] if len(remotes) == 1 else None)
    if not name:
        remedy = "name one" if remotes else f"run `git -C {git.root} remote add origin URL`"
        raise GitError(f"the book has no remote to sync with by default; {remedy}")
    if included := _include_at(git, layout, name):
        raise GitError(
            f"that remote is the included book {included.name}, which is read-only here; "
            "get its changes with `skillbook include --update`"
        )
    if not branch and current == layout.config.trunk:
        upstream = git.config.get(f"branch.{current}.merge".lower()) if name == tracked else None
        branch = layout.config.sync_branch or (upstream or "").removeprefix("refs/heads/")
    branch = branch or current
    if git.attempt("check-ref-format", f"refs/heads/{branch}").returncode:
        raise GitError(f"{branch!r} is not a valid branch name; choose another")
    return Remote(git, name, branch)


def include_from(layout: Layout, *urls: str) -> Include | None:
    """The included book that comes from one of these repositories, however it is spelled."""
    places = {place_of(url, layout.root) for url in urls}
    includes = layout.config.includes
    return next((each for each in includes if place_of(each.source, layout.root) in places), None)


def _include_at(git: Git, layout: Layout, remote: str) -> Include | None:
    if not layout.config.includes:
        return None
    asked = (("ls-remote", "--get-url"), ("remote", "get-url", "--push", "--all"))
    found = (os.fsdecode(git.attempt(*question, "--", remote).stdout) for question in asked)
    written = git.config.get(f"remote.{remote}.url".lower(), remote)
    return include_from(layout, written, *"".join(found).splitlines())


def refuse_if_only_read(target: Remote, fetched: str) -> None:
    """A remote whose book was merged in, but never pushed to, may be a company's and not ours."""
    git = target.git
    current = git.text("branch", "--show-current")
    if target.name in ("origin", git.config.get(f"branch.{current}.remote".lower())):
        return
    unsent_roots = git.text("rev-list", "--max-parents=0", "HEAD", "--not", fetched, "--")
    if unsent_roots and git.merge_base("HEAD", fetched):
        raise GitError(
            f"nothing was pushed: this book has only ever read from {target.name}. To publish all "
            f"its lessons there, run `skillbook sync {target.name}`; to go on reading it, add "
            "--no-push, or use `skillbook include`."
        )


def refuse_foreign_commits(git: Git, layout: Layout, unpushed: dict[str, list[str]]) -> None:
    """`sync` pushes the book, and never a project's own work that shares its branch."""
    # With skills at the top level, a folder that a commit deleted was the book's too.
    skill_folders = {
        path.rpartition("/")[0]
        for paths in unpushed.values()
        for path in paths
        if "." in layout.config.skills and path.startswith(git.prefix)
        if layout.state_of(path.removeprefix(git.prefix)) == "live"
    }
    for commit, paths in unpushed.items():
        for path in paths:
            if not (_belongs(git, layout, path) or any(is_within(path, f) for f in skill_folders)):
                raise GitError(
                    f"nothing was pushed: commit {commit} touches {path}, which is outside the "
                    "book. Push it yourself with git when it is ready, then sync again."
                )


def _belongs(git: Git, layout: Layout, path: str) -> bool:
    if not (git.prefix or layout.config.in_tree) and REPOSITORY_FILES.fullmatch(path):
        return True
    return path.startswith(git.prefix) and layout.owns(path.removeprefix(git.prefix))
