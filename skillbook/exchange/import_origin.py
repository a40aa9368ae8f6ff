"""Where an import comes from: whether that is the user's own project, and what to call it."""

import hashlib
import os
from functools import cached_property
from pathlib import Path

from skillbook.exchange.import_entry import ImportEntry
from skillbook.git.repository import find_repository
from skillbook.git.runner import Git
from skillbook.stale.checkout import checkout_for
from skillbook.store.layout import NEVER_SKILLS
from skillbook.store.locate import HIDDEN_BOOK
from skillbook.store.store import Store

_HASHED = "#"


class ImportOrigin:
    def __init__(self, store: Store, path: Path, file: str, namespace: str | None) -> None:
        self._path, self._namespace = path.resolve(), namespace
        self.file = file
        """The path's last part, as it may be shown."""
        is_hidden, checkout = store.root.name == HIDDEN_BOOK, checkout_for(store, {})
        self.project = (
            checkout.repository.work_tree if checkout else store.root.parent if is_hidden else None
        )
        tops = (checkout.repository.main_work_tree, self.project) if checkout else (self.project,)
        self._serves_one = any(top and store.root.is_relative_to(top) for top in tops)
        self.name = self.name_of(self._path)
        self.is_lasting = not self.name.startswith(_HASHED)
        """The name means this very file, in every clone."""

    def name_of(self, file: Path) -> str:
        """Its path in the project. Any other path is hashed, since it tells of this machine."""
        if self.project and self._serves_one and self._holds(file) and not self._namespace:
            return file.relative_to(self.project).as_posix()
        place = os.fsencode(f"{file}\0{self._namespace}")
        return _HASHED + hashlib.sha256(place).hexdigest()[:16]

    def may_exist(self, name: str) -> bool:
        return name.startswith(_HASHED) or not self.project or os.path.exists(self.project / name)

    def is_own(self, entry: ImportEntry) -> bool:
        """The project's rule or committed skill. A playbook's lessons were written by a model."""
        if entry.rules_file:
            return self._holds(entry.rules_file)
        is_plain_skill = (
            entry.text and not any(entry.counters) and "helpful" not in entry.text.metadata
        )
        file = self._path / entry.source if self._path.is_dir() else self._path
        return bool(is_plain_skill) and file in self._committed

    def _holds(self, file: Path) -> bool:
        """Not what lies in a dependency, or in another repository inside the project."""
        if not (self.project and file.is_relative_to(self.project)):
            return False
        around = find_repository(file)
        is_nested = around and around.work_tree != self.project
        return not is_nested and {*file.relative_to(self.project).parts}.isdisjoint(NEVER_SKILLS)

    @cached_property
    def _committed(self) -> set[Path]:
        if not (self.project and self._holds(self._path) and find_repository(self.project)):
            return set()
        listed = Git(self.project).fields("ls-files", "-z", "--", str(self._path))
        return {self.project / name for name in listed}
