"""Let a long-running reader keep its catalog of a large book for as long as nothing changes."""

import posixpath
import time
from functools import cached_property

from skillbook.files import FileStamp, file_stamp
from skillbook.store.catalog import Catalog
from skillbook.store.layout import join

# A smaller book is simply read again each time.
_LARGE_BOOK = 300
# Looking at every file of a still larger one takes longer than a search.
_HUGE_BOOK = 2000
_SECONDS_BETWEEN_LOOKS = 1.0


class CatalogCache:
    """Whatever git or skillbook changes shows at once, in `signs`. Hand edits are looked for."""

    def __init__(self, catalog: Catalog, signs: list[str]) -> None:
        self.catalog = catalog
        layout = catalog.layout
        shelves = map(layout.folder, ("tombstones", "archive", "unmerged", "inbox"))
        folders = (f"{layout.root}/{folder}" for folder in (*layout.live_roots, *shelves))
        self._signs = _stamps([*signs, *folders])
        self._looked_at = time.monotonic()

    def is_current(self) -> bool:
        size = len(self.catalog.stamps) if self.catalog.is_scanned else 0
        if size < _LARGE_BOOK or _stamps(list(self._signs)) != self._signs:
            return False
        if size > _HUGE_BOOK and time.monotonic() - self._looked_at < _SECONDS_BETWEEN_LOOKS:
            return True
        started = time.monotonic()
        try:
            stamps = self.catalog.stamps
            if self._has_nests or list(map(file_stamp, stamps)) != list(stamps.values()):
                return False
        except OSError:
            return False
        self._looked_at = started
        return True

    @cached_property
    def _has_nests(self) -> bool:
        """A skill could appear inside such a folder and change no stamp."""
        layout, prefix = self.catalog.layout, f"{self.catalog.layout.root}/"
        skills = {posixpath.dirname(path).removeprefix(prefix) for path in self.catalog.stamps}
        others = (join(root, n) for root in layout.config.skills for n in layout.names_in(root))
        return any(path not in skills and (layout.root / path).is_dir() for path in others)


def _stamps(paths: list[str]) -> dict[str, FileStamp | None]:
    stamps: dict[str, FileStamp | None] = dict.fromkeys(paths)
    for path in paths:
        try:
            stamps[path] = file_stamp(path)
        except OSError:
            continue
    return stamps
