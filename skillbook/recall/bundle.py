"""Read the files in a skill's folder, without following a path or a link out of it."""

import logging
import os
import posixpath
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from skillbook.domain.skill import Skill
from skillbook.errors import InvalidError, NotFoundError
from skillbook.git.changes import TEMPORARY_SUFFIX
from skillbook.store.catalog import Catalog
from skillbook.store.layout import NEVER_SKILLS, Layout

_MOST_BYTES = 16 * 1024 * 1024


def bundled_files(layout: Layout, skill: Skill) -> tuple[str, ...]:
    return tuple(_bundle(layout.root / skill.path))


def rejected_files(catalog: Catalog, skill: Skill) -> dict[str, list[str]]:
    """The bundled files that have rejected wording, each with the IDs of those tombstones."""
    found = {}
    search = catalog.rejected_wording
    for name, path in _bundle(catalog.layout.root / skill.path).items() if search else ():
        with suppress(OSError):  # What cannot be read is not served either.
            if path.stat().st_size <= _MOST_BYTES and (
                ids := search.in_file(skill, path.read_bytes())
            ):
                found[name] = ids
    return found


def servable_files(catalog: Catalog, skill: Skill) -> tuple[str, ...]:
    rejected = rejected_files(catalog, skill)
    for name, tombstones in rejected.items():
        warn_of_rejected(skill, name, tombstones[0])
    return tuple(name for name in bundled_files(catalog.layout, skill) if name not in rejected)


def warn_of_rejected(skill: Skill, name: str, tombstone: str) -> None:
    logging.getLogger("skillbook").warning(
        "%s/%s is withheld, because it has the wording of the tombstone %s; take that out, run "
        "`skillbook commit`, or allow it with `skillbook approve %s`",
        *(posixpath.dirname(skill.path), name, tombstone, skill.name),
    )


def read_bundled(layout: Layout, skill: Skill, name: str) -> bytes:
    main = layout.root / skill.path
    name = posixpath.normpath(name.replace("\\", "/"))
    if PureWindowsPath(name).anchor or name.split("/")[0] == "..":
        raise InvalidError(f"{name!r} is outside {skill.name}; give a path within its folder")
    if name.lower() == "skill.md":
        main, name = Path(layout.place(skill.path)), main.name
    path = _inside(main.parent, name)
    if path is None:
        files = ", ".join(("SKILL.md", *bundled_files(layout, skill)[:30]))
        raise NotFoundError(f"{skill.name} has no file {name!r} inside its folder; it has {files}")
    if path.stat().st_size > _MOST_BYTES:
        folder = posixpath.dirname(skill.path)
        raise InvalidError(f"{name} is over the 16 MB limit; read it from {folder} yourself")
    return path.read_bytes()


def read_folder(layout: Layout, skill: Skill) -> dict[str, bytes]:
    """Every file by its name in the folder, the main one as SKILL.md."""
    paths = {**_bundle(layout.root / skill.path), "SKILL.md": Path(layout.place(skill.path))}
    if sum(path.stat().st_size for path in paths.values()) > _MOST_BYTES:
        raise InvalidError(f"the files of {skill.name} are together over the 16 MB limit")
    return {name: path.read_bytes() for name, path in paths.items()}


def _bundle(main: Path) -> dict[str, Path]:
    found = {}
    for folder, inner, names in os.walk(main.parent):
        inner[:] = {*inner} - NEVER_SKILLS
        for name in (Path(folder, name).relative_to(main.parent).as_posix() for name in names):
            if name != main.name and (path := _inside(main.parent, name)):
                found[name] = path
    return dict(sorted(found.items()))


def _inside(folder: Path, name: str) -> Path | None:
    try:
        path = (folder / name).resolve(strict=True)
        parts = path.relative_to(folder).parts
    except (OSError, RuntimeError, ValueError):
        return None
    # Judged where it leads, and in any letter case, because some file systems ignore case.
    hidden = path.name.endswith(TEMPORARY_SUFFIX) or NEVER_SKILLS & {*map(str.lower, parts)}
    return path if path.is_file() and not hidden else None
