"""The user's own choice of model, and what hooks may spend. No book holds or changes these."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from skillbook.files import write_atomically
from skillbook.learning.llm.interface import SetupError

DEFAULT_DAILY_TOKENS = 200_000


def config_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "skillbook"


def settings_file() -> Path:
    return config_folder() / "settings.toml"


@dataclass(frozen=True, slots=True)
class UserSettings:
    models: dict[str | None, str] = field(default_factory=dict)
    """By the path of a book. The key None stands for every book."""
    daily_tokens: int = DEFAULT_DAILY_TOKENS

    def model_for(self, book: Path | None) -> str | None:
        return self.models.get(_key(book))


def load_user_settings() -> UserSettings:
    saved = _document().unwrap()
    _refuse_unknown(saved, "model", "daily_tokens", "books")
    cap, books = saved.get("daily_tokens", DEFAULT_DAILY_TOKENS), saved.get("books", {})
    if type(cap) is not int or cap < 0:
        raise _malformed("daily_tokens must be a whole number, 0 or more")
    if not (isinstance(books, dict) and all(isinstance(table, dict) for table in books.values())):
        raise _malformed('each book needs a table, as in [books."/path/to/the/book"]')
    for table in books.values():
        _refuse_unknown(table, "model")
    tables = {None: saved, **{_key(Path(path)): table for path, table in books.items()}}
    models = {key: table["model"] for key, table in tables.items() if "model" in table}
    if not all(isinstance(name, str) for name in models.values()):
        raise _malformed('a model is a name in quotes, as in model = "claude"')
    return UserSettings(models, cap)


def save_model(book: Path | None, name: str | None) -> None:
    """Keeps the name for that book, or for every book if there is none. No name forgets it."""
    document, key = _document(), _key(book)
    table = document
    if key:
        table = document.setdefault("books", tomlkit.table(True)).setdefault(key, {})
    if name:
        table["model"] = name
    else:
        table.pop("model", None)
    if key and not table:
        del document["books"][key]
        if not document["books"]:
            del document["books"]
    _save(document)


def save_daily_tokens(tokens: int) -> None:
    document = _document()
    document["daily_tokens"] = tokens
    _save(document)


def _key(book: Path | None) -> str | None:
    return book.expanduser().resolve().as_posix() if book else None


def _document() -> Any:
    try:
        return tomlkit.parse(settings_file().read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return tomlkit.document()
    except (ValueError, tomlkit.exceptions.TOMLKitError) as error:
        raise _malformed(f"it is not valid TOML in UTF-8 ({error})") from None


def _save(document: Any) -> None:
    if (text := tomlkit.dumps(document)).strip():
        write_atomically(settings_file().resolve(), text.encode())
    else:
        settings_file().unlink(missing_ok=True)


def _refuse_unknown(table: dict[str, Any], *known: str) -> None:
    if unknown := set(table) - set(known):
        raise _malformed(f"{min(unknown)!r} is not a setting there (use {', '.join(known)})")


def _malformed(cause: str) -> SetupError:
    return SetupError(f"{settings_file()}: {cause}; correct the file or delete it")
