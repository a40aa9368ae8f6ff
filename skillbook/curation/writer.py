"""The one way to write: take the lock, run a plan on a draft, and commit its changes once."""

import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from skillbook.curation.commit_text import body_lines, subject_of
from skillbook.curation.context import WriteContext
from skillbook.domain.actor import Actor
from skillbook.domain.result import DeltaResult, NotApplied, Result
from skillbook.errors import EmbedderError, InvalidError, NotFoundError
from skillbook.git.runner import GitStatus
from skillbook.git.transaction import Transaction
from skillbook.recall.search.download import DownloadNeeded, DownloadPostponed, downloads_raise
from skillbook.store.draft import Draft
from skillbook.store.file_plan import plan_file_changes
from skillbook.store.history import commit_message
from skillbook.store.store import Store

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

    def write(
        self, op: str, plan: Plan, *, dry_run: bool = False, judges_text: bool = True
    ) -> DeltaResult:
        if dry_run:
            context = self.new_context()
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
                    result = locked.commit(op, plan)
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
        return WriteContext(self.store, self.actor(), self.vectors)


@dataclass(frozen=True, slots=True)
class LockedWriter:
    """A writer that holds the lock, and may make several commits."""

    writer: Writer
    transaction: Transaction
    changed: set[str] = field(default_factory=set)

    def commit(self, op: str, plan: Plan) -> DeltaResult:
        context = self.writer.new_context()
        draft, planned = context.draft, _run_plan(op, plan, context)
        results = tuple(planned.results)
        refused = not planned.independent and any(r.outcome == "invalid" for r in results)
        if refused or not (draft.touched or draft.changes.files):
            return DeltaResult(results)
        status = plan_file_changes(draft, context.store.git)
        if not draft.changes.files:
            return DeltaResult(results)
        subject, lines = planned.subject or subject_of(draft, results), body_lines(results)
        message = commit_message(subject, lines, draft.id, draft.actor, planned.runs)
        self.changed.update(draft.touched)
        commit = self.transaction.commit(draft.changes, message, status)
        self.writer.after_commit(draft, status)
        return DeltaResult(results, commit, draft.id)

    def catch_up(self) -> DeltaResult:
        """Commit the `before_text` plan. Nobody asked for it, so each result is a warning."""
        done = self.commit("reject", self.writer.before_text)
        for result in done.results:
            logging.getLogger("skillbook").warning("%s: %s", result.name, result.reason)
        return done


def _run_plan(op: str, plan: Plan, context: WriteContext) -> PlanResult:
    """If one operation is invalid, the whole delta is."""
    try:
        planned = plan(context)
    except (InvalidError, NotFoundError) as error:
        return PlanResult([Result(op, "invalid", reason=str(error))])
    first = next((n for n, r in enumerate(planned.results, 1) if r.outcome == "invalid"), None)
    if first is None or planned.independent:
        return planned
    reason = f"it was not applied, because operation {first} is invalid"
    refused = [
        r if r.outcome == "invalid" else NotApplied(r.op, "invalid", None, reason)
        for r in planned.results
    ]
    return replace(planned, results=refused)
