"""What every operation needs: the draft, the gate, and ways to find a skill and to answer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from skillbook.curation.adoption import adopt_unrecorded
from skillbook.domain.actor import Actor, Audience
from skillbook.domain.delta import Add, Operation, RunLink, operation_dict
from skillbook.domain.ids import new_id, now
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.result import Result
from skillbook.errors import EmbedderError, InvalidError, NotFoundError
from skillbook.git.changes import PLAIN, Blob
from skillbook.recall.lookup import pick_skill
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft

if TYPE_CHECKING:
    from skillbook.curation.gate import Gate
    from skillbook.curation.memory import Known, Memory
    from skillbook.curation.proposal import Proposal, Verdict
    from skillbook.recall.search.vectors import VectorCache


@dataclass(frozen=True, slots=True)
class Request:
    """On whose behalf an operation runs."""

    author: Actor
    source: str = "written"
    """Where new text comes from: written, learned, imported, adopted or refined."""
    reviewed: bool = False
    """A person has seen it, so nothing holds it."""
    skill_id: str | None = None
    """The ID that a new skill was promised when it was held."""
    folder: str | None = None
    files: dict[str, Blob | None] = field(default_factory=dict, compare=False)
    """For a hand edit, what to keep of `folder` if it is held."""


class Desk:
    def __init__(self, draft: Draft, vectors: Callable[[], "VectorCache"]) -> None:
        self.draft = draft
        self.latest_votes: dict[str, dict[tuple[str, str], str]] = {}
        self.vectors = vectors

    @cached_property
    def memory(self) -> "Memory":
        from skillbook.curation.memory import Memory

        return Memory(self._known(), self.vectors())

    @cached_property
    def gate(self) -> "Gate":
        from skillbook.curation.gate import Gate

        return Gate(self.draft, self.memory)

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

    def prepare(self, additions: Sequence[Add]) -> None:
        """Embed many new lessons together. If that fails, the gate says so for each."""
        from skillbook.domain.lesson import Lesson

        lessons = (Lesson(a.content or "", a.error_pattern, a.correct_approach) for a in additions)
        with suppress(EmbedderError):
            self.memory.resemblance(Audience()).prepare([lesson.text for lesson in lessons])

    def changed(self, skill_id: str) -> None:
        """Keep the gate current for the operations that follow."""
        if "memory" in vars(self):
            from skillbook.curation.memory import Known

            self.memory.remember(Known.of(self.draft.entry(skill_id)))

    def answer(
        self, op: Operation, request: Request, proposal: "Proposal", verdict: "Verdict"
    ) -> Result:
        """The result of an operation that the gate did not admit, and the trace that it leaves."""
        if verdict.outcome == "held":
            target = proposal.replaces[0] if proposal.replaces else None
            entry_id = proposal.skill.id if op.op in ("add", "supersede") else None
            return self.hold(
                op, request, verdict.reason or "", target, verdict.near, entry_id, proposal
            )
        if verdict.near is None:
            return Result(op.op, verdict.outcome, None, verdict.reason)
        self._note_repeat(op, request, proposal, verdict)
        if not self.draft.actor.sees(self.memory.get(verdict.near).audience):
            reason = verdict.reason if verdict.outcome == "blocked" else "the book has it already"
            return Result(op.op, verdict.outcome, None, reason)
        name = (
            self.draft.entry(verdict.near).skill.name if self.draft.exists(verdict.near) else None
        )
        return Result(op.op, verdict.outcome, verdict.near, verdict.reason, name)

    def hold(
        self,
        op: Operation,
        request: Request,
        reason: str,
        target: str | None,
        near: str | None = None,
        entry_id: str | None = None,
        proposal: "Proposal | None" = None,
        lapses: str | None = None,
    ) -> Result:
        operation = operation_dict(op)
        files = {name: blob and blob.data for name, blob in request.files.items()} or None
        modes = {name: b.mode for name, b in request.files.items() if b and b.mode != PLAIN}
        if "skill" in operation:
            operation["skill"] = target
        if op.op != "add":
            for waiting in self.draft.inbox.values():
                same = _sans_reason(waiting.operation) == _sans_reason(operation)
                if same and waiting.files == files:
                    return Result(op.op, "duplicate", waiting.id, "the inbox has it already")
        entry = InboxEntry(
            id=entry_id or new_id("chg"),
            reason=reason,
            near=near,
            at=now(),
            actor=str(request.author),
            delta=self.draft.id,
            source=request.source,
            version=self.draft.entry(target).skill.version if target and proposal else None,
            lapses=lapses,
            operation=operation,
            folder=request.folder,
            files=files,
            modes=modes or None,
        )
        self.draft.hold(entry)
        if op.op == "add" and (known := _known_from_inbox(entry)):
            self.memory.remember(known)
        name = proposal.skill.name if proposal else target and self.draft.entry(target).skill.name
        return Result(op.op, "held", entry.id, reason, name)

    def _note_repeat(
        self, op: Operation, request: Request, proposal: "Proposal", verdict: "Verdict"
    ) -> None:
        """Evidence, once for each new run; and for a tombstone, each new text that it blocked."""
        assert verdict.near
        records = self.draft.ledger.records(verdict.near)
        seen = {run.get("key") for record in records for run in record.get("runs", ())}
        links: list[RunLink] = getattr(op, "runs", [])
        runs = [run.to_dict() for run in links if run.key not in seen]
        text = proposal.new_wording[:500]
        if verdict.outcome == "duplicate" and runs:
            details = {"runs": runs, "mistakes": list(proposal.mistakes)}
            self.draft.record(verdict.near, "recurrence", request.author, **details)
        elif verdict.outcome == "blocked" and (
            runs or not any(r.kind == "blocked" and r.get("text") == text for r in records)
        ):
            self.draft.record(verdict.near, "blocked", request.author, text=text, runs=runs)

    def _known(self) -> Iterator["Known"]:
        from skillbook.curation.memory import Known

        # What has no ID has not been through the gate itself, so nothing is a duplicate of it.
        yield from (Known.of(entry) for entry in self.draft.entries() if entry.written.id)
        yield from filter(None, map(_known_from_inbox, self.draft.inbox.values()))


def _known_from_inbox(entry: InboxEntry) -> "Known | None":
    from skillbook.curation.memory import Known
    from skillbook.domain.lesson import Lesson

    op = entry.operation
    if op.get("op") != "add":
        return None
    parts = (op.get(part) for part in ("error_pattern", "correct_approach"))
    lesson = Lesson.from_body(Lesson(str(op.get("content", "")), *parts).body)
    audience = Audience(op.get("scope", "global"), op.get("namespace"), op.get("owner"))
    return Known(entry.id, "held", audience, lesson, mistakes=tuple(op.get("mistakes", ())))


def _sans_reason(operation: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in operation.items() if key not in ("reason", "runs")}
