"""Let a long-running process keep its catalog of a large book, and read only what has changed."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from skillbook.files import FileStamp, stamp_if_any
from skillbook.store.catalog import Catalog
from skillbook.store.layout import Layout, join

# A smaller book is read again on each call, which also notices hand edits of its evidence files.
_LARGE_BOOK = 300
# Checking each skill's file in a larger book takes longer than a search, so it is done less often.
_HUGE_BOOK = 2000
_SECONDS_BETWEEN_CHECKS = 1.0


class BookStamps(NamedTuple):
    """One of these changes with anything but an edit of a file by hand."""

    git_index: FileStamp | None
    skills: list[FileStamp | None]
    """These change when a skill comes or goes, the branch is switched or a write is undone."""
    waiting: list[FileStamp | None]

    @classmethod
    def of(cls, layout: Layout, git_dir: Path) -> "BookStamps":
        def stamps(folders: Iterable[str]) -> list[FileStamp | None]:
            return [stamp_if_any(f"{layout.root}/{folder}") for folder in folders]

        index, *marks = (
            stamp_if_any(f"{git_dir}/{name}") for name in ("index", "HEAD", "skillbook/undone")
        )
        skills = stamps((*layout.live_roots, *map(layout.folder, ("tombstones", "archive"))))
        return cls(index, marks + skills, stamps(map(layout.folder, ("unmerged", "inbox"))))


class CatalogCache:
    """Threads may share it, since a catalog that it has given out never changes."""

    def __init__(self, catalog: Catalog, stamps: BookStamps, checked_at: float) -> None:
        """Take the stamps before the catalog reads anything."""
        self.catalog, self.stamps, self._checked_at = catalog, stamps, checked_at
        self._has_other_folders: bool | None = None

    def holds_for(self, layout: Layout) -> bool:
        """Whether to update this catalog rather than read a new one."""
        is_large = self.catalog.is_scanned and len(self.catalog.main_files) >= _LARGE_BOOK
        return is_large and layout.config is self.catalog.layout.config

    def refreshed(
        self, layout: Layout, stamps: BookStamps, written: set[str] | None, among: int = 0
    ) -> "CatalogCache":
        """`written` has the files that commits have changed meanwhile, if that is known."""
        catalog, now = self.catalog, time.monotonic()
        if written is None or layout is not catalog.layout or stamps.skills != self.stamps.skills:
            return CatalogCache(catalog.updated(layout), stamps, now)
        is_huge = max(len(catalog.main_files), among) > _HUGE_BOOK
        is_due = not is_huge or now - self._checked_at >= _SECONDS_BETWEEN_CHECKS
        changed = written | self._edited() if is_due else written
        if any(catalog.comes_or_goes(path) for path in changed):
            return CatalogCache(catalog.updated(layout), stamps, now)
        if changed or stamps != self.stamps:
            catalog = catalog.updated(layout, changed)
        cache = CatalogCache(catalog, stamps, now if is_due else self._checked_at)
        cache._has_other_folders = self._has_other_folders
        return cache

    def _edited(self) -> set[str]:
        catalog = self.catalog
        if self._has_other_folders is None:
            self._has_other_folders = _has_other_folders(catalog)
        edited = catalog.changed_among(catalog.main_files)
        if self._has_other_folders:
            edited |= {path for path, _ in catalog.layout.main_files()} - catalog.main_files.keys()
        return edited


def _has_other_folders(catalog: Catalog) -> bool:
    """A skill could appear inside a folder that is no skill, and change no stamp."""
    layout, skills = catalog.layout, {path.rpartition("/")[0] for path in catalog.main_files}
    others = (join(root, name) for root in layout.live_roots for name in layout.names_in(root))
    return any(path not in skills and layout.is_folder(path) for path in others)
