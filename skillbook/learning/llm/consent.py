"""A book's config comes from whoever can push to it, so what it may make us do needs consent.

Consent is kept in the user's own config folder, where no clone, pull or ZIP can put it.
"""

import hashlib
import json
import shutil
from pathlib import Path
from typing import NamedTuple

from skillbook.learning.llm.interface import SetupError
from skillbook.learning.llm.settings import book_specs
from skillbook.learning.llm.spec import ModelSpec
from skillbook.learning.llm.user_settings import config_folder
from skillbook.store.config import load_config
from skillbook.store.locate import CONFIG_FILE


class ConsentRequest(NamedTuple):
    role: str
    spec: ModelSpec
    risk: str
    allowed: bool


def requests_of(book: Path) -> list[ConsentRequest]:
    specs = book_specs(load_config(book / CONFIG_FILE).models)
    return [
        ConsentRequest(role, spec, risk, has_consent(book, spec))
        for role, spec in specs.items()
        if spec and (risk := risk_of(spec))
    ]


def risk_of(spec: ModelSpec) -> str | None:
    """What the user is asked to allow. None for a provider at its own address with its own key."""
    if spec.is_command:
        command = spec.name if spec.provider == "command" else str(spec)
        return f"run the command {command!a}"
    if spec.url or spec.key_env:
        key = spec.key_variables[0]
        return f"send runs, and the key in {key} if it is set, to {spec.address or spec.provider!a}"
    return None


def has_consent(book: Path, spec: ModelSpec) -> bool:
    return risk_of(spec) is None or _marker(book, spec).is_file()


def require_consent(book: Path, spec: ModelSpec) -> None:
    if not has_consent(book, spec):
        raise SetupError(
            f"{book / CONFIG_FILE} asks skillbook to {risk_of(spec)}; allow that with "
            "`skillbook trust`, or name a model yourself with --model (--model none for no model)"
        )


def grant(book: Path, spec: ModelSpec) -> None:
    marker = _marker(book, spec)
    marker.parent.mkdir(parents=True, exist_ok=True)
    marker.write_text(f"{book} may {risk_of(spec)}\n", encoding="utf-8")


def revoke(book: Path) -> None:
    if _folder(book).exists():
        shutil.rmtree(_folder(book))


def _marker(book: Path, spec: ModelSpec) -> Path:
    return _folder(book) / _digest(spec.provider, risk_of(spec))


def _folder(book: Path) -> Path:
    return config_folder() / "trusted" / _digest(str(book.resolve()))


def _digest(*parts: str | None) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:40]
