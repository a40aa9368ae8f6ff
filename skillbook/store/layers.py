"""Read the project's, the personal and the included books as one catalog."""

import logging
from collections.abc import Sequence
from functools import cached_property

from skillbook.domain.dates import is_valid_on, today
from skillbook.domain.derived_state import in_force
from skillbook.domain.record import Record, in_order
from skillbook.domain.skill import PERSONAL, PROJECT, Skill
from skillbook.store.catalog import Catalog, CatalogEntry
from skillbook.store.ledger import Ledger


class LayeredCatalog(Catalog):
    """The skills of all layers, with the layout and the inbox of `own`."""

    def __init__(self, own: Catalog, others: Sequence[Catalog]) -> None:
        super().__init__(own.layout, own.parse_cache, own.layer)
        self.own, self.others = own, tuple(others)
        self._by_layer = {catalog.layer: catalog for catalog in self.layers}
        self.holders: dict[str, Catalog] = {}
        """For each skill of another layer, that layer. It is filled when `entries` is read."""
        self.ledger = _LayeredLedger(self)
        self._today = today()

    @cached_property
    def entries(self) -> dict[str, CatalogEntry]:
        """Of two skills with one ID the higher layer's counts, unless it was moved out of there."""
        entries, annotated = dict(self.own.entries), self.own.ledger.skill_ids()
        for other in self.others:
            for key, entry in _entries_of(other).items():
                key = key if entry.written.id else f"{other.layer}:{key}"
                if key in entries and not self._has_moved(entries[key]):
                    continue
                self.holders[key], entries[key] = other, entry
        for key in annotated & self.holders.keys():
            if self.keeps_records_on(key):
                derived, policy = self.ledger.derived_state(key), self.layout.config.policy
                entries[key] = CatalogEntry.of(entries[key].written, derived, policy)
        return entries

    @property
    def layers(self) -> tuple[Catalog, ...]:
        return (self.own, *self.others)

    def find(self, ref: str) -> list[CatalogEntry]:
        found = self.own.find(ref)
        live = [entry.skill for entry in found if entry.skill.state == "live"]
        if any(skill.id == ref or self._wins(skill) for skill in live):
            return found
        if ref in self.entries:
            return [self.entries[ref]]
        named = self._by_name.get(ref.casefold(), [])
        return sorted(named, key=lambda entry: entry.skill.state != "live")

    def layer_of(self, skill: Skill) -> Catalog:
        return self._by_layer[skill.layer]

    def keeps_records_on(self, skill_id: str) -> bool:
        """A project keeps its own votes and decisions on an included skill, and on no other."""
        holder = self.holders.get(skill_id)
        return not holder or (self.layer == PROJECT and holder.layer != PERSONAL)

    def overridden(self, skill: Skill) -> str | None:
        return None if skill.layer == self.layer else self._overridden.get((skill.layer, skill.id))

    @cached_property
    def _overridden(self) -> dict[tuple[str, str], str]:
        """A higher layer wins with the same name or text, or if it replaced or rejected it."""
        by_layer: dict[str, list[Skill]] = {catalog.layer: [] for catalog in self.layers}
        for entry in self.entries.values():
            if entry.skill.state == "live":
                by_layer[entry.skill.layer].append(entry.skill)
        claimed: dict[str | None, Skill] = {}
        found = {}
        for layer, skills in by_layer.items():
            for skill in skills if layer != self.layer else ():
                winner = claimed.get(skill.name) or claimed.get(skill.id) or claimed.get(skill.body)
                if winner:
                    found[layer, skill.id] = f"gives way to {winner.id} ({winner.layer})"
                elif self.own.rejected_in(skill, self.layer_of(skill)):
                    found[layer, skill.id] = "repeats a lesson that this project has rejected"
            for skill in filter(self._wins, skills):
                if (layer, skill.id) not in found:
                    claimed |= dict.fromkeys(
                        filter(None, (skill.name, skill.supersedes, skill.body)), skill
                    )
        return found

    def _wins(self, skill: Skill) -> bool:
        """What only some agents get, or nobody today, takes no other lesson's place."""
        valid = is_valid_on(self._today, skill.valid_from, skill.valid_until)
        return valid and skill.scope == "global" and not skill.machine

    def _has_moved(self, entry: CatalogEntry) -> bool:
        skill = entry.skill
        return skill.state == "archived" and bool(move_records(self.layer_of(skill), entry))


class _LayeredLedger(Ledger):
    def __init__(self, catalog: LayeredCatalog) -> None:
        vars(self).update(vars(catalog.own.ledger))  # What a write adds shows in both.
        self._catalog = catalog

    def records(self, skill_id: str) -> list[Record]:
        if not (holder := self._catalog.holders.get(skill_id)):
            return super().records(skill_id)
        ours = super().records(skill_id) if self._catalog.keeps_records_on(skill_id) else []
        return in_order([*holder.ledger.records(skill_id), *ours])


def move_records(catalog: Catalog, entry: CatalogEntry) -> list[Record]:
    """The records in force which say that a skill has left this layer for another."""
    records = in_force(catalog.ledger.records(entry.skill.id))
    return [r for r in records if r.get("cause") == "moved" and r.id in entry.derived.archivals]


def _entries_of(other: Catalog) -> dict[str, CatalogEntry]:
    try:
        return other.entries
    except OSError as error:
        logging.getLogger("skillbook").warning(
            "the book %r is left out, because it cannot be read: %s", other.layer, error
        )
        return {}
