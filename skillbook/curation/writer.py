"""The one way to write: take the lock, run a plan on a draft, and commit its changes once."""

import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from skillbook.curation.commit_text import body_lines, subject_of
from skillbook.curation.context import WriteContext
from skillbook.domain.actor import Actor
from skillbook.domain.result import DeltaResult, NotApplied, Result
from skillbook.domain.skill import PERSONAL
from skillbook.errors import EmbedderError, InvalidError, NotFoundError
from skillbook.git.runner import GitStatus
from skillbook.git.transaction import Transaction
from skillbook.recall.search.download import DownloadNeeded, DownloadPostponed, downloads_raise
from skillbook.store.draft import Draft
from skillbook.store.file_plan import plan_file_changes
from skillbook.store.history import commit_message
from skillbook.store.store import QueueStore, Store

if TYPE_CHECKING:
    from skillbook.recall.search.vectors import VectorCache


@dataclass(frozen=True, slots=True)
class PlanResult:
    results: Sequence[Result]
    subject: str | None = None
    runs: Sequence[str] = ()
    independent: bool = False
    """Each result is about a file of its own, so an invalid one does not stop the others."""


Plan = Callable[[WriteContext], PlanResult]
_NAMES_SKILLS = ("apply", "approve", "dismiss")


@dataclass(frozen=True, slots=True)
class Writer:
    """`upkeep.open_writer` makes one, and supplies what happens around each write."""

    store: Store
    actor: Callable[[], Actor]
    vectors: Callable[[], "VectorCache"]
    before_text: Plan
    """Gets a commit of its own, before a write in which the gate judges text."""
    after_text: Callable[["LockedWriter", DeltaResult], None]
    after_commit: Callable[[Draft, GitStatus], None]
    before_unlock: Callable[[Store, Collection[str] | None], None]
    """Is given the IDs of the skills that have changed, or None if any may have."""
    personal: Callable[[bool], "Writer"] | None = None
    """Gives the personal book's writer, and is told if this is a dry run. Without it, a write
    sees no other layer."""
    queue: Callable[[bool], "Writer | None"] = lambda _: None
    """Gives the queue's writer if anything is queued, or if it is told to in any case."""

    @property
    def alone(self) -> "Writer":
        return replace(self, personal=None, queue=lambda _: None)

    def write(
        self, op: str, plan: Plan, *, dry_run: bool = False, judges_text: bool = True
    ) -> DeltaResult:
        """An operation on something that only the queue has is queued with it."""
        done = self._write(op, plan, dry_run, judges_text)
        if op in _NAMES_SKILLS and _found_nothing(done) and (queue := self.queue(False)):
            return queue._write(op, plan, dry_run, judges_text)
        return done

    def _write(self, op: str, plan: Plan, dry_run: bool, judges_text: bool) -> DeltaResult:
        if dry_run:
            context = self.layered_context(None)
            if judges_text and self.store.repository:
                self.before_text(context)
            return DeltaResult(tuple(_run_plan(op, plan, context).results))
        if (result := self._attempt(op, plan, judges_text, DownloadNeeded)) is not None:
            return result
        with suppress(EmbedderError):  # The gate says so, and compares by words.
            self.vectors().embedder.embed([""])
        result = self._attempt(op, plan, judges_text, DownloadPostponed)
        assert result is not None
        return result

    def _attempt(
        self, op: str, plan: Plan, judges_text: bool, refusal: type[Exception]
    ) -> DeltaResult | None:
        """None if the plan stopped for the embedding model, which no other writer should await."""
        with self.locked(only_plans=True) as locked:
            self.store.refuse_if_unwritable()
            try:
                with downloads_raise(refusal):
                    if judges_text:
                        locked.catch_up()
                    result = locked.commit(op, plan, layered=True)
            except DownloadNeeded:
                return None
            if judges_text and result.commit:
                self.after_text(locked, result)
            return result

    @contextmanager
    def locked(self, *, only_plans: bool = False) -> Iterator["LockedWriter"]:
        """`only_plans` promises that no file changes except through `LockedWriter.commit`."""
        with self.store.locked() as transaction, downloads_raise(DownloadPostponed):
            locked = LockedWriter(self, transaction)
            yield locked
            self.before_unlock(self.store, locked.changed if only_plans else None)

    def new_context(self) -> WriteContext:
        """Sees this book alone, as a merge must: one user's layers decide nothing for a team."""
        return WriteContext(self.store, self.actor(), self.vectors)

    def layered_context(self, lock: Callable[["Writer"], None] | None) -> WriteContext:
        """`lock` is called with the personal book's writer, before that book is read to write."""
        if not (personal := self.personal) or self.store.layer == PERSONAL:
            return self.new_context()
        others = [store.catalog() for store in self.store.other_layers()]
        context = WriteContext(self.store, self.actor(), self.vectors, others)

        def open_personal() -> WriteContext:
            writer = personal(lock is None)
            if lock:
                lock(writer)
            rest = [context.draft.catalog, *(c for c in others if c.layer != PERSONAL)]
            opened = WriteContext(writer.store, writer.actor(), self.vectors, rest)
            opened.draft.id = context.draft.id  # One delta, which `undo` takes back whole.
            if context.draft.policy.review == "all" and opened.draft.actor.is_agent:
                # Else an agent could get around the project's review through this book.
                opened.draft.policy = replace(opened.draft.policy, review="all")
            return opened

        context.open_personal = open_personal
        return context


@dataclass(frozen=True, slots=True)
class LockedWriter:
    """A writer that holds the lock, and may make several commits."""

    writer: Writer
    transaction: Transaction
    changed: set[str] = field(default_factory=set)

    def commit(self, op: str, plan: Plan, *, layered: bool = False) -> DeltaResult:
        """A project's lock is always taken before the personal one, so no two writes deadlock."""
        with ExitStack() as locks:
            personal: list[LockedWriter] = []

            def lock(writer: Writer) -> None:
                personal.append(locks.enter_context(writer.locked(only_plans=True)))
                writer.store.refuse_if_unwritable()
                personal[0].catch_up()

            context = self.writer.layered_context(lock) if layered else self.writer.new_context()
            planned = _run_plan(op, plan, context)
            results = tuple(planned.results)
            if not planned.independent and any(r.outcome == "invalid" for r in results):
                return DeltaResult(results)
            shared = [r for r in results if r.layer != PERSONAL or context.store.layer == PERSONAL]
            parts = [(self, context.draft, replace(planned, results=shared))]
            if opened := context.opened_personal:
                subject = planned.subject if op == "undo" else None  # It names the delta.
                private = PlanResult([r for r in results if r.layer == PERSONAL], subject)
                # A crash in between must lose no lesson: a run is noted, and a skill that moves
                # leaves its old place, only after the other book has it.
                moves_here = opened.draft.touched.keys() & context.draft.rewrites.keys()
                parts.insert(1 if moves_here else 0, (personal[0], opened.draft, private))
            # Both are planned before either is committed, since planning may still refuse.
            steps = [(locked, locked._prepare(draft, part)) for locked, draft, part in parts]
            commits = {locked is self: step() for locked, step in steps if step}
        commit = commits.get(True) or commits.get(False) or None
        return DeltaResult(results, commit, context.draft.id if commit else None)

    def _prepare(self, draft: Draft, planned: PlanResult) -> Callable[[], str] | None:
        """What commits the draft, if that changes any file."""
        if not (draft.touched or draft.changes.files):
            return None
        status = plan_file_changes(draft, self.writer.store.git)
        if not draft.changes.files:
            return None
        subject = (
            planned.subject
            or subject_of(draft, planned.results)
            or "Record a change in another layer"
        )
        lines = body_lines(planned.results)
        message = commit_message(subject, lines, draft.id, draft.actor, planned.runs)

        def commit() -> str:
            if isinstance(store := self.writer.store, QueueStore):
                store.files.save(store.root, draft.changes)
                return ""
            self.changed.update(draft.touched)
            made = self.transaction.commit(draft.changes, message, status)
            self.writer.after_commit(draft, status)
            return made

        return commit

    def catch_up(self) -> DeltaResult:
        """Commit the `before_text` plan. Nobody asked for it, so each result is a warning."""
        done = self.commit("reject", self.writer.before_text)
        for result in done.results:
            logging.getLogger("skillbook").warning("%s: %s", result.name, result.reason)
        return done


def _found_nothing(done: DeltaResult) -> bool:
    """A skill that is to be restored may be out of use only in the queue."""
    return not done.commit and any(
        r.outcome == "invalid" or (r.op, r.outcome) == ("restore", "duplicate")
        for r in done.results
    )


def _run_plan(op: str, plan: Plan, context: WriteContext) -> PlanResult:
    """If one operation is invalid, the whole delta is."""
    try:
        planned = plan(context)
    except (InvalidError, NotFoundError) as error:
        return PlanResult([Result(op, "invalid", reason=str(error))])
    if context.draft.layered or context.opened_personal or context.store.layer == PERSONAL:
        placed = (replace(r, layer=r.layer or context.layer_of(r.id)) for r in planned.results)
        planned = replace(planned, results=list(placed))
    first = next((n for n, r in enumerate(planned.results, 1) if r.outcome == "invalid"), None)
    if first is None or planned.independent:
        return planned
    reason = f"it was not applied, because operation {first} is invalid"
    refused = [
        r if r.outcome == "invalid" else NotApplied(r.op, "invalid", None, reason)
        for r in planned.results
    ]
    return replace(planned, results=refused)
