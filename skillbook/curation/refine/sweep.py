"""One pass under way: what it has changed, and how much more it may."""

from dataclasses import dataclass, field

from skillbook.curation.desk import Desk, Request
from skillbook.domain.actor import Actor
from skillbook.domain.result import Result
from skillbook.store.catalog import CatalogEntry

REQUEST = Request(Actor("refine", is_agent=True), source="refined")
"""Whoever starts a pass, the rules decide, so its records do not speak for a person."""

_SHARE = 0.1
_FEWEST = 5


def share_of(live_skills: int) -> int:
    """How many skills one pass may combine away, archive or tombstone."""
    return max(_FEWEST, int(live_skills * _SHARE))


@dataclass(slots=True)
class Sweep:
    desk: Desk
    allowance: int
    results: list[Result] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    more: bool = False

    def may_change_one(self) -> bool:
        if self.allowance <= 0:
            self.more = True
            return False
        self.allowance -= 1
        return True

    def remove(self, op: str, entry: CatalogEntry, cause: str, reason: str) -> None:
        """`op` is archive or reject."""
        path = entry.folder if entry.written.state == "live" else None
        details = {"cause": cause, "reason": reason, "path": path}
        self.desk.draft.record(entry.skill.id, op, REQUEST.author, **details)
        self.report(op, entry, reason)

    def report(self, op: str, entry: CatalogEntry, reason: str) -> None:
        self.results.append(Result(op, "applied", entry.skill.id, reason, entry.skill.name))
