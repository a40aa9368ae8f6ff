"""Check and normalise the IDs, items and statuses that callers give."""

import unicodedata
from collections.abc import Iterable, Mapping

from skillbook.errors import InvalidError

Texts = str | Iterable[str]

_ID_CHARACTERS = 200


def text(what: str, given: object) -> str:
    if not isinstance(given, str):
        raise InvalidError(f"{what} must be text, not {type(given).__name__}")
    if "\0" in given:
        raise InvalidError(f"{what} holds a NUL character; pass text, saved as UTF-8")
    plain = unicodedata.normalize("NFC", given).removeprefix("\ufeff")
    return plain.replace("\r\n", "\n").strip()


def line(what: str, given: object) -> str:
    return " ".join(text(what, given).split())


def lines(what: str, given: Texts | None) -> list[str]:
    """One text or several, each once. Blank ones are not items."""
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    items = (line(what, item) for item in (given if several else [given]) or () if item is not None)
    return list({item.casefold(): item for item in items if item}.values())


def identifier(noun: str, given: object) -> str:
    name = line(f"a {noun}'s ID", given)
    if not 0 < len(name) <= _ID_CHARACTERS:
        raise InvalidError(f"a {noun}'s ID takes 1 to {_ID_CHARACTERS} characters; choose another")
    return name


def status(given: object, spellings: Mapping[str, tuple[str, ...]]) -> str:
    """`spellings` gives each status the other words for it."""
    word = "-".join(line("the status", given).lower().replace("_", " ").split())
    for name, others in spellings.items():
        if word == name or word in others:
            return name
    raise InvalidError(f"{word[:20]!r} is not a status; use one of {', '.join(spellings)}")
