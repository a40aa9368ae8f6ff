"""The notes that a book keeps of the runs it has learned from. Transcripts are never kept.

Each part of a resumed session has a note of its own, and all of them share one key.
"""

import json
import logging
from pathlib import Path
from typing import Any

from skillbook.domain.ids import random_token
from skillbook.files import write_atomically
from skillbook.store.catalog import Catalog
from skillbook.store.draft import Draft
from skillbook.store.store import Store


def read_run_notes(catalog: Catalog) -> dict[str, dict[str, Any]]:
    """By path."""
    layout = catalog.layout

    def parse(path: str) -> Any:
        try:
            return json.loads(layout.read(path) or b"")
        except ValueError:
            return None

    paths = (path for path in layout.files_in(layout.folder("runs")) if path.endswith(".json"))
    notes = {}
    for path, note in catalog.parse_cache.parsed(layout.place, paths, parse).items():
        if isinstance(note, dict) and isinstance(note.get("key"), str):
            notes[path] = note
        else:
            logging.getLogger("skillbook").warning(
                "%s is not a note of a run; restore it from git history, or delete it", path
            )
    return notes


def write_run_note(draft: Draft, note: dict[str, Any]) -> None:
    """Under a random name, so that two clones which learn the same run do not conflict."""
    text = json.dumps({**note, "delta": draft.id}, ensure_ascii=False, indent=2) + "\n"
    draft.changes.write(draft.layout.run(random_token(14)), text.encode(errors="backslashreplace"))


def notes_by_run(catalog: Catalog) -> dict[str, dict[str, Any]]:
    """One note for each key, with the results of all its parts."""
    runs: dict[str, dict[str, Any]] = {}
    for note in sorted(read_run_notes(catalog).values(), key=lambda note: str(note.get("at"))):
        earlier = runs.get(note["key"], {})
        listed = (each.get("results") for each in (earlier, note))
        results = [result for each in listed if isinstance(each, list) for result in each]
        outcome = note if note.get("outcome") in ("success", "failed") else earlier or note
        latest = {field: outcome.get(field) for field in ("outcome", "outcome_source")}
        runs[note["key"]] = note | earlier | latest | {"results": results}
    return runs


def all_notes(store: Store) -> list[dict[str, Any]]:
    """The book's notes, and this machine's notes on what led to no commit."""
    notes = list(read_run_notes(store.catalog()).values())
    keys = {note["key"] for note in notes}  # `undo` takes a session back whole.
    local = map(_read_local, (store.shared_cache / "sessions-read").glob("*.json"))
    return [*notes, *(note for note in local if note.get("key") in keys or note.get("alone"))]


def queued_notes(store: Store) -> list[dict[str, Any]]:
    """One for each run that was learned into the queue."""
    if store.with_queue() is store:
        return []
    notes, queued = read_run_notes(store.queue.catalog()), store.queue.layout.queued
    return list({note["key"]: note for path, note in notes.items() if path in queued}.values())


def save_local_note(store: Store, note: dict[str, Any]) -> None:
    """For a part of a session that led to nothing, and so is worth no commit."""
    file = store.shared_cache / "sessions-read" / f"{random_token(14)}.json"
    write_atomically(file, json.dumps(note).encode())


def with_quotes(
    store: Store, skill_id: str, runs: tuple[dict[str, Any], ...]
) -> tuple[dict[str, Any], ...]:
    """The runs behind a lesson, each with the person's words if this machine has them."""
    quotes = _read_local(_quotes_file(store, skill_id)) if runs else {}
    return tuple(r | {"quote": quotes[r["key"]]} if r.get("key") in quotes else r for r in runs)


def save_quote(store: Store, skill_id: str, run_key: str, quote: str) -> None:
    """Outside the book, because a person's words are not for everyone who can read that."""
    file = _quotes_file(store, skill_id)
    write_atomically(file, json.dumps(_read_local(file) | {run_key: quote}).encode())


def _quotes_file(store: Store, skill_id: str) -> Path:
    return store.shared_cache / "quotes" / f"{skill_id}.json"


def _read_local(file: Path) -> dict[str, Any]:
    try:
        fields = json.loads(file.read_bytes())
    except (FileNotFoundError, ValueError):  # A power cut can leave a renamed file empty.
        return {}
    return fields if isinstance(fields, dict) else {}
