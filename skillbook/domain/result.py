"""What became of a delta, operation by operation."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Outcome = Literal["applied", "duplicate", "held", "blocked", "invalid", "queued"]
"""Only an agent's tool on an in-tree book answers `queued`."""


@dataclass(frozen=True, slots=True)
class Result:
    op: str
    outcome: Outcome
    id: str | None = None
    """The skill; for `held` the inbox entry, and for `blocked` the tombstone."""
    reason: str | None = None
    name: str | None = None
    layer: str | None = field(default=None, kw_only=True)
    """The layer that has `id`, if the book is read with others."""

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value or key != "layer"}


class NotApplied(Result):
    """A sound operation that was refused only because another in its delta is invalid."""


@dataclass(frozen=True, slots=True)
class DeltaResult:
    results: tuple[Result, ...] = ()
    commit: str | None = None
    """None when nothing was written."""
    delta: str | None = None
    """The ID that `undo` takes."""

    @property
    def ok(self) -> bool:
        return all(result.outcome not in ("blocked", "invalid") for result in self.results)

    @property
    def id(self) -> str | None:
        """The first operation's ID, for calls that make one operation."""
        return self.results[0].id if self.results else None

    @property
    def outcome(self) -> Outcome | None:
        return self.results[0].outcome if self.results else None

    def to_dict(self) -> dict[str, Any]:
        results = [result.to_dict() for result in self.results]
        return {"commit": self.commit, "delta": self.delta, "results": results}


@dataclass(frozen=True, slots=True)
class RequestResult:
    """A pull or merge request."""

    branch: str
    url: str | None
    """The request; or for `pushed` the page that opens it, if the host is known."""
    status: Literal["opened", "updated", "pushed"]
    """`pushed` means that the branch is there, and that neither gh nor glab has been told."""
    pushed: bool
    """Whether the branch got a new commit."""


@dataclass(frozen=True, slots=True)
class MergeResult(DeltaResult):
    conflicts: tuple[str, ...] = ()
    """Files outside the book that git could not merge."""
    unfinished: str | None = None
    """What git is still in the middle of: a merge, squash, rebase, cherry-pick or revert."""
    pushed: bool = False
    request: RequestResult | None = None
    """Set by a sync that was asked for one, unless there is nothing to propose."""

    @property
    def ok(self) -> bool:
        return not self.conflicts

    def to_dict(self) -> dict[str, Any]:
        rest = {"conflicts": list(self.conflicts), "unfinished": self.unfinished}
        request = {"request": asdict(self.request)} if self.request else {}
        return DeltaResult.to_dict(self) | rest | {"pushed": self.pushed} | request


def joined_reasons(*reasons: str | None) -> str | None:
    """Those that are not empty as one reason, or None if all are."""
    return "; ".join(filter(None, reasons)) or None
