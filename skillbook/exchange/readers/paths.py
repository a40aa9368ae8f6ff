"""Find the entries at a path: in one file, or in all that a folder or a ZIP holds."""

import logging
import posixpath
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from skillbook.domain.naming import slug
from skillbook.errors import InvalidError, NotFoundError
from skillbook.exchange.import_entry import ImportEntry
from skillbook.exchange.readers import file_tree, formats
from skillbook.exchange.readers.file_tree import FileTree, SourceFile
from skillbook.exchange.readers.rule_files import RuleFiles
from skillbook.exchange.readers.skill_folder import read_skill
from skillbook.git.changes import Blob

_READS = (
    "ACE playbook text, the files of ace-framework and Aegis, folders and ZIPs of skills, "
    "CLAUDE.md, AGENTS.md and Cursor rules"
)
_log = logging.getLogger("skillbook")


def read_path(path: Path, project: Path | None = None) -> Iterator[ImportEntry]:
    if not path.exists():
        raise NotFoundError(f"{path} does not exist; name a file, a folder or a ZIP")
    if path.is_dir():
        tree, rules = file_tree.folder_tree(path), RuleFiles(path, project)
        yield from _read_tree(tree, path.resolve().name, str(path), rules)
    elif _is_zip(path):
        with file_tree.zip_tree(path, str(path)) as tree:
            yield from _read_tree(tree, path.stem, str(path))
    elif path.name.lower() == "skill.md":
        yield _read_lone_skill(path)
    else:
        yield from _read_named(path, RuleFiles(path, project))


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() in (".zip", ".skill") or (
        path.is_file() and zipfile.is_zipfile(path)
    )


def _read_named(path: Path, rules: RuleFiles) -> Iterable[ImportEntry]:
    text = _text_of(file_tree.disk_file(path), str(path))
    if not text.strip():
        raise InvalidError(f"{path} is empty; check that it was saved")
    entries = rules.read(path, path.name, text, named=True)
    if entries is None:
        raise InvalidError(f"{path} is not a playbook. Import reads {_READS}; `learn` reads runs")
    return entries


def _read_lone_skill(path: Path) -> ImportEntry:
    """A SKILL.md among someone's downloads does not make them all its bundled files."""
    folder = path.absolute().parent
    entry = _read_skill({path.name: file_tree.disk_file(path)}, path.name, folder.name)
    if not entry.text or len(list(folder.iterdir())) == 1:
        return entry
    states_name = b"name:" in path.read_bytes()[:1000].replace(b"\0", b"")
    if states_name and entry.text.front["name"] == slug(folder.name):
        return _read_skill(file_tree.folder_tree(folder), path.name, folder.name)
    note = "the files beside it are left out; to bundle them, import its folder"
    return replace(entry, notes=(*entry.notes, note))


def _read_tree(
    tree: FileTree, name: str, shown: str, rules: RuleFiles | None = None
) -> Iterator[ImportEntry]:
    mains = {posixpath.dirname(p): p for p in tree if posixpath.basename(p).lower() == "skill.md"}
    bundles: dict[str | None, FileTree] = {}
    for path, file in tree.items():
        bundles.setdefault(_owner(path, mains), {})[path] = file
    for folder, main in mains.items():
        entry = _read_skill(bundles[folder], main, posixpath.basename(folder) or name)
        if entry.text and entry.text.metadata.get("written-by") == "skillbook install":
            _log.warning("%s is left out, because `skillbook install` wrote it", main)
        else:
            yield entry
    loose, others = bundles.get(None, {}), []
    for path, file in loose.items():
        entries = _read_loose(path, file, rules)
        others += [path] if entries is None else []
        yield from entries or ()
    if not mains and len(others) == len(loose):
        raise InvalidError(f"{shown} holds no skill and no playbook. Import reads {_READS}")
    if others := [path for path in others if not (rules and rules.has_read(loose[path].on_disk))]:
        some = ", ".join(others[:5]) + (f" and {len(others) - 5:,} more" if others[5:] else "")
        _log.warning(
            "these files are left out, as they are neither playbooks nor part of a skill: %s", some
        )


def _owner(path: str, mains: dict[str, str]) -> str | None:
    """The nearest skill above a file. Agents load a nested skill, so it too must pass the gate."""
    while path:
        path = posixpath.dirname(path)
        if path in mains:
            return path
    return None


def _read_loose(path: str, file: SourceFile, rules: RuleFiles | None) -> list[ImportEntry] | None:
    """Only a file that is meant for this is an error if it cannot be read."""
    text = ""
    try:
        if file.on_disk and path.lower().endswith((".zip", ".skill")):
            with file_tree.zip_tree(file.on_disk, path) as tree:
                entries = list(_read_tree(tree, Path(path).stem, path))
            return [replace(entry, source=f"{path}/{entry.source}") for entry in entries]
        if not formats.may_hold_lessons(path):
            return None
        text = _text_of(file, path)
        if rules and file.on_disk:
            return rules.read(file.on_disk, path, text, named=False)
        found = formats.read_text(text, path, named=False)
        return None if found is None else list(found)
    except InvalidError as error:
        if not formats.is_meant_as_playbook(path, text) and file.size:
            return None
        return [ImportEntry(source=path, fault=str(error))]


def _read_skill(bundle: FileTree, main: str, folder_name: str) -> ImportEntry:
    try:
        source = _text_of(bundle[main], main)
        files, notes = _bundled(bundle, main)
    except InvalidError as error:
        return ImportEntry(source=main, fault=str(error))
    return read_skill(source, main, folder_name, files, notes)


def _bundled(bundle: FileTree, main: str) -> tuple[dict[str, Blob], list[str]]:
    if sum(file.size for file in bundle.values()) > file_tree.ZIP_BYTES:
        limit = file_tree.ZIP_BYTES // file_tree.MEGABYTE
        raise InvalidError(f"its files are over the limit of {limit} MB; move the large ones out")
    start = main.rfind("/") + 1
    inside = {path[start:]: file for path, file in bundle.items() if path != main}
    folders = {parent.as_posix().casefold() for name in inside for parent in Path(name).parents}
    files, notes, seen = {}, [], {"skill.md", *folders}
    for name, file in inside.items():
        if not file_tree.is_portable(name) or name.casefold() in seen:
            raise InvalidError(
                f"its file {name!r} has a name that git or some systems refuse; rename that file"
            )
        seen.add(name.casefold())
        try:
            files[name] = file.read()
        except InvalidError as error:
            if file.size:
                raise InvalidError(f"its file {name} {error}") from None
            notes.append(f"{name} is left out: it {error}")
    return files, notes


def _text_of(file: SourceFile, name: str) -> str:
    try:
        return formats.decode(file.read().data, name)
    except InvalidError as error:
        raise InvalidError(f"{name} {error}") from None
