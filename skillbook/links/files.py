"""Put a skill in an agent's folder: as a link, or as a marked copy where links are forbidden."""

import hashlib
import os
import shutil
from pathlib import Path

from skillbook.files import replace_file

_MARK = ".skillbook-copy"
"""In a copy: the digest that it had when it was made."""


def is_ours(place: Path, book: Path) -> bool:
    """Asked only of names that we linked. The user may have put a skill of their own there."""
    if place.is_symlink():
        return Path(os.path.realpath(place)).is_relative_to(book) or not place.exists()
    return (place / _MARK).is_file() and (place / _MARK).read_bytes() == _digest(place)


def put(place: Path, source: Path, *, relative: bool, may_copy: bool) -> None:
    """`place` is free or ours."""
    if place.is_symlink() and os.path.realpath(place) == os.path.realpath(source):
        return
    if not place.is_symlink() and place.is_dir() and _digest(place) == _digest(source):
        return
    remove(place)
    try:
        target = os.path.relpath(source, place.parent) if relative else source
        os.symlink(target, place, target_is_directory=True)
    except OSError:  # Windows allows links only in developer mode.
        if may_copy:
            _copy(source, place)


def remove(place: Path) -> None:
    if place.is_symlink():
        place.unlink()
    elif place.exists():
        shutil.rmtree(place)


def _copy(source: Path, place: Path) -> None:
    # Made outside the skills folder, where an agent would find half of it.
    draft = place.parent.with_name(".skillbook-tmp")
    remove(draft)
    try:
        for file in _files(source):
            (draft / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source / file, draft / file)
        (draft / _MARK).write_bytes(_digest(draft))
        replace_file(draft, place)
    finally:
        remove(draft)


def _files(folder: Path) -> list[Path]:
    found = (Path(top, name) for top, _, names in os.walk(folder) for name in names)
    return sorted(
        file.relative_to(folder)
        for file in found
        if not (file.is_symlink() or file.name == _MARK or "__pycache__" in file.parts)
    )


def _digest(folder: Path) -> bytes:
    digest = hashlib.sha256()
    for file in _files(folder):
        digest.update(bytes(file) + hashlib.sha256((folder / file).read_bytes()).digest())
    return digest.hexdigest().encode()
