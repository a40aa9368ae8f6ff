"""Apply a delta's operations in order, and give each an outcome."""

from collections.abc import Sequence

from skillbook.curation import standing_operations
from skillbook.curation.desk import Desk, Request
from skillbook.domain.delta import (
    Add,
    Archive,
    Combine,
    Operation,
    Reject,
    Restore,
    StateOperation,
    Supersede,
    Update,
    Vote,
)
from skillbook.domain.delta_parsing import Malformed
from skillbook.domain.result import Result
from skillbook.errors import InvalidError, NotFoundError


def apply_all(
    desk: Desk, operations: Sequence[Operation | Malformed], request: Request
) -> list[Result]:
    results = []
    texts = [op for op in operations if isinstance(op, Add)]
    if len(texts) > 1:
        desk.prepare(texts)
    for op in operations:
        if isinstance(op, Malformed):
            results.append(Result(op.op, "invalid", reason=op.reason))
            continue
        try:
            results.append(apply_one(desk, _redacted(op), request))
        except (InvalidError, NotFoundError) as error:
            results.append(Result(op.op, "invalid", reason=str(error)))
    return results


def apply_one(desk: Desk, op: Operation, request: Request) -> Result:
    if isinstance(op, Vote):
        return standing_operations.vote(desk, op, request)

    if isinstance(op, StateOperation):
        from skillbook.curation.state_operations import change_state

        return change_state(desk, op, request)

    # These load the screen and the embedder's cache, which a vote has no use for.
    from skillbook.curation import review, text_operations

    match op:
        case Add() | Supersede():
            return text_operations.add(desk, op, request)
        case Update():
            return text_operations.update(desk, op, request)
        case Combine():
            return text_operations.combine(desk, op, request)
        case Reject() if review.waiting_as(desk, op.skill):
            return review.reject_entry(desk, op.skill, op.reason)
        case Archive() | Reject():
            return standing_operations.remove(desk, op, request)
        case Restore():
            return standing_operations.restore(desk, op, request)


def without_secrets(text: str | None) -> str | None:
    if not text:
        return text
    from skillbook.text.secrets import find_secrets, redact

    return redact(text) if find_secrets(text) else text


def _redacted(op: Operation) -> Operation:
    """A secret in a remark is no reason to lose the vote or the rejection that it came with."""
    given = {field: getattr(op, field, None) for field in ("reason", "task", "agent", "title")}
    clean = {field: without_secrets(text) for field, text in given.items() if text}
    return op.model_copy(update=clean) if clean.items() - given.items() else op
