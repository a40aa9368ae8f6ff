"""Include another book, move its pin or remove it, and say what that does to the lessons."""

import os
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from skillbook.curation.context import WriteContext
from skillbook.curation.writer import PlanResult, Writer
from skillbook.domain.naming import slug
from skillbook.domain.skill import PROJECT
from skillbook.errors import GitError, InvalidError, NotFoundError, SkillbookError
from skillbook.exchange.diff import DiffEntry, included_changes
from skillbook.git.repository import find_repository
from skillbook.store.config import Include, is_include_name
from skillbook.store.included import fetch, has_copy
from skillbook.store.locate import CONFIG_FILE, HIDDEN_BOOK, personal_book
from skillbook.store.pins import Pin, with_pins
from skillbook.store.publishing import include_from
from skillbook.store.store import Store
from skillbook.text.secrets import find_secrets

IncludeOutcome = Literal["added", "updated", "removed", "fetched", "unchanged", "missing", "failed"]


@dataclass(frozen=True, slots=True)
class IncludedBook:
    name: str
    source: str
    commit: str
    branch: str | None
    outcome: IncludeOutcome
    reason: str | None = None
    """Why it failed."""
    changes: tuple[DiffEntry, ...] = ()


@dataclass(frozen=True, slots=True)
class IncludeReport:
    books: tuple[IncludedBook, ...]
    commit: str | None = None
    """The commit of this book that changed the pins."""

    @property
    def ok(self) -> bool:
        return all(book.outcome != "failed" for book in self.books)

    def to_dict(self) -> dict[str, Any]:
        return {"commit": self.commit, "books": list(map(asdict, self.books))}


def include(
    writer: Writer,
    source: str | None,
    name: str | None,
    branch: str | None,
    update: bool,
    remove: str | None,
    *,
    dry_run: bool,
) -> IncludeReport:
    if remove is not None and (source or name or branch or update):
        raise InvalidError("--remove takes only a book's name; leave out the other arguments")
    if branch and (update or source is None):
        raise InvalidError("to follow another branch, run `skillbook include SOURCE --branch NAME`")
    if remove is not None:
        return _remove(writer, remove, dry_run=dry_run)
    if update:
        return _update(writer, source or name, dry_run=dry_run)
    if source is None:
        return _fetch_pinned(writer.store, name, dry_run=dry_run)
    return _add(writer, source, name, branch, dry_run=dry_run)


def _add(
    writer: Writer, source: str, name: str | None, branch: str | None, *, dry_run: bool
) -> IncludeReport:
    """Naming a book again changes its source or its branch, and pins it afresh."""
    store = _project(writer)
    source = _checked_source(source.strip(), store)
    known = include_from(store.layout, source)
    if known and name and name != known.name:
        raise InvalidError(f"{source} is included already, as {known.name}; remove that first")
    if known and branch in (None, known.branch) and source == known.source:
        return _fetch_pinned(store, known.name, dry_run=dry_run)
    chosen = name or (known.name if known else _name_for(source))
    if not is_include_name(chosen):
        raise InvalidError(
            f"{chosen!r} cannot name an included book; give --name lower-case words joined by "
            "hyphens, other than project and personal"
        )
    old = next((each for each in store.layout.config.includes if each.name == chosen), None)
    if old and not (name or known):
        raise InvalidError(f"another included book is named {chosen}; give this one a --name")
    new = fetch(store, Include(chosen, source, "", branch or (known.branch if known else None)))
    return _pinned(writer, [_change(store, old, new)], dry_run)


def _update(writer: Writer, name: str | None, *, dry_run: bool) -> IncludeReport:
    store, books = _project(writer), []
    for old in _named(store, name):
        try:
            new = fetch(store, replace(old, commit=""))
        except SkillbookError as error:
            books.append(IncludedBook(**asdict(old), outcome="failed", reason=str(error)))
            continue
        _fetched(store, old)  # For the diff. The source may have dropped that commit.
        books.append(_change(store, old, new))
    return _pinned(writer, books, dry_run)


def _remove(writer: Writer, name: str, *, dry_run: bool) -> IncludeReport:
    """The project's votes and rejections stay, and count again if the book comes back."""
    [old] = _named(_project(writer), name)
    return _pinned(writer, [IncludedBook(**asdict(old), outcome="removed")], dry_run)


def _fetch_pinned(store: Store, name: str | None, *, dry_run: bool) -> IncludeReport:
    """Get the pinned commits that this clone lacks, which changes no pin."""
    return IncludeReport(tuple(_fetched(store, one, dry_run) for one in _named(store, name)))


def _fetched(store: Store, include: Include, dry_run: bool = False) -> IncludedBook:
    if has_copy(store, include):
        return IncludedBook(**asdict(include), outcome="unchanged")
    if dry_run:
        return IncludedBook(**asdict(include), outcome="missing")
    try:
        return IncludedBook(**asdict(fetch(store, include)), outcome="fetched")
    except SkillbookError as error:
        return IncludedBook(**asdict(include), outcome="failed", reason=str(error))


def _change(store: Store, old: Include | None, new: Include) -> IncludedBook:
    outcome: IncludeOutcome = "unchanged" if old == new else "updated" if old else "added"
    return IncludedBook(**asdict(new), outcome=outcome, changes=included_changes(store, old, new))


def _project(writer: Writer) -> Store:
    writer.actor().require_person("choose which books are included")
    if writer.store.layer != PROJECT:
        raise InvalidError("the personal book includes no others; run this in a project")
    return writer.store


def _named(store: Store, name: str | None) -> list[Include]:
    includes = store.layout.config.includes
    if name is None:
        return list(includes)
    found = next((each for each in includes if each.name == name.strip().lower()), None)
    if not (found := found or include_from(store.layout, _address(name))):
        names = ", ".join(each.name for each in includes) or "none"
        raise NotFoundError(f"no included book is named {name!r}; this book includes {names}")
    return [found]


def _address(source: str) -> str:
    """A folder is named by its full path, as `git clone` records it."""
    folder = Path(os.path.expanduser(source))
    if not (source and os.path.isdir(folder)):
        return source
    folder = folder.resolve()
    if (folder / HIDDEN_BOOK / ".git").exists():
        return (folder / HIDDEN_BOOK).as_posix()
    around = find_repository(folder) if (folder / CONFIG_FILE).exists() else None
    return (around.work_tree if around else folder).as_posix()


def _checked_source(source: str, store: Store) -> str:
    if not source or source.startswith("-") or not source.isprintable():
        raise InvalidError(f"{source!r} is no repository's address; give a git URL or a folder")
    if re.match(r"\w+://[^/@]*:[^/]*@", source) or find_secrets(source):
        raise InvalidError(
            f"the address holds a password or a token, which {CONFIG_FILE} would publish; "
            "leave it out, and let git's credential helper supply it"
        )
    source = _address(source)
    if Path(source) in (store.git.repository.work_tree, personal_book()):
        raise InvalidError(f"{source} is read here already; include another book")
    return source


def _name_for(source: str) -> str:
    parts = (part.removesuffix(".git") for part in re.split(r"[/\\:]", source))
    return slug([part for part in ("book", *parts) if part not in ("", HIDDEN_BOOK)][-1])


def _pinned(writer: Writer, books: list[IncludedBook], dry_run: bool) -> IncludeReport:
    """The lock is taken only now, so that a slow network stops no agent."""
    changed = [book for book in books if book.outcome in ("added", "updated", "removed")]
    if dry_run or not changed:
        return IncludeReport(tuple(books))

    def plan(context: WriteContext) -> PlanResult:
        draft = context.draft
        if context.store.git.status([CONFIG_FILE]).changed:
            raise GitError(
                f"{draft.layout.root / CONFIG_FILE} has uncommitted edits; take them in with "
                "`skillbook commit`, or discard them, and try again"
            )
        pins = {book.name: _pin(book) for book in changed}
        draft.changes.write(CONFIG_FILE, with_pins(draft.layout.read(CONFIG_FILE) or b"", pins))
        return PlanResult([], "; ".join(map(_subject, changed)))

    written = writer.alone.write("include", plan, judges_text=False)
    if not written.ok:
        raise InvalidError(written.results[0].reason)
    return IncludeReport(tuple(books), written.commit)


def _subject(book: IncludedBook) -> str:
    if book.outcome == "removed":
        return f"Stop including {book.name}"
    return f"Include {book.name} at {book.commit[:10]}"


def _pin(book: IncludedBook) -> Pin | None:
    pin = {"source": book.source, "commit": book.commit, "branch": book.branch}
    return None if book.outcome == "removed" else pin
