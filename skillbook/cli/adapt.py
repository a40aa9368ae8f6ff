"""The `adapt` command, which runs tasks and learns from the results."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

import typer

from skillbook.cli import model_options as shared
from skillbook.cli.common import (
    AgentOption,
    BookOption,
    JsonOption,
    NamespaceOption,
    count,
    open_book,
    say,
    say_json,
    say_results,
    warn,
)
from skillbook.domain.result import Result

if TYPE_CHECKING:
    from skillbook.evaluation.adapt import Adaptation


def adapt(
    tasks: shared.TasksArgument,
    model: shared.ModelOption = None,
    generator: shared.GeneratorOption = None,
    score: shared.ScoreOption = None,
    validation: Annotated[
        Path | None,
        typer.Option(metavar="TASKS", help="Undo any batch that lowers the score on these tasks."),
    ] = None,
    epochs: Annotated[
        int, typer.Option(metavar="N", min=1, help="Go through the tasks this many times.")
    ] = 1,
    batch: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="Learn from this many tasks in each commit. The default is 8, or 1 with --online.",
        ),
    ] = None,
    online: Annotated[
        bool, typer.Option("--online", help="Answer each task once, then learn from it.")
    ] = False,
    shard: Annotated[
        str | None,
        typer.Option(metavar="I/N", help="Do only every Nth task, starting with task I."),
    ] = None,
    restart: Annotated[
        bool, typer.Option("--restart", help="Do every task again instead of resuming.")
    ] = False,
    reflector: shared.ReflectorOption = None,
    curator: shared.CuratorOption = None,
    judge: shared.JudgeOption = None,
    rounds: shared.RoundsOption = 3,
    budget: shared.BudgetOption = 4000,
    jobs: shared.JobsOption = 4,
    timeout: shared.TimeoutOption = None,
    max_calls: shared.MaxCallsOption = None,
    max_tokens: shared.MaxTokensOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run a set of tasks now, score the answers, and learn from them.

    A model or your own agent answers each task with the book in its prompt. To learn from
    transcripts of work that is already finished, use `skillbook learn`.
    """
    with redirect_stdout(sys.stderr):  # A user's function may print.
        done = open_book(book, agent, namespace).adapt(
            tasks,
            model={"default": model, "reflector": reflector, "curator": curator, "judge": judge},
            generator=generator,
            score=score,
            validation=validation,
            epochs=epochs,
            batch=batch,
            online=online,
            shard=shard,
            restart=restart,
            rounds=rounds,
            budget=budget,
            jobs=jobs,
            timeout=timeout,
            max_calls=max_calls,
            max_tokens=max_tokens,
            progress=_show_progress,
        )
    if as_json:
        say_json(done.to_dict())
    else:
        _show(done)
    _explain_the_end(done)
    if done.failed or (done.stopped and not done.out_of_budget):
        raise typer.Exit(1)


def _show_progress(done: "Adaptation") -> None:
    if done.resumed == len(done.batches):
        return
    batch = done.batches[-1]
    scores = [task["score"] for task in batch["tasks"] if task["score"] is not None]
    applied = sum(r["outcome"] == "applied" and r["op"] != "vote" for r in batch["results"])
    trial = batch["validation"]
    parts = (
        f"scored {fmean(scores):.0%}" if scores else "",
        f"validation {trial['before']:.1%} to {trial['after']:.1%}" if trial else "",
        "rolled back" if batch["rolled_back"] else count(applied, "change"),
    )
    place = f"batch {len(done.batches)}/{done.planned}, epoch {batch['epoch']}"
    warn(f"{place}: {', '.join(filter(None, parts))}. So far: {done.usage}.")
    for item in batch["unlearned"]:
        if item["outcome"] == "failed":
            warn(f"error: task {item['run']}: {item['reason']}")
    for item in batch["discarded"]:
        warn(f"discarded from task {item['run']}: {item['text']} ({item['reason']})")


def _show(done: "Adaptation") -> None:
    results = (Result(**result) for batch in done.batches for result in batch["results"])
    say_results(result for result in results if result.op != "vote")
    for epoch, score in enumerate(done.scores, 1):
        if score is not None:
            say(f"Epoch {epoch} scored {score:.1%}, on answers given before learning from them.")
    rolled_back = sum(batch["rolled_back"] for batch in done.batches)
    say(f"Batches: {len(done.batches)} of {done.planned} done, {rolled_back} rolled back.")
    say(f"Used {done.usage}.")


def _explain_the_end(done: "Adaptation") -> None:
    if done.resumed:
        warn(f"An earlier run finished {done.resumed} of the batches. Use --restart to redo them.")
    if done.stopped:
        warn(f"{'stopped' if done.out_of_budget else 'error'}: {done.stopped}")
    if done.stopped or done.failed:
        warn("Run the same command again to resume.")
    elif (
        done.batches
        and done.reflector == "built-in"
        and not any(b["results"] for b in done.batches)
    ):
        warn(
            "No lesson was learned. The built-in reflector needs tool calls that fail in the "
            "agent's `messages`; to learn from answers alone, pass --reflector MODEL."
        )
