"""Count calls and tokens, and stop the work when its budget is used up."""

import threading
from dataclasses import asdict, dataclass, replace
from typing import Any

from skillbook.learning.llm.interface import BudgetError
from skillbook.text.plural import count


@dataclass(frozen=True, slots=True)
class Usage:
    calls: int = 0
    reused: int = 0
    """Answers kept from an earlier start, which cost nothing."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """US dollars, for the calls whose price is known."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.reused + other.reused,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cost if other.cost is None else (self.cost or 0) + other.cost,
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        parts = (
            count(self.calls, "call"),
            f"{self.reused:,} reused" if self.reused else "",
            f"{self.tokens:,} tokens" if self.tokens else "",
            f"about ${self.cost:.4f}" if self.cost else "",
        )
        return ", ".join(filter(None, parts))


class UsageMeter:
    """Shared by all roles and threads. Calls under way can overshoot the token limit."""

    def __init__(self, max_calls: int | None = None, max_tokens: int | None = None) -> None:
        self.usage = Usage()
        self._max_calls, self._max_tokens = max_calls, max_tokens
        self._lock = threading.Lock()

    def start_call(self) -> None:
        with self._lock:
            for unit, used, limit in (
                ("calls", self.usage.calls, self._max_calls),
                ("tokens", self.usage.tokens, self._max_tokens),
            ):
                if limit is not None and used >= limit:
                    raise BudgetError(f"the budget is spent (--max-{unit} {limit})")
            self.usage = replace(self.usage, calls=self.usage.calls + 1)

    def add(self, input_tokens: int, output_tokens: int, cost: float | None = None) -> None:
        with self._lock:
            self.usage += Usage(0, 0, input_tokens, output_tokens, cost)

    def count_reuse(self) -> None:
        with self._lock:
            self.usage = replace(self.usage, reused=self.usage.reused + 1)
