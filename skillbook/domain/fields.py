"""From the text of a SKILL.md to the fields of a skill."""

from typing import Any, get_args

from skillbook.domain.dates import parse_date
from skillbook.domain.ids import is_usable_id
from skillbook.domain.skill import About, Scope, Status
from skillbook.domain.skill_text import SkillText, SkillTextError
from skillbook.errors import InvalidError


def skill_fields(text: SkillText, folder_name: str) -> dict[str, Any]:
    """Arguments for `Skill`, as the file itself states them. A missing ID is the empty string."""
    metadata = {
        key.lower().replace("_", "-"): value.strip()
        for key, value in text.metadata.items()
        if isinstance(value, str)
    }
    status, skill_id = metadata.get("status", "").lower(), metadata.get("id", "")
    about = metadata.get("about", "").lower()
    return {
        "id": skill_id if is_usable_id(skill_id) else "",
        "name": _string(text.front.get("name")) or folder_name,
        "description": _string(text.front.get("description")),
        "body": text.body,
        "section": metadata.get("section") or "strategies",
        "tags": split_tags(text.metadata.get("tags")),
        "status": status if status in get_args(Status) else "candidate",
        "helpful": _count(metadata.get("helpful", "")),
        "harmful": _count(metadata.get("harmful", "")),
        "pinned": metadata.get("pinned", "").lower() in ("true", "yes", "1"),
        "scope": _scope(metadata),
        "namespace": metadata.get("namespace") or None,
        "owner": metadata.get("owner") or None,
        "valid_from": _date(metadata, "valid-from"),
        "valid_until": _date(metadata, "valid-until"),
        "supersedes": metadata.get("supersedes") or None,
        "source_id": metadata.get("source-id") or None,
        "about": about if about in get_args(About) else "project",
        "machine": metadata.get("machine") or None if about == "machine" else None,
        "trigger_line": metadata.get("when", ""),
        "stop": metadata.get("stop", "").lower() in ("true", "yes", "1"),
    }


def mistyped_field(text: SkillText) -> str | None:
    """A template's `{name}` or `[TODO]` is no text to YAML, and agents skip such a skill."""
    for key in ("name", "description"):
        if isinstance(text.front.get(key), dict | list):
            return f"has a `{key}` that YAML reads as a list or a mapping; fill it in, or quote it"
    return None


def split_tags(tags: object) -> tuple[str, ...]:
    items = tags if isinstance(tags, list | tuple) else [tags]
    pieces = (piece for item in items if isinstance(item, str) for piece in item.split(","))
    return tuple(dict.fromkeys(filter(None, (" ".join(piece.split()) for piece in pieces))))


def _string(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def _count(value: str) -> int:
    return int(value) if value.isdecimal() and len(value) < 16 else 0


def _scope(metadata: dict[str, str]) -> str:
    scope = metadata.get("scope", "").lower().replace("_", "-")
    if scope in get_args(Scope):
        return scope
    if scope and "helpful" in metadata:
        # In one of our files this is a typo, and guessing could show a private skill to all.
        raise SkillTextError(f"has the scope {scope!r}; use one of {', '.join(get_args(Scope))}")
    return "agent-shared" if metadata.get("namespace") else "global"


def _date(metadata: dict[str, str], key: str) -> str | None:
    try:
        return parse_date(metadata[key]).isoformat() if metadata.get(key) else None
    except InvalidError as error:
        raise SkillTextError(f"has a bad {key}: {error}") from None
