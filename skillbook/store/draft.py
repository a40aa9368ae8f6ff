"""Collect the records, texts and inbox entries of one write before any file is changed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Unpack

from skillbook.domain.actor import Actor
from skillbook.domain.ids import new_id, now
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.record import Record, RecordDetails, RecordKind
from skillbook.domain.skill import Skill
from skillbook.domain.skill_text import SkillText
from skillbook.git.changes import Blob, FileChanges
from skillbook.store.catalog import Catalog, CatalogEntry
from skillbook.store.layers import LayeredCatalog


@dataclass(slots=True)
class Rewrite:
    """A skill's new text."""

    text: SkillText
    written: Skill
    previous_path: str | None
    """Where its main file is on disk now, if anywhere."""
    files: dict[str, Blob | None] = field(default_factory=dict)
    """Bundled files to write or delete, relative to its folder."""


class Draft:
    def __init__(self, catalog: Catalog, actor: Actor, others: Sequence[Catalog] = ()) -> None:
        """It finds the skills of the `others` too, but changes only the files of `catalog`."""
        self.id = new_id("dlt")
        self.actor = actor
        self.catalog = catalog
        self.layout = catalog.layout
        self.layered = LayeredCatalog(catalog, others) if others else None
        self.all_layers = self.layered or catalog
        self.ledger = self.all_layers.ledger
        self.policy = catalog.layout.config.policy
        self.changes = FileChanges()
        self.rewrites: dict[str, Rewrite] = {}
        self.touched: dict[str, None] = {}
        """Skills whose counters and place are to be brought in line with their records."""
        self.accepted: set[str] = set()
        """Paths whose uncommitted edits this write takes in."""
        self.held: dict[str, InboxEntry] = {}
        self.released: set[str] = set()
        self.folds_unmerged = False
        self._known: dict[str, CatalogEntry] = {}
        self._assumed: dict[str, SkillText] = {}
        self._stale: set[str] = set()
        self._new_names: dict[str, str] = {}

    def find(self, ref: str) -> list[CatalogEntry]:
        skill_id = self._new_names.get(ref, ref)
        if skill_id in self._known or skill_id in self.rewrites:
            return [self.entry(skill_id)]
        found = self.all_layers.find(ref)
        for entry in found:
            if entry.written.id:
                self._known.setdefault(entry.written.id, entry)
        return [self.entry(entry.written.id) if entry.written.id else entry for entry in found]

    def is_rewritten(self, ref: str) -> bool:
        return self._new_names.get(ref, ref) in self.rewrites

    def exists(self, skill_id: str) -> bool:
        return any(entry.written.id == skill_id for entry in self.find(skill_id))

    def other_layer(self, skill_id: str | None) -> str | None:
        """The layer that has the skill, if it is not this book."""
        if not (self.layered and skill_id and self.exists(skill_id)):
            return None
        holder = self.layered.holders.get(skill_id)
        return holder.layer if holder else None

    def of_other_layers(self) -> list[CatalogEntry]:
        if not self.layered:
            return []
        entries = self.layered.entries
        return [self.entry(k) if k in self.touched else entries[k] for k in self.layered.holders]

    def take_over(self, records: Iterable[Record]) -> None:
        """Make the skills that these records are about this book's own, and keep the records."""
        for record in records:
            if self.layered and self.other_layer(record.skill):
                del self.layered.holders[record.skill]
            self.ledger.add(record)
            self.touch(record.skill, stale=True)

    def entry(self, skill_id: str, *, recount: bool = False) -> CatalogEntry:
        """Votes of this write show only with `recount`, so that many votes stay cheap."""
        rewrite = self.rewrites.get(skill_id)
        if skill_id not in self._known and not rewrite:
            self._known[skill_id] = self.all_layers.find(skill_id)[0]
        if recount or skill_id in self._stale:
            written = rewrite.written if rewrite else self._known[skill_id].written
            self._known[skill_id] = CatalogEntry.of(
                written, self.ledger.derived_state(skill_id), self.policy
            )
            self._stale.discard(skill_id)
        return self._known[skill_id]

    def entries(self) -> list[CatalogEntry]:
        adopted = {rewrite.previous_path for rewrite in self.rewrites.values()}
        entries = {key: e for key, e in self.catalog.entries.items() if key not in adopted}
        changed = (key for key in self.touched if key in entries or key in self.rewrites)
        return list((entries | {key: self.entry(key) for key in changed}).values())

    def text(self, entry: CatalogEntry) -> SkillText:
        if rewrite := self.rewrites.get(entry.written.id):
            return rewrite.text
        home = self.all_layers.layer_of(entry.written)
        return self._assumed.get(entry.written.id) or home.text(entry.written.path)

    def assume(self, written: Skill, text: SkillText) -> None:
        """Take a skill to be this, because the write puts back its committed version."""
        self._assumed[written.id] = text
        self._known[written.id] = CatalogEntry.of(
            written, self.ledger.derived_state(written.id), self.policy
        )

    def record(
        self,
        skill_id: str,
        kind: RecordKind,
        by: Actor | None = None,
        /,
        record_id: str | None = None,
        **details: Unpack[RecordDetails],
    ) -> Record:
        """Add a record, without its empty details. Give an ID if two clones may both add it."""
        record_id = record_id or new_id("rec", 14)
        kept = {key: value for key, value in details.items() if value not in (None, "", [], ())}
        record = Record(
            record_id, skill_id, kind, now(), str(by or self.actor), {**kept, "delta": self.id}
        )
        # Nothing about a personal skill reaches a project's files, nor the other way round.
        if not self.layered or self.layered.keeps_records_on(skill_id):
            self.ledger.add(record)
            self.touch(skill_id, stale=kind != "vote")
        return record

    def touch(self, skill_id: str, *, stale: bool = False) -> None:
        self.touched[skill_id] = None
        if stale:
            self._stale.add(skill_id)

    def rewrite(
        self,
        text: SkillText,
        path: str,
        previous_path: str | None,
        files: dict[str, Blob | None] | None = None,
    ) -> None:
        written = self.catalog.skill_from(text, path, self.layout.state_of(path) or "live")
        if earlier := self.rewrites.get(written.id):
            previous_path, files = earlier.previous_path, earlier.files | (files or {})
        self.rewrites[written.id] = Rewrite(text, written, previous_path, files or {})
        self._new_names[written.name] = written.id
        self.touch(written.id, stale=True)

    @property
    def inbox(self) -> dict[str, InboxEntry]:
        entries = self.catalog.inbox | self.held
        return {key: entry for key, entry in entries.items() if key not in self.released}

    def waiting(self, entry_id: str) -> InboxEntry | None:
        entry = self.held.get(entry_id) or self.catalog.inbox.get(entry_id)
        return None if entry_id in self.released else entry

    def hold(self, entry: InboxEntry) -> None:
        self.held[entry.id] = entry
        self.released.discard(entry.id)
        self.changes.write(self.layout.inbox(entry.id), entry.to_yaml())

    def release(self, entry: InboxEntry) -> None:
        self.released.add(entry.id)
        self.changes.delete(self.layout.inbox(entry.id))
