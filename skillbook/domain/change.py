"""One change to a session, a feature or the state, and the order in which changes count."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal

from skillbook.domain.ids import now, timestamp
from skillbook.domain.naming import is_valid_name, slug

Topic = Literal["sessions", "features", "state"]
TOPICS: tuple[Topic, ...] = ("sessions", "features", "state")

_REQUIRED = ("id", "key", "op", "actor", "at", "delta")
_TIME = re.compile(r"[12]\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z")
_TEXTS = ("path", "namespace", "summary", "status", "description", "category", "session", "note")
_LISTS_OF_TEXT = ("completed", "in_progress", "next", "drop", "steps")
_READABLE_CHARACTERS = 40


@dataclass(frozen=True, slots=True)
class Change:
    id: str
    key: str
    """The session's ID, the feature's ID, or the first key of a path in the state."""
    op: str
    actor: str
    at: str
    delta: str
    details: dict[str, Any] = field(default_factory=dict)

    def get(self, name: str, default: Any = None) -> Any:
        return self.details.get(name, default)

    def to_line(self) -> bytes:
        # What is unique to the record is spread along the line: see store/change_log.py.
        head = {"id": self.id, "key": self.key, "actor": self.actor, "at": self.at, "op": self.op}
        fields = {**head, **self.details, "delta": self.delta}
        text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
        return text.encode(errors="backslashreplace")

    @classmethod
    def from_dict(cls, fields: Any) -> "Change":
        if not isinstance(fields, dict):
            raise ValueError("it is not a JSON object")
        details = dict(fields)
        head = {name: details.pop(name, None) for name in _REQUIRED}
        for name, value in head.items():
            if not isinstance(value, str):
                raise ValueError(f"it has no {name!r}")
        if not (_TIME.fullmatch(fields["at"]) and datetime.fromisoformat(fields["at"])):
            raise ValueError("its 'at' is not a time such as 2026-01-31T09:00:00.000000Z")
        for name, value in details.items():
            if not _has_its_type(name, value):
                raise ValueError(f"its {name!r} has the wrong type")
        return cls(**head, details=details)


def parse_changes(data: bytes) -> list[Change]:
    """A file holds one change, or a list of them once they are packed."""
    try:
        loaded = json.loads(data)
    except (ValueError, RecursionError):
        raise ValueError("it is not JSON") from None
    return [Change.from_dict(item) for item in (loaded if isinstance(loaded, list) else [loaded])]


def in_order(changes: Iterable[Change]) -> list[Change]:
    """Each change once, oldest first: the same list whatever order merges brought them in."""
    ordered = sorted(changes, key=lambda change: (change.at, change.id))
    return list({change.id: change for change in ordered}.values())


def in_force(ordered: list[Change]) -> list[Change]:
    """Without the deltas that were undone. An undo can itself be undone."""
    undone, kept = set(), []
    for change in reversed(ordered):
        if change.delta not in undone:
            kept.append(change)
            if change.op == "undo":
                undone.add(change.get("undoes"))
    return kept[::-1]


def time_after(seen: str) -> str:
    """Now, unless this clock is behind one that wrote earlier: a change follows all it has seen."""
    time = now()
    if time <= seen:
        later = datetime.fromisoformat(seen) + timedelta(microseconds=1)
        return timestamp(later)
    return time


def key_folder(key: str) -> str:
    """A name that every file system takes, and keeps apart from that of `Key` or `key.`."""
    if key.isascii() and len(key) <= _READABLE_CHARACTERS and is_valid_name(key.replace("_", "-")):
        return key
    words = "-".join(word for word in slug(key).split("-") if word.isascii())
    digest = hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()[:10]
    return f"{words[:_READABLE_CHARACTERS].rstrip('-') or 'key'}--{digest}"


def _has_its_type(name: str, value: Any) -> bool:
    if name in _LISTS_OF_TEXT:
        return isinstance(value, list) and all(isinstance(item, str) for item in value)
    if name == "blocked":
        return isinstance(value, dict) and all(isinstance(item, str) for item in value.values())
    return isinstance(value, str) or name not in (*_TEXTS, "undoes")
