"""The `purge` command: count what holds a text, ask if need be, and remove it."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from skillbook.curation.purge import history as past
from skillbook.curation.purge.checkout import (
    Checkout,
    File,
    clean_local_data,
    files_holding,
    skills_among,
)
from skillbook.curation.writer import Writer
from skillbook.domain.ids import random_token
from skillbook.errors import GitError, InvalidError
from skillbook.git.remote import Remote
from skillbook.store.publishing import choose_remote
from skillbook.store.purging.files import FileCleaner, notes_folder, texts_in
from skillbook.store.purging.notes import PurgeNote, read_notes
from skillbook.store.purging.spellings import REPLACEMENT, Spellings
from skillbook.store.store import Store
from skillbook.text.plural import count

_SHORTEST, _LONGEST = 4, 10_000
_SHORTEST_UNASKED = 8
_MANY_SKILLS, _MANY_SKILLS_FOR_PLAIN_WORDS = 20, 3


@dataclass(frozen=True, slots=True)
class PurgeReport:
    """It never holds the text."""

    files: tuple[str, ...] = ()
    """The book's files that held the text, by their new paths."""
    skills: int = 0
    local_files: int = 0
    """Caches, quotes and logs of this clone."""
    in_history: int = 0
    """With `history`, the versions of files and the commit messages that held it."""
    question: str | None = None
    """What a person must confirm, if anything."""
    commit: str | None = None
    backup: str | None = None
    """A git bundle of the history as it was."""
    publish: tuple[str, ...] = ()
    """The commands that replace the remote's history."""

    @property
    def found(self) -> bool:
        return bool(self.files or self.local_files or self.in_history)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def purge(writer: Writer, text: str, *, history: bool, dry_run: bool, yes: bool) -> PurgeReport:
    store, text = writer.store, text.removeprefix("\ufeff").replace("\r\n", "\n").strip()
    _refuse(writer, text, history)
    with writer.locked() as locked:
        store.refuse_if_unwritable()
        checkout, finder = Checkout(store), FileCleaner(store.layout, text)
        held = files_holding(finder, checkout.files())
        old = files_holding(finder, past.files_in_history(store.git, "--all")) if history else []
        cleaner = FileCleaner(store.layout, text, skills_among(store, held + old))
        checkout.changes(cleaner)
        report = PurgeReport(
            tuple(sorted({cleaner.clean(*f)[0] for f in files_holding(cleaner, checkout.files())})),
            len(skills_among(store, held)),
            clean_local_data(store, cleaner, dry_run=True),
            len(old),
        )
        report = replace(report, question=_question(text, report))
        if dry_run or not report.found:
            return report
        if report.question and not yes:
            raise InvalidError(f"{report.question} Nothing was purged; confirm it with --yes.")
        backup = str(past.back_up(store.git)) if old else None
        note = _new_note(store, cleaner, held + old, bool(old))
        commit = checkout.commit(locked, cleaner, note)
        clean_local_data(store, cleaner)
        if not old:
            return replace(report, commit=commit)
        before = past.refs_of(store.git)
        past.rewrite_history(store, cleaner)
        publish = _publish_commands(store, before)
        return replace(report, commit=store.git.resolve("HEAD"), backup=backup, publish=publish)


def _refuse(writer: Writer, text: str, history: bool) -> None:
    store = writer.store
    if writer.actor().is_agent:
        raise InvalidError("only a person may purge a text; ask one to run `skillbook purge`")
    if not _SHORTEST <= len(text) <= _LONGEST:
        raise InvalidError(
            f"the text has {count(len(text), 'character')}, and purge takes {_SHORTEST} to "
            f"{_LONGEST:,}; give a shorter one with the words around it, and a longer one in parts"
        )
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise InvalidError("the text is not UTF-8; save it in a UTF-8 file, and use --file")
    spellings = Spellings(text)
    if spellings.replace(REPLACEMENT) != REPLACEMENT or spellings.pattern.search(REPLACEMENT):
        raise InvalidError("the text is part of the word that purge writes in its place")
    if history and store.in_tree:
        raise GitError(
            "this book shares its repository with a project, whose history skillbook never "
            "rewrites. Rotate the secret and purge it without --history. If the project's owners "
            "agree, they can then run `git filter-repo --sensitive-data-removal --replace-text "
            "FILE` in a fresh clone."
        )
    if history:
        past.refuse_unless_rewritable(store)
        if spellings.pattern.search(" ".join(past.refs_of(store.git))):
            raise GitError("the text is in the name of a branch or tag; rename that first")


def _question(text: str, report: PurgeReport) -> str | None:
    plain = text.replace(" ", "").isalpha()
    common = report.skills >= (_MANY_SKILLS_FOR_PLAIN_WORDS if plain else _MANY_SKILLS)
    counts = f"{count(len(report.files), 'file')} and {count(report.skills, 'skill')}"
    sentences = []
    if report.files and (common or len(text) < _SHORTEST_UNASKED):
        sentences.append(f"The text is short or common, and it is in {counts}.")
    if report.in_history:
        sentences.append("This rewrites the book's history, which every clone must then follow.")
    return " ".join(sentences) or None


def _new_note(
    store: Store, cleaner: FileCleaner, files: list[File], history: bool
) -> dict[str, bytes]:
    """Its path and content; nothing if an earlier purge has said as much."""
    layout, text = store.layout, cleaner.text
    passages = (passage for file in files for passage in texts_in(layout, *file))
    note = PurgeNote.of(text, passages, cleaner.skills, history=history)
    for earlier in read_notes(layout):
        covers = earlier.history >= history and {*earlier.places} >= {*note.places}
        if covers and earlier.length == note.length and earlier.is_about(text):
            return {}
    return {f"{notes_folder(layout)}/{random_token(14)}.json": note.to_json()} if files else {}


def _publish_commands(store: Store, before: dict[str, str]) -> tuple[str, ...]:
    git, commands = store.git, {}
    with suppress(GitError):  # There is no remote.
        remote = choose_remote(git, store.layout, None, None)
        ref = f"refs/remotes/{remote.name}/{remote.branch}"
        commands[ref] = past.push_command(remote, "HEAD", before.get(ref))
    for ref, commit in past.refs_of(git).items():
        if ref.startswith("refs/remotes/") and commit != before.get(ref) and ref not in commands:
            remote = Remote(git, *ref.split("/", 3)[2:])
            commands[ref] = past.push_command(remote, ref, before.get(ref))
    return tuple(commands.values())
