"""Every way to read skills, for one reader. Scope, state and dates are enforced here."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from skillbook.domain.actor import Actor, Audience
from skillbook.domain.dates import parse_date, today
from skillbook.domain.naming import section_name
from skillbook.domain.skill import Skill
from skillbook.errors import InvalidError, NotFoundError
from skillbook.recall.bundle import bundled_files, warn_of_rejected
from skillbook.recall.lookup import current_skills, pick_skill, why_not_current
from skillbook.recall.search.resources import SearchResources
from skillbook.store.catalog import Catalog
from skillbook.store.store import Store

if TYPE_CHECKING:
    from skillbook.stale.checkout import ProjectCheckout

Day = date | str | None

_STATES = ("live", "archived", "rejected", "all")
_STATUSES = ("candidate", "verified", "disputed")


@dataclass(frozen=True, slots=True)
class Reader:
    resources: SearchResources
    actor: Actor
    known_on: date | None = None
    """For a book as it was in the past, the day that stands in for today."""
    present: Store | None = None
    """For a book as it was in the past, the book as it is now."""
    layered: bool = True
    folder: Path | None = None
    """Where the reader works, if not in the working folder."""

    @property
    def store(self) -> Store:
        return self.resources.store

    @property
    def alone(self) -> "Reader":
        """Reads this book without its other layers, as an export must."""
        return replace(self, layered=False)

    def catalog(self) -> Catalog:
        return self.store.layered_catalog() if self.layered else self.store.catalog()

    def current(self, valid_at: Day = None) -> Sequence[Skill]:
        """What the reader may follow."""
        catalog = self.catalog()
        return self._still_allowed(current_skills(catalog, self.actor, self._day(valid_at)))

    def skills(self, state: str = "live", valid_at: Day = None) -> list[Skill]:
        state = _one_of(_STATES, "state", state)
        if state == "live":
            return list(self.current(valid_at))
        if self.actor.is_agent:
            raise InvalidError("an agent is shown only live skills; ask a person about the rest")
        return [
            entry.skill
            for entry in self.catalog().entries.values()
            if state in ("all", entry.skill.state) and self.actor.sees(Audience.of(entry.skill))
        ]

    def one(
        self, ref: str, *, any_state: bool = False, valid_at: Day = None
    ) -> tuple[Catalog, Skill]:
        catalog, ref = self.catalog(), ref.strip()
        found = catalog.find(ref)
        if not found and not self.actor.is_agent and any(ref in c.inbox for c in catalog.layers):
            raise NotFoundError(f"{ref} waits in the inbox; see it with `skillbook review {ref}`")
        day = self._day(valid_at)
        if self.actor.is_agent:
            found = [entry for entry in found if self.actor.sees(Audience.of(entry.skill))]
            found = [entry for entry in found if not why_not_current(catalog, entry, day)]
            allowed = self._still_allowed([entry.skill for entry in found])
            found = [entry for entry in found if entry.skill in allowed]
        entry = pick_skill(ref, found, self.actor, catalog)
        if not any_state and (why_not := why_not_current(catalog, entry, day)):
            raise NotFoundError(f"{ref} {why_not}; `skillbook why` and `get --all` still show it")
        files = bundled_files(catalog.layer_of(entry.skill).layout, entry.skill)
        return catalog, replace(entry.skill, files=files)

    def checkout(self, *, asks_git: bool = True) -> "ProjectCheckout | None":
        """The reader's checkout of the project. It says nothing about a book as it was."""
        from skillbook.stale.checkout import checkout_for

        if self.present:
            return None
        books = {store.layer: store.root for store in (self.store, *self.store.other_layers())}
        return checkout_for(self.store, books, self.folder, asks_git=asks_git)

    def marked(self, skills: Sequence[Skill]) -> Sequence[Skill]:
        """With what is stale in the reader's checkout filled in."""
        from skillbook.stale.mentions import mentions_in

        skills = list(skills)
        checkout = self.checkout() if any(any(mentions_in(s.body)) for s in skills) else None
        marked = list(map(checkout.marked, skills)) if checkout else ()
        # Search keeps its index for as long as it is given the same sequence.
        return marked if any(skill.stale for skill in marked) else skills

    def _still_allowed(self, skills: Sequence[Skill]) -> Sequence[Skill]:
        """The past shows an agent nothing that has since been withdrawn from it."""
        if not (self.present and self.actor.is_agent):
            return skills
        catalog = self.present.catalog()
        now = (entry.skill for entry in catalog.entries.values())
        allowed = {s.id for s in now if s.state == "live" and self.actor.sees(Audience.of(s))}
        search = catalog.rejected_wording.in_texts
        return [
            s for s in skills if s.id in allowed and not search(s, (s.lesson.text, s.description))
        ]

    def without_rejected(self, skill: Skill, files: Mapping[str, bytes]) -> dict[str, bytes]:
        """Those of a skill's files that have no rejected wording, now or at the time read."""
        stores = (self.store, *([self.present] if self.present and self.actor.is_agent else ()))
        searches = [store.catalog().rejected_wording for store in stores]
        allowed = {}
        for name, data in files.items():
            if found := [id for search in searches for id in search.in_file(skill, data)]:
                warn_of_rejected(skill, name, found[0])
            else:
                allowed[name] = data
        return allowed

    def _day(self, valid_at: Day) -> date:
        if isinstance(valid_at, str):
            return parse_date(valid_at)
        return date.fromordinal((valid_at or self.known_on or today()).toordinal())


def filter_skills(
    skills: Iterable[Skill],
    section: str | None = None,
    tag: str | None = None,
    status: str | None = None,
    min_effectiveness: float | None = None,
) -> list[Skill]:
    if section:
        wanted = section_name(section)
        skills = (s for s in skills if wanted == s.section or wanted == section_name(s.section))
    if tag:
        skills = (s for s in skills if tag.strip().casefold() in map(str.casefold, s.tags))
    if status:
        status = _one_of(_STATUSES, "status", status)
        skills = (s for s in skills if s.status == status)
    if min_effectiveness is not None:
        skills = (s for s in skills if s.effectiveness >= min_effectiveness)
    return list(skills)


def _one_of(choices: tuple[str, ...], what: str, given: str) -> str:
    if (value := given.strip().lower()) not in choices:
        raise InvalidError(f"{json.dumps(given)} is not a {what}; use one of {', '.join(choices)}")
    return value
