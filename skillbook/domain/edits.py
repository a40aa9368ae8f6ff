"""What an edit changed, in a form that a record can hold and `undo` can take back."""

import difflib
from typing import Any

from skillbook.domain.skill import Skill
from skillbook.errors import InvalidError

EDITABLE_FIELDS = (
    *("name", "description", "section", "tags", "pinned", "scope", "namespace", "owner"),
    *("valid_from", "valid_until", "about", "when", "stop"),
)


def changes_between(old: Skill, new: Skill) -> dict[str, Any]:
    """`{field: [before, after]}`, and for the body only the lines that differ."""
    changes: dict[str, Any] = {
        field: [_plain(getattr(old, field)), _plain(getattr(new, field))]
        for field in EDITABLE_FIELDS
        if getattr(old, field) != getattr(new, field)
    }
    if old.body != new.body:
        before, after = old.body.split("\n"), new.body.split("\n")
        changes["body"] = [
            {"line": start + 1, "before": before[old_start:old_end], "after": after[start:end]}
            for how, old_start, old_end, start, end in difflib.SequenceMatcher(
                None, before, after
            ).get_opcodes()
            if how != "equal"
        ]
    return changes


def fields_before(skill: Skill, changes: dict[str, Any]) -> dict[str, Any]:
    """The update that takes `changes` back, provided that nothing has overwritten them."""
    overwritten = InvalidError(f"{skill.name} was edited again since; undo that edit first")
    fields: dict[str, Any] = {}
    for field in changes.keys() & {*EDITABLE_FIELDS}:
        before, after = changes[field]
        if _plain(getattr(skill, field)) != after:
            raise overwritten
        fields[field] = "" if before is None else before
    if "body" in changes:
        lines = skill.body.split("\n")
        for hunk in reversed(changes["body"]):
            span = slice(hunk["line"] - 1, hunk["line"] - 1 + len(hunk["after"]))
            if lines[span] != hunk["after"]:
                raise overwritten
            lines[span] = hunk["before"]
        fields["body"] = "\n".join(lines)
    return fields


def _plain(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value
