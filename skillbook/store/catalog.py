"""Read the skills in a book: what their files say, corrected by their records."""

import logging
import os
import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from skillbook.domain import limits
from skillbook.domain.derived_state import DerivedState
from skillbook.domain.fields import skill_fields
from skillbook.domain.ids import is_usable_id, name_suffix
from skillbook.domain.policy import Policy
from skillbook.domain.skill import PERSONAL, PROJECT, Skill, State
from skillbook.domain.skill_text import SkillText, SkillTextError
from skillbook.errors import GitError
from skillbook.files import FileStamp, stamp_if_any
from skillbook.store.layout import Layout, is_within, join
from skillbook.store.ledger import Ledger
from skillbook.store.parse_cache import ParseCache

if TYPE_CHECKING:
    from skillbook.domain.inbox_entry import InboxEntry
    from skillbook.store.rejected_wording import RejectedWording

_log = logging.getLogger("skillbook")


@dataclass(frozen=True, slots=True)
class CatalogEntry:
    """One skill, both as its file states it and as its records correct it."""

    written: Skill
    """As its file states it. The state is that of the place where it was found."""
    derived: DerivedState
    skill: Skill
    """As readers get it. Until a skill is given an ID, its name serves as one."""

    @classmethod
    def of(cls, written: Skill, derived: DerivedState, policy: Policy) -> "CatalogEntry":
        if not derived.has_origin:
            # Copied in with counters but no records: those count until `commit` records them.
            helpful, harmful = max(derived.helpful, written.helpful), written.harmful
            derived = derived._replace(helpful=helpful, harmful=max(derived.harmful, harmful))
        corrected: dict[str, Any] = {
            "id": written.id or written.name,
            "helpful": derived.helpful,
            "harmful": derived.harmful,
            "status": derived.status(policy) if derived.has_origin else written.status,
            "state": derived.state(policy, pinned=written.pinned, found=written.state),
        }
        as_written = all(getattr(written, key) == value for key, value in corrected.items())
        return cls(written, derived, written if as_written else replace(written, **corrected))

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.written.path)


class Catalog:
    """Reads each file at most once, so take a new or an `updated` one to see later changes."""

    def __init__(self, layout: Layout, parse_cache: ParseCache, layer: str = PROJECT) -> None:
        self.layout = layout
        self.layer = layer
        self.parse_cache = parse_cache
        self.ledger = Ledger(layout, parse_cache)
        self.unreadable: dict[str, str] = {}
        self._openings: dict[str, list[int]] = {}
        self._listings: dict[str, str] = {}
        self._always_read: set[str] = set()
        """Skills that have others' records, or are rejected outside a tombstone's folder."""
        self.stamps: dict[str, FileStamp] = {}
        """Of the main and evidence files that a scan has read."""
        self.reader_cache: dict[object, Any] = {}
        """Readers keep here what holds for as long as this catalog does."""

    @cached_property
    def main_files(self) -> dict[str, Skill | None]:
        """By path. None stands for one that cannot be read."""
        return self._read_main_files(dict(self.layout.main_files()))

    @cached_property
    def copies(self) -> dict[str, list[Skill]]:
        """Every readable main file, by ID. A merge or a copied folder can leave several."""
        copies: dict[str, list[Skill]] = {}
        for path, skill in self.main_files.items():
            if skill:
                copies.setdefault(skill.id or path, []).append(skill)
        return copies

    @cached_property
    def entries(self) -> dict[str, CatalogEntry]:
        """By ID, or by path for a skill that has none yet."""
        return self._read_entries(self.copies)

    def updated(self, layout: Layout, changed: Collection[str] | None = None) -> "Catalog":
        """The same as a new catalog, but it reads only the files that have changed.

        Naming them spares a look at every file. None of those may be one that `comes_or_goes`.
        """
        new = Catalog(layout, self.parse_cache, self.layer)
        new.stamps, new._openings = self.stamps.copy(), self._openings.copy()
        if changed is None:
            states = dict(layout.main_files())
            evidence = (layout.evidence(key) for key in self.copies if key not in self.main_files)
            changed = new.changed_among((*states, *evidence)) | (self.main_files.keys() ^ states)
            new.main_files = {path: self.main_files.get(path) for path in states}
        else:
            states = {p: s for p in changed if p in self.main_files and (s := layout.state_of(p))}
            new.main_files = self.main_files.copy()
        new.unreadable = {p: why for p, why in self.unreadable.items() if p not in changed}
        for path in changed:
            new.stamps.pop(path, None)
            new._openings.pop(path, None)
        new.main_files |= new._read_main_files({p: states[p] for p in changed if p in states})
        new._take_entries_of(self, changed)
        return new

    def _take_entries_of(self, old: "Catalog", changed: Collection[str]) -> None:
        had, has = ([c._key_of(path) for path in changed] for c in (old, self))
        recorded = (posixpath.basename(path).removesuffix(".jsonl") for path in changed)
        keys = {
            *had,
            *has,
            *recorded,
            *old.ledger.unmerged,
            *self.ledger.unmerged,
            *old._always_read,
        }
        in_place = had == has and list(old.main_files) == list(self.main_files)
        if in_place:  # Grouping them all again would take as long as a search.
            self.copies = old.copies.copy()
            for key in filter(None, has):
                self.copies[key] = [self.main_files[c.path] or c for c in old.copies[key]]
        entries = old.entries | self._read_entries(
            {k: self.copies[k] for k in keys if k in self.copies}
        )
        self.entries = entries if in_place else {key: entries[key] for key in self.copies}

    def _key_of(self, path: str) -> str:
        skill = self.main_files.get(path)
        return (skill.id or path) if skill else ""

    def changed_among(self, paths: Iterable[str]) -> set[str]:
        place, stamp_of = self.layout.place, self.stamps.get
        return {path for path in paths if stamp_if_any(place(path)) != stamp_of(path)}

    def comes_or_goes(self, path: str) -> bool:
        """Whether it is a main file that only this catalog has, or only the book."""
        is_there = bool(self.layout.state_of(path)) and os.path.isfile(self.layout.place(path))
        return is_there != (path in self.main_files)

    def _read_main_files(self, states: dict[str, State]) -> dict[str, Skill | None]:
        skills: dict[str, Skill | None] = dict.fromkeys(states)
        parsed = self.parse_cache.parsed(self.layout.place, states, self._scan, self.stamps)
        for path, fields in parsed.items():
            if "error" in fields:
                self.unreadable[path] = fields["error"]
                shown = path if self.layer == PROJECT else self.layout.root / path
                _log.warning(
                    "%s is left out, because it %s",
                    shown,
                    fields["error"],
                    extra={"left_out": path},
                )
            else:
                skills[path] = self._skill(fields, path, states[path])
                self._openings[path] = fields["openings"]
        return skills

    def _read_entries(self, by_key: dict[str, list[Skill]]) -> dict[str, CatalogEntry]:
        ids = (key for key, copies in by_key.items() if copies[0].id)
        derived_states = self.ledger.derived_states(ids, stamps=self.stamps)
        entries = {
            key: self._entry(copies, derived_states.get(key, DerivedState()))
            for key, copies in by_key.items()
        }
        for key, entry in entries.items():
            if misplaced := entry.skill.state == "rejected" != entry.written.state:
                self.rejected_wording.add(entry.skill, entry.derived.aliases)
            if misplaced or entry.derived.absorbed:
                self._always_read.add(key)
        return entries

    @property
    def is_scanned(self) -> bool:
        return "entries" in vars(self)

    def find(self, ref: str) -> list[CatalogEntry]:
        """The skill with this ID, else all with this name, live ones first."""
        if not self.is_scanned:
            for path in self._likely_paths(ref):
                fields = self._parse(path) if os.path.isfile(self.layout.place(path)) else {}
                if fields.get("id") and ref in (fields["id"], fields["name"]):
                    skill = self._skill(fields, path, "live")
                    entry = self._entry([skill], self.ledger.derived_state(skill.id))
                    if entry.skill.state == "live" and self._is_original(skill):
                        return [entry]
        if ref in self.entries:
            return [self.entries[ref]]
        named = self._by_name.get(ref.casefold(), [])
        return sorted(named, key=lambda entry: entry.skill.state != "live")

    @property
    def layers(self) -> tuple["Catalog", ...]:
        """The books that are read through this catalog, the one that wins first."""
        return (self,)

    def layer_of(self, skill: Skill) -> "Catalog":
        """The one of them that has the skill's files."""
        return self

    def overridden(self, skill: Skill) -> str | None:
        """Why a higher layer keeps this live skill from being served."""
        return None

    @cached_property
    def rejected_wording(self) -> "RejectedWording":
        from skillbook.store.rejected_wording import RejectedWording

        return RejectedWording(self.layout, self.ledger, self.parse_cache.of_tombstones)

    def rejected_in(self, skill: Skill, home: "Catalog | None" = None) -> list[str]:
        """The tombstones whose wording is in the main file of a skill of this book, or `home`."""
        home = home or self
        if not (wording := self.rejected_wording):
            return []
        openings = home._openings.get(skill.path)
        if openings is not None and not wording.may_be_among(openings):
            return []
        try:
            return wording.in_main_file(skill, home.text(skill.path))
        except (OSError, SkillTextError):  # It has changed since the scan.
            return wording.in_texts(skill, (skill.lesson.text, skill.description))

    def text(self, path: str) -> SkillText:
        return SkillText.parse(self._read(path)[0])

    def skill_from(self, text: SkillText, path: str, state: State) -> Skill:
        return self._skill(skill_fields(text, path.split("/")[-2]), path, state)

    @cached_property
    def inbox_files(self) -> dict[str, "InboxEntry"]:
        """Every readable entry, by path, even one that a merge brought back after its review."""
        from skillbook.store.inbox import read_inbox

        return read_inbox(self.layout, self.parse_cache)

    @cached_property
    def inbox(self) -> dict[str, "InboxEntry"]:
        """The entries that still wait, oldest first."""
        entries = sorted(self.inbox_files.values(), key=lambda entry: (entry.at, entry.id))
        derived_states = self.ledger.derived_states({entry.skill for entry in entries})
        return {e.id: e for e in entries if e.id not in derived_states[e.skill].closed_entries}

    @cached_property
    def _by_name(self) -> dict[str, list[CatalogEntry]]:
        by_name: dict[str, list[CatalogEntry]] = {}
        for entry in self.entries.values():
            names = (entry.skill.name, entry.skill.id, posixpath.basename(entry.folder))
            for name in {name.casefold() for name in names}:
                by_name.setdefault(name, []).append(entry)
        return by_name

    def _likely_paths(self, ref: str) -> Iterator[str]:
        """Where a skill with a generated name would be, to spare `get` and `vote` a full scan."""
        if is_usable_id(ref):
            for root in self.layout.config.skills:
                yield join(root, f"{ref}/SKILL.md")
                if root not in self._listings:
                    # One string, because searching it is much quicker than indexing each name.
                    self._listings[root] = "/".join(
                        [*self.layout.names_in(root, in_order=False), ""]
                    )
                for name in _names_ending(name_suffix(ref), self._listings[root]):
                    yield join(root, f"{name}/SKILL.md")

    def _entry(self, copies: list[Skill], derived: DerivedState) -> CatalogEntry:
        policy = self.layout.config.policy
        if len(copies) == 1:
            return CatalogEntry.of(copies[0], derived, policy)
        state = CatalogEntry.of(copies[0], derived, policy).skill.state
        best = min(copies, key=lambda copy: (copy.state != state, not self._is_original(copy)))
        return CatalogEntry.of(best, derived, policy)

    @staticmethod
    def _is_original(skill: Skill) -> bool:
        """Of folders that share an ID, the one whose name was made from it."""
        return posixpath.dirname(skill.path).endswith(f"/{skill.name}") and (
            skill.name.endswith(name_suffix(skill.id))
        )

    def _skill(self, fields: dict[str, Any], path: str, state: State) -> Skill:
        fields = {**fields, "tags": tuple(fields["tags"])}
        fields.pop("openings", None)
        if fields.pop("in_conflict", False):
            _log.warning(
                "%s has a merge conflict, and is read as it was before the merge; "
                "`skillbook merge` resolves it",
                path,
            )
        private = self.layout.folder("private")
        if is_within(path, private):
            owner = fields["owner"] or path.removeprefix(private).split("/")[1]
            fields |= {"scope": "agent-private", "owner": owner}
        return Skill(**fields, path=path, state=state, layer=self.layer)

    def _read(self, path: str) -> tuple[bytes, bool]:
        """While git is stopped at a conflict in the file, this checkout's side of it, and True."""
        with open(self.layout.place(path), "rb") as file:
            data = file.read(min(os.fstat(file.fileno()).st_size, limits.SKILL_FILE_BYTES) + 1)
        # Only git can tell a conflict from a lesson about conflicts. It never runs in an included
        # book, whose files could pose as a repository with settings of its own.
        if b"<<<<<<<" in data and self.layer in (PROJECT, PERSONAL):
            from skillbook.git.runner import Git

            with suppress(GitError):
                name = f":2:./{path}"
                if ours := Git(self.layout.root).blobs([name]).get(name):
                    return ours, True
        return data, False

    def _scan(self, path: str) -> dict[str, Any]:
        """Its cached `openings` spare each later read a search for rejected wording."""
        from skillbook.domain.contained_wording import Clauses, texts_in

        def openings(text: SkillText) -> dict[str, Any]:
            return {"openings": list({n for t in texts_in(text) for n in Clauses(t).openings()})}

        return self._parse(path, openings)

    def _parse(
        self, path: str, more: Callable[[SkillText], dict[str, Any]] = lambda _: {}
    ) -> dict[str, Any]:
        full = self.layout.place(path)
        if os.path.islink(full) or os.path.islink(os.path.dirname(full)):
            return {"error": "is a link; put the file itself in the book"}
        try:
            data, in_conflict = self._read(path)
            text = SkillText.parse(data)
            fields = skill_fields(text, path.split("/")[-2]) | more(text)
            return fields | {"in_conflict": True} if in_conflict else fields
        except SkillTextError as error:
            return {"error": str(error)}
        except (PermissionError, IsADirectoryError) as error:
            return {"error": f"cannot be read ({error.strerror}); check its permissions"}


def _names_ending(suffix: str, listing: str) -> Iterator[str]:
    ending, end = f"{suffix}/", 0
    while (at := listing.find(ending, end)) >= 0:
        end = at + len(ending)
        yield listing[listing.rfind("/", 0, at) + 1 : end - 1]
