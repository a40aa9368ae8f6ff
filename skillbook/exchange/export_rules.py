"""Write skills as Cursor's or Claude Code's rule files, one for each set of files."""

import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path

from skillbook.domain.skill import Skill
from skillbook.errors import InvalidError
from skillbook.exchange.export_files import write_file
from skillbook.exchange.export_text import list_item
from skillbook.exchange.readers.rules import EXPORT_MARK
from skillbook.triggers.faults import is_too_broad
from skillbook.triggers.globs import alternatives

SUFFIX_OF_FORMAT = {"cursor": ".mdc", "claude-rules": ".md"}


def write_rules(folder: Path, skills: Sequence[Skill], format: str) -> list[Path]:
    """Returns the files of an earlier export that are removed, so that no dead lesson lingers."""
    if folder.exists() and not folder.is_dir():
        raise InvalidError(f"{folder} is a file, and rule files need a folder; name one")
    suffix, groups = SUFFIX_OF_FORMAT[format], dict[tuple[str, ...], list[Skill]]()
    for skill in skills:
        groups.setdefault(_globs(skill), []).append(skill)
    texts = {
        folder / f"{_name(globs)}{suffix}": _text(format, globs, group)
        for globs, group in groups.items()
    }
    mark = EXPORT_MARK.encode()
    earlier = {path for path in folder.glob(f"skillbook*{suffix}") if mark in path.read_bytes()}
    if taken := [path for path in texts.keys() - earlier if path.exists()]:
        raise InvalidError(f"{taken[0]} was not written by `skillbook export`; rename it")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in texts.items():
        write_file(path, text.encode())
    removed = sorted(earlier - texts.keys())
    for path in removed:
        path.unlink()
    return removed


def _globs(skill: Skill) -> tuple[str, ...]:
    """Empty if it also matters at other moments, which a rule file cannot name."""
    globs = [str(trigger.get("edit", "*")) for trigger in skill.when]
    if skill.pinned or any(is_too_broad({"edit": glob}) for glob in globs):
        return ()
    # Cursor parts its list at every comma, so braces are written out.
    spelled = (one for glob in globs for one in alternatives(glob.replace("\\", "/")))
    return tuple(sorted({_from_the_top(glob) for glob in spelled}))


def _from_the_top(glob: str) -> str:
    """Their globs have no shorthand for any depth, or for all that is in a folder."""
    start = "" if "/" in glob.rstrip("/") else "**/"
    return start + re.sub(r"^\.?/", "", glob) + ("**" if glob.endswith("/") else "")


def _name(globs: tuple[str, ...]) -> str:
    words = re.findall(r"[a-z0-9]+", " ".join(globs).lower())[:4]
    digest = hashlib.sha256(",".join(globs).encode()).hexdigest()[:6]
    return "-".join(("skillbook", *words, digest)) if globs else "skillbook"


def _text(format: str, globs: tuple[str, ...], skills: list[Skill]) -> str:
    if format == "cursor":
        front = [f"globs: {','.join(globs)}".strip(), f"alwaysApply: {json.dumps(not globs)}"]
    else:
        front = ["paths:", *(f"  - {json.dumps(g, ensure_ascii=False)}" for g in globs)]
    opening = ["---", *front, "---"] if globs or format == "cursor" else []
    items = (list_item(skill, with_id=False) for skill in skills)
    return "\n".join([*opening, EXPORT_MARK, "", *items, ""])
