"""Learn from runs: reflect on each outside the lock, then write all of it as one delta."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from skillbook.curation.writer import Writer
from skillbook.learning.batch import LearningBatch
from skillbook.learning.batch_writer import BatchWriter, as_agent
from skillbook.learning.intake import Progress, Source, cases_in
from skillbook.learning.judging import judge_for_learning
from skillbook.learning.learner import Learner
from skillbook.learning.llm.meter import UsageMeter
from skillbook.learning.llm.reply_cache import ReplyCache
from skillbook.learning.llm.role_models import ModelNames, RoleModels
from skillbook.learning.observations import Observations
from skillbook.learning.reflection import ReflectionInput
from skillbook.learning.report import LearnReport, Unlearned
from skillbook.store.runs import all_notes


def learn(
    writer: Writer,
    sources: Iterable[Source],
    *,
    outcome: str | None = None,
    dry_run: bool = False,
    captured: bool = False,
    progress: Progress | None = None,
    model: ModelNames = None,
    rounds: int = 3,
    jobs: int = 4,
    timeout: float | None = None,
    max_calls: int | None = None,
    max_tokens: int | None = None,
) -> LearnReport:
    """`captured` runs come from a person's own sessions, so their task text is not committed."""
    writer, batch = as_agent(writer), LearningBatch(captured=captured)
    store = writer.store
    role_models = RoleModels(store, model, UsageMeter(max_calls, max_tokens), timeout)
    reply_cache = ReplyCache(store.local_folder / "replies")
    learner = Learner(writer, role_models, reply_cache, rounds=rounds, jobs=jobs)
    judge = judge_for_learning(role_models)
    items = cases_in(sources, all_notes(store), outcome, progress, by_model=learner.uses_model)
    learner.study(_cases(items, batch), batch, private=captured)
    if learner.stop:  # The session will be learned later, and must stay one commit.
        batch.observations.clear()
    needs_judge = batch.analyses or not learner.stop
    report = BatchWriter(batch, judge if needs_judge else None).write(writer, dry_run=dry_run)
    if not (dry_run or learner.stop or report.failed):
        reply_cache.forget_used()
    stopped = str(learner.stop) if learner.stop else None
    return replace(
        report,
        usage=role_models.meter.usage if learner.uses_model or judge else None,
        stopped=stopped,
    )


def _cases(
    items: Iterable[ReflectionInput | Unlearned | Observations], batch: LearningBatch
) -> Iterator[ReflectionInput]:
    for item in items:
        if isinstance(item, Unlearned):
            batch.unlearned.append(item)
        elif isinstance(item, Observations):
            batch.observations.append(item)
        else:
            yield item
