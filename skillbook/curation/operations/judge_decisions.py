"""Run a write with a judge, and let it decide on lessons held only for resembling another."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.curation.gate.gate import BESIDE_LIVE, JUDGED, ruled_reason
from skillbook.curation.gate.proposal import Proposal
from skillbook.curation.gate.rulings import Comparison, EarlierLesson, Judge, Rulings
from skillbook.curation.operations.inbox import preview
from skillbook.curation.operations.texts import add
from skillbook.curation.writer import Plan, PlanResult, Writer
from skillbook.domain.actor import Actor, Audience
from skillbook.domain.delta import Add, Supersede
from skillbook.domain.delta_parsing import parse_operation
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.result import Result
from skillbook.domain.skill import PERSONAL, PROJECT
from skillbook.errors import InvalidError

_Step = Callable[[WriteContext, InboxEntry, Add, Proposal], Result | None]


def with_rulings(writer: Writer, plan: Plan, judge: Judge) -> Plan:
    """Try the plan without the lock, ask the judge what came up, and give the plan its answers."""

    def using(rulings: Rulings) -> Plan:
        def judged(context: WriteContext) -> PlanResult:
            context.rulings = rulings
            return plan(context)

        return judged

    trial = Rulings()
    results = writer.write("try", using(trial), dry_run=True).results
    refused = all(result.outcome == "invalid" for result in results) and results
    return using(Rulings(judge(list(trial.asked)) if trial.asked and not refused else {}))


def decide_held(context: WriteContext, entry_ids: Iterable[str]) -> dict[str, Result]:
    """What became of those entries that the rulings decide."""
    entry_ids, decided = list(entry_ids), {}
    steps: Sequence[_Step] = (_against_tombstones, _against_live_skill)
    for step in steps if context.draft.policy.review != "all" else ():
        for entry, addition, proposal in _held_for_likeness(context, entry_ids):
            try:
                result = step(context, entry, addition, proposal)
            except InvalidError:  # Such as a name that has been taken since: a person's matter.
                context.hold(entry)
                continue
            if result:
                decided[entry.id] = result
    if personal := context.opened_personal:
        decided |= decide_held(personal, personal.draft.held)
    return decided


def with_decided(results: Iterable[Result], decided: dict[str, Result]) -> list[Result]:
    """Show what became of each hold, not that it was held. Those are taken out of `decided`."""
    return [decided.pop(r.id or "", r) if r.outcome == "held" else r for r in results]


def _held_for_likeness(
    context: WriteContext, entry_ids: list[str]
) -> Iterator[tuple[InboxEntry, Add, Proposal]]:
    draft = context.draft
    for entry in filter(None, map(draft.waiting, entry_ids)):
        codes = {*entry.hold_codes} - {"review-all"}  # The book has stopped reviewing everything.
        if not codes or codes - JUDGED or entry.files:
            continue
        addition, (text, skill) = parse_operation(entry.operation), preview(draft, entry)
        if isinstance(addition, Add) and text and skill and draft.actor.sees(Audience.of(skill)):
            author, mistakes = Actor.parse(entry.actor), tuple(addition.mistakes)
            yield entry, addition, Proposal(text, skill, author, mistakes=mistakes)


def _against_tombstones(
    context: WriteContext, entry: InboxEntry, addition: Add, proposal: Proposal
) -> Result | None:
    if entry.id in context.draft.held:
        return None  # The gate has just seen these rulings.
    verdict = context.gate.ruled(proposal)
    stands = verdict is None or verdict.outcome == "applied"
    if (verdict and verdict.outcome == "held") or (stands and BESIDE_LIVE & {*entry.hold_codes}):
        return None
    if verdict is None and "unjudged" not in entry.hold_codes:
        return None
    context.release(entry)
    request = WriteRequest(proposal.author, entry.source, skill_id=entry.id, judged=True)
    result = add(context, addition, request)
    if not context.draft.waiting(entry.id):
        word = "same" if result.outcome == "blocked" else "admitted"
        context.draft.record(entry.id, "review", entry=entry.id, verdict=word, reason=result.reason)
    return result


def _against_live_skill(
    context: WriteContext, entry: InboxEntry, addition: Add, proposal: Proposal
) -> Result | None:
    draft, author = context.draft, proposal.author
    if not (context.rulings and entry.near and draft.exists(entry.near)):
        return None
    near = draft.entry(entry.near).skill
    if near.state != "live" or not draft.actor.sees(Audience.of(near)):
        return None
    if (verdict := context.gate.ruled(proposal)) and verdict.outcome != "applied":
        return None
    earlier = EarlierLesson(near.lesson.text, "in use")
    ruling = context.rulings.on(Comparison(proposal.new_advice, (earlier,)))
    if ruling.relation in (None, "unsure"):
        return None
    layer = draft.other_layer(near.id)
    # Only a person weighs their own preference against a project's rule.
    if ruling.relation == "correction" and layer in (PROJECT, PERSONAL):
        return None
    if ruling.relation == "different" and any(context.gate.over_budget(proposal)):
        return None
    reason = ruled_reason(ruling, f"the skill {near.id}", layer)
    context.release(entry)
    if ruling.relation == "same":
        runs = [run.to_dict() for run in addition.runs]
        context.holder(near.id).draft.record(near.id, "recurrence", author, runs=runs)
        result = Result("add", "duplicate", near.id, reason, near.name)
    elif ruling.relation == "correction":
        # Not marked as reviewed, so the limits on what an agent may replace still hold.
        fields = addition.model_dump(exclude={"op"}, exclude_defaults=True)
        request = WriteRequest(author if author.is_agent else draft.actor, entry.source)
        result = add(context, Supersede(**fields, skill=near.id), request)
    else:
        request = WriteRequest(author, entry.source, reviewed=True, skill_id=entry.id)
        result = add(context, addition, request)
    draft.record(entry.id, "review", entry=entry.id, verdict=ruling.relation, reason=reason)
    return replace(result, reason=result.reason or reason)
