"""Read the entries in `inbox/`, which wait for a person."""

import logging
from typing import Any

from skillbook.domain.inbox_entry import InboxEntry
from skillbook.errors import InvalidError
from skillbook.store.layout import Layout
from skillbook.store.parse_cache import ParseCache


def read_inbox(layout: Layout, cache: ParseCache) -> dict[str, InboxEntry]:
    """By path. Every write of a text looks at the inbox, so its plain entries are cached."""
    fresh: dict[str, InboxEntry] = {}

    def parse(path: str) -> dict[str, Any] | str | None:
        try:
            fresh[path] = entry = InboxEntry.from_yaml(layout.read(path) or b"")
        except InvalidError as error:
            return str(error)
        return None if entry.files else entry.to_dict()

    paths = [path for path in layout.files_in(layout.folder("inbox")) if path.endswith(".yaml")]
    entries = {}
    for path, fields in cache.parsed(layout.place, paths, parse).items():
        if fields is None and path not in fresh:
            fields = parse(path)
        if isinstance(fields, str):
            logging.getLogger("skillbook").warning("%s %s", path, fields)
        else:
            entries[path] = fresh.get(path) or InboxEntry(**fields)
    return entries
