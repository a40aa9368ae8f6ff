"""Decide which layer an operation is for: a new lesson by its scope, any other by its skill."""

from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.domain.delta import (
    Add,
    Combine,
    Operation,
    Reject,
    SkillFields,
    StateOperation,
    Supersede,
)
from skillbook.domain.skill import PERSONAL, PROJECT
from skillbook.errors import InvalidError
from skillbook.store.machine import machine_id


def route(
    context: WriteContext, op: Operation, request: WriteRequest
) -> tuple[WriteContext, Operation]:
    if isinstance(op, SkillFields) and op.about == "machine" and not op.machine:
        op = op.model_copy(update={"machine": machine_id()})
    if isinstance(op, StateOperation):
        return context, op
    if isinstance(op, Add | Supersede):
        return _route_lesson(context, op, request)
    if isinstance(op, Reject):
        return holder_of_entry(context, op.skill), op
    return context.holder(op.skills[0] if isinstance(op, Combine) else op.skill), op


def holder_of_entry(context: WriteContext, ref: str) -> WriteContext:
    """As `context.holder`, where `ref` may also be the name of a lesson that waits."""
    from skillbook.curation.operations.inbox import find_waiting

    holder, personal = context.holder(ref), context.personal_catalog
    if holder is not context or not (personal and personal.inbox):
        return holder
    is_here = context.draft.find(ref) or find_waiting(context, ref)
    return context.personal() if not is_here and find_waiting(context.personal(), ref) else context


def _route_lesson(
    context: WriteContext, op: Add | Supersede, request: WriteRequest
) -> tuple[WriteContext, Operation]:
    layer = op.layer or (op.about and (PROJECT if op.about == "project" else PERSONAL))
    if not layer and isinstance(op, Supersede) and request.source != "learned":
        holder, old = context.holder(op.skill), context.target(op.skill).skill
        scope = {"about": old.about, "machine": old.machine} if old.layer == PERSONAL else {}
        return holder, op.model_copy(update=scope)
    if layer != PERSONAL:
        # What an agent learns in a folder with no book must not reach every other project.
        is_unasked = request.author.is_agent and not request.reviewed
        if context.store.layer == PERSONAL and (op.layer or is_unasked):
            raise InvalidError(
                "the lesson is about a project, and this folder has only the personal book; "
                "a person can give it a book with `skillbook init`"
            )
        return context, op
    personal = context.personal()
    op = op.model_copy(update={"about": op.about or "person"})
    if isinstance(op, Supersede) and context.target(op.skill).skill.layer != PERSONAL:
        # One person's preference takes nothing away from a team.
        return personal, Add(**op.model_dump(exclude={"op", "skill"}, exclude_defaults=True))
    return personal, op
