"""The book as it stood at an earlier commit, unpacked in a temporary folder."""

import tempfile
from datetime import date, datetime
from pathlib import Path

from skillbook.domain.dates import parse_date
from skillbook.errors import InvalidError, NotFoundError
from skillbook.git.changes import EXECUTABLE, PLAIN, Blob, write_blob
from skillbook.git.runner import Git
from skillbook.store.layout import Layout, is_safe_path
from skillbook.store.locate import CONFIG_FILE
from skillbook.store.store import Store


class Snapshot(Store):
    def __init__(self, git: Git, commit: str) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="skillbook-")
        self.commit = commit
        root = Path(self._folder.name).resolve()
        config = git.file_at(commit, CONFIG_FILE)
        if config is None:
            raise NotFoundError(f"the book did not exist at {commit[:10]}; name a later time")
        (root / CONFIG_FILE).write_bytes(config)
        tree = git.tree(commit, Layout.load(root).own_paths)
        files = {p: e for p, e in tree.items() if e.mode in (PLAIN, EXECUTABLE) and is_safe_path(p)}
        blobs = git.blobs(entry.sha for entry in files.values())
        for path, entry in files.items():
            write_blob(root, path, Blob(blobs[entry.sha], entry.mode))
        super().__init__(root, in_git=False)

    @property
    def git(self) -> Git:
        raise InvalidError("a book as it was in the past can only be read; drop --as-of")


def commit_at(git: Git, when: date | str) -> tuple[str, date]:
    """The commit that a revision or a time means, and its day. A day counts up to its end."""
    if isinstance(when, str):
        if commit := git.resolve(when):
            made = git.text("log", "-1", "--no-show-signature", "--format=%cI", commit)
            return commit, parse_date(made)
        when = _moment(when)
    until = when if isinstance(when, datetime) else datetime.combine(when, datetime.max.time())
    until = until.astimezone().replace(microsecond=0)
    commit = git.text("rev-list", "-1", "--first-parent", f"--before={until.isoformat()}", "HEAD")
    if not commit:
        raise NotFoundError(
            f"this clone has no commit from before {when}; name a later date, "
            "or fetch its history with `git fetch --unshallow`"
        )
    return commit, until.date()


def _moment(text: str) -> date:
    try:
        return datetime.fromisoformat(text) if ":" in text else parse_date(text)
    except (InvalidError, ValueError):
        raise NotFoundError(
            f"{text!r} is no git revision, and no date with one meaning; write YYYY-MM-DD"
        ) from None
