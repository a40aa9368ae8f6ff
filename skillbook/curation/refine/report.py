"""What a pass of `refine` did, and what it left."""

from dataclasses import dataclass
from typing import Any

from skillbook.domain.result import DeltaResult


@dataclass(frozen=True, slots=True)
class RefineReport(DeltaResult):
    budget: int = 0
    tokens_before: int = 0
    tokens: int = 0
    """What the live lessons take after the pass, as `context` counts them."""
    more: bool = False
    """The pass used up its share of the book, and another would change more."""
    notes: tuple[str, ...] = ()
    """What was left undone, why, and what would help."""

    def to_dict(self) -> dict[str, Any]:
        figures = ("budget", "tokens_before", "tokens", "more")
        own = {name: getattr(self, name) for name in figures}
        return {**DeltaResult.to_dict(self), **own, "notes": list(self.notes)}
