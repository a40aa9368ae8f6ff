"""Three-way merges of one file: records, lines, and a SKILL.md. None writes a conflict marker."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from skillbook.domain.skill_text import SkillText, SkillTextError
from skillbook.domain.splice import with_body, with_field, with_metadata
from skillbook.git.runner import Git

_COUNTERS = ("helpful", "harmful")


class MergedFile(NamedTuple):
    kept: bytes
    other: bytes | None = None
    """If both sides changed one passage: the same merge, with their version of that passage."""


def merged_records(base: bytes, ours: bytes, theirs: bytes, *, replay: bool = False) -> bytes:
    """A `replay` (a pick or a revert) brings only what that one commit did to the file."""
    was, mine, other = (
        dict.fromkeys(filter(None, map(bytes.strip, data.split(b"\n"))))
        for data in (base, ours, theirs)
    )
    lines = [*(mine | other)]
    if replay:
        lines = [line for line in lines if line not in was or (line in mine and line in other)]
    return b"".join(line + b"\n" for line in lines)


def merged_lines(git: Git, base: bytes, ours: bytes, theirs: bytes) -> MergedFile:
    if theirs in (base, ours) or ours == base:
        return MergedFile(theirs if ours == base else ours)
    if any(b"\0" in data for data in (base, ours, theirs)):
        return MergedFile(ours, theirs)
    with tempfile.TemporaryDirectory(prefix="skillbook-") as folder:
        paths = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for path, data in zip(paths, (ours, base, theirs), strict=True):
            path.write_bytes(data)
        mine, other = (
            git.output("merge-file", "-p", side, *map(str, paths))
            for side in ("--ours", "--theirs")
        )
    return MergedFile(mine, None if other == mine else other)


def merged_skill(git: Git, base: bytes | None, ours: bytes, theirs: bytes) -> MergedFile:
    """The counters are a first guess, which the united records then correct."""
    try:
        mine, other = SkillText.parse(ours), SkillText.parse(theirs)
        was = SkillText.parse(base) if base else None
        counters = _counters(was, mine, other)
        mine, other = with_metadata(mine, counters), with_metadata(other, counters)
        if was is None:
            same = (mine.front, mine.body) == (other.front, other.body)
            return MergedFile(mine.data, None if same else other.data)
        was = with_metadata(was, counters)
        by_line = merged_lines(git, was.data, mine.data, other.data)
        if by_line.other is None:
            return MergedFile(SkillText.parse(by_line.kept).data)
        return _by_field(git, was, mine, other)
    except SkillTextError:
        return merged_lines(git, base or b"", ours, theirs)


def without_counters(data: bytes) -> bytes:
    """Equal for two versions of a file that only votes tell apart."""
    try:
        text = SkillText.parse(data)
        return with_metadata(text, dict.fromkeys(("status", *_COUNTERS))).data
    except SkillTextError:
        return data


def _counters(was: SkillText | None, mine: SkillText, other: SkillText) -> dict[str, str | None]:
    def count(text: SkillText | None, key: str) -> int:
        value = str(text.metadata.get(key, "")) if text else ""
        return int(value) if value.isdecimal() and len(value) < 16 else 0

    sums = {
        key: count(mine, key) + count(other, key) - count(was, key)
        if was
        else max(count(mine, key), count(other, key))
        for key in _COUNTERS
        if key in mine.metadata or key in other.metadata
    }
    status = _changed(was.metadata if was else {}, mine.metadata, other.metadata, "status")
    counters: dict[str, str | None] = {key: str(max(total, 0)) for key, total in sums.items()}
    return counters | ({"status": status} if sums and isinstance(status, str) else {})


def _by_field(git: Git, was: SkillText, mine: SkillText, other: SkillText) -> MergedFile:
    """Git takes edits of neighbouring lines for a conflict, though they are separate fields."""
    bodies = merged_lines(git, *(f"{text.body}\n".encode() for text in (was, mine, other)))
    kept = _with_changes(was, mine, other, bodies.kept)
    rival = _with_changes(was, other, mine, bodies.other or bodies.kept)
    same = (kept.front, kept.body) == (rival.front, rival.body)
    return MergedFile(kept.data, None if same else rival.data)


def _with_changes(was: SkillText, text: SkillText, other: SkillText, body: bytes) -> SkillText:
    for key in other.front:
        if isinstance(value := _changed(was.front, text.front, other.front, key), str):
            text = with_field(text, key, value)
    values = {
        key: _changed(was.metadata, text.metadata, other.metadata, key)
        for key in (*was.metadata, *other.metadata)
    }
    text = with_metadata(text, {k: v for k, v in values.items() if isinstance(v, str | None)})
    return with_body(text, body.decode().removesuffix("\n"))


def _changed(
    was: Mapping[str, Any], mine: Mapping[str, Any], other: Mapping[str, Any], key: str
) -> Any:
    return other.get(key) if mine.get(key) == was.get(key) else mine.get(key)
