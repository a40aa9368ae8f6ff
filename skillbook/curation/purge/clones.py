"""Keep a purged text from coming back through `sync`, whichever clone purged it.

A clone that still has the text finds it in its own files by the purge's note, and then purges it
as the first clone did.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from skillbook.curation.purge import history as past
from skillbook.curation.purge.checkout import (
    Checkout,
    File,
    clean_local_data,
    files_holding,
    skills_among,
)
from skillbook.curation.writer import LockedWriter
from skillbook.errors import GitError
from skillbook.git.remote import Remote
from skillbook.store.purging.files import FileCleaner, notes_folder, texts_in
from skillbook.store.purging.notes import PurgeNote, parse_notes
from skillbook.store.store import Store


@contextmanager
def without_purged_texts(
    locked: LockedWriter, remote: Remote, fetched: str | None
) -> Iterator[str | None]:
    """Surrounds the merge of `fetched`, and gives the commit to merge in its place."""
    store, git = locked.writer.store, locked.writer.store.git
    theirs, cleaners = fetched, []
    for cleaner, history in _texts_present(store, fetched):
        cleaners.append(cleaner)
        if history and not store.in_tree:
            theirs = _rewrite(locked, cleaner, theirs)
        elif Checkout(store).commit(locked, cleaner, {}):
            _warn("a text that was purged from the book is now out of this clone's files too")
    yield theirs
    for cleaner in cleaners:
        if not git.unfinished():
            Checkout(store).commit(locked, cleaner, {})
        clean_local_data(store, cleaner)
    if theirs != fetched:
        raise GitError(
            f"{remote} still has the history from before a purge. Its lessons and votes are "
            "merged here without the purged text, and nothing was pushed. To replace its "
            f"history, run:\n  {past.push_command(remote, 'HEAD', fetched)}"
        )


def _texts_present(store: Store, fetched: str | None) -> list[tuple[FileCleaner, bool]]:
    """Each purged text that either side brings, and whether it must leave the history."""
    git, layout = store.git, store.layout
    ours = _notes_at(store, "HEAD") | _notes_at(store, git.resolve(layout.config.trunk))
    notes = ours | _notes_at(store, fetched)
    if not notes:
        return []
    files = list(past.files_in_history(git, f"HEAD...{fetched}" if fetched else "HEAD"))
    if notes != ours:
        files += Checkout(store).files()
    if any(note.history for note in notes - ours):
        files += past.files_in_history(git, "--all", f"^{fetched}")
    passages = {passage: None for file in files for passage in texts_in(layout, *file)}
    found: dict[str, tuple[str, list[PurgeNote]]] = {}
    for note in sorted(notes, key=lambda note: note.salt):
        if text := note.find_in(passages):
            found.setdefault(text.lower(), (text, []))[1].append(note)
    return [
        (_cleaner(store, text, its_notes, files), any(note.history for note in its_notes))
        for text, its_notes in found.values()
    ]


def _notes_at(store: Store, commit: str | None) -> set[PurgeNote]:
    tree = store.git.tree(commit, [notes_folder(store.layout)]) if commit else {}
    blobs = store.git.blobs(entry.sha for entry in tree.values())
    return set(parse_notes({path: blobs.get(entry.sha, b"") for path, entry in tree.items()}))


def _cleaner(store: Store, text: str, notes: list[PurgeNote], files: list[File]) -> FileCleaner:
    own = skills_among(store, files_holding(FileCleaner(store.layout, text), iter(files)))
    return FileCleaner(store.layout, text, own.union(*(note.skills for note in notes)))


def _rewrite(locked: LockedWriter, cleaner: FileCleaner, fetched: str | None) -> str | None:
    """Gives the fetched commit, rewritten if the remote's history has the text."""
    store, git = locked.writer.store, locked.writer.store.git
    finder = FileCleaner(store.layout, cleaner.text)

    def holds_text(*revisions: str) -> bool:
        return bool(files_holding(finder, past.files_in_history(git, *revisions)))

    keep = None if not fetched or holds_text(fetched) else fetched
    if keep and not holds_text("--all", f"^{keep}"):
        return fetched
    past.refuse_unless_rewritable(store)
    if holds_text("--branches", "--tags"):
        _warn(
            "a text was purged from the book's history, so this clone's history is rewritten too, "
            f"with its own commits kept. Delete the backup {past.back_up(git)} once all is well, "
            "because it holds the text"
        )
    names = [ref for ref, commit in past.refs_of(git).items() if commit == fetched]
    cleaned = Checkout(store).commit(locked, cleaner, {})
    past.rewrite_history(store, cleaner, keep)
    if cleaned and not git.attempt("diff-tree", "--quiet", "HEAD^", "HEAD").returncode:
        git.output("update-ref", "HEAD", "HEAD^", env=git.identity)  # It is empty now.
    return git.resolve(names[0]) if names else fetched


def _warn(message: str) -> None:
    logging.getLogger("skillbook").warning("%s", message)
