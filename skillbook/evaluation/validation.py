"""Try a batch's delta on the validation tasks before any agent can see it."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.curation.operations.apply import apply_one
from skillbook.curation.writer import PlanResult, Writer
from skillbook.domain.delta import Add
from skillbook.domain.result import Result
from skillbook.domain.skill import Skill
from skillbook.evaluation.runner import TaskRunner
from skillbook.evaluation.tasks import Task
from skillbook.learning.batch_writer import BatchWriter
from skillbook.learning.report import LearnReport
from skillbook.learning.roles.curator_view import ROLLED_BACK
from skillbook.store.runs import write_run_note


class ValidationResult(NamedTuple):
    before: float
    after: float
    changed: list[Skill]
    """The skills that the delta adds or rewords."""

    @property
    def lowers(self) -> bool:
        return self.after < self.before - 1e-9


def try_out(
    writer: Writer,
    batch_writer: BatchWriter,
    runner: TaskRunner,
    tasks: Sequence[Task],
    skills: Sequence[Skill],
) -> ValidationResult | None:
    """None if the delta changes no lesson."""
    context = writer.new_context()
    batch_writer.plan(context)
    touched = {
        e.skill.id: e.skill for e in context.draft.entries() if e.skill.id in context.draft.touched
    }
    bodies = {skill.id: skill.body for skill in skills}
    live = [skill for skill in touched.values() if skill.state == "live"]
    changed = [skill for skill in live if skill.body != bodies.get(skill.id)]
    if not changed:
        return None
    after = [*(skill for skill in skills if skill.id not in touched), *live]
    return ValidationResult(
        fmean(runner.scores(tasks, skills)), fmean(runner.scores(tasks, after)), changed
    )


def roll_back(writer: Writer, batch_writer: BatchWriter, trial: ValidationResult) -> LearnReport:
    """Archive the lessons with the reason: the Curator sees them, and the gate holds a repeat."""
    fall = f"validation score from {trial.before:.1%} to {trial.after:.1%}"

    def plan(context: WriteContext) -> PlanResult:
        for note in batch_writer.notes:
            write_run_note(
                context.draft, {**note, "mistakes": [], "results": [], "rolled_back": True}
            )
        results = [
            _shelve(context, skill, f"its batch lowered the {fall}") for skill in trial.changed
        ]
        return PlanResult(results, f"Roll back a batch that lowered the {fall}", independent=True)

    operations = tuple({"op": "archive", "content": skill.content} for skill in trial.changed)
    return replace(batch_writer.report(writer.write("learn", plan)), operations=operations)


def _shelve(context: WriteContext, skill: Skill, reason: str) -> Result:
    # The gate admitted this text in the trial, so there is nothing for it to hold now.
    request = WriteRequest(context.draft.actor, source="learned", reviewed=True)
    added = apply_one(context, Add(content=skill.body, section=skill.section), request)
    if added.outcome != "applied" or not added.id:
        return added
    folder = context.draft.entry(added.id).folder
    context.draft.record(added.id, "archive", cause=ROLLED_BACK, reason=reason, path=folder)
    context.reindex(added.id)
    return Result("archive", "applied", added.id, reason, added.name)
