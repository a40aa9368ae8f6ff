"""One fact about a skill, and its line in an evidence file."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterable
from operator import attrgetter
from typing import Any, Literal, NamedTuple, TypedDict

from skillbook.domain.ids import is_usable_id

RecordKind = Literal[
    "origin",  # Where the skill came from.
    "import",  # An entry of an imported file came to this skill.
    "edit",
    "vote",
    "adjust",  # Counters that came with a file, or were typed by hand.
    "recurrence",  # Another run showed the same lesson.
    "ignored",  # A session was shown the lesson, and made its mistake anyway.
    "stopped",  # A call that went against it was denied, and not sent again.
    "approve",
    "review",  # An inbox entry about the skill was closed without changing it.
    "dispute",  # Harmful votes moved it to the archive.
    "archive",
    "reject",
    "restore",
    "combine",
    "split",  # A skill that was combined into this one has been restored.
    "alias",  # Another wording that this tombstone blocks.
    "blocked",  # This tombstone blocked a text.
    "retract",  # `undo` took other records back.
]
Source = Literal["written", "learned", "imported", "adopted", "refined"]
"""Where a text came from. `adopted` is a skill that was in the folder before the book was."""
Cause = Literal[
    "superseded", "combined", "expired", "over-budget", "harmful", "inactive", "validation",
    "held", "undo", "revert", "moved", "declined",
]  # fmt: skip
"""Why skillbook itself archived or rejected a skill."""

# These two reasons are part of the stored format, since they are all that marks such records.
EDITED_BY_HAND = "edited by hand"
UNDO_OF = "undo of "

REQUIRED = ("id", "skill", "kind", "at", "actor")
DETAIL_TYPES = {
    **dict.fromkeys(("helpful", "harmful", "words", "times"), int),
    **dict.fromkeys(
        ("lifts", "targets", "absorbs", "releases", "allows", "mistakes", "runs"), list
    ),
    **dict.fromkeys(
        ("task", "vote", "text", "path", "entry", "reason", "delta", "rules_file"), str
    ),
    "changes": dict,
}


class RecordDetails(TypedDict, total=False):
    """What a record may say beside its required fields. docs/reference/format.md has the kinds."""

    reason: str | None
    path: str | None
    source: Source | None
    runs: list[dict[str, str]] | None
    mistakes: list[str] | None
    file: str
    keys: list[str]
    rules_file: str
    via: str
    removed: bool | None
    changes: dict[str, Any]
    words: int
    vote: Literal["helpful", "harmful"]
    task: str | None
    observed: bool
    times: int
    proposed_stop: bool | None
    helpful: int | None
    harmful: int | None
    entry: str
    held_because: str
    proposed: list[str]
    verdict: str | None
    cause: Cause
    into: str | None
    by_skill: str | None
    lifts: list[str]
    absorbs: list[str]
    releases: list[str]
    allows: list[str]
    text: str
    targets: list[str]
    undoes: str


class Record(NamedTuple):
    id: str
    skill: str
    kind: RecordKind
    at: str
    actor: str
    details: dict[str, Any]

    @property
    def by_person(self) -> bool:
        return self.actor.startswith("person:")

    @property
    def made_by_undo(self) -> bool:
        """Whether `undo` wrote this edit. Format 1 stores that only in the reason."""
        return bool(self.get("reason", "").startswith(f"{UNDO_OF}dlt-"))

    def get(self, key: str, default: Any = None) -> Any:
        return self.details.get(key, default)

    def to_dict(self) -> dict[str, Any]:
        return {**{key: getattr(self, key) for key in REQUIRED}, **self.details}

    @classmethod
    def from_dict(cls, fields: Any) -> "Record":
        if not isinstance(fields, dict):
            raise ValueError("it is not a JSON object")
        details = fields.copy()
        head = [details.pop(key, None) for key in REQUIRED]
        if {*map(type, head)} != {str}:
            missing = next(key for key in REQUIRED if not isinstance(fields.get(key), str))
            raise ValueError(f"it has no {missing!r}")
        if None in details.values():
            details = {key: value for key, value in details.items() if value is not None}
        for key, value in details.items():
            if not isinstance(value, DETAIL_TYPES.get(key, object)):
                raise ValueError(f"its {key!r} has the wrong type")
        if not is_usable_id(head[1]):
            raise ValueError("its 'skill' is not an ID")
        return cls._make([*head, details])


def parse_records(data: bytes) -> tuple[list[Record], list[tuple[int, str]]]:
    """The records in a JSON Lines file, and the number and fault of each line that is not one."""
    records, faults = [], []
    for number, line in enumerate(data.removeprefix(BOM_UTF8).split(b"\n"), 1):
        if line.strip():
            try:
                records.append(Record.from_dict(json.loads(line.decode())))
            except (ValueError, RecursionError) as error:
                cause = "it is not JSON" if isinstance(error, json.JSONDecodeError) else str(error)
                faults.append((number, cause))
    return records, faults


def format_records(records: Iterable[Record]) -> bytes:
    lines = (json.dumps(record.to_dict(), ensure_ascii=False) + "\n" for record in records)
    return "".join(lines).encode(errors="backslashreplace")


def in_order(records: Iterable[Record]) -> list[Record]:
    """Each record once, oldest first: the same list whatever order merges brought them in."""
    ordered = sorted(records, key=attrgetter("at", "id"))
    return list({record.id: record for record in ordered}.values())
