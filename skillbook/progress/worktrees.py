"""Which worktree an unfinished session belongs to. It is this machine's, and not committed."""

import json
import os
from pathlib import Path

from skillbook.domain.change import key_folder
from skillbook.files import write_atomically
from skillbook.git.repository import Repository, find_repository
from skillbook.store.store import Store


def note_worktree(store: Store, session: str, *, by_agent: bool) -> None:
    """The session is where it was last changed from."""
    if here := _project_at(store, Path.cwd()):
        fields = [str(here.work_tree), str(here.common_dir), by_agent]
        write_atomically(_file(store, session), json.dumps(fields).encode())


def is_elsewhere(store: Store, session: str, folder: Path) -> bool:
    """A session from another clone, or from a worktree that is gone, may be taken up anywhere."""
    try:
        work_tree, common_dir, by_agent = json.loads(_file(store, session).read_bytes())
    except (OSError, ValueError):
        return False
    here = _project_at(store, folder)
    if not here or str(here.work_tree) == work_tree or not os.path.isdir(work_tree):
        return False
    # A person may well type a command in one repository that is meant for another.
    return bool(by_agent) or str(here.common_dir) == common_dir


def _project_at(store: Store, folder: Path) -> Repository | None:
    found = find_repository(folder.resolve())
    if found and found.work_tree == store.root and not store.in_tree:
        return find_repository(store.root.parent)
    return found


def _file(store: Store, session: str) -> Path:
    return store.shared_cache / "worktrees-of-sessions" / f"{key_folder(session)}.json"
