"""The types for one entry read from an imported file, and for its outcome."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from skillbook.domain.result import Result
from skillbook.domain.skill_text import SkillText
from skillbook.git.changes import Blob


class Counters(NamedTuple):
    helpful: int = 0
    harmful: int = 0

    def highest(self, other: "Counters") -> "Counters":
        return Counters(*map(max, self, other))


@dataclass(frozen=True, slots=True, kw_only=True)
class ImportEntry:
    source: str
    """Its file, and its line or key there."""
    source_id: str | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    """For a plain lesson, the fields of an `add`."""
    text: SkillText | None = None
    """For a whole skill, its SKILL.md."""
    files: dict[str, Blob] = field(default_factory=dict)
    counters: Counters = Counters()  # noqa: RUF009
    inactive: bool = False
    notes: tuple[str, ...] = ()
    """What was repaired or left out on the way."""
    hold_message: str | None = None
    """A reason for a person to look at it first."""
    rules_file: Path | None = None
    """For a rule, the file on disk that states it."""
    fault: str | None = None
    """Why it cannot be imported."""

    def counted(self, helpful: object, harmful: object) -> Self:
        """With the counters that its file states, as numbers or as text."""
        stated = ["0" if value is None else str(value).strip() for value in (helpful, harmful)]
        if all(re.fullmatch(r"\d{1,12}(\.0+)?", value) for value in stated):
            return replace(self, counters=Counters(*(int(float(value)) for value in stated)))
        return replace(self, fault="its counters are not whole numbers of 0 or more; correct them")


@dataclass(frozen=True, slots=True)
class ImportResult(Result):
    source: str = ""
    source_id: str | None = None
