"""A pass of `refine`, asked for or after a delta, as one commit."""

import logging
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace

from skillbook.curation.desk import Desk
from skillbook.curation.refine import facts, pairs
from skillbook.curation.refine.budget import enforce_budget, live_tokens
from skillbook.curation.refine.duplicates import combine_duplicates
from skillbook.curation.refine.questions import ask
from skillbook.curation.refine.removals import archive_expired, reject_harmful
from skillbook.curation.refine.report import RefineReport
from skillbook.curation.refine.sweep import Sweep, share_of
from skillbook.curation.subjects import summary
from skillbook.curation.writer import Planned, Writer
from skillbook.domain.result import DeltaResult, Result
from skillbook.errors import EmbedderError, InvalidError, SkillbookError
from skillbook.git.transaction import Transaction

_log = logging.getLogger("skillbook")


def refine(
    writer: Writer, *, budget: int | None = None, include_new: bool = False, dry_run: bool = False
) -> RefineReport:
    """`budget` stands in for the policy's. `include_new` lets it archive untried lessons too."""
    is_agent = writer.actor().is_agent
    if is_agent and (budget is not None or include_new):
        raise InvalidError("only a person can change what refine spares; run it as it is set")
    if budget is not None and budget < 1:
        raise InvalidError("the budget must be over 0; give it in tokens")
    _embed_beforehand(writer)
    one = _Pass(budget, include_new)
    done = writer.write("refine", one.plan, dry_run=dry_run, deletions_first=False)
    results = done.results
    if is_agent:  # What is archived, held or out of its scope is not an agent's to see.
        results = tuple(Result(result.op, result.outcome) for result in results)
    return replace(one.report, results=results, commit=done.commit, delta=done.delta)


def refine_after(writer: Writer, transaction: Transaction, delta: DeltaResult) -> None:
    """The caller holds the lock. Its delta is committed, so a fault here is only a warning."""
    if all(result.op == "undo" for result in delta.results):
        return
    one = _Pass(after=delta)
    try:
        done = writer.commit(transaction, "refine", one.plan)
    except SkillbookError as error:
        _log.warning("the change is in, but refine did not run after it: %s", error)
        return
    if done.commit:
        _log.warning(
            "refine ran (%s); `skillbook undo %s` takes it back", summary(done.results), done.delta
        )
    if one.report.tokens > one.report.budget:
        _log.warning("the book is over its token budget; `skillbook refine` says why")


@dataclass(slots=True)
class _Pass:
    budget: int | None = None
    include_new: bool = False
    after: DeltaResult | None = None
    report: RefineReport = field(default_factory=RefineReport)

    def plan(self, desk: Desk) -> Planned:
        draft = desk.draft
        budget, before = self.budget or draft.policy.budget, live_tokens(draft)
        unprompted = self.after and before <= budget
        if unprompted and draft.policy.refine == "over-budget":
            return Planned([])
        sweep = Sweep(desk, share_of(len(facts.current(draft))))
        # Duplicates first, so that the budget judges each lesson by all of its evidence.
        combine_duplicates(sweep)
        after = self.after.delta if self.after else None
        enforce_budget(sweep, budget, after=after, include_new=self.include_new)
        reject_harmful(sweep)
        archive_expired(sweep)
        ask(sweep, self._fresh() if unprompted else None)
        self.report = RefineReport(
            budget=budget,
            tokens_before=before,
            tokens=live_tokens(draft),
            more=sweep.more,
            notes=tuple(sweep.notes),
        )
        return Planned(sweep.results, f"Refine: {summary(sweep.results)}")

    def _fresh(self) -> Collection[str]:
        results = self.after.results if self.after else ()
        return {r.id for r in results if r.id and r.outcome == "applied" and r.op != "vote"}


def _embed_beforehand(writer: Writer) -> None:
    """It can take minutes, for which no other writer should wait. The pass reports a failure."""
    skills = [entry.skill for entry in facts.current(writer.desk().draft)]
    with suppress(EmbedderError):
        writer.vectors().of([pairs.opening(skill) for skill in skills] if len(skills) > 1 else [])
