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
    from skillbook.book import Book
    from skillbook.domain.skill import Skill


def open_index(event: "HookEvent", state: "HookState", *, anew: bool = False) -> TriggerIndex:
    path, stamp = _index_file(event, state), book_stamp(state)
    try:
        if not anew:
            return TriggerIndex(path, stamp)
    except (OSError, ValueError):
        pass
    book = open_book(event, state)
    compile_index(event, state, stamp, book._reader.current(), book)
    return TriggerIndex(path, stamp)


def open_book(event: "HookEvent", state: "HookState") -> "Book":
    """As the agent sees it, from the checkout that it works in."""
    from dataclasses import replace

    from skillbook.book import Book

    book = Book.open(state.book, agent=event.agent, namespace=event.namespace)
    return Book(replace(book._reader, folder=event.folder))


def compile_index(
    event: "HookEvent", state: "HookState", stamp: object, skills: "Sequence[Skill]", book: "Book"
) -> None:
    """Take the stamp before reading the skills, so that a write in between is not missed."""
    from skillbook.agents.hooks.saved_skills import LEAST_SKILLS, read_and_save_skills
    from skillbook.delivery.lessons import triggered_lessons

    # A tool hook never waits for git. It marks what it can, and a worker finds the rest.
    checkout = book._reader.checkout(asks_git=event.name not in ("tool", "result"))
    lessons = triggered_lessons(skills, checkout)
    write_index(_index_file(event, state), stamp, lessons, (skill.id for skill in skills))
    if len(skills) >= LEAST_SKILLS and event.name not in ("tool", "result"):
        read_and_save_skills(skills_file(event, state), stamp, book._reader)
    if checkout and checkout.needs_git:
        state.start_worker("history", checkout.repository.work_tree)


def skills_file(event: "HookEvent", state: "HookState") -> str:
    return f"{_index_file(event, state)}.skills"


def _index_file(event: "HookEvent", state: "HookState") -> str:
    checkout = str(event.project.work_tree) if event.project else ""
    return state.index_file(event.agent, event.namespace, checkout)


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
