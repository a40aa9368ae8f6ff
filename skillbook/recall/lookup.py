"""Decide which skills a reader may see, and which one a name or an ID means."""

import posixpath
from datetime import date

from skillbook.domain.actor import Actor, Audience
from skillbook.domain.dates import is_valid_on
from skillbook.domain.skill import Skill
from skillbook.errors import InvalidError, NotFoundError
from skillbook.recall.bundle import warn_of_rejected
from skillbook.store.catalog import Catalog, CatalogEntry
from skillbook.store.machine import is_for_another_machine


def pick_skill(
    ref: str, found: list[CatalogEntry], reader: Actor, catalog: Catalog | None = None
) -> CatalogEntry:
    """A skill outside the reader's scope gets the same answer as one that does not exist."""
    visible = [entry for entry in found if reader.sees(Audience.of(entry.skill))]
    if not visible:
        near = _near_names(ref, catalog, reader) if catalog and not reader.is_agent else ()
        remedy = f"did you mean {' or '.join(near)}?" if near else "list or search to find it"
        raise NotFoundError(f"no skill has the ID or name {ref!r}; {remedy}")
    best = [entry for entry in visible if entry.skill.state == "live"] or visible
    best = [entry for entry in best if entry.skill.layer == best[0].skill.layer]
    if len(best) > 1:
        ids = ", ".join(entry.written.id or entry.written.path for entry in best)
        raise InvalidError(f"{len(best)} skills are named {ref!r}; use one of their IDs: {ids}")
    return best[0]


def _near_names(ref: str, catalog: Catalog, reader: Actor) -> list[str]:
    """Learned names are long, so people type a part of one, or mistype it."""
    from difflib import get_close_matches

    skills = (entry.skill for entry in catalog.entries.values())
    names = sorted({skill.name for skill in skills if reader.sees(Audience.of(skill))})
    typed = "-".join(ref.casefold().split())
    longer = [name for name in names if typed and typed in name]
    return longer if 0 < len(longer) <= 3 else get_close_matches(typed, names, cutoff=0.8)


def current_skills(catalog: Catalog, reader: Actor, day: date) -> tuple[Skill, ...]:
    """What the reader may follow on that day: the very same tuple while the catalog is kept."""
    if (reader, day) not in catalog.reader_cache:
        catalog.reader_cache[reader, day] = tuple(
            entry.skill
            for entry in catalog.entries.values()
            if (entry.skill.scope == "global" or reader.sees(Audience.of(entry.skill)))
            and not why_not_current(catalog, entry, day)
        )
    skills: tuple[Skill, ...] = catalog.reader_cache[reader, day]
    return skills


def why_not_current(catalog: Catalog, entry: CatalogEntry, day: date) -> str | None:
    skill = entry.skill
    if skill.state != "live":
        return f"is {skill.state}"
    if not is_valid_on(day, skill.valid_from, skill.valid_until):
        return f"is not valid on {day}"
    home = catalog.layer_of(skill)
    if tombstones := home.rejected_in(skill):
        _warn_once(catalog, skill, tombstones[0])
        return "has the wording of a rejected lesson, which `skillbook commit` takes out"
    # A file that someone just dropped in is served, unless the gate would surely stop it.
    if not entry.derived.has_origin and home.layout.config.policy.review == "all":
        return "has not been checked by `skillbook commit` yet"
    if skill.machine and is_for_another_machine(skill):
        return "is about another machine"
    return catalog.overridden(skill)


def _warn_once(catalog: Catalog, skill: Skill, tombstone: str) -> None:
    if ("withheld", skill.path) not in catalog.reader_cache:
        catalog.reader_cache["withheld", skill.path] = True
        warn_of_rejected(skill, posixpath.basename(skill.path), tombstone)
