"""What the operations of one write share: the draft, the gate, and finding a named skill."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from skillbook.curation.adoption import adopt_unrecorded
from skillbook.domain.actor import Actor, Audience
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.record import Source
from skillbook.errors import InvalidError, NotFoundError
from skillbook.git.changes import Blob
from skillbook.recall.lookup import pick_skill
from skillbook.store.catalog import Catalog, CatalogEntry
from skillbook.store.draft import Draft
from skillbook.store.store import Store

if TYPE_CHECKING:
    from skillbook.curation.gate.duplicate_index import DuplicateIndex
    from skillbook.curation.gate.gate import Gate
    from skillbook.curation.gate.rulings import Rulings
    from skillbook.recall.search.vectors import VectorCache


@dataclass(frozen=True, slots=True)
class WriteRequest:
    """On whose behalf an operation runs."""

    author: Actor
    source: Source = "written"
    reviewed: bool = False
    """A person has seen it, so nothing holds it."""
    judged: bool = False
    """The judge has a say, even if its author is a person."""
    skill_id: str | None = None
    """The ID that a new skill was promised when it was held."""
    folder: str | None = None
    """Set for a text that comes as a whole skill folder, and so keeps its own name."""
    files: dict[str, Blob | None] = field(default_factory=dict, compare=False)
    """What the inbox keeps of `folder` if it is held."""


class WriteContext:
    """The gate is imported on first use, because a vote does without it."""

    def __init__(self, store: Store, actor: Actor, vectors: Callable[[], "VectorCache"]) -> None:
        self.store = store
        self.draft = Draft(Catalog(store.layout, store.parse_cache), actor)
        self.vectors = vectors
        self.latest_votes: dict[str, dict[tuple[str, str], str]] = {}
        """By skill, then by voter and task."""
        self.rulings: Rulings | None = None
        """Set before the gate is used, if this write has a judge."""
        self._duplicates: DuplicateIndex | None = None

    @property
    def duplicates(self) -> "DuplicateIndex":
        if self._duplicates is None:
            from skillbook.curation.gate.duplicate_index import DuplicateIndex

            self._duplicates = DuplicateIndex(self.draft, self.vectors())
        return self._duplicates

    @cached_property
    def gate(self) -> "Gate":
        from skillbook.curation.gate.gate import Gate

        return Gate(self.draft, self.duplicates, self.rulings)

    def target(self, ref: str) -> CatalogEntry:
        """The skill that an operation names, in any state."""
        try:
            entry = pick_skill(ref, self.draft.find(ref), self.draft.actor)
        except NotFoundError:
            if self.draft.waiting(ref):
                raise InvalidError(f"{ref} still waits in the inbox; approve it first") from None
            raise
        if not entry.written.id:
            raise InvalidError(f"{entry.written.path} has no ID yet; run `skillbook commit`")
        return adopt_unrecorded(self.draft, entry)

    def live_target(self, ref: str) -> CatalogEntry:
        entry = self.target(ref)
        if entry.skill.state != "live":
            raise InvalidError(f"{ref} is {entry.skill.state}; a person can restore it first")
        return entry

    def embed_together(self, texts: Sequence[str]) -> None:
        """Faster than one by one in the gate."""
        self.duplicates.similarity(Audience()).prepare(texts)

    def reindex(self, skill_id: str) -> None:
        """Let the gate see a skill's new text or state, for the operations that follow."""
        if self._duplicates:
            self._duplicates.add_skill(self.draft.entry(skill_id))

    def hold(self, entry: InboxEntry) -> None:
        self.draft.hold(entry)
        if self._duplicates:
            self._duplicates.add_waiting(entry)

    def release(self, entry: InboxEntry) -> None:
        """Take an entry out of the inbox."""
        self.draft.release(entry)
        if self._duplicates and not self.draft.exists(entry.id):
            self._duplicates.forget(entry.id)
