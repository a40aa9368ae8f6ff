"""What the operations of one write share: the draft, the gate, and finding a named skill."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from skillbook.curation.adoption import adopt_unrecorded
from skillbook.domain.actor import Actor, Audience
from skillbook.domain.holds import HoldReason
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.record import Source
from skillbook.domain.skill import PERSONAL, PROJECT, Skill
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
    hold: HoldReason | None = None
    """Set for a change that is only proposed. It takes the place of an agent's limits."""
    skill_id: str | None = None
    """The ID that a new skill was promised when it was held."""
    folder: str | None = None
    """Set for a text that comes as a whole skill folder, and so keeps its own name."""
    files: dict[str, Blob | None] = field(default_factory=dict, compare=False)
    """What the inbox keeps of `folder` if it is held."""


class WriteContext:
    """The gate is imported on first use, because a vote does without it."""

    def __init__(
        self,
        store: Store,
        actor: Actor,
        vectors: Callable[[], "VectorCache"],
        others: Sequence[Catalog] = (),
    ) -> None:
        self.store = store
        self.draft = Draft(store.new_catalog(), actor, others)
        self.personal_catalog = next((other for other in others if other.layer == PERSONAL), None)
        self.open_personal: Callable[[], WriteContext] | None = None
        """The writer sets it, unless this write is to the one book alone."""
        self.opened_personal: WriteContext | None = None
        self.repeats_personal = False
        """A team's own files may say what this user's personal book says already."""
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
            for entry in self.draft.of_other_layers():
                if entry.written.id and self._matters_here(entry.skill):
                    self._duplicates.add_skill(entry)
        return self._duplicates

    @cached_property
    def gate(self) -> "Gate":
        from skillbook.curation.gate.gate import Gate

        return Gate(self.draft, self.duplicates, self.rulings)

    def _matters_here(self, skill: Skill) -> bool:
        if skill.state == "rejected":
            return True
        ignored = self.repeats_personal and skill.layer == PERSONAL
        return not (ignored or self.draft.all_layers.overridden(skill))

    def personal(self) -> "WriteContext":
        """The part of this write that goes to the personal book, which is locked from now on."""
        if not self.open_personal:
            return self
        self.opened_personal = self.opened_personal or self.open_personal()
        self.opened_personal.rulings = self.rulings
        return self.opened_personal

    def holder(self, ref: str) -> "WriteContext":
        """The part of this write that may change the skill or the inbox entry."""
        if not (self.personal_catalog or self.opened_personal) or self.draft.waiting(ref):
            return self
        try:
            layer = pick_skill(ref, self.draft.find(ref), self.draft.actor).skill.layer
        except NotFoundError:
            layer = self.layer_of(ref)
        is_new = self.opened_personal and self.opened_personal.draft.is_rewritten(ref)
        return self.personal() if is_new or layer == PERSONAL else self

    def layer_of(self, ref: str | None) -> str:
        """The layer of the skill or inbox entry with this ID, after what this write has done."""
        new = self.opened_personal and self.opened_personal.draft
        if new and (ref in new.rewrites or ref in new.held or ref in new.released):
            return PERSONAL
        if self.personal_catalog and ref in self.personal_catalog.inbox:
            return PERSONAL
        return self.draft.other_layer(ref) or self.store.layer

    def is_private(self, ref: str | None) -> bool:
        """Whether it is in the personal book, and so may not be named in this one's files."""
        return self.layer_of(ref) == PERSONAL != self.store.layer

    def require_own(self, entry: CatalogEntry) -> None:
        skill = entry.skill
        if skill.layer in (PROJECT, PERSONAL) and skill.layer != self.store.layer:
            raise InvalidError(
                f"{skill.name} is in the {skill.layer} book; bring it here first with "
                f"`skillbook update {skill.id} --layer {self.store.layer}`"
            )
        if skill.layer != self.store.layer:
            raise InvalidError(
                f"{skill.name} is in the included book {skill.layer}, which is read-only; a person "
                f"can reject it here, or copy it with `skillbook update {skill.id} --layer project`"
            )

    def target(self, ref: str) -> CatalogEntry:
        """The skill that an operation names, in any state."""
        try:
            entry = pick_skill(ref, self.draft.find(ref), self.draft.actor, self.draft.all_layers)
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
