"""Read skills' records: their evidence files and whatever waits in `unmerged/`."""

import logging
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from skillbook.domain.derived_state import DerivedState, absorbed_by, derive_state, in_force
from skillbook.domain.ids import is_usable_id
from skillbook.domain.record import Record, in_order, parse_records
from skillbook.files import FileStamp
from skillbook.store.layout import Layout
from skillbook.store.parse_cache import ParseCache


class Ledger:
    """Reads each evidence file at most once, and keeps the records that a write has added."""

    def __init__(self, layout: Layout, cache: ParseCache) -> None:
        self._layout = layout
        self._cache = cache
        self._filed: dict[str, list[Record]] = {}
        self.added: dict[str, list[Record]] = {}
        self.damaged: set[str] = set()
        """Files that were read and have a line that is not a record."""

    def add(self, record: Record) -> None:
        self.added.setdefault(record.skill, []).append(record)

    def filed(self, skill_id: str) -> list[Record]:
        """The records in the skill's evidence file."""
        if skill_id not in self._filed:
            usable = is_usable_id(skill_id)
            self._filed[skill_id] = self._read(self._layout.evidence(skill_id)) if usable else []
        return self._filed[skill_id]

    @cached_property
    def unmerged_files(self) -> dict[str, list[Record]]:
        paths = self._layout.files_in(self._layout.folder("unmerged"))
        return {path: self._read(path) for path in paths if path.endswith(".jsonl")}

    @cached_property
    def unmerged(self) -> dict[str, list[Record]]:
        by_skill: dict[str, list[Record]] = {}
        for records in self.unmerged_files.values():
            for record in records:
                by_skill.setdefault(record.skill, []).append(record)
        return by_skill

    def skill_ids(self) -> set[str]:
        """Every ID that has records here, whether or not its skill is in this book."""
        layout, folder = self._layout, self._layout.folder("evidence")
        names = (
            n for shard in layout.names_in(folder) for n in layout.names_in(f"{folder}/{shard}")
        )
        return {*(name.removesuffix(".jsonl") for name in names), *self.unmerged, *self.added}

    def records(self, skill_id: str) -> list[Record]:
        # Moving records out of unmerged/ appends before it deletes, so this order misses none.
        waiting = self.unmerged.get(skill_id, [])
        return in_order([*waiting, *self.filed(skill_id), *self.added.get(skill_id, ())])

    def inherited(self, skill_id: str, *, filed_only: bool = False) -> list[Record]:
        """The records in force of every skill that was combined into this one, at any remove."""
        read = self.filed if filed_only else self.records
        seen, queue, inherited = {skill_id}, [skill_id], []
        for current in queue:
            records = in_force(read(current))
            inherited += records if current != skill_id else []
            absorbed = {*absorbed_by(records)} - seen
            seen |= absorbed
            queue += sorted(absorbed)
        return inherited

    def derived_state(self, skill_id: str) -> DerivedState:
        records = self.records(skill_id)
        derived = derive_state(records)
        return derive_state(records, self.inherited(skill_id)) if derived.absorbed else derived

    def derived_states(
        self,
        skill_ids: Iterable[str],
        cache: ParseCache | None = None,
        stamps: dict[str, FileStamp] | None = None,
    ) -> dict[str, DerivedState]:
        """As `derived_state`, from the cache wherever the evidence file tells the whole story."""
        paths = {skill_id: self._layout.evidence(skill_id) for skill_id in skill_ids}
        elsewhere = {*self.unmerged, *self.added}
        cached = (cache or self._cache).parsed(
            self._layout.place, paths.values(), self._summarise, stamps
        )
        derived_states = {}
        for skill_id, path in paths.items():
            values, intact = cached.get(path, ((), True))
            derived = DerivedState(*values)
            whole = intact and not derived.absorbed and skill_id not in elsewhere
            derived_states[skill_id] = derived if whole else self.derived_state(skill_id)
        return derived_states

    def of_delta(self, delta_id: str) -> list[Record]:
        return in_order(r for r in self._mentioning(delta_id) if r.get("delta") == delta_id)

    def _mentioning(self, text: str) -> Iterator[Record]:
        for folder in ("unmerged", "evidence"):
            for path in self._layout.files_in(self._layout.folder(folder)):
                data = self._layout.read(path) or b""
                if text.encode() in data:
                    yield from parse_records(data)[0]

    def _summarise(self, path: str) -> tuple[DerivedState, bool]:
        records, faults = parse_records(self._layout.read(path) or b"")
        return derive_state(records), not faults

    def _read(self, path: str) -> list[Record]:
        data = self._layout.read(path) or b""
        records, faults = parse_records(data)
        if faults:
            self.damaged.add(path)
        if faults and re.search(rb"(?m)^<{7} ", data):
            logging.getLogger("skillbook").warning(
                "%s has the markers of a merge conflict, and both sides count; run `skillbook "
                "merge`, or if git has finished, delete the markers and run `skillbook commit`",
                path,
            )
            return records
        for line, cause in faults:
            logging.getLogger("skillbook").warning(
                "%s:%d is not counted, because %s; correct or delete that line", path, line, cause
            )
        return records
