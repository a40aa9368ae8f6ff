"""The models that play the roles in one piece of work, sharing one budget."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from skillbook.errors import InvalidError
from skillbook.learning.llm.consent import require_consent
from skillbook.learning.llm.meter import UsageMeter
from skillbook.learning.llm.model import Model
from skillbook.learning.llm.reply_cache import ReplyCache
from skillbook.learning.llm.settings import ROLES, Role, choose
from skillbook.learning.llm.spec import ModelSpec
from skillbook.learning.llm.spending import SpendingLog
from skillbook.store.store import Store

ModelNames = str | Mapping[str, Any] | None
"""One model for every role, or a mapping in the shape of the `[models]` table."""


@dataclass(frozen=True, slots=True)
class RoleModels:
    store: Store
    names: ModelNames
    meter: UsageMeter
    timeout: float | None = None
    """In place of each model's own."""

    def naming(self, role: Role, name: str | None) -> "RoleModels":
        return replace(self, names={**self.flags, role: name}) if name else self

    def spec(self, role: Role) -> ModelSpec | None:
        choice = choose(role, self.flags, self.store.layout.config.models, self.store.root)
        if not choice:
            return None
        if choice.origin == "book":
            require_consent(self.store.root, choice.spec)
        return replace(choice.spec, timeout=self.timeout or choice.spec.timeout)

    def model(self, role: Role, reply_cache: ReplyCache | None = None) -> Model | None:
        spec = self.spec(role)
        return Model(spec, self.meter, reply_cache, SpendingLog(self.store.root)) if spec else None

    @property
    def flags(self) -> Mapping[str, Any]:
        flags = {"default": self.names} if isinstance(self.names, str) else self.names or {}
        if unknown := set(flags) - {"default", *ROLES}:
            raise InvalidError(f"{min(unknown)!r} is not a role; use default, {', '.join(ROLES)}")
        return flags
