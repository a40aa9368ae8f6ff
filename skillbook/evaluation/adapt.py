"""The ACE loop over a set of tasks, in batches, each kept so that a restart repeats nothing."""

import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from skillbook.curation.writer import Writer
from skillbook.errors import InvalidError
from skillbook.evaluation.batches import Batch, Trainer
from skillbook.evaluation.runner import TaskRunner, TaskSetup
from skillbook.evaluation.tasks import Task, TaskSource, read_tasks
from skillbook.learning.batch_writer import as_agent
from skillbook.learning.judging import judge_for_learning
from skillbook.learning.learner import Learner
from skillbook.learning.llm.interface import BudgetError, ModelError
from skillbook.learning.llm.meter import Usage, UsageMeter
from skillbook.learning.llm.reply_cache import ReplyCache, fingerprint
from skillbook.learning.llm.role_models import ModelNames, RoleModels
from skillbook.recall.search.ranking import Searcher

_OFFLINE_BATCH = 8


@dataclass(slots=True)
class Adaptation:
    """What `adapt` has done so far."""

    planned: int
    reflector: str
    """The Reflector's model, or `built-in`."""
    batches: list[Batch] = field(default_factory=list)
    resumed: int = 0
    """How many of the batches an earlier start had finished."""
    usage: Usage = field(default_factory=Usage)
    stopped: str | None = None
    """Why it ended early. The same call takes it up from there."""
    out_of_budget: bool = False

    @property
    def scores(self) -> list[float | None]:
        """For each epoch, the mean score of the answers, each given before its task was learned."""
        epochs: dict[int, list[float]] = {}
        for batch in self.batches:
            scores = (task["score"] for task in batch["tasks"] if task["score"] is not None)
            epochs.setdefault(batch["epoch"], []).extend(scores)
        return [fmean(scores) if scores else None for scores in epochs.values()]

    @property
    def failed(self) -> int:
        """Tasks on which a model gave no usable reply."""
        return sum(u["outcome"] == "failed" for batch in self.batches for u in batch["unlearned"])

    def to_dict(self) -> dict[str, Any]:
        names = ("scores", "planned", "resumed", "reflector", "failed", "stopped", "batches")
        return {**{name: getattr(self, name) for name in names}, "usage": self.usage.to_dict()}


def adapt(
    writer: Writer,
    tasks: TaskSource,
    *,
    validation: TaskSource | None = None,
    epochs: int = 1,
    batch: int | None = None,
    online: bool = False,
    shard: str | None = None,
    restart: bool = False,
    model: ModelNames = None,
    rounds: int = 3,
    max_calls: int | None = None,
    max_tokens: int | None = None,
    progress: Callable[[Adaptation], None] | None = None,
    **setup: Any,
) -> Adaptation:
    writer, store = as_agent(writer), writer.store
    todo, held_out = (
        _shard_of(read_tasks(tasks), shard),
        read_tasks(validation) if validation else [],
    )
    schedule = _schedule(todo, epochs, batch, online)
    role_models = RoleModels(store, model, UsageMeter(max_calls, max_tokens), setup.get("timeout"))
    runner = TaskRunner(TaskSetup(**setup), role_models, Searcher(writer.vectors()))
    runner.check(todo, must_score=False)
    runner.check(held_out, must_score=True)
    store.refuse_if_unwritable()
    reply_cache = runner.reply_cache = _reply_cache(
        writer, runner, role_models, [todo, held_out], restart
    )
    learner = Learner(writer, role_models, reply_cache, rounds=rounds, jobs=runner.setup.jobs)
    trainer = Trainer(writer, runner, learner, judge_for_learning(role_models), held_out)
    adaptation = Adaptation(len(schedule), learner.reflector.name)
    try:
        for epoch, some in schedule:
            _advance(adaptation, trainer, reply_cache, epoch, some)
            adaptation.usage = role_models.meter.usage
            if progress:
                progress(adaptation)
    except ModelError as error:
        adaptation.stopped, adaptation.usage = str(error), role_models.meter.usage
        adaptation.out_of_budget = isinstance(error, BudgetError)
    return adaptation


def _advance(
    adaptation: Adaptation,
    trainer: Trainer,
    reply_cache: ReplyCache,
    epoch: int,
    tasks: Sequence[Task],
) -> None:
    key = fingerprint("batch", epoch, [(task.id, task.key) for task in tasks])
    if batch := reply_cache.get(key):
        adaptation.resumed += 1
    else:
        batch = trainer.train(tasks, epoch)
        if all(item["outcome"] != "failed" for item in batch["unlearned"]):
            reply_cache.put(key, batch)
    adaptation.batches.append(batch)


def _reply_cache(
    writer: Writer,
    runner: TaskRunner,
    role_models: RoleModels,
    task_sets: list[list[Task]],
    restart: bool,
) -> ReplyCache:
    """A folder for each job. More epochs, another budget or more threads are the same job."""
    job = fingerprint(
        [[task.key for task in tasks] for tasks in task_sets],
        [runner.identity, str(role_models.spec("reflector")), writer.actor()],
    )
    folder = writer.store.local_folder / "adapt" / job
    if restart and folder.exists():
        shutil.rmtree(folder)
    return ReplyCache(folder)


def _schedule(
    tasks: list[Task], epochs: int, batch: int | None, online: bool
) -> list[tuple[int, list[Task]]]:
    size = (1 if online else _OFFLINE_BATCH) if batch is None else batch
    if min(epochs, size) < 1:
        raise InvalidError("epochs and batch must be 1 or more")
    if online and epochs > 1:
        raise InvalidError("online, each task is answered once; drop --epochs or --online")
    starts = range(0, len(tasks), size)
    return [(epoch, tasks[at : at + size]) for epoch in range(1, epochs + 1) for at in starts]


def _shard_of(tasks: list[Task], shard: str | None) -> list[Task]:
    if shard is None:
        return tasks
    found = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", shard)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InvalidError(f"{shard!r} is not a shard; write I/N with I from 1 to N, as in 2/4")
    return tasks[int(found[1]) - 1 :: int(found[2])]
