"""The tools that vote and propose. Each call is one delta, through the gate."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from skillbook.book import Book
from skillbook.domain.naming import clip
from skillbook.domain.skill import About
from skillbook.domain.triggers import Trigger
from skillbook.errors import InvalidError
from skillbook.tools.outbox import enqueue
from skillbook.tools.schemas import (
    AnyCase,
    Content,
    CorrectApproach,
    ErrorPattern,
    LessonInput,
    LessonOrText,
    Ref,
    Stop,
    When,
    WriteAnswer,
    write_answer,
)
from skillbook.tools.tool import as_list

Operation = dict[str, Any]

_ACTIONS = {"edit": "update", "replace": "supersede", "remove": "reject"}


class WriteTools:
    _book: Callable[[], Book]
    _task: Callable[[], str]
    _writable: Callable[[], Book]

    def vote_skill(
        self,
        skill: Ref,
        vote: Annotated[Literal["helpful", "harmful"], AnyCase],
        reason: str = "",
    ) -> WriteAnswer:
        """Say that a skill you followed helped or misled you; not for one you only read. Voting
        again replaces your vote."""
        return self._write([self._vote(skill, vote, reason)])

    def propose_lesson(
        self,
        content: Content,
        error_pattern: ErrorPattern = "",
        correct_approach: CorrectApproach = "",
        section: Annotated[str, Field(description="Such as pitfalls or preferences.")] = "",
        tags: Sequence[str] = (),
        private: Annotated[bool, Field(description="Show it to no other agent.")] = False,
        when: When = (),
        stop: Stop = False,
        about: Annotated[
            About, AnyCase, Field(description="person and machine reach all the user's projects.")
        ] = "project",
    ) -> WriteAnswer:
        """Add a lesson that would save a later agent a mistake. Outcomes: applied (live, as a
        candidate), duplicate, held (a person will review it), blocked (do not reword and retry)."""
        lesson: LessonInput = {
            "content": content,
            "error_pattern": error_pattern,
            "correct_approach": correct_approach,
            "section": section,
            "tags": as_list(tags),
            "private": private,
            "when": when,
            "stop": stop,
            "about": about,
        }
        return self._write([_addition(lesson)])

    def propose_change(
        self,
        skill: Ref,
        reason: Annotated[str, Field(description="What showed that it must change.")],
        action: Annotated[
            Literal["edit", "replace", "remove"],
            AnyCase,
            Field(description="edit keeps its meaning and votes; replace gives different advice."),
        ] = "edit",
        content: Annotated[str, Field(description="The whole new rule.")] = "",
        error_pattern: ErrorPattern = "",
        correct_approach: CorrectApproach = "",
        when: Annotated[Sequence[Trigger], Field(description="All its triggers.")] = (),
        stop: bool | None = None,
    ) -> WriteAnswer:
        """Correct, replace or remove a skill. An edit keeps the parts that you leave out. Removals,
        large cuts and changes to a person's text are held for review."""
        parts = _without_empty(
            content=content,
            error_pattern=error_pattern,
            correct_approach=correct_approach,
            when=when,
        ) | ({} if stop is None else {"stop": stop})
        if action not in _ACTIONS:
            raise InvalidError(f"{action!r} is not an action; use {', '.join(_ACTIONS)}")
        if action == "remove" and parts:
            raise InvalidError("a removal takes no text; to give new advice, use action=replace")
        if action != "remove" and not parts:
            raise InvalidError("there is no new text; give content or when, or use action=remove")
        target = self._book().get(skill).id
        return self._write([{"op": _ACTIONS[action], "skill": target, "reason": reason, **parts}])

    def finish_task(
        self,
        outcome: Annotated[Literal["success", "failed"], AnyCase],
        summary: Annotated[str, Field(description="One sentence; the team can read it.")] = "",
        helpful: Annotated[Sequence[str], Field(description="Skills that helped.")] = (),
        harmful: Annotated[Sequence[str], Field(description="Skills that misled you.")] = (),
        lessons: Annotated[Sequence[LessonOrText], Field(description="Often none.")] = (),
    ) -> WriteAnswer:
        """Call once when a task ends, also if it failed: the true outcome, the skills that you
        followed, and what you learned that the book lacks."""
        if outcome not in ("success", "failed"):
            raise InvalidError(f"{outcome!r} is not an outcome; use success or failed")
        ended = "The task succeeded" if outcome == "success" else "The task failed"
        reason = f"{ended}: {summary.strip()}" if summary.strip() else f"{ended}."
        up, down = self._votes(helpful, "helpful", reason), self._votes(harmful, "harmful", reason)
        if both := sorted(up.keys() & down.keys()):
            raise InvalidError(f"{both[0]} is both helpful and harmful; name it once")
        task = self._task()
        key = hashlib.sha256(f"{task} {outcome}".encode()).hexdigest()
        run = {"key": key, "id": clip(task, 200), "outcome": outcome}
        additions = [
            {**_addition(one), "runs": [run], "reason": reason} for one in as_list(lessons)
        ]
        note = {**run, "outcome_source": "agent-report", "format": "tools"}
        return self._write([*up.values(), *down.values(), *additions], note)

    def _votes(self, refs: Sequence[str], vote: str, reason: str) -> dict[str, Operation]:
        votes = (self._vote(ref, vote, reason) for ref in as_list(refs))
        return {operation["skill"]: operation for operation in votes}

    def _vote(self, ref: str, vote: str, reason: str) -> Operation:
        # Only on what the agent may read, or its votes could bring a disputed skill back.
        target = self._book().get(ref).id
        return _without_empty(op="vote", skill=target, vote=vote, task=self._task(), reason=reason)

    def _write(self, operations: list[Operation], run: dict[str, str] | None = None) -> WriteAnswer:
        book = self._writable()
        if book.in_tree:
            return write_answer(enqueue(book, operations, run))
        return write_answer(book.apply(operations, run=run))


def _addition(lesson: LessonInput | str) -> Operation:
    fields: Operation = {"content": lesson} if isinstance(lesson, str) else dict(lesson)
    # An agent's lesson does not choose its own namespace, owner or pin.
    if unknown := sorted(fields.keys() - LessonInput.__annotations__.keys()):
        raise InvalidError(
            f"a lesson has no {unknown[0]}; use {', '.join(LessonInput.__annotations__)}"
        )
    scope = "agent-private" if fields.pop("private", False) else None
    if fields.get("about") == "project":
        del fields["about"]
    return _without_empty(op="add", scope=scope, **fields)


def _without_empty(**fields: object) -> Operation:
    return {name: value for name, value in fields.items() if value}
