"""Fetch an included book, and keep a read-only copy of one of its commits."""

import logging
import os
import posixpath
import tempfile
from dataclasses import replace
from pathlib import Path

from skillbook.errors import GitError, InvalidError, SkillbookError
from skillbook.git.changes import EXECUTABLE, PLAIN, Blob, write_blob
from skillbook.git.clone import temporary_clone
from skillbook.git.runner import Git
from skillbook.store.config import Config, Include, config_text, load_config
from skillbook.store.layout import Layout, is_safe_path, is_within, join
from skillbook.store.locate import CONFIG_FILE
from skillbook.store.store import Store

_log = logging.getLogger("skillbook")


def has_copy(store: Store, include: Include) -> bool:
    return (store.included_folder(include.commit) / CONFIG_FILE).is_file()


def fetch_missing(store: Store) -> None:
    """Copy each pinned commit that this clone lacks. One that cannot be had costs a warning."""
    for include in store.layout.config.includes:
        try:
            if not has_copy(store, include):
                fetch(store, include)
        except SkillbookError as error:
            _log.warning("the book %r is left out: %s", include.name, error)


def fetch(store: Store, include: Include) -> Include:
    """Copy its commit. If it names none, it is pinned to the newest one of its branch."""
    source, pinned = include.source, include.commit
    try:
        with temporary_clone(source, store.root, include.branch, pinned) as git:
            if not (commit := git.resolve(pinned or "HEAD")):
                raise GitError(
                    f"{source} no longer has the commit {pinned[:10]}; "
                    "move to its newest with `skillbook include --update`"
                    if pinned
                    else f"the default branch of {source} is empty; name another with --branch"
                )
            include = replace(include, commit=commit)
            if not has_copy(store, include):
                _keep_copy(git, include, store.included_folder(commit))
    except OSError as error:
        raise SkillbookError(
            f"cannot keep a copy of {source}: {error.strerror or error}; "
            "check the free space and permissions, and try again"
        ) from error
    return include


def _keep_copy(git: Git, include: Include, folder: Path) -> None:
    """Readers see the whole copy or none."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        _unpack(git, include, Path(scratch, "book"))
        try:
            if folder.exists() and not (folder / CONFIG_FILE).exists():
                os.rename(folder, Path(scratch, "damaged"))
            os.rename(Path(scratch, "book"), folder)
        except OSError:
            if not (folder / CONFIG_FILE).exists():  # Else another process was quicker.
                raise


def _unpack(git: Git, include: Include, root: Path) -> None:
    tree = git.tree(include.commit)
    prefix = _book_among(list(tree), include.source)
    tree = {path.removeprefix(prefix): e for path, e in tree.items() if path.startswith(prefix)}
    sha = tree.pop(CONFIG_FILE).sha
    write_blob(root, CONFIG_FILE, Blob(git.blobs([sha]).get(sha, b"")))
    layout = Layout(root, _harmless_config(root / CONFIG_FILE, include))
    # Its inbox is for its own reviewers, and its long tasks are no lessons.
    unread = [layout.folder(name) for name in ("inbox", "sessions", "features", "state")]
    files = {}
    for path, entry in tree.items():
        if "/" in path and any(is_within(path, own) for own in layout.own_paths):
            if entry.mode not in (PLAIN, EXECUTABLE) or not is_safe_path(path):
                fault = "it is not a plain file inside that book"
                _log.warning("%s of the book %r is left out: %s", path, include.name, fault)
            elif not any(is_within(path, folder) for folder in unread):
                files[path] = entry
    blobs = git.blobs(entry.sha for entry in files.values())
    for path, entry in files.items():
        write_blob(root, path, Blob(blobs[entry.sha], entry.mode))
    # Last, because a file system that ignores case may have put another file in its place.
    write_blob(root, CONFIG_FILE, Blob(config_text(layout.config).encode()))


def _book_among(paths: list[str], source: str) -> str:
    """The start of the paths that are the book's, which may be in a folder of its repository."""
    folders = [posixpath.dirname(p) for p in paths if posixpath.basename(p) == CONFIG_FILE]
    if "" in folders:
        return ""
    if len(folders) != 1:
        raise InvalidError(
            f"{source} holds {len(folders)} books and none at its top; put one at the top"
            if folders
            else f"{source} holds no book (no {CONFIG_FILE}). If the book is on another branch, "
            "name it with --branch; to copy plain skills, use `skillbook import`"
        )
    return join(folders[0], "")


def _harmless_config(path: Path, include: Include) -> Config:
    """Only where the files are and how votes count. Nothing in it names a program or a place."""
    shown = f"the {CONFIG_FILE} of {include.source}"
    try:
        config = load_config(path)
    except InvalidError as error:
        raise InvalidError(f"{str(error).replace(str(path), shown)}, in that book") from None
    for inner in config.includes:
        _log.warning(
            "the book %r includes %r, which is not read here unless you include it too",
            *(include.name, inner.name),
        )
    policy = replace(config.policy, run_hooks=False, refine="manual")
    return Config(skills=config.skills, data=config.data, policy=policy)
