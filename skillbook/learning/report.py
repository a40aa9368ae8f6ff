"""What came of learning from some runs."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from skillbook.domain.result import Result
from skillbook.learning.llm.meter import Usage

UnlearnedCode = Literal[
    "no-outcome",
    "running",
    "learned-already",
    "empty",
    "nothing-new",
    "unreadable",
    "budget",
    "model-setup",
    "model-unavailable",
    "bad-reply",
]


@dataclass(frozen=True, slots=True)
class Unlearned:
    """A run that taught nothing, or a file that could not be read."""

    outcome: Literal["skipped", "failed"]
    run: str | None
    reason: str
    code: UnlearnedCode = "unreadable"
    """The reason, for programs."""


@dataclass(frozen=True, slots=True)
class Discarded:
    """A lesson or a vote that a model proposed, and that was not sent to the gate."""

    run: str | None
    text: str
    reason: str


@dataclass(frozen=True, slots=True)
class LearnReport:
    learned: int = 0
    """Runs that were reflected on, whether or not they held a lesson."""
    unlearned: tuple[Unlearned, ...] = ()
    results: tuple[Result, ...] = ()
    operations: tuple[dict[str, Any], ...] = ()
    """The delta that was proposed, one operation for each result."""
    commit: str | None = None
    delta: str | None = None
    discarded: tuple[Discarded, ...] = ()
    usage: Usage | None = None
    """None if no model was involved."""
    stopped: str | None = None
    """Why the models were not asked about every run."""

    def __add__(self, other: "LearnReport") -> "LearnReport":
        return LearnReport(
            self.learned + other.learned,
            self.unlearned + other.unlearned,
            self.results + other.results,
            self.operations + other.operations,
            other.commit or self.commit,
            other.delta or self.delta,
            self.discarded + other.discarded,
            self.usage + other.usage if self.usage and other.usage else self.usage or other.usage,
            self.stopped or other.stopped,
        )

    @property
    def skipped(self) -> int:
        return sum(item.outcome == "skipped" for item in self.unlearned)

    @property
    def failed(self) -> int:
        return len(self.unlearned) - self.skipped

    @property
    def read(self) -> int:
        """A run on which a model failed was read; a file that could not be parsed was not."""
        return self.learned + sum(i.outcome == "skipped" or bool(i.run) for i in self.unlearned)

    @property
    def runs(self) -> dict[str, int]:
        return {key: getattr(self, key) for key in ("read", "learned", "skipped", "failed")}

    def to_dict(self) -> dict[str, Any]:
        return {
            "runs": self.runs,
            "results": [asdict(result) for result in self.results],
            "commit": self.commit,
            "delta": self.delta,
            "unlearned": [asdict(item) for item in self.unlearned],
            "operations": list(self.operations),
            "discarded": [asdict(item) for item in self.discarded],
            "usage": self.usage and self.usage.to_dict(),
            "stopped": self.stopped,
        }
