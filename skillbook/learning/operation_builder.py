"""Turn reflections and the Curator's decisions into the operations of one delta."""

from dataclasses import asdict, replace
from typing import Any

from skillbook.domain.lesson import Lesson
from skillbook.domain.naming import clip, whole_rule_description
from skillbook.domain.run import PYTHON_TASK
from skillbook.domain.skill import PERSONAL, PROJECT, Skill
from skillbook.domain.triggers import Trigger
from skillbook.learning.batch import CONFIRM, LearningBatch, ProposedOperation, RunSupport
from skillbook.learning.reflection import Decision, DraftLesson, Reflection, ReflectionInput
from skillbook.learning.report import Discarded
from skillbook.learning.roles.curator_view import CuratorView
from skillbook.text.secrets import redact


class OperationBuilder:
    def __init__(self, batch: LearningBatch, book: CuratorView) -> None:
        self._batch = batch
        self._book = book
        self._pending: dict[str, ProposedOperation] = {}
        """This delta's new and unconfirmed lessons, by the IDs that the Curator sees."""

    def add(
        self,
        case: ReflectionInput,
        reflection: Reflection,
        decisions: list[Decision],
        keep_task: bool,
    ) -> None:
        run = case.run
        # A cause retells the task, which is private in a session.
        cause = clip(reflection.cause, 300) if keep_task else ""

        def reason(steps: tuple[int, ...]) -> str:
            cited = f"step{'s' * (len(steps) > 1)} {', '.join(map(str, steps))}"
            cited += f" of {clip(run.id, 80)}"
            return f"{cause} ({cited})" if cause else cited

        for text, why in reflection.dropped:
            self._discard(case, text, why)
        has_own_id = run.is_session or run.format == PYTHON_TASK
        task = case.task_key or (run.parent or run.id if has_own_id else case.key[:16])
        for skill, vote, steps in reflection.votes:
            fields = {"skill": skill, "vote": vote, "task": task, "reason": reason(steps)}
            self._propose(case, {"op": "vote", **fields})
        for decision in decisions:
            self._follow(case, decision, reason(decision.draft.steps))

    def _follow(self, case: ReflectionInput, decision: Decision, reason: str) -> None:
        draft, skill, action = decision.draft, decision.skill, decision.action
        content = draft.lesson.content
        if skill and action == "drop":
            self._discard(case, content, f"the Curator finds that it repeats {skill.id}")
        elif skill is None or (action != "confirm" and not self._book.has(skill)):
            self._add(case, draft, {"op": "add", "reason": reason})
        elif skill.layer != _layer_for(draft) and (
            action == "update" or skill.id in self._pending or skill.id in self._book.unconfirmed
        ):
            # One layer's words must not end up in a lesson of another.
            self._add(case, draft, {"op": "add", "reason": reason})
        elif action == "update" and draft.is_inferred and not self._is_unconfirmed(skill):
            # What one session only suggests must not reach agents inside a live skill.
            self._add(case, draft, {"op": "add", "reason": reason})
        elif skill.id in self._pending or skill.id in self._book.unconfirmed:
            self._amend(case, decision, skill)
        elif action == "confirm":
            confirm = {"op": CONFIRM, "skill": skill.id, "content": redact(content)}
            self._propose(case, confirm, draft)
        elif action == "update":
            update = {"op": "update", "skill": skill.id, "content": decision.text, "reason": reason}
            self._propose(case, update | _additions(skill, decision), draft)
            self._book.show(skill, replace(skill.lesson, content=decision.text))
        else:
            if not draft.is_inferred:  # Else it only waits, and the old skill stays meanwhile.
                self._book.show(skill, None)
            self._add(case, draft, {"op": "supersede", "skill": skill.id, "reason": reason})

    def _is_unconfirmed(self, skill: Skill) -> bool:
        if pending := self._pending.get(skill.id):
            bases = [support.basis for support in pending.runs.values()]
            return bases in (["implied"], ["observed"]) and not pending.replaces_entry
        return skill.id in self._book.unconfirmed

    def _add(self, case: ReflectionInput, draft: DraftLesson, fields: dict[str, Any]) -> None:
        stand_in = f"(new {len(self._pending)})"
        self._pending[stand_in] = self._propose(case, fields | _skill_fields(draft), draft)
        new = Skill(id=stand_in, name=stand_in, description="", body="", layer=_layer_for(draft))
        self._book.show(new, draft.lesson)

    def _amend(self, case: ReflectionInput, decision: Decision, skill: Skill) -> None:
        """For a lesson that is not in the book yet, whose operation can still be changed."""
        if skill.id not in self._pending:
            operation = dict(self._book.unconfirmed[skill.id].operation)
            self._pending[skill.id] = ProposedOperation(operation, {}, skill.id)
            self._batch.proposals.append(self._pending[skill.id])
        proposal, draft = self._pending[skill.id], decision.draft
        if decision.action == "supersede" and draft.is_inferred:
            self._add(case, draft, {"op": "add"})  # A guess overrules nothing by itself.
            return
        if decision.action == "supersede":
            self._discard(case, skill.content, "the Curator put this run's lesson in its place")
            proposal.runs.clear()
            proposal.operation |= _skill_fields(draft)
            self._book.show(skill, draft.lesson)
        elif decision.action == "update":
            lesson = replace(skill.lesson, content=decision.text)
            when = (*(proposal.operation.get("when") or ()), *draft.when)
            proposal.operation |= asdict(lesson) | _description_and_triggers(lesson, when)
            self._book.show(skill, lesson)
        if case.key not in proposal.runs or not draft.is_inferred:
            proposal.runs[case.key] = RunSupport(draft.basis, draft.quote)

    def _propose(
        self, case: ReflectionInput, operation: dict[str, Any], draft: DraftLesson | None = None
    ) -> ProposedOperation:
        support = RunSupport(draft.basis, draft.quote) if draft else RunSupport()
        self._batch.proposals.append(proposal := ProposedOperation(operation, {case.key: support}))
        return proposal

    def _discard(self, case: ReflectionInput, text: str, reason: str) -> None:
        self._batch.discarded.append(Discarded(case.run.id, clip(redact(text), 300), reason))


def _layer_for(draft: DraftLesson) -> str:
    return PROJECT if draft.about == "project" else PERSONAL


def _skill_fields(draft: DraftLesson) -> dict[str, Any]:
    return {
        **asdict(draft.lesson),
        "section": draft.section,
        "tags": list(draft.tags),
        "title": draft.name or None,
        "about": None if draft.about == "project" else draft.about,
        **_description_and_triggers(draft.lesson, draft.when),
    }


def _additions(skill: Skill, decision: Decision) -> dict[str, Any]:
    """What an update changes besides the text. A description that a person chose stays."""
    fields = _description_and_triggers(Lesson(decision.text), (*skill.when, *decision.draft.when))
    if skill.description != whole_rule_description(skill.content):
        del fields["description"]
    return fields


def _description_and_triggers(lesson: Lesson, when: tuple[Trigger, ...]) -> dict[str, Any]:
    distinct = [trigger for place, trigger in enumerate(when) if trigger not in when[:place]]
    return {"description": whole_rule_description(lesson.content), "when": distinct or None}
