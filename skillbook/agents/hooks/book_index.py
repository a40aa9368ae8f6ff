"""The index of what one agent may follow, which is compiled again when the book has changed."""

import os
import time

from skillbook.files import file_stamp
from skillbook.git.repository import Repository, find_repository
from skillbook.store.locate import (
    CONFIG_FILE,
    INCLUDED_FOLDER,
    QUEUE_MARK,
    existing_personal_book,
    queue_folder,
)
from skillbook.triggers.index import TriggerIndex, write_index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from pathlib import Path

    from skillbook.agents.hooks.event import HookEvent
    from skillbook.agents.hooks.state import HookState
    from skillbook.domain.skill import Skill


def open_index(event: "HookEvent", state: "HookState") -> TriggerIndex:
    path, stamp = state.index_file(event.agent, event.namespace), book_stamp(state)
    try:
        return TriggerIndex(path, stamp)
    except (OSError, ValueError):
        from skillbook.book import Book

        book = Book.open(state.book, agent=event.agent, namespace=event.namespace)
        compile_index(event, state, stamp, book._reader.current())
        return TriggerIndex(path, stamp)


def compile_index(
    event: "HookEvent", state: "HookState", stamp: object, skills: "Sequence[Skill]"
) -> None:
    """Take the stamp before reading the skills, so that a write in between is not missed."""
    from skillbook.delivery.lessons import triggered_lessons

    path = state.index_file(event.agent, event.namespace)
    write_index(path, stamp, triggered_lessons(skills), (skill.id for skill in skills))


def book_stamp(state: "HookState") -> object:
    """The day, and what changes with the commit of any layer."""
    stamps = [_commit_stamp(state.book, state.repository)]
    if (personal := existing_personal_book()) and (repository := find_repository(personal)):
        stamps.append(_commit_stamp(personal, repository))
    return time.gmtime()[:3], stamps


def _commit_stamp(book: "Path", repository: Repository) -> object:
    """A write or a pull makes a commit, or is queued. Fetching an included book makes a folder."""
    git_dir, common_dir = repository.git_dir, repository.common_dir
    with open(f"{git_dir}/HEAD", "rb") as file:
        head = os.fsdecode(file.read()).strip()
    files = (
        f"{book}/{CONFIG_FILE}",
        f"{common_dir}/{INCLUDED_FOLDER}",
        f"{queue_folder(book, repository)}/{QUEUE_MARK}",
        f"{common_dir}/{head.removeprefix('ref: ')}",
        f"{common_dir}/packed-refs",
        f"{common_dir}/reftable/tables.list",
        f"{git_dir}/reftable/tables.list",
    )
    return head, [file_stamp(path) for path in files if os.path.exists(path)]
