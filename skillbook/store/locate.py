"""Find a book's folder, without starting git."""

import os
import zlib
from pathlib import Path

from skillbook.errors import NotFoundError
from skillbook.git.repository import Repository, find_repository

CONFIG_FILE = "skillbook.toml"
INCLUDED_FOLDER = "skillbook/included"
"""In the git directory that a book's worktrees share: a folder for each included commit."""
HIDDEN_BOOK = ".skillbook"
QUEUE_MARK = "changed"
"""In `queue_folder`, while it holds any change."""


def find_book(path: str | os.PathLike[str] | None = None, start: Path | None = None) -> Path:
    """The book at `path`, else at SKILLBOOK_BOOK, else the nearest at or above `start`."""
    named = path or os.environ.get("SKILLBOOK_BOOK")
    if str(named) == "personal" and not os.path.exists("personal"):
        if personal := existing_personal_book():
            return personal
        raise NotFoundError("there is no personal book; `skillbook init --personal` makes it")
    if named:
        start = Path(named).expanduser().resolve()
        folders = [start]
    else:
        start = (start or Path.cwd()).resolve()
        folders = [start, *start.parents]
        if (repository := find_repository(start)) and repository.work_tree in folders:
            folders.insert(folders.index(repository.work_tree) + 1, repository.main_work_tree)
    for folder in folders:
        for candidate in (folder, folder / HIDDEN_BOOK):
            if (candidate / CONFIG_FILE).is_file():
                return candidate
    where = "at" if named else "at or above"
    raise NotFoundError(
        f"there is no book {where} {start} (no {CONFIG_FILE}); "
        "make one with `skillbook init`, or name one with --book"
    )


def personal_book() -> Path | None:
    """Where this user's own book is or would be. None if SKILLBOOK_PERSONAL turns it off."""
    named = os.environ.get("SKILLBOOK_PERSONAL", "")
    if named.lower() in ("off", "0", "false", "no"):
        return None
    data = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    return Path(os.path.realpath(os.path.expanduser(named or f"{data}/skillbook/personal")))


def existing_personal_book() -> Path | None:
    folder = personal_book()
    return folder if folder and os.path.isfile(folder / CONFIG_FILE) else None


def find_book_or_personal(
    path: str | os.PathLike[str] | None = None, start: Path | None = None
) -> Path:
    """Where no book is named and none is near, the personal one is all there is to read."""
    try:
        return find_book(path, start)
    except NotFoundError:
        if path or os.environ.get("SKILLBOOK_BOOK") or not (personal := existing_personal_book()):
            raise
        return personal


def is_above(book: Path, repository: Repository | None) -> bool:
    """Whether a book that was found from this repository lies outside it, and so serves others."""
    tops = (repository.work_tree, repository.main_work_tree) if repository else ()
    return bool(tops) and not any(map(book.is_relative_to, tops))


def project_of(book: Path, here: Path | None = None) -> Path:
    """The top of the project that the book serves: the one around it, else the one we are in."""
    here = (here or Path.cwd()).resolve()
    ours = find_repository(here)
    if book.name == HIDDEN_BOOK:
        project = book.parent
    else:
        around = None if (book / ".git").exists() else find_repository(book)
        project = around.work_tree if around else ours.work_tree if ours else here
    return ours.work_tree if ours and ours.main_work_tree == project else project


def queue_folder(book: Path, repository: Repository) -> Path:
    """For what this clone has learned and not published. All its worktrees share it."""
    inner = os.fsencode(book.relative_to(repository.work_tree).as_posix())
    return repository.common_dir / "skillbook" / f"queued-{zlib.crc32(inner):08x}"


def state_folder() -> Path:
    """For what belongs to this user, outside every book."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "skillbook"
