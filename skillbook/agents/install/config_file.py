"""A user's config file: read once, edited in memory, and replaced whole."""

import codecs
import os
from pathlib import Path
from typing import Any

from skillbook.agents.install.jsonc import JsonDocument, Keys
from skillbook.agents.install.toml import TomlDocument
from skillbook.errors import InvalidError, SkillbookError
from skillbook.files import write_atomically

_UNTOUCHED = "Nothing was changed."


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.target = Path(os.path.realpath(path))
        """A link into someone's dotfiles stays a link."""
        self.original = self.target.read_bytes() if self.target.exists() else None
        self.deleted = False
        kind = "TOML" if path.suffix == ".toml" else "JSON"
        try:
            text = self._settings_in((self.original or b"").decode("utf-8-sig"))
            self._document = TomlDocument(text) if kind == "TOML" else JsonDocument(text)
        except UnicodeDecodeError:
            raise InvalidError(f"{path} is not UTF-8; save it as UTF-8. {_UNTOUCHED}") from None
        except (ValueError, RecursionError) as error:
            message = f"{path} is not valid {kind} ({error}); fix that line. {_UNTOUCHED}"
            raise InvalidError(message) from None
        self._as_read = self._document.text
        self.get((), {})

    def get(self, keys: Keys, default: Any = None) -> Any:
        """Refuses a value that is not of the default's type, or on the way one that has no keys."""
        value = self._document.data
        for depth, key in enumerate(keys):
            self._expect(keys[:depth], value, dict if isinstance(key, str) else list)
            value = value.get(key) if isinstance(key, str) else dict(enumerate(value)).get(key)
            if value is None:
                return default
        if default is not None:
            self._expect(keys, value, type(default))
        return value

    def set(self, keys: Keys, value: Any) -> None:
        """Makes the missing parents."""
        if self.get(keys[:-1]) is None:
            self.set(keys[:-1], {keys[-1]: value} if isinstance(keys[-1], str) else [value])
        elif self.get(keys) != value:
            self._document.set(keys, value)

    def remove(self, keys: Keys) -> None:
        if self.get(keys) is not None:
            self._document.remove(keys)

    @property
    def text(self) -> str:
        return self._document.text

    @property
    def changed(self) -> bool:
        return self.deleted or self.text != self._as_read

    @property
    def is_blank(self) -> bool:
        """It holds nothing of the user's. OpenCode adds `$schema` to any file that it reads."""
        has_comment = any(mark in self.text.replace("://", "") for mark in ("//", "/*", "#"))
        return not has_comment and set(self.get((), {})) <= {"$schema"}

    def refuse_if_unwritable(self) -> None:
        places = (self.target, next(filter(Path.exists, self.target.parents)))
        if locked := next((p for p in places if p.exists() and not os.access(p, os.W_OK)), None):
            raise SkillbookError(f"{locked} is read-only; make it writable. {_UNTOUCHED}")

    def save(self) -> None:
        if (self.target.read_bytes() if self.target.exists() else None) != self.original:
            raise SkillbookError(f"another program has just changed {self.path}; try again")
        if self.deleted:
            self.target.unlink()
        else:
            mark = codecs.BOM_UTF8 if (self.original or b"").startswith(codecs.BOM_UTF8) else b""
            write_atomically(self.target, mark + self._whole_text().encode(), durable=True)

    def _settings_in(self, whole_text: str) -> str:
        return whole_text

    def _whole_text(self) -> str:
        return self.text

    def _expect(self, keys: Keys, value: Any, kind: type) -> None:
        if not isinstance(value, kind):
            where = f"`{'.'.join(map(str, keys))}`" if keys else "the top level"
            wanted = "a list" if kind is list else "an object"
            raise InvalidError(f"{self.path}: {where} must be {wanted}; fix it. {_UNTOUCHED}")
