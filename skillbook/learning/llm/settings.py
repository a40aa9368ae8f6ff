"""Which model plays each role: by flag, by environment, or by the user's or the book's settings."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from skillbook.errors import InvalidError
from skillbook.learning.llm.interface import SetupError
from skillbook.learning.llm.spec import ModelSpec, parse_spec
from skillbook.learning.llm.user_settings import UserSettings, load_user_settings, settings_file

Role = Literal["generator", "reflector", "curator", "judge"]
ROLES: tuple[Role, ...] = get_args(Role)
Origin = Literal["flag", "environment", "user-for-book", "book", "user"]

_OFF = ("none", "builtin")
_NUMBERS = {"temperature": float, "timeout": float, "max_tokens": int, "context": int}


class ModelChoice(NamedTuple):
    spec: ModelSpec
    origin: Origin


def choose(
    role: Role, flags: Mapping[str, Any], table: Mapping[str, Any], book: Path | None = None
) -> ModelChoice | None:
    """`flags` and `table` are keyed by role, or `default`. The first setting wins, even `none`."""
    for origin, spec in _settings_for(role, flags, table, book):
        return ModelChoice(spec, origin) if spec else None
    return None


def names_a_judge(flags: Mapping[str, Any], table: Mapping[str, Any]) -> bool:
    return bool(flags.get("judge") or os.environ.get(_variable("judge")) or "judge" in table)


def _settings_for(
    role: Role, flags: Mapping[str, Any], table: Mapping[str, Any], book: Path | None
) -> Iterator[tuple[Origin, ModelSpec | None]]:
    """From the most particular to the most general. A judge named as such comes before all."""
    named = role == "judge" and names_a_judge(flags, table)
    keys = (role,) if named else (role, "default")
    yield from (("flag", spec_of(flags[key])) for key in keys if flags.get(key))
    variables = (os.environ.get(_variable(key)) for key in keys)
    yield from (("environment", spec_of(name)) for name in variables if name)
    # The user's own model was agreed to for learning, not for doing tasks.
    user = UserSettings() if named or role == "generator" else load_user_settings()
    if book and (name := user.model_for(book)):
        yield "user-for-book", _users_spec(name)
    specs = book_specs(table)
    yield from (("book", specs[key]) for key in keys if key in specs)
    if name := user.model_for(None):
        yield "user", _users_spec(name)


def _users_spec(name: str) -> ModelSpec | None:
    try:
        return spec_of(name)
    except InvalidError as error:
        raise SetupError(f"{settings_file()}: {error}") from None


def book_specs(table: Mapping[str, Any]) -> dict[str, ModelSpec | None]:
    """The `[models]` table by role. None switches a role off."""
    specs = {}
    for key, value in table.items():
        if key == "embedder":
            continue
        try:
            _refuse_unknown(key, ("default", *ROLES, "embedder"))
            specs[key] = spec_of(value)
        except InvalidError as error:
            raise InvalidError(f"skillbook.toml, models.{key}: {error}") from None
    return specs


def _variable(key: str) -> str:
    return "SKILLBOOK_MODEL" if key == "default" else f"SKILLBOOK_{key.upper()}_MODEL"


def spec_of(given: object) -> ModelSpec | None:
    """A name, or a table with a name and its settings. None for `none`."""
    table: Mapping[str, Any] = given if isinstance(given, Mapping) else {"model": given}
    for key in table:
        _refuse_unknown(key, ("model", "url", "key_env", *_NUMBERS))
    model, url, key_env = table.get("model"), table.get("url"), table.get("key_env")
    if not isinstance(model, str):
        raise InvalidError('name the model, as in model = "ollama:qwen3"')
    if model.strip().lower() in _OFF:
        return None
    if url is not None and not re.match(r"(?i)https?://", str(url)):
        raise InvalidError("url must start with http:// or https://")
    if key_env is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", str(key_env)):
        raise InvalidError("key_env must be the name of an environment variable, not a key")
    spec = parse_spec(f"{model}@{url}" if url else model)
    numbers: dict[str, Any] = {key: _number(key, table[key]) for key in _NUMBERS if key in table}
    return replace(spec, key_env=key_env, **numbers)


def _refuse_unknown(key: str, known: tuple[str, ...]) -> None:
    if key in known:
        return
    if re.search(r"(?i)key$|token$|secret|password", key):
        raise InvalidError(
            "keys come from the environment only; take it out of the file, and replace the key "
            "if it was committed"
        )
    raise InvalidError(f"{key!r} is not a setting; use {', '.join(known)}")


def _number(key: str, value: Any) -> float:
    may_be_zero = key == "temperature"
    if type(value) not in (int, _NUMBERS[key]) or not (value > 0 or (may_be_zero and value == 0)):
        raise InvalidError(f"{key} must be a positive {'whole ' * (_NUMBERS[key] is int)}number")
    return value  # type: ignore[no-any-return]
