"""A skill as readers see it: its text, with the counters and status that its records give."""

import hashlib
from dataclasses import asdict, dataclass
from typing import Any, Final, Literal

from skillbook.domain.lesson import Lesson
from skillbook.domain.stale import StaleReference
from skillbook.domain.triggers import Trigger, parse_triggers
from skillbook.errors import InvalidError

Status = Literal["candidate", "verified", "disputed"]
State = Literal["live", "archived", "rejected"]
Scope = Literal["global", "agent-shared", "agent-private"]
About = Literal["project", "person", "machine"]
WritableLayer = Literal["project", "personal"]

PROJECT: Final = "project"
PERSONAL: Final = "personal"


@dataclass(frozen=True, slots=True, kw_only=True)
class Skill:
    id: str
    name: str
    description: str
    body: str
    path: str = ""
    """Its SKILL.md (or ARCHIVED.md, or TOMBSTONE.md), relative to the book that holds it."""
    section: str = "strategies"
    tags: tuple[str, ...] = ()
    state: State = "live"
    status: Status = "candidate"
    helpful: int = 0
    harmful: int = 0
    pinned: bool = False
    scope: Scope = "global"
    namespace: str | None = None
    owner: str | None = None
    valid_from: str | None = None
    valid_until: str | None = None
    supersedes: str | None = None
    source_id: str | None = None
    about: About = "project"
    machine: str | None = None
    """For a lesson about a machine, the ID of the one where it holds."""
    layer: str = PROJECT
    """The book that holds it: `project`, `personal`, or the name of an included book."""
    trigger_line: str = ""
    """Its triggers as the file states them. `when` has them parsed."""
    stop: bool = False
    """A call that fires one of its own command or edit triggers is denied once."""
    files: tuple[str, ...] = ()
    """Bundled files, relative to the skill's folder. Only `get` fills this in."""
    stale: tuple[StaleReference, ...] = ()
    """What it names that is gone from the reader's checkout of the project. It is never stored."""

    @property
    def stale_note(self) -> str:
        """What goes ahead of its text wherever an agent is given it."""
        return f"(stale in this checkout: {'; '.join(map(str, self.stale))}) " if self.stale else ""

    @property
    def effectiveness(self) -> float:
        return (self.helpful - self.harmful) / (self.helpful + self.harmful + 1)

    @property
    def version(self) -> str:
        """Changes with what it says and where it is filed, and not with a vote."""
        text = (
            "\0".join((self.description, self.body, self.section, *self.tags)) + self.trigger_line
        )
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]

    @property
    def when(self) -> list[Trigger]:
        """Its triggers. Another tool's skill may use the same key for prose, which gives none."""
        try:
            return parse_triggers(self.trigger_line)
        except InvalidError:
            return []

    @property
    def lesson(self) -> Lesson:
        return Lesson.from_body(self.body)

    @property
    def content(self) -> str:
        return self.lesson.content

    @property
    def error_pattern(self) -> str | None:
        return self.lesson.error_pattern

    @property
    def correct_approach(self) -> str | None:
        return self.lesson.correct_approach

    def summary(self) -> dict[str, Any]:
        """The JSON shape of `list` and `search`."""
        stale = {"stale": list(map(asdict, self.stale))} if self.stale else {}
        return {field: getattr(self, field) for field in _SUMMARY_FIELDS} | stale

    def to_dict(self) -> dict[str, Any]:
        """The JSON shape of `get`."""
        details = {field: getattr(self, field) for field in _DETAIL_FIELDS}
        return {**self.summary(), **details, "tags": list(self.tags), "files": list(self.files)}


_SUMMARY_FIELDS = (
    *("id", "name", "description", "section", "status"),
    *("helpful", "harmful", "effectiveness", "path", "state", "layer"),
)
_DETAIL_FIELDS = (
    *("body", "content", "error_pattern", "correct_approach", "pinned", "scope", "namespace"),
    *("owner", "valid_from", "valid_until", "supersedes", "source_id", "version", "about", "when"),
    "stop",
)
