"""Diff the parts of a skill beyond its lesson: other frontmatter, and bundled files."""

import difflib
import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path

import yaml

from skillbook.domain.edits import EDITABLE_FIELDS
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.skill_text import SkillText, SkillTextError
from skillbook.domain.splice import CLOSING_KEYS
from skillbook.git.changes import read_blob
from skillbook.store.draft import Draft
from skillbook.store.layout import Layout

_SHOWN_ELSEWHERE = {*CLOSING_KEYS, *(field.replace("_", "-") for field in EDITABLE_FIELDS)}
_FRONTMATTER = "(frontmatter)"

Files = Mapping[str, bytes | None]


def other_frontmatter(text: SkillText) -> Files:
    """Such as `hooks` and `allowed-tools`, as if they were a file."""
    rest = {k: v for k, v in text.front.items() if k not in ("name", "description", "metadata")}
    if metadata := {k: v for k, v in text.metadata.items() if k not in _SHOWN_ELSEWHERE}:
        rest["metadata"] = metadata
    return {_FRONTMATTER: yaml.safe_dump(rest, allow_unicode=True).encode() if rest else None}


def bundle_of(layout: Layout, main_file: str) -> Files:
    folder = posixpath.dirname(main_file)
    paths = (path for path in layout.files_in(folder) if path != main_file)
    blobs = {path[len(folder) + 1 :]: read_blob(Path(layout.place(path))) for path in paths}
    return {name: blob and blob.data for name, blob in blobs.items()}


def folder_diff(draft: Draft, entry: InboxEntry) -> str:
    """What approval would change beyond the lesson's text, so that no script goes in unseen."""
    files = dict(entry.files or {})
    try:
        front = other_frontmatter(SkillText.parse(files.pop("SKILL.md", None) or b""))
    except SkillTextError:
        return ""
    old: dict[str, bytes | None] = {}
    if draft.exists(entry.skill):
        current = draft.entry(entry.skill)
        old |= other_frontmatter(draft.text(current))
        old |= bundle_of(draft.layout, current.written.path)
    return files_diff(old, {**old, **front, **files})


def files_diff(old: Files, new: Files) -> str:
    return "\n".join(
        line for name in sorted({*old, *new}) for line in _file(name, old.get(name), new.get(name))
    )


def _file(name: str, old: bytes | None, new: bytes | None) -> Iterator[str]:
    if old == new:
        return
    how = "added" if old is None else "deleted" if new is None else "changed"
    if b"\0" in (old or b"") + (new or b""):
        yield f"@@ {name}: {how}, binary @@"
        return
    before, after = ((data or b"").decode(errors="replace").splitlines() for data in (old, new))
    if before != after or how != "changed":
        yield f"@@ {name}: {how} @@"
        yield from list(difflib.unified_diff(before, after, lineterm=""))[3:]
