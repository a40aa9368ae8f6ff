"""Track one pass of `refine`: what it has changed, and how much more it may."""

from dataclasses import dataclass, field
from typing import Literal

from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.domain.actor import Actor
from skillbook.domain.record import Cause
from skillbook.domain.result import Result
from skillbook.store.catalog import CatalogEntry

REFINE_REQUEST = WriteRequest(Actor("refine", is_agent=True), source="refined")
"""Whoever starts a pass, the rules decide, so its records do not speak for a person."""


@dataclass(slots=True)
class RefinePass:
    context: WriteContext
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

    def remove(
        self, op: Literal["archive", "reject"], entry: CatalogEntry, cause: Cause, reason: str
    ) -> None:
        path = entry.folder if entry.written.state == "live" else None
        self.context.draft.record(
            entry.skill.id, op, REFINE_REQUEST.author, cause=cause, reason=reason, path=path
        )
        self.report(op, entry, reason)

    def report(self, op: str, entry: CatalogEntry, reason: str) -> None:
        self.results.append(Result(op, "applied", entry.skill.id, reason, entry.skill.name))
