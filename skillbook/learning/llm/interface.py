"""What a back end is asked, what it answers, and how it fails."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from skillbook.errors import SkillbookError


class Message(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    messages: tuple[Message, ...]
    max_tokens: int
    schema: dict[str, Any] | None = None
    """A hint for servers that can enforce it. The reply is validated either way."""


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    input_tokens: int = 0
    """0 if the back end does not say."""
    output_tokens: int = 0
    cost: float | None = None
    """In US dollars, where the price is known."""
    ending: Literal["complete", "truncated", "refused"] = "complete"


class Backend(Protocol):
    def complete(self, prompt: Prompt) -> Reply:
        """One try. Raises `ModelError`."""


class ModelError(SkillbookError):
    """A model gave no usable answer. The same request may succeed later."""


class BadReplyError(ModelError):
    """The model answers, but not usably to this request."""


class PromptTooLongError(BadReplyError):
    """The request does not fit the model's context window."""


class UnavailableError(ModelError):
    """A rate limit, a time-out or an outage."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class SetupError(ModelError):
    """No request can succeed until someone fixes a setting, a key or an install."""


class BudgetError(ModelError):
    """The calls or tokens that the user allowed are spent."""
