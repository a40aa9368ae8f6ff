"""Apply a delta: run its operations in order, and give each an outcome. Votes are cast here."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from skillbook.curation.commit_text import summary
from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.curation.operations.routing import route
from skillbook.curation.writer import PlanResult, Writer
from skillbook.domain.actor import Actor
from skillbook.domain.delta import (
    Add,
    Archive,
    Combine,
    Operation,
    Reject,
    Restore,
    RunLink,
    StateOperation,
    Supersede,
    Update,
    Vote,
)
from skillbook.domain.delta_parsing import Malformed, parse_delta
from skillbook.domain.derived_state import counted_votes, in_force
from skillbook.domain.ids import now
from skillbook.domain.result import DeltaResult, Result
from skillbook.errors import InvalidError, NotFoundError
from skillbook.store.history import safe_name
from skillbook.store.runs import read_run_notes, write_run_note

if TYPE_CHECKING:
    from skillbook.curation.gate.rulings import Judge


def apply_delta(
    writer: Writer,
    delta: object,
    *,
    dry_run: bool = False,
    run: Mapping[str, str] | None = None,
    find_judge: Callable[[], "Judge | None"] = lambda: None,
) -> DeltaResult:
    """`run` is the key, ID and outcome of the task that an agent reports with this delta."""
    operations = parse_delta(delta)

    def plan(context: WriteContext) -> PlanResult:
        results = apply_all(context, operations, WriteRequest(context.draft.actor))
        if context.rulings:
            from skillbook.curation.operations.judge_decisions import decide_held, with_decided

            results = with_decided(results, decide_held(context, context.draft.held))
        return _finished_task(context, results, run) if run else PlanResult(results)

    brings_text = not all(isinstance(op, Vote | StateOperation) for op in operations)
    if brings_text and (judge := find_judge()):
        from skillbook.curation.operations.judge_decisions import with_rulings

        return writer.write("apply", with_rulings(writer, plan, judge), dry_run=dry_run)
    return writer.write("apply", plan, dry_run=dry_run, judges_text=brings_text)


def apply_all(
    context: WriteContext, operations: Sequence[Operation | Malformed], request: WriteRequest
) -> list[Result]:
    results = []
    adds = [op for op in operations if isinstance(op, Add)]
    if len(adds) > 1:
        context.embed_together([op.lesson.text for op in adds])
    for op in operations:
        if isinstance(op, Malformed):
            results.append(Result(op.op, "invalid", reason=op.reason))
            continue
        try:
            results.append(apply_one(context, _redacted(op), request))
        except (InvalidError, NotFoundError) as error:
            results.append(Result(op.op, "invalid", reason=str(error)))
    return results


def apply_one(context: WriteContext, op: Operation, request: WriteRequest) -> Result:
    holder, op = route(context, op, request)
    if isinstance(op, Update) and op.layer:
        from skillbook.curation.operations.moving import move

        return move(context, op, request)
    return _apply_here(holder, op, request)


def _apply_here(context: WriteContext, op: Operation, request: WriteRequest) -> Result:
    if isinstance(op, Vote):
        return _vote(context, op, request)

    if isinstance(op, StateOperation):
        from skillbook.curation.operations.state import change_state

        return change_state(context, op, request)

    # These load the screen and the embedder's cache, which a vote has no use for.
    from skillbook.curation.operations import inbox, lifecycle, queued, texts

    if isinstance(op, Reject) and not request.reviewed:
        inbox.require_version(context, op.skill, op.if_version)
    match op:
        case Add() | Supersede():
            return texts.add(context, op, request)
        case Update():
            return texts.update(context, op, request)
        case Combine():
            return texts.combine(context, op, request)
        case Reject() if inbox.find_waiting(context, op.skill):
            return inbox.reject_entry(context, op.skill, op.reason)
        case Reject() if (
            edit := queued.find_queued(context.store, context.draft, op.skill)
        ) and edit.committed:
            inbox.require_person(context, "reject")
            return queued.take_back(context.draft, edit, "reject", op.reason)
        case Archive() | Reject():
            return lifecycle.remove(context, op, request)
        case Restore():
            return lifecycle.restore(context, op, request)


def _vote(context: WriteContext, op: Vote, request: WriteRequest) -> Result:
    skill = context.target(op.skill).skill
    if skill.state == "rejected":
        reason = f"{skill.id} was rejected, so it takes no votes"
        return Result("vote", "blocked", skill.id, reason, skill.name)
    voter = Actor(op.agent, is_agent=True) if op.agent else request.author
    if op.task:
        latest = _latest_votes(context, skill.id)
        if latest.get((str(voter), op.task)) == op.vote:
            reason = "this voter has cast this vote for this task"
            return Result("vote", "duplicate", skill.id, reason, skill.name)
        latest[str(voter), op.task] = op.vote
    context.draft.record(skill.id, "vote", voter, vote=op.vote, task=op.task, reason=op.reason)
    return Result("vote", "applied", skill.id, name=skill.name)


def _latest_votes(context: WriteContext, skill_id: str) -> dict[tuple[str, str], str]:
    if skill_id not in context.latest_votes:
        votes = counted_votes(in_force(context.draft.ledger.records(skill_id)))
        context.latest_votes[skill_id] = {(v.actor, v.get("task")): v.get("vote") for v in votes}
    return context.latest_votes[skill_id]


def without_secrets(text: str | None) -> str | None:
    if not text:
        return text
    from skillbook.text.secrets import find_secrets, redact

    return redact(text) if find_secrets(text) else text


def _redacted(op: Operation) -> Operation:
    """A secret in a remark is no reason to lose the vote or the rejection that it came with."""
    fields = vars(op)  # Asking pydantic for a field that it lacks is slow.
    given = {
        field: text for field in ("reason", "task", "agent", "title") if (text := fields.get(field))
    }
    clean = {field: without_secrets(text) for field, text in given.items()}
    if runs := fields.get("runs"):
        links = [{key: without_secrets(text) for key, text in run} for run in runs]
        op = op.model_copy(
            update={"runs": [RunLink.model_construct(None, **link) for link in links]}
        )
    return op.model_copy(update=clean) if clean.items() - given.items() else op


def _finished_task(
    context: WriteContext, results: list[Result], run: Mapping[str, str]
) -> PlanResult:
    note = RunLink.model_validate({key: run.get(key, "") for key in ("key", "id", "outcome")})
    if all(other["key"] != note.key for other in read_run_notes(context.draft.catalog).values()):
        shared = (r for r in results if not context.is_private(r.id))
        led_to = [{"op": r.op, "outcome": r.outcome, "id": r.id} for r in shared]
        clean = {key: without_secrets(text) for key, text in run.items() if key != "key"}
        write_run_note(context.draft, {"key": note.key, **clean, "at": now(), "results": led_to})
    subject = f"Finish a task ({safe_name(note.outcome)}): {summary(results) or 'no new lesson'}"
    return PlanResult(results, subject, [note.key[:16]])
