"""Edit TOML, keeping its comments and its layout."""

import re
import tomllib
from typing import Any

import tomlkit

from skillbook.agents.install.jsonc import Keys


class TomlDocument:
    """A whole table is added and removed as text where that is sound.

    tomlkit would leave a blank line behind, and take along the comments above the next table.
    """

    def __init__(self, text: str) -> None:
        """Raises ValueError, with the line, if the text is not TOML."""
        self._crlf = "\r\n" in text and text.count("\r\n") == text.count("\n")
        self._text = text.replace("\r\n", "\n") if self._crlf else text
        self.data: Any = tomllib.loads(self._text)

    @property
    def text(self) -> str:
        return self._text.replace("\n", "\r\n") if self._crlf else self._text

    def set(self, keys: Keys, value: Any) -> None:
        document = tomlkit.parse(self._text)
        _parent(document, keys)[keys[-1]] = _inline(value, _parent(document, keys))
        if len(keys) == 1 and not isinstance(value, dict):  # It must come before every table.
            line = tomlkit.dumps({str(keys[0]): value})
            return self._adopt(document, re.sub(r"\A(#:.*\n)*", lambda m: m[0] + line, self._text))
        for key in reversed(keys):
            value = {key: value}
        return self._adopt(document, self._text + "\n" * bool(self._text) + tomlkit.dumps(value))

    def remove(self, keys: Keys) -> None:
        document = tomlkit.parse(self._text)
        del _parent(document, keys)[keys[-1]]
        header = re.escape(".".join(map(str, keys)))
        table = rf"\n?^\[{header}(?:\.[^\]\n]*)?\].*\n?(?:[^\[#\n].*\n?)*"
        self._adopt(document, re.sub(rf"{table}|^{header} = .*\n", "", self._text, flags=re.M))

    def _adopt(self, document: tomlkit.TOMLDocument, spliced: str) -> None:
        try:
            sound = _filled(tomllib.loads(spliced)) == _filled(document.unwrap())
        except tomllib.TOMLDecodeError:
            sound = False
        self._text = spliced if sound else tomlkit.dumps(document)
        self.data = tomllib.loads(self._text)


def _parent(document: Any, keys: Keys) -> Any:
    for key in keys[:-1]:
        document = document[key]
    return document


def _inline(value: Any, parent: Any) -> Any:
    if not (isinstance(value, dict) and isinstance(parent, tomlkit.items.InlineTable)):
        return value
    table = tomlkit.inline_table()
    table.update(value)
    return table


def _filled(data: dict[str, Any]) -> dict[str, Any]:
    """A table that was only implied by its last member goes with it."""
    return {key: value for key, value in data.items() if value != {}}
