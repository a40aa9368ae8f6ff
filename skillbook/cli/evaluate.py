"""The `eval` command, which measures whether the book helps with a set of tasks."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillbook.cli import model_options as shared
from skillbook.cli.common import (
    AgentOption,
    AsOfOption,
    BookOption,
    JsonOption,
    NamespaceOption,
    count,
    open_book,
    say,
    say_json,
    warn,
)
from skillbook.errors import SkillbookError
from skillbook.progress_bar import ProgressBar

if TYPE_CHECKING:
    from skillbook.evaluation.evaluate import Evaluation
    from skillbook.evaluation.intervals import Estimate

_CANNOT_BE_TESTED = 125
"""Tells `git bisect run` to skip the commit, where 1 would blame it."""


def _parse_score(text: str) -> float:
    try:
        share = float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise typer.BadParameter("give a score from 0 to 1, or a percentage such as 80%")
    return share


def evaluate(
    tasks: shared.TasksArgument,
    model: shared.ModelOption = None,
    generator: shared.GeneratorOption = None,
    score: shared.ScoreOption = None,
    base: Annotated[
        str | None,
        typer.Option(
            metavar="DATE|REF",
            help="Compare with the book at this revision, instead of with no book.",
        ),
    ] = None,
    without: Annotated[
        str | None,
        typer.Option(metavar="REF", help="Compare with the same book without this skill."),
    ] = None,
    no_compare: Annotated[
        bool,
        typer.Option(
            "--no-compare", help="Score the book without a comparison, which halves the cost."
        ),
    ] = False,
    as_of: AsOfOption = None,
    fail_under: Annotated[
        float | None,
        typer.Option(
            metavar="SCORE",
            parser=_parse_score,
            help="Exit 1 if the book scores less (0.8 or 80%), and 125 if it cannot be scored.",
        ),
    ] = None,
    cache: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Save each answer in this folder, and reuse saved answers."
        ),
    ] = None,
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
    """Measure whether the book helps with a set of tasks."""
    if sum(map(bool, (base, without, no_compare))) > 1:
        raise typer.BadParameter("give at most one of --base, --without and --no-compare")
    try:
        with redirect_stdout(sys.stderr):  # A user's function may print.
            measured = open_book(book, agent, namespace).evaluate(
                tasks,
                as_of=as_of,
                base=base,
                without=without,
                compare=not no_compare,
                cache=cache,
                model=model,
                generator=generator,
                score=score,
                budget=budget,
                jobs=jobs,
                timeout=timeout,
                max_calls=max_calls,
                max_tokens=max_tokens,
                progress=ProgressBar("Evaluating", "task", delay=0).show,
            )
    except (SkillbookError, OSError) as error:
        if fail_under is None:
            raise
        warn(f"error: {error}")
        if as_json:
            say_json({"error": str(error)})
        raise typer.Exit(_CANNOT_BE_TESTED) from None
    if as_json:
        say_json(measured.to_dict())
    else:
        other = f"At {base}" if base else f"Without {without}" if without else "With no book"
        _show(measured, f"At {as_of}" if as_of else "With the book", other)
    if errors := [a.error for a in (*measured.answers, *measured.base_answers) if a.error]:
        warn(f"warning: {count(len(errors), 'attempt')} got no answer and scored 0: {errors[0]}")
    if fail_under is not None and measured.score.value < fail_under - 1e-9:
        warn(f"The score, {measured.score.value:.1%}, is under {fail_under:.1%}.")
        raise typer.Exit(1)


def _show(measured: "Evaluation", subject: str, other: str) -> None:
    rows = [(subject, _cells(measured.score, "6.1%"))]
    if measured.base_score and measured.difference:
        rows.append((other, _cells(measured.base_score, "6.1%")))
        rows.append(("Difference", _cells(measured.difference, "+6.1%")))
    for label, cells in rows:
        say(f"{label:<{max(len(label) for label, _ in rows)}}  {cells}")
    tasks = count(len(measured.answers), "task")
    if difference := measured.difference:
        clear = "a gain" if difference.low > 0 else "a loss" if difference.high < 0 else None
        verdict = f"That is {clear}." if clear else "There is no clear difference."
        say(f"{tasks}: {len(measured.better)} better, {len(measured.worse)} worse. {verdict}")
        if measured.worse:
            say(f"Worse: {', '.join(measured.worse[:20])}{', ...' * (len(measured.worse) > 20)}")
    say(f"Used {measured.usage}." if difference else f"{tasks}. Used {measured.usage}.")


def _cells(estimate: "Estimate", form: str) -> str:
    low, high = (format(end, form).strip() for end in (estimate.low, estimate.high))
    return f"{estimate.value:{form}}  (95% interval {low} to {high})"
