"""Let a long-running process keep its catalog of a large book for as long as nothing changes."""

import posixpath
import time
from functools import cached_property

from skillbook.files import FileStamp, file_stamp
from skillbook.store.catalog import Catalog
from skillbook.store.layout import join

# A smaller book is read again on each call, which also notices hand edits of its evidence files.
_LARGE_BOOK = 300
# Checking each skill's file in a larger book takes longer than a search, so it is done less often.
_HUGE_BOOK = 2000
_SECONDS_BETWEEN_CHECKS = 1.0


class CatalogCache:
    """Any change by git or skillbook touches a `watched` path. A hand edit shows in its file."""

    def __init__(self, catalog: Catalog, watched: list[str]) -> None:
        self.catalog = catalog
        layout = catalog.layout
        others = map(layout.folder, ("tombstones", "archive", "unmerged", "inbox"))
        folders = (f"{layout.root}/{folder}" for folder in (*layout.live_roots, *others))
        self._watched = _stamps([*watched, *folders])
        self._checked_at = time.monotonic()

    def is_current(self, among: int = 0) -> bool:
        size = len(self.catalog.stamps) if self.catalog.is_scanned else 0
        if size < _LARGE_BOOK or _stamps(list(self._watched)) != self._watched:
            return False
        is_huge = max(size, among) > _HUGE_BOOK
        if is_huge and time.monotonic() - self._checked_at < _SECONDS_BETWEEN_CHECKS:
            return True
        started = time.monotonic()
        try:
            stamps = self.catalog.stamps
            if self._has_other_folders or list(map(file_stamp, stamps)) != list(stamps.values()):
                return False
        except OSError:
            return False
        self._checked_at = started
        return True

    @cached_property
    def _has_other_folders(self) -> bool:
        """A skill could appear inside a folder that is no skill, and change no stamp."""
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
