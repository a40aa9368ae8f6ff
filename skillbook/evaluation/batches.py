"""One batch of `adapt`: do the tasks, reflect, try the delta, and write it or roll it back."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from skillbook.curation.writer import Writer
from skillbook.domain.dates import today
from skillbook.domain.skill import Skill
from skillbook.evaluation.runner import Attempt, TaskRunner
from skillbook.evaluation.tasks import Task
from skillbook.evaluation.validation import roll_back, try_out
from skillbook.learning.batch import LearningBatch
from skillbook.learning.batch_writer import BatchWriter
from skillbook.learning.judging import ModelJudge
from skillbook.learning.learner import Learner
from skillbook.learning.redaction import redact_run
from skillbook.learning.reflection import ReflectionInput, UsedSkill
from skillbook.learning.report import Unlearned
from skillbook.learning.traces.text import clipped
from skillbook.recall.context import Context
from skillbook.recall.lookup import current_skills
from skillbook.store.runs import all_notes
from skillbook.text.secrets import redact

Batch = dict[str, Any]
"""What came of a batch, as `adapt --json` shows it."""


@dataclass(frozen=True, slots=True)
class Trainer:
    writer: Writer
    runner: TaskRunner
    learner: Learner
    judge: ModelJudge | None
    validation: Sequence[Task]

    def train(self, tasks: Sequence[Task], epoch: int) -> Batch:
        skills = current_skills(self.writer.store.catalog(), self.writer.actor(), today())
        # Kept by epoch, not by playbook: a kill may come after the commit that changes the book.
        made = dict(self.runner.attempts(tasks, skills, f"epoch {epoch}"))
        attempts = [(task, made[index]) for index, task in enumerate(tasks)]
        batch = LearningBatch()
        self.learner.study(self._cases(attempts, skills, batch), batch)
        if self.learner.stop:
            raise self.learner.stop
        # With validation, a judge would admit lessons that were never tried.
        batch_writer, trial = BatchWriter(batch, None if self.validation else self.judge), None
        if self.validation and batch.analyses:
            trial = try_out(self.writer, batch_writer, self.runner, self.validation, skills)
        rolled_back = bool(trial and trial.lowers)
        report = (
            roll_back(self.writer, batch_writer, trial)
            if trial and rolled_back
            else batch_writer.write(self.writer)
        )
        return {
            "epoch": epoch,
            "tasks": [{"id": t.id, "answer": a.answer, "score": a.score} for t, a in attempts],
            "validation": trial and {"before": trial.before, "after": trial.after},
            "rolled_back": rolled_back,
            "results": [asdict(result) for result in report.results],
            "unlearned": [asdict(item) for item in report.unlearned],
            "discarded": [asdict(item) for item in report.discarded],
            "commit": report.commit,
            "delta": report.delta,
        }

    def _cases(
        self, attempts: list[tuple[Task, Attempt]], skills: Sequence[Skill], batch: LearningBatch
    ) -> list[ReflectionInput]:
        known, cases = {note["key"] for note in all_notes(self.writer.store)}, []
        for task, attempt in attempts:
            if attempt.error:
                batch.unlearned.append(Unlearned("failed", task.id, attempt.error, "bad-reply"))
            elif (key := (run := attempt.as_run(task)).key) in known:
                batch.unlearned.append(
                    Unlearned("skipped", task.id, "it was learned already", "learned-already")
                )
            else:
                known.add(key)
                used = tuple(UsedSkill(*skill) for skill in attempt.used)
                retry = partial(self._retry, task, skills)
                truth = task.target and redact(task.target)
                cases.append(ReflectionInput(key, redact_run(run), used, truth, task.key, retry))
        return cases

    def _retry(self, task: Task, skills: Sequence[Skill], lessons: Sequence[str]) -> str | None:
        playbook = Context("\n\n".join([self.runner.playbook(task, skills), *lessons]).strip())
        attempt = self.runner.attempt(task, playbook, ("retry", lessons))
        if attempt.score in (None, 1) or attempt.error:
            return None
        return clipped(f"{attempt.answer}\n{attempt.feedback}".strip(), 1000) or "(no answer)"
