"""The thresholds that a team may set for its book."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Policy:
    review: Literal["held", "all"] = "held"
    """`all` sends every new or changed text to the inbox."""
    verify_after: int = 3
    """Separate tasks that must find a skill helpful before it is verified."""
    dispute_after: int = 3
    """Harmful votes that dispute a skill, if they also outnumber the helpful ones."""
    max_drop: float = 0.4
    """The share of a skill's words that an agent's edit may drop without review."""
    budget: int = 80_000
    """Tokens that the live lessons may take together."""
    refine: Literal["manual", "over-budget", "always"] = "manual"
    """Whether `refine` also runs by itself after a delta that brings in text."""
    run_hooks: bool = False
    """Run the repository's commit hooks."""
    keep_task_text: bool = False
    """Commit the task text of runs that were captured from an agent's sessions."""
