"""Write an export to disk atomically, without overwriting topic folders that it did not make."""

import io
import os
import stat
import tempfile
import zipfile
from pathlib import Path

from skillbook.domain.skill_text import SkillText
from skillbook.errors import InvalidError
from skillbook.exchange.export_topics import MARK, Files
from skillbook.exchange.marked_section import has_markers, with_section
from skillbook.files import replace_file, write_atomically
from skillbook.git.changes import EXECUTABLE, write_blob


def write_file(path: Path, data: bytes) -> None:
    """Follows a link, because CLAUDE.md is often a link to AGENTS.md."""
    if path.is_dir():
        raise InvalidError(f"{path} is a folder, and this format is one file; name a file")
    if path.exists() and not path.is_file():
        path.write_bytes(data)  # a pipe or a device
        return
    target = path.resolve()
    if not target.exists() or target.read_bytes() != data:
        write_atomically(target, data)


def write_section(path: Path, section: str, *, is_empty: bool = False) -> None:
    old = path.read_bytes() if path.is_file() else b""
    try:
        document = old.decode()
    except UnicodeDecodeError:
        document = "\0"
    if "\0" in document:
        raise InvalidError(f"{path} is not UTF-8, which agents expect; save it as UTF-8 first")
    if is_empty and document.strip() and not has_markers(document):
        return  # It would only clutter the user's file.
    write_file(path, with_section(document, section, str(path)).encode())


def zipped(files: Files) -> bytes:
    """With fixed dates, so that the same skills give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, blob in files.items():
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, whose permissions these are
            member.external_attr = (
                stat.S_IFREG | (0o755 if blob.mode == EXECUTABLE else 0o644)
            ) << 16
            archive.writestr(member, blob.data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def write_topics(folder: Path, topics: dict[str, Files]) -> list[str]:
    """Returns the topics of an earlier export that are removed, so that no dead lesson lingers."""
    if folder.exists() and not folder.is_dir():
        raise InvalidError(f"{folder} is a file, and topic skills need a folder; name one")
    earlier = {path.name for path in folder.glob("*") if _is_topic(path)}
    for name in topics.keys() - earlier:
        if os.path.lexists(folder / name):
            raise InvalidError(
                f"{folder / name} was not written by `skillbook export`; move it, or export to "
                "another folder"
            )
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".export-") as staging:
        for name, files in topics.items():
            for path, blob in files.items():
                write_blob(Path(staging), f"{name}/{path}", blob)
        for name in earlier:
            replace_file(folder / name, Path(staging, f".old-{name}"))
        for name in topics:
            replace_file(Path(staging, name), folder / name)
    return sorted(earlier - topics.keys())


def _is_topic(path: Path) -> bool:
    try:
        text = SkillText.parse((path / "SKILL.md").read_bytes())
    except (OSError, InvalidError):
        return False
    # A renamed copy, or a topic that was imported into a book, has become someone's own.
    return text.metadata == MARK and text.front.get("name") == path.name and not path.is_symlink()
