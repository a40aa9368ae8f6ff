"""Open a book's folder: its settings, its repository, its catalog and its write lock."""

import contextlib
import logging
import os
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from skillbook.domain.skill import PERSONAL, PROJECT
from skillbook.errors import GitError, SkillbookError
from skillbook.files import stamp_if_any
from skillbook.git.changes import read_blob
from skillbook.git.repository import find_repository
from skillbook.store.catalog import Catalog
from skillbook.store.catalog_cache import BookStamps, CatalogCache
from skillbook.store.layout import Layout, shard
from skillbook.store.locate import (
    CONFIG_FILE,
    INCLUDED_FOLDER,
    QUEUE_MARK,
    existing_personal_book,
    personal_book,
    queue_folder,
)
from skillbook.store.parse_cache import ParseCache
from skillbook.store.queue_files import QueuedLayout, QueueFiles
from skillbook.store.recent_commits import RecentCommits

if TYPE_CHECKING:
    from skillbook.git.runner import Git
    from skillbook.git.transaction import Transaction
    from skillbook.store.layers import LayeredCatalog

LINKS_FILE = "links.json"
"""In the local folder: the agents' folders that hold links to this book's skills."""

_LOCK_WAIT_SECONDS = 300
_ORPHAN_WAIT_SECONDS = 5


class Store:
    def __init__(self, root: Path, *, in_git: bool = True) -> None:
        self.root = root
        self.repository = find_repository(root) if in_git else None
        self._config_bytes = (root / CONFIG_FILE).read_bytes()
        self._layout = Layout.load(root)
        self.parse_cache = ParseCache(self.local_folder if self.repository else None)
        self._cached: CatalogCache | None = None
        self.layer: str = PERSONAL if root == personal_book() else PROJECT
        self._others: dict[tuple[str, Path], Store] = {}
        self._layered: LayeredCatalog | None = None

    @property
    def layout(self) -> Layout:
        """Follows the config file, so that a running server honours a change of policy."""
        current = (self.root / CONFIG_FILE).read_bytes()
        if current != self._config_bytes:
            self._layout, self._config_bytes = Layout.load(self.root), current
        return self._layout

    @cached_property
    def git(self) -> "Git":
        from skillbook.git.runner import Git

        return Git(self.root, self.repository)

    @cached_property
    def local_folder(self) -> Path:
        """For what belongs to this checkout of the book alone, and is never committed."""
        if not self.repository:
            import tempfile

            self._temporary = tempfile.TemporaryDirectory(prefix="skillbook-")
            return Path(self._temporary.name)
        inner = self.root.relative_to(self.repository.work_tree).as_posix()
        name = "book" if inner == "." else f"book-{self.root.name}-{shard(inner)}"
        return self.repository.git_dir / "skillbook" / name

    @property
    def in_tree(self) -> bool:
        nested = self.repository is not None and self.repository.work_tree != self.root
        return nested or self.layout.config.in_tree

    @property
    def shared_cache(self) -> Path:
        """For what is keyed by content, and so holds for every worktree."""
        return self.repository.common_dir / "skillbook" if self.repository else self.local_folder

    def catalog(self, among: int = 0) -> Catalog:
        """The skills as they are now. It recovers a killed write, and waits for no live one.

        `among` is the number of skills in all the layers that are read together.
        """
        if self.repository and self._journal_folder.exists():
            try:
                self._recover_killed_write()
            except SkillbookError as error:
                logging.getLogger("skillbook").warning("%s", error)
        cached, layout, now = self._cached, self.layout, time.monotonic()
        stamps = BookStamps.of(layout, self.repository.git_dir if self.repository else self.root)
        if cached and cached.holds_for(layout):
            written = self._commits.written_between(cached.stamps.git_index, stamps.git_index)
            cached = cached.refreshed(layout, stamps, written, among)
        else:
            cached = CatalogCache(self.new_catalog(), stamps, now)
        self._cached = cached
        return cached.catalog

    @cached_property
    def _commits(self) -> RecentCommits:
        return RecentCommits(self.local_folder)

    def new_catalog(self) -> Catalog:
        return Catalog(self.layout, self.parse_cache, self.layer)

    def layered_catalog(self) -> Catalog:
        """The skills of all layers and of the queue. With neither, this is `catalog()`."""
        if self.repository and self._journal_folder.exists():
            self.catalog()  # It recovers a killed write, which may have changed the includes.
        first = self.with_queue()
        if not (others := self.other_layers()):
            return first.catalog()
        from skillbook.store.layers import LayeredCatalog

        known = self._layered
        size = len(known.entries) if known and known.is_scanned else 0
        own, *rest = catalogs = tuple(store.catalog(size) for store in (first, *others))
        if not (known and known.layers == catalogs):
            self._layered = known = LayeredCatalog(own, rest)
        return known

    @cached_property
    def queue_folder(self) -> Path:
        return queue_folder(self.root, self.repository) if self.repository else self.local_folder

    @cached_property
    def queue(self) -> "QueueStore":
        return QueueStore(self)

    def with_queue(self) -> "Store":
        """The book as its own clone reads it. It is this store while nothing is queued."""
        has_queue = self.repository and os.path.exists(f"{self.queue_folder}/{QUEUE_MARK}")
        return self.queue if has_queue else self

    def other_layers(self) -> list["Store"]:
        """The personal book, then the included ones. One that cannot be read costs a warning."""
        if self.layer != PROJECT or not self.repository:
            return []
        personal = existing_personal_book()
        places = [(PERSONAL, personal)] if personal and personal != self.root else []
        places += [(i.name, self.included_folder(i.commit)) for i in self.layout.config.includes]
        return list(filter(None, (self._other_layer(*place) for place in places)))

    def of_layer(self, layer: str | None) -> "Store":
        """Where this machine's notes on a skill of that layer are kept."""
        personal = existing_personal_book() if layer == PERSONAL != self.layer else None
        return Store(personal) if personal else self

    def included_folder(self, commit: str) -> Path:
        repository = self.repository or self.git.repository
        return repository.common_dir / INCLUDED_FOLDER / commit

    def _other_layer(self, name: str, root: Path) -> "Store | None":
        try:
            if (name, root) not in self._others:
                self._others[name, root] = (
                    Store(root) if name == PERSONAL else IncludedStore(root, name)
                )
            store = self._others[name, root]
            return store if store.layout else None
        except (SkillbookError, OSError) as error:
            fetch = "this clone has no copy of it; run `skillbook include` to fetch it"
            logging.getLogger("skillbook").warning(
                "the book %r is left out: %s", name, error if name == PERSONAL else fetch
            )
            return None

    @contextlib.contextmanager
    def locked(self, wait: float = _LOCK_WAIT_SECONDS) -> Iterator["Transaction"]:
        """The one lock that covers a write. The system releases it if its holder dies."""
        import filelock

        from skillbook.git.journal import Journal
        from skillbook.git.transaction import Transaction

        git, journal = self.git, Journal(self._journal_folder)
        if wait and os.environ.get("SKILLBOOK_WRITING"):
            raise GitError("a hook of the book's own commit cannot write to it; change the hook")
        lock = filelock.FileLock(journal.folder.with_name("write.lock"))
        try:
            with lock.acquire(timeout=wait, poll_interval=0.01):
                if journal.exists():
                    Transaction(git, journal).recover()
                git.forget_old_config()
                run_hooks = self.layout.config.policy.run_hooks
                yield Transaction(git, journal, run_hooks=run_hooks, tell=self._commits.add)
        except filelock.Timeout:
            raise _BusyError(
                f"another skillbook has been writing to {self.root} for {wait:.0f} seconds; "
                "wait for it, or stop it"
            ) from None
        except OSError as error:
            raise SkillbookError(
                f"cannot write {error.filename or self.root}: {error.strerror or error}; "
                "check the free space and permissions, and try again"
            ) from error

    def refuse_if_unwritable(self) -> None:
        if what := self.git.unfinished():
            raise GitError(
                f"a git {what} is under way in {self.git.repository.work_tree}; finish or abort "
                "it first (`skillbook merge` resolves conflicts inside the book)"
            )
        if self.git.enabled("core.sparsecheckout"):
            listed = self.git.fields("ls-files", "-z", "-t", "--", *self.layout.own_paths)
            if missing := next((line[2:] for line in listed if line.startswith("S ")), None):
                raise GitError(
                    f"the sparse checkout leaves out {missing}, so a write could lose records; "
                    "bring in the book's folders with `git sparse-checkout add`"
                )

    def _recover_killed_write(self) -> None:
        """The lock can outlast a killed writer: a child that it was just starting shares it."""
        from skillbook.git.journal import Journal

        deadline = time.monotonic() + _ORPHAN_WAIT_SECONDS
        while True:
            with contextlib.suppress(_BusyError), self.locked(wait=0):
                return
            if not Journal(self._journal_folder).is_orphaned() or time.monotonic() > deadline:
                return
            time.sleep(0.01)

    @property
    def _journal_folder(self) -> Path:
        # One for the whole worktree, because books in one worktree share its index.
        return self.local_folder.parent / "pending"


class QueueStore(Store):
    """A book with its queued changes. A write adds to those, and leaves the checkout alone."""

    def __init__(self, book: Store) -> None:
        super().__init__(book.root)
        self.book, self.queue, self.parse_cache = book, self, book.parse_cache
        self.files = QueueFiles(self.queue_folder)
        self._known: tuple[object, QueuedLayout] | None = None

    @property
    def layout(self) -> QueuedLayout:
        layout, mark = self.book.layout, read_blob(self.queue_folder / QUEUE_MARK)
        index = f"{self.repository.git_dir if self.repository else self.root}/index"
        stamp = layout, mark, stamp_if_any(index)
        if not self._known or self._known[0] != stamp or self._known[1].is_outdated():
            self._known = stamp, self.files.over(layout)
        return self._known[1]

    def refuse_if_unwritable(self) -> None:
        """An agent may be corrected in the middle of a rebase too."""


class IncludedStore(Store):
    """The unpacked files of one commit of an included book. They never change."""

    def __init__(self, root: Path, name: str) -> None:
        super().__init__(root, in_git=False)
        self.layer = name
        self.parse_cache = ParseCache(root.with_suffix(".cache"))
        self._catalog = self.new_catalog()

    def catalog(self, among: int = 0) -> Catalog:
        return self._catalog


class _BusyError(GitError):
    pass
