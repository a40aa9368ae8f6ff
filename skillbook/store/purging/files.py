"""Take a text out of one file of a book, so that the file stays what it was.

The result depends on nothing but the arguments. So every clone makes the same files, and the same
commits when it rewrites its history.
"""

import hashlib
import json
import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from skillbook.domain.change import TOPICS, key_folder, parse_changes
from skillbook.domain.fields import skill_fields
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.record import format_records, parse_records
from skillbook.domain.skill_text import SkillText, SkillTextError
from skillbook.errors import InvalidError
from skillbook.store.layout import Layout, is_within
from skillbook.store.locate import CONFIG_FILE
from skillbook.store.purging.spellings import REPLACEMENT, Spellings

_JSON_VALUE = re.compile(r'"(?:[^"\\\n]++|\\.)*+"|-?\d[\d.eE+-]*')
_PACK_DIGEST = re.compile(r"(?<![0-9a-z])[0-9a-f]{16}(?=\.json$)")


class FileCleaner:
    def __init__(self, layout: Layout, text: str, skills: Collection[str] = ()) -> None:
        self.layout, self.text, self.skills = layout, text, frozenset(skills)
        self.spellings = Spellings(text, skills)

    def clean(self, path: str, data: bytes) -> tuple[str, bytes]:
        """The file's new path and content."""
        if is_within(path, notes_folder(self.layout)):
            return path, data
        if entry := _inbox_entry(self.layout, path, data):
            return path, self._inbox(entry) or data
        if not _is_json(self.layout, path):
            return self.spellings.replace(path), self.spellings.replace_in_bytes(data)
        cleaned = self.clean_json(data)
        if path.endswith(".jsonl") and b'"keys"' in cleaned:
            cleaned = b"".join(map(self._without_import_keys, cleaned.splitlines(keepends=True)))
        if cleaned != data and _is_change(self.layout, path):
            return self._change_path(path, cleaned), cleaned
        return self.spellings.replace(path), cleaned

    def clean_json(self, data: bytes) -> bytes:
        """Value by value, so that the rest keeps its bytes and a number can become a string."""
        if self.spellings.replace_in_bytes(data) == data:
            return data

        def clean_value(found: re.Match[str]) -> str:
            value = _json_text(found[0])
            cleaned = self.spellings.replace(value)
            return found[0] if cleaned == value else json.dumps(cleaned, ensure_ascii=False)

        text = _JSON_VALUE.sub(clean_value, data.decode(errors="replace"))
        # What is left spans several values, as the lines of an edit do.
        return self.spellings.pattern.sub(REPLACEMENT, text).encode(errors="backslashreplace")

    def _inbox(self, entry: InboxEntry) -> bytes | None:
        fields = self._value(entry.to_dict())
        if fields == entry.to_dict() and not (entry.version and entry.skill in self.skills):
            return None
        # The version is a hash of the skill's old text, against which a guess could be tested.
        cleaned = InboxEntry(**{**entry.to_dict(), **fields})
        return (replace(cleaned, version=None) if entry.skill in self.skills else cleaned).to_yaml()

    def _value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._value(key): self._value(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._value, value))
        if isinstance(value, bytes):
            return self.spellings.replace_in_bytes(value)
        return self.spellings.replace(value) if isinstance(value, str) else value

    def _without_import_keys(self, line: bytes) -> bytes:
        """These too are hashes of the old text."""
        for record in parse_records(line)[0]:
            if record.skill in self.skills and record.get("keys"):
                return format_records([record._replace(details=record.details | {"keys": []})])
        return line

    def _change_path(self, path: str, data: bytes) -> str:
        """A change's folder is named after its key, and a pack after its content."""
        folder, name = posixpath.split(path)
        try:
            key = parse_changes(data)[0].key
        except (ValueError, IndexError):
            return self.spellings.replace(path)
        name = _PACK_DIGEST.sub(hashlib.sha256(data).hexdigest()[:16], name)
        return f"{posixpath.dirname(folder)}/{key_folder(key)}/{name}"


def notes_folder(layout: Layout) -> str:
    return f"{layout.folder('evidence')}/purged"


def texts_in(layout: Layout, path: str, data: bytes) -> Iterator[str]:
    """What a file says, with its escapes undone."""
    if entry := _inbox_entry(layout, path, data):
        yield from strings_in(entry.to_dict())
    elif _is_json(layout, path):
        yield from map(_json_text, _JSON_VALUE.findall(data.decode(errors="replace")))
    else:
        yield from strings_in(data)
        with suppress(SkillTextError):
            yield from strings_in(SkillText.parse(data).front) if layout.state_of(path) else ()


def skill_id_in(layout: Layout, path: str, data: bytes) -> str | None:
    """None unless this is a skill's main file."""
    try:
        return skill_fields(SkillText.parse(data), "").get("id") if layout.state_of(path) else None
    except SkillTextError:
        return None


def structure_of(layout: Layout, path: str, data: bytes) -> object:
    """What a purge must leave as it is: the settings, IDs, times, votes and kinds of file."""
    if path == CONFIG_FILE:
        return [line.partition(b"=")[0] for line in data.splitlines() if line[:1] != b"#"]
    if layout.state_of(path):
        with suppress(SkillTextError):
            text = SkillText.parse(data)
            fields = skill_fields(text, "")
            kept = ("id", "status", "scope", "helpful", "harmful", "valid_from", "valid_until")
            return list(text.front), [fields.get(name) for name in kept]
    if entry := _inbox_entry(layout, path, data):
        return entry.id, entry.at, entry.operation.get("op"), list(entry.operation)
    if _is_change(layout, path):
        with suppress(ValueError):
            return [(c.id, c.op, c.at, list(c.details)) for c in parse_changes(data)]
    if _is_json(layout, path):
        records = parse_records(data)[0]
        return [(r.id, r.skill, r.kind, r.at, r.get("vote"), list(r.details)) for r in records]
    return None


def _is_change(layout: Layout, path: str) -> bool:
    return any(is_within(path, layout.folder(topic)) for topic in TOPICS)


def _is_json(layout: Layout, path: str) -> bool:
    folders = map(layout.folder, ("evidence", "unmerged", "runs", *TOPICS))
    return path.endswith((".json", ".jsonl")) and any(is_within(path, f) for f in folders)


def _inbox_entry(layout: Layout, path: str, data: bytes) -> InboxEntry | None:
    try:
        return InboxEntry.from_yaml(data) if is_within(path, layout.folder("inbox")) else None
    except InvalidError:
        return None


def _json_text(value: str) -> str:
    try:
        return str(json.loads(value)) if value.startswith('"') else value
    except ValueError:
        return value


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from strings_in(item)
    elif isinstance(value, bytes):
        # Without its zero bytes, Latin text in UTF-16 or UTF-32 reads as it does in UTF-8.
        yield value.replace(b"\0", b"").decode(errors="replace")
    elif isinstance(value, str):
        yield value
