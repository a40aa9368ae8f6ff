"""The model that learns for a book, its cap and its cost, for `doctor` and `stats`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from skillbook.errors import SkillbookError
from skillbook.learning.llm.consent import require_consent
from skillbook.learning.llm.meter import Usage
from skillbook.learning.llm.settings import Origin, choose
from skillbook.learning.llm.spending import SpendingLog, hook_tokens_today, unwritable_log
from skillbook.learning.llm.user_settings import DEFAULT_DAILY_TOKENS, load_user_settings
from skillbook.store.config import load_config
from skillbook.store.locate import CONFIG_FILE


@dataclass(slots=True)
class ModelStatus:
    today: Usage
    in_all: Usage
    hook_tokens_today: int
    """In all of this user's books, as the cap counts them."""
    daily_tokens: int = DEFAULT_DAILY_TOKENS
    name: str | None = None
    origin: Origin | None = None
    problem: str | None = None
    """Why it cannot be used, as far as that shows without a call."""

    @property
    def cap_is_reached(self) -> bool:
        return bool(self.name) and self.hook_tokens_today >= self.daily_tokens

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def model_status(book: Path) -> ModelStatus:
    log = SpendingLog(book)
    status = ModelStatus(log.today(), log.in_all(), hook_tokens_today())
    try:
        status.daily_tokens = load_user_settings().daily_tokens
        if choice := choose("reflector", {}, load_config(book / CONFIG_FILE).models, book):
            from skillbook.learning.llm.model import backend_for

            status.name, status.origin = choice.spec.label, choice.origin
            if choice.origin == "book":
                require_consent(book, choice.spec)
            backend_for(choice.spec)
            if path := unwritable_log():
                status.problem = f"hooks cannot log what they spend; make {path} writable"
    except SkillbookError as error:
        status.problem = str(error)
    return status
