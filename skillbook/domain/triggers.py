"""When a skill matters: its triggers, as JSON objects and as the line that SKILL.md stores.

The line reads `command 'go test' without '-tags test_dep' or edit '*.sql' existing`.
"""

import shlex
from collections.abc import Iterable, Mapping

from skillbook.errors import InvalidError

Trigger = dict[str, str | bool]

_QUALIFIERS = {
    "always": (),
    "command": ("with", "without"),
    "edit": ("with", "without", "existing"),
    "error": (),
    "prompt": (),
}
"""Each kind of trigger, and what can narrow it."""
_SWITCHES = ("always", "existing")
LONGEST_TEXT = 200


def checked_trigger(given: Mapping[str, object]) -> Trigger:
    """The trigger with its keys in order. A key whose value is empty or false is left out."""
    fields = {key.strip().lower(): value for key, value in given.items() if value}
    kinds = [kind for kind in _QUALIFIERS if kind in fields]
    if len(kinds) != 1:
        raise InvalidError(
            f"a trigger needs exactly one of the keys {', '.join(_QUALIFIERS)}, "
            f"with a value, and this one has {', '.join(map(repr, fields)) or 'none'}"
        )
    allowed = (kinds[0], *_QUALIFIERS[kinds[0]])
    if extra := fields.keys() - allowed:
        raise InvalidError(f"{min(extra)!r} does not go with {kinds[0]!r}; leave it out")
    return {key: _checked_value(key, fields[key]) for key in allowed if key in fields}


def format_triggers(triggers: Iterable[Trigger]) -> str:
    return " or ".join(
        " ".join(key if value is True else f"{key} {shlex.quote(str(value))}" for key, value in t)
        for t in (trigger.items() for trigger in triggers)
    )


def parse_triggers(line: str) -> list[Trigger]:
    try:
        words = iter(shlex.split(line))
    except ValueError:
        raise InvalidError("a quotation mark in the triggers is not closed; close it") from None
    found: list[dict[str, object]] = [{}] if line.strip() else []
    for word in words:
        if word.lower() == "or":
            found.append({})
        else:
            found[-1][word] = word.lower() in _SWITCHES or next(words, "") or " "
    return [checked_trigger(fields) for fields in found]


def _checked_value(key: str, value: object) -> str | bool:
    if key in _SWITCHES:
        if value is not True:
            raise InvalidError(f"{key!r} in a trigger must be true or false")
        return True
    text = " ".join(value.split()) if isinstance(value, str) else ""
    if not (0 < len(text) <= LONGEST_TEXT and text.isprintable()):
        raise InvalidError(f"{key!r} in a trigger needs a text of 1 to {LONGEST_TEXT} characters")
    return text
