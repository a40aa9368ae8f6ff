"""Turn reflections and the Curator's decisions into the operations of one delta."""

from dataclasses import asdict, replace
from typing import Any

from skillbook.learning.report import Discarded
from skillbook.learning.roles.case import Case, Reflection
from skillbook.learning.roles.curator import Decision
from skillbook.learning.roles.neighbours import Neighbours
from skillbook.learning.study import CONFIRM, SESSION_FORMATS, Harvest, Proposal
from skillbook.model.lesson import Lesson
from skillbook.model.naming import clip
from skillbook.model.skill import Skill
from skillbook.text.secrets import redact


class Drafting:
    def __init__(self, harvest: Harvest, book: Neighbours, keep_task: bool) -> None:
        self._harvest = harvest
        self._book = book
        self._keep_task = keep_task
        self._pending: dict[str, Proposal] = {}
        """The new lessons of this delta, by the stand-in IDs under which the Curator sees them."""

    def take(self, case: Case, reflection: Reflection, decisions: list[Decision]) -> None:
        for text, reason in reflection.dropped:
            self._discard(case, text, reason)
        run = case.run
        task = case.task_key or (run.id if run.format in SESSION_FORMATS else case.key[:16])
        for tag in reflection.tags:
            reason = self._reason(case, reflection, tag.steps)
            vote = {"op": "vote", "skill": tag.skill, "vote": tag.vote, "task": task}
            self._propose(case, {**vote, "reason": reason})
        for decision in decisions:
            self._follow(case, decision, self._reason(case, reflection, decision.insight.steps))

    def _follow(self, case: Case, decision: Decision, reason: str) -> None:
        lesson, skill, action = decision.insight.lesson, decision.skill, decision.action
        if skill and action == "drop":
            self._discard(case, lesson.content, f"the Curator finds that it repeats {skill.id}")
        elif skill is None or (action != "confirm" and not self._is_live(skill)):
            self._add(case, decision, {"op": "add", "reason": reason})
        elif skill.id in self._pending:
            self._amend(case, decision, skill)
        elif action == "confirm":
            self._propose(
                case, {"op": CONFIRM, "skill": skill.id, "content": redact(lesson.content)}
            )
        elif action == "update":
            update = {"op": "update", "skill": skill.id, "content": lesson.content}
            self._propose(case, {**update, "reason": reason})
            self._show(skill, replace(skill.lesson, content=lesson.content))
        else:
            self._show(skill, None)
            self._add(case, decision, {"op": "supersede", "skill": skill.id, "reason": reason})

    def _add(self, case: Case, decision: Decision, fields: dict[str, Any]) -> None:
        lesson = decision.insight.lesson
        fields |= {"section": decision.insight.section, "tags": list(decision.insight.tags)}
        stand_in = f"(new {len(self._pending)})"
        self._pending[stand_in] = self._propose(case, {**fields, **asdict(lesson)})
        draft = Skill(id=stand_in, name=stand_in, description=lesson.content, body=lesson.body)
        self._book.live = [*self._book.live, draft]

    def _amend(self, case: Case, decision: Decision, draft: Skill) -> None:
        proposal, lesson = self._pending[draft.id], decision.insight.lesson
        if decision.action == "supersede":
            self._discard(case, draft.content, "the Curator put this run's lesson in its place")
            proposal.runs.clear()
        elif decision.action == "update":
            lesson = replace(draft.lesson, content=lesson.content)
        if decision.action != "confirm":
            proposal.operation |= asdict(lesson)
            self._show(draft, lesson)
        if case.key not in proposal.runs:
            proposal.runs.append(case.key)

    def _is_live(self, skill: Skill) -> bool:
        return any(each.id == skill.id for each in self._book.live)

    def _show(self, skill: Skill, lesson: Lesson | None) -> None:
        """So that the decisions on later runs build on this one."""
        changed = [replace(skill, body=lesson.body)] if lesson else []
        self._book.live = [*(each for each in self._book.live if each.id != skill.id), *changed]

    def _propose(self, case: Case, operation: dict[str, Any]) -> Proposal:
        self._harvest.proposals.append(proposal := Proposal(operation, [case.key]))
        return proposal

    def _discard(self, case: Case, text: str, reason: str) -> None:
        self._harvest.discarded.append(Discarded(case.run.id, clip(redact(text), 300), reason))

    def _reason(self, case: Case, reflection: Reflection, steps: tuple[int, ...]) -> str:
        numbers = ", ".join(map(str, steps))
        cited = f"step{'s' * (len(steps) > 1)} {numbers} of {clip(case.run.id, 80)}"
        # A cause retells the task, which is private in a captured session.
        cause = clip(reflection.cause, 300) if self._keep_task else ""
        return f"{cause} ({cited})" if cause else cited
