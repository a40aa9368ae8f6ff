"""Keep what an agent may follow in one file, since reading a large book would delay each prompt."""

import marshal
from collections.abc import Sequence
from dataclasses import fields

from skillbook.domain.dates import today
from skillbook.domain.skill import Skill
from skillbook.files import FileStamp, stamp_if_any, write_atomically
from skillbook.recall.lookup import current_skills
from skillbook.recall.reader import Reader

LEAST_SKILLS = 300
"""Fewer are read from the book itself."""

_DEFAULTS = {field.name: field.default for field in fields(Skill)}
_FORMAT = (1, marshal.version, list(_DEFAULTS))


def load_skills(file: str, stamp: object) -> Sequence[Skill] | None:
    """None unless they were saved with this stamp, and no skill's file has changed since."""
    try:
        with open(file, "rb") as opened:
            saved_for, stamps, rows = marshal.loads(opened.read())
        if saved_for == (_FORMAT, stamp) and [*map(stamp_if_any, stamps)] == [*stamps.values()]:
            return [Skill(**row) for row in rows]
    except (OSError, EOFError, TypeError, ValueError):
        pass
    return None


def read_and_save_skills(file: str, stamp: object, reader: Reader) -> Sequence[Skill]:
    catalog = reader.catalog()
    skills = current_skills(catalog, reader.actor, today())
    if len(skills) < LEAST_SKILLS:
        return skills
    stamps: dict[str, FileStamp | None] = {}
    for layer in catalog.layers:
        layout = layer.layout
        folders = {*layout.live_roots, layout.state_folder("rejected")}
        folders |= {path.rsplit("/", 2)[0] for path in layer.main_files}
        stamps |= {place: stamp_if_any(place) for place in map(layout.place, folders)}
        stamps |= {layout.place(path): layer.stamps.get(path) for path in layer.main_files}
    rows = [
        {
            name: value
            for name, usual in _DEFAULTS.items()
            if (value := getattr(skill, name)) != usual
        }
        for skill in skills
    ]
    write_atomically(file, marshal.dumps(((_FORMAT, stamp), stamps, rows)))  # type: ignore[arg-type]
    return skills
