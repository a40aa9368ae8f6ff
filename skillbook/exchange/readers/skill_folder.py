"""Read a SKILL.md and the files that are bundled beside it."""

import re
from collections.abc import Sequence

from skillbook.domain.fields import skill_fields
from skillbook.domain.skill_text import SkillText
from skillbook.errors import InvalidError
from skillbook.exchange.import_entry import Counters, ImportEntry
from skillbook.exchange.readers.skill_repair import repaired
from skillbook.git.changes import Blob

# Agents obey these only at the top level, where the specification does not allow them.
_BEHAVIOUR_KEYS = ("hooks", "disable-model-invocation")


def is_skill_text(text: str) -> bool:
    front = re.match(r"(?s)\s*---[ \t]*\n(.*?)\n---", text)
    keys = set(re.findall(r"(?m)^([\w-]+):", front[1])) if front else set()
    return {"name", "description"} <= keys and keys.isdisjoint(("globs", "alwaysApply"))


def has_our_counters(text: SkillText) -> bool:
    return all(str(text.metadata.get(key)).isdecimal() for key in ("helpful", "harmful"))


def read_skill(
    source: str, file: str, folder_name: str, files: dict[str, Blob], notes: Sequence[str] = ()
) -> ImportEntry:
    try:
        text, repairs = repaired(source, folder_name)
        stated = skill_fields(text, folder_name)
    except InvalidError as error:
        return ImportEntry(source=file, fault=f"it {error}")
    inactive_keys = [
        key for key in _BEHAVIOUR_KEYS if text.metadata.get(key) not in (None, "false")
    ]
    hold_message = (
        f"its {' and '.join(inactive_keys)} would have no effect in a standard skill"
        if inactive_keys
        else None
    )
    their_id = text.metadata.get("id")
    return ImportEntry(
        source=file,
        source_id=str(their_id) if their_id else None,
        text=text,
        files=files,
        counters=Counters(stated["helpful"], stated["harmful"]),
        notes=(*repairs, *notes),
        hold_message=None if has_our_counters(text) else hold_message,
    )
