"""Read the rules files of one import from disk, with the files that they include by `@file`."""

import logging
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skillbook.errors import InvalidError
from skillbook.exchange.import_entry import ImportEntry
from skillbook.exchange.readers import file_tree, formats
from skillbook.exchange.readers.rules import RulesPlace
from skillbook.exchange.rule_paths import included_names, looks_like_a_file
from skillbook.git.repository import find_repository

_log = logging.getLogger("skillbook")


class RuleFiles:
    """Each file is read once, however many links or `@` lines lead to it."""

    def __init__(self, named: Path, project: Path | None = None) -> None:
        start = named.resolve() if named.is_dir() else named.absolute().parent.resolve()
        if not project and (repository := find_repository(start)):
            project = repository.work_tree
        self._top = project if project and start.is_relative_to(project) else start
        self._seen: set[Path] = set()

    def read(self, file: Path, shown: str, text: str, *, named: bool) -> list[ImportEntry] | None:
        """None if it is no playbook."""
        if self.has_read(file):
            return []
        place = self._place(file.absolute().parent.resolve() / file.name)
        found = formats.read_text(text, shown, named=named, place=place)
        if found is None:
            return None
        entries = list(found)
        if formats.is_rules_file(shown) or any(entry.rules_file for entry in entries):
            self._seen.add(file.resolve())
            entries += self._included(file.resolve(), shown, text, place.governs)
        return entries

    def has_read(self, file: Path | None) -> bool:
        return bool(file and file.resolve() in self._seen)

    def _place(self, file: Path) -> RulesPlace:
        real = file.resolve() if file.resolve().is_relative_to(self._top) else file
        folder = real.parent.relative_to(self._top).as_posix()
        governs = formats.governed_folder(file.relative_to(self._top).as_posix())
        return RulesPlace(folder, governs, file.resolve())

    def _included(self, first: Path, shown: str, text: str, governs: str) -> Iterator[ImportEntry]:
        pending = [(first, shown, text)]
        for including, by, source in pending:
            for name in included_names(source):
                file = Path(os.path.realpath(including.parent / os.path.expanduser(name)))
                if file in self._seen or not (looks_like_a_file(name) or os.path.isfile(file)):
                    continue
                if why := self._why_not(file):
                    _log.warning("%s names @%s, which is not imported: %s", by, name, why)
                    continue
                self._seen.add(file)
                inner = file.relative_to(self._top).as_posix()
                try:
                    text = formats.decode(file_tree.disk_file(file).read().data, inner)
                    place = replace(self._place(file), governs=governs)
                    yield from formats.read_as_rules(text, inner, place)
                    pending.append((file, inner, text))
                except InvalidError as error:
                    yield ImportEntry(source=inner, fault=str(error))

    def _why_not(self, file: Path) -> str | None:
        if not file.is_relative_to(self._top):
            return f"it is outside {self._top}; if you want its rules, import it by name"
        if not os.path.isfile(file):
            return "there is no such file"
        is_prose = file.suffix.lower() in (".md", ".mdc", ".markdown", ".txt")
        if is_prose or formats.is_rules_file(file.name) or file.name.lower() == "readme":
            return None
        return "it is not Markdown or text"
