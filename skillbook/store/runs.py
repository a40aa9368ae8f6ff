"""The note that a book keeps of each run it has learned from. Transcripts are never kept."""

import json
import logging
from typing import Any

from skillbook.model.ids import random_token
from skillbook.store.catalog import Catalog
from skillbook.store.draft import Draft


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
    for path, note in catalog.parse_cache.parsed(layout.root, paths, parse).items():
        if isinstance(note, dict) and isinstance(note.get("key"), str):
            notes[path] = note
        else:
            logging.getLogger("skillbook").warning(
                "%s is not a note of a run; mend it from git history, or delete it", path
            )
    return notes


def write_run_note(draft: Draft, note: dict[str, Any]) -> None:
    """Under a random name, so that two clones which learn the same run do not conflict."""
    text = json.dumps({**note, "delta": draft.id}, ensure_ascii=False, indent=2) + "\n"
    draft.changes.write(draft.layout.run(random_token(14)), text.encode(errors="backslashreplace"))
