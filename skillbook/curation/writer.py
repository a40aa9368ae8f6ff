"""The one write path: lock, plan on a draft, settle, and commit once."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from skillbook.curation.subjects import body_lines, subject_of
from skillbook.domain.actor import Actor
from skillbook.domain.result import DeltaResult, Result
from skillbook.errors import InvalidError, NotFoundError
from skillbook.git.transaction import Transaction
from skillbook.store.catalog import Catalog
from skillbook.store.draft import Draft
from skillbook.store.file_plan import plan_file_changes
from skillbook.store.history import commit_message
from skillbook.store.merge.driver import register_driver
from skillbook.store.store import LINKS_FILE, Store

if TYPE_CHECKING:
    from skillbook.curation.desk import Desk
    from skillbook.recall.search.vectors import VectorCache


@dataclass(frozen=True, slots=True)
class Planned:
    results: Sequence[Result]
    subject: str | None = None
    runs: Sequence[str] = ()
    independent: bool = False
    """Each result is about a file of its own, so an invalid one does not stop the others."""


Plan = Callable[["Desk"], Planned]


@dataclass(frozen=True, slots=True)
class Writer:
    store: Store
    actor: Callable[[], Actor]
    vectors: Callable[[], "VectorCache"]

    def write(
        self, op: str, plan: Plan, *, dry_run: bool = False, deletions_first: bool = True
    ) -> DeltaResult:
        """`deletions_first` tombstones what was deleted by hand before the gate judges any text."""
        if dry_run:
            desk = self.desk()
            if deletions_first and self.store.repository:
                self._deletions(desk)
            return DeltaResult(tuple(_planned(op, plan, desk).results))
        with self.locked(only_deltas=True) as transaction:
            self.store.refuse_if_unwritable()
            if deletions_first:
                self.bury_deleted(transaction)
            result = self.commit(transaction, op, plan)
            refines = self.store.layout.config.policy.refine != "manual"
            if refines and result.commit and deletions_first:
                from skillbook.curation.refine import refine_after

                refine_after(self, transaction, result)
            return result

    @contextmanager
    def locked(self, *, only_deltas: bool = False) -> Iterator[Transaction]:
        """The write lock. Before it is released, agents' links catch up with the book."""
        with self.store.locked() as transaction:
            yield transaction
            with suppress(OSError):
                register_driver(self.store.git, self.store.layout)
            if (self.store.local_folder / LINKS_FILE).exists():
                from skillbook.links.folders import refresh_links

                refresh_links(self.store, transaction.touched if only_deltas else None)

    def bury_deleted(self, transaction: Transaction) -> DeltaResult:
        buried = self.commit(transaction, "reject", self._deletions)
        for result in buried.results:
            logging.getLogger("skillbook").warning("%s: %s", result.name, result.reason)
        return buried

    def commit(self, transaction: Transaction, op: str, plan: Plan) -> DeltaResult:
        """For a caller that holds the lock."""
        desk = self.desk()
        draft, planned = desk.draft, _planned(op, plan, desk)
        results = tuple(planned.results)
        refused = not planned.independent and any(r.outcome == "invalid" for r in results)
        if refused or not (draft.touched or draft.changes.files):
            return DeltaResult(results)
        status = plan_file_changes(draft, self.store.git)
        if not draft.changes.files:
            return DeltaResult(results)
        subject, lines = planned.subject or subject_of(draft, results), body_lines(results)
        transaction.touched.update(draft.touched)
        message = commit_message(subject, lines, draft.id, draft.actor, planned.runs)
        return DeltaResult(results, transaction.commit(draft.changes, message, status), draft.id)

    def desk(self) -> "Desk":
        from skillbook.curation.desk import Desk  # It loads pydantic, which readers do without.

        return Desk(
            Draft(Catalog(self.store.layout, self.store.parse_cache), self.actor()), self.vectors
        )

    def _deletions(self, desk: "Desk") -> Planned:
        from skillbook.curation.deletions import bury_deleted

        return Planned(bury_deleted(desk, self.store))


def _planned(op: str, plan: Plan, desk: "Desk") -> Planned:
    """If one operation is invalid, the whole delta is."""
    try:
        planned = plan(desk)
    except (InvalidError, NotFoundError) as error:
        return Planned([Result(op, "invalid", reason=str(error))])
    first = next((n for n, r in enumerate(planned.results, 1) if r.outcome == "invalid"), None)
    if first is None or planned.independent:
        return planned
    reason = f"not applied, because operation {first} is invalid"
    refused = [
        r if r.outcome == "invalid" else Result(r.op, "invalid", None, reason)
        for r in planned.results
    ]
    return replace(planned, results=refused)
