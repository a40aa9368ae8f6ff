"""Find one text in all the ways in which files spell it, and replace it."""

import json
import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from encodings.aliases import aliases

from skillbook.domain.ids import name_suffix
from skillbook.domain.naming import slug

REPLACEMENT = "redacted"
"""It is valid in a name, in a path, and in YAML without quotes."""

_SHORTEST_SLUG = 6
_NAME = re.compile(r"(?<![^\W_])[a-z0-9]++(?:-[a-z0-9]++)+")
# White space may be escaped or folded, and a record keeps an edit as a list of lines.
_SPACE = r'(?:\s|\\++[nrt\s]|", ")+'
_YAML_LINE_BREAK = r"(?:\\\r?\n *)?"
_OTHER_SPELLINGS = {"'": "''", "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}


class Spellings:
    """`skills` are the IDs of those that held the text, whose names may hold a part of it."""

    def __init__(self, text: str, skills: Collection[str] = ()) -> None:
        forms = dict.fromkeys((text, *(unicodedata.normalize(f, text) for f in ("NFC", "NFD"))))
        self.pattern = re.compile("|".join(map(_pattern, forms)), re.IGNORECASE)
        self._encoded = _encoded(text)
        self._words = slug(text).split("-")
        self._letters = "".join(self._words)
        self._slug = re.compile("-?".join(self._letters))
        self._suffixes = set(map(name_suffix, skills))

    def replace(self, text: str) -> str:
        return self.pattern.sub(REPLACEMENT, _NAME.sub(self._replace_in_name, text))

    def replace_in_bytes(self, data: bytes) -> bytes:
        """Every other byte stays as it is, so the file's encoding need not be known."""
        data = self.replace(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        for spelling, replacement in self._encoded.items():
            data = data.replace(spelling, replacement)
        return data

    def _replace_in_name(self, found: re.Match[str]) -> str:
        name = found[0]
        if len(self._letters) >= _SHORTEST_SLUG:
            # Never longer than before, because a name's length is limited.
            name = self._slug.sub(lambda part: REPLACEMENT[: len(part[0])], name)
        *words, suffix = name.split("-")
        if suffix in self._suffixes and name == found[0]:
            # A generated name drops words, and may end in the middle of the text.
            if len(self._letters) > len(words[-1]) >= _SHORTEST_SLUG and words[-1] in self._letters:
                words.pop()
            while words and words[-1] in self._words:
                words.pop()
            return "-".join((*(words or [REPLACEMENT]), suffix))
        return name


def _pattern(text: str) -> str:
    return _SPACE.join(_YAML_LINE_BREAK.join(map(_character, word)) for word in text.split())


def _character(character: str) -> str:
    """As it is, or as JSON, YAML, a shell, a URL or XML escapes it, also more than once."""
    if character.isascii() and character.isalnum():
        return character
    code = ord(character)
    escapes = [f"x{code:02x}", f"u{code:04x}", f"U{code:08x}", re.escape(character)]
    if code > 0xFFFF:
        escapes.append(json.dumps(character)[2:-1].replace("\\", r"\\+"))
    in_url = "".join(f"%{byte:02x}" for byte in character.encode())
    others = [_OTHER_SPELLINGS[character]] if character in _OTHER_SPELLINGS else []
    escaped = rf"\\{{1,8}}(?:{'|'.join(escapes)})"
    return f"(?:{'|'.join((escaped, in_url, *others, re.escape(character)))})"


def _encoded(text: str) -> dict[bytes, bytes]:
    """The text and its replacement in each encoding that writes the text otherwise than UTF-8."""
    found: dict[bytes, bytes] = {}
    # The encodings that start with a byte order mark are there in their two orders.
    for encoding in sorted({*aliases.values()} - {"utf_16", "utf_32"}):
        for form in (text, text.replace("\n", "\r\n")):
            with suppress(LookupError, UnicodeError):
                found.setdefault(form.encode(encoding), REPLACEMENT.encode(encoding))
    found.pop(text.encode(), None)
    return found
