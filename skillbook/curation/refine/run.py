"""Run a pass of `refine` as one commit, when asked or after a delta, and report on it."""

import logging
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from skillbook.curation import facts
from skillbook.curation.budget import changes_allowed, live_tokens
from skillbook.curation.commit_text import summary
from skillbook.curation.context import WriteContext
from skillbook.curation.refine import pairs
from skillbook.curation.refine.groups import GroupSource, WrittenGroups, batches, propose_groups
from skillbook.curation.refine.questions import ask, being_rewritten
from skillbook.curation.refine.refine_pass import RefinePass
from skillbook.curation.refine.removals import (
    archive_expired,
    combine_duplicates,
    enforce_budget,
    reject_harmful,
)
from skillbook.curation.refine.stale import propose_for_stale
from skillbook.curation.refine.triggers import (
    TriggerSource,
    WrittenTriggers,
    lacking_triggers,
    propose_triggers,
)
from skillbook.curation.writer import LockedWriter, PlanResult, Writer
from skillbook.domain.result import DeltaResult, Result
from skillbook.errors import EmbedderError, InvalidError, SkillbookError

_log = logging.getLogger("skillbook")


@dataclass(frozen=True, slots=True)
class RefineReport(DeltaResult):
    budget: int = 0
    tokens_before: int = 0
    tokens: int = 0
    """What the live lessons take after the pass, as `context` counts them."""
    more: bool = False
    """The pass used up its share of the book, and another would change more."""
    notes: tuple[str, ...] = ()
    """What was left undone, why, and what would help."""

    def to_dict(self) -> dict[str, Any]:
        figures = ("budget", "tokens_before", "tokens", "more")
        own = {name: getattr(self, name) for name in figures}
        return {**DeltaResult.to_dict(self), **own, "notes": list(self.notes)}


class RefineModel(NamedTuple):
    groups: GroupSource
    triggers: TriggerSource


def refine(
    writer: Writer,
    *,
    budget: int | None = None,
    include_new: bool = False,
    dry_run: bool = False,
    model: RefineModel | None = None,
) -> RefineReport:
    """`budget` stands in for the policy's. `include_new` lets it archive untried lessons too."""
    is_agent = writer.actor().is_agent
    if is_agent and (budget is not None or include_new):
        raise InvalidError(
            "only a person can give refine a budget or let it archive new lessons; "
            "run it without those options"
        )
    if budget is not None and budget < 1:
        raise InvalidError("the budget must be over 0; give it in tokens")
    _embed_beforehand(writer)
    planner = _RefinePlan(budget, include_new)
    if model:  # Before the lock, for which no other writer should wait on a model.
        draft = writer.new_context().draft
        planner.groups = model.groups(partial(batches, draft, writer.vectors()))
        # New triggers would outdate a proposal for the skill's text, so they wait for a later pass.
        busy = being_rewritten(draft) | {s.id for g in planner.groups.groups for s in g.skills}
        planner.triggers = model.triggers([s for s in lacking_triggers(draft) if s.id not in busy])
    done = writer.write("refine", planner.plan, dry_run=dry_run, judges_text=False)
    results = done.results
    if is_agent:  # What is archived, held or out of its scope is not an agent's to see.
        results = tuple(Result(result.op, result.outcome) for result in results)
    return replace(planner.report, results=results, commit=done.commit, delta=done.delta)


def refine_after(locked: LockedWriter, delta: DeltaResult) -> None:
    """The delta is committed already, so a fault here is only a warning."""
    if all(result.op == "undo" for result in delta.results):
        return
    planner = _RefinePlan(after=delta)
    try:
        done = locked.commit("refine", planner.plan)
    except SkillbookError as error:
        _log.warning("the change was committed, but refine did not run after it: %s", error)
        return
    if done.commit:
        _log.warning(
            "refine ran (%s); `skillbook undo %s` takes it back", summary(done.results), done.delta
        )
    if planner.report.tokens > planner.report.budget:
        _log.warning("the book is over its token budget; `skillbook refine` says why")


@dataclass(slots=True)
class _RefinePlan:
    budget: int | None = None
    include_new: bool = False
    after: DeltaResult | None = None
    groups: WrittenGroups = field(default_factory=WrittenGroups)
    triggers: WrittenTriggers = field(default_factory=WrittenTriggers)
    report: RefineReport = field(default_factory=RefineReport)

    def plan(self, context: WriteContext) -> PlanResult:
        draft = context.draft
        budget, before = self.budget or draft.policy.budget, live_tokens(draft)
        unprompted = self.after and before <= budget
        if unprompted and draft.policy.refine == "over-budget":
            return PlanResult([])
        refining = RefinePass(context, changes_allowed(len(facts.current(draft))))
        # Duplicates first, so that the budget judges each lesson by all of its evidence.
        combine_duplicates(refining)
        after = self.after.delta if self.after else None
        enforce_budget(refining, budget, after=after, include_new=self.include_new)
        reject_harmful(refining)
        archive_expired(refining)
        if not self.after:
            propose_for_stale(refining)
        propose_groups(refining, self.groups)
        propose_triggers(refining, self.triggers)
        ask(refining, self._fresh() if unprompted else None)
        self.report = RefineReport(
            budget=budget,
            tokens_before=before,
            tokens=live_tokens(draft),
            more=refining.more,
            notes=tuple(refining.notes),
        )
        return PlanResult(refining.results, f"Refine: {summary(refining.results)}")

    def _fresh(self) -> Collection[str]:
        results = self.after.results if self.after else ()
        return {r.id for r in results if r.id and r.outcome == "applied" and r.op != "vote"}


def _embed_beforehand(writer: Writer) -> None:
    """It can take minutes, for which no other writer should wait. The pass reports a failure."""
    skills = [entry.skill for entry in facts.current(writer.new_context().draft)]
    with suppress(EmbedderError):
        vectors, texts = writer.vectors(), map(pairs.opening, skills if len(skills) > 1 else ())
        vectors.of(list(filter(vectors.can_read, texts)))
