"""Let a model settle what the gate holds for its likeness to a skill or a tombstone."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.curation.operations.apply import apply_one, without_secrets
from skillbook.curation.writer import PlanResult, Writer
from skillbook.domain.actor import Actor, Audience
from skillbook.domain.delta import Add, Supersede
from skillbook.domain.delta_parsing import parse_operation
from skillbook.domain.holds import HoldCode
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.lesson import Lesson
from skillbook.domain.naming import clip
from skillbook.domain.result import Result
from skillbook.domain.skill import Skill
from skillbook.learning.llm.interface import BadReplyError, ModelError
from skillbook.learning.llm.model import Model
from skillbook.learning.report import LearnReport
from skillbook.learning.roles.judge import Ruling, compare
from skillbook.store.draft import Draft

_JUDGED: set[HoldCode] = {"near-tombstone", "contradiction"}


class _Hold(NamedTuple):
    entry: InboxEntry
    addition: Add
    near: Skill


def settle_holds(writer: Writer, judge: Model, report: LearnReport) -> LearnReport:
    """One more commit. The report then shows what became of each hold, not that it was held."""
    rulings = list(_rulings(writer.new_context().draft, judge))
    if not rulings:
        return report
    settled: dict[str, tuple[Result, _Hold]] = {}

    def plan(context: WriteContext) -> PlanResult:
        unchanged = list(_holds_in(context.draft))
        for hold, ruling in rulings:
            if hold in unchanged:
                settled[hold.entry.id] = _settle(context, hold, ruling, judge.spec.label), hold
        results = [result for result, _ in settled.values()]
        subject = f"Settle {len(results)} hold{'s' * (len(results) != 1)} by {judge.spec.label}"
        return PlanResult(results, subject, independent=True)

    writer.write("settle", plan)
    results = [
        settled.pop(result.id)[0] if result.outcome == "held" and result.id in settled else result
        for result in report.results
    ]
    return replace(
        report,
        results=(*results, *(result for result, _ in settled.values())),
        operations=(*report.operations, *(hold.entry.operation for _, hold in settled.values())),
    )


def _holds_in(draft: Draft) -> Iterator[_Hold]:
    if draft.policy.review == "all":
        return
    for entry in sorted(draft.inbox.values(), key=lambda entry: (entry.at, entry.id)):
        codes = {*entry.hold_codes} - {"review-all"}  # The book has stopped reviewing everything.
        by_likeness = codes and codes <= _JUDGED
        if not (by_likeness and entry.near and draft.exists(entry.near)) or entry.files:
            continue
        addition, near = parse_operation(entry.operation), draft.entry(entry.near).skill
        if not isinstance(addition, Add):
            continue
        audience = Audience(addition.scope or "global", addition.namespace, addition.owner)
        if draft.actor.sees(audience) and draft.actor.sees(Audience.of(near)):
            yield _Hold(entry, addition, near)


def _rulings(draft: Draft, judge: Model) -> Iterator[tuple[_Hold, Ruling]]:
    for hold in _holds_in(draft):
        shown = f"{hold.addition.description or ''}\n{_text(hold.addition)}".strip()
        try:
            ruling = compare(judge, shown, hold.near.lesson.text, hold.entry.reason)
        except ModelError as error:
            logging.getLogger("skillbook").warning("%s stays held: %s", hold.entry.id, error)
            if isinstance(error, BadReplyError):
                continue
            return
        if ruling.verdict != "unsure":
            yield hold, ruling


def _settle(context: WriteContext, hold: _Hold, ruling: Ruling, judge: str) -> Result:
    entry, addition, near = hold
    draft, author = context.draft, Actor.parse(entry.actor)
    why = clip(without_secrets(ruling.reason) or "", 300)
    reason = f"{judge} judged it {ruling.verdict!r} beside {near.id}" + (f": {why}" if why else "")
    context.release(entry)
    draft.record(entry.id, "review", entry=entry.id, verdict=ruling.verdict, reason=reason)
    runs = [run.to_dict() for run in addition.runs]
    if ruling.verdict == "same" and near.state == "live":
        draft.record(near.id, "recurrence", author, runs=runs)
        return Result("add", "duplicate", near.id, reason, near.name)
    if ruling.verdict == "same":
        # Only a person's rejection makes a wording an alias, which blocks for ever.
        draft.record(near.id, "blocked", author, text=_text(addition)[:500], runs=runs)
        return Result("add", "blocked", near.id, reason, near.name)
    if ruling.verdict == "correction" and near.state == "live":
        # Not marked as reviewed, so a person's own or pinned skill still waits for a person.
        fields = addition.model_dump(exclude={"op"}, exclude_defaults=True)
        agent = author if author.is_agent else draft.actor
        result = apply_one(
            context, Supersede(**fields, skill=near.id), WriteRequest(agent, entry.source)
        )
    else:
        request = WriteRequest(author, entry.source, reviewed=True, skill_id=entry.id)
        result = apply_one(context, addition, request)
    return replace(result, reason=result.reason or reason)


def _text(addition: Add) -> str:
    return Lesson(addition.content or "", addition.error_pattern, addition.correct_approach).text
