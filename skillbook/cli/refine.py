"""The `refine` command."""

from typing import Annotated

import typer

from skillbook.cli.common import (
    AgentOption,
    BookOption,
    DryRunOption,
    JsonOption,
    finish,
    open_book,
    warn,
)
from skillbook.cli.model_options import ModelOption


def refine(
    budget: Annotated[
        int | None,
        typer.Option(
            metavar="TOKENS",
            min=1,
            help="Use this token budget instead of the one in the book's settings.",
        ),
    ] = None,
    include_new: Annotated[
        bool,
        typer.Option(
            "--include-new",
            help="To meet the budget, also archive lessons that are too new to judge.",
        ),
    ] = False,
    model: ModelOption = None,
    dry_run: DryRunOption = False,
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Combine duplicate skills, and archive expired or harmful ones.

    It also archives skills to keep the book within its token budget, and sends near-duplicates and
    contradictions to `skillbook review`. One run changes at most a tenth of the book, in one
    commit that you can undo. With a model, it proposes one skill for each group of overlapping
    lessons, and triggers for lessons that have none. To merge git branches, use `skillbook merge`.
    """
    report = open_book(book, agent).refine(
        budget=budget, include_new=include_new, dry_run=dry_run, model=model
    )
    finish(report, as_json, dry_run=dry_run)
    change = f" (from {report.tokens_before:,})" * (report.tokens != report.tokens_before)
    verb = "would take" if dry_run and change else "take"
    size = f"{report.tokens:,} tokens{change}"
    warn(f"The live lessons {verb} {size}. The budget is {report.budget:,}.")
    for note in report.notes:
        warn(note)
    if report.more:
        warn("One run changes only part of the book. Run it again for more.")
    if report.delta:
        warn(f"To undo this, run `skillbook undo {report.delta}`.")
