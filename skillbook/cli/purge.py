"""The command that removes a secret from a book."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillbook.cli.common import (
    AgentOption,
    BookOption,
    DryRunOption,
    JsonOption,
    count,
    open_book,
    read_text,
    say,
    say_json,
    warn,
)

if TYPE_CHECKING:
    from skillbook.curation.purge.run import PurgeReport

_FILES_SHOWN = 20
_ROTATE = "If it is a secret, rotate it now: anyone who could read the book may have a copy."


def purge(
    text: Annotated[
        str | None,
        typer.Argument(
            metavar="[TEXT]",
            help="The text to remove. Leave it out to type or pipe it in, which keeps it out of "
            "the shell's history.",
        ),
    ] = None,
    file: Annotated[
        Path | None, typer.Option("--file", metavar="FILE", help="Read the text from this file.")
    ] = None,
    history: Annotated[
        bool, typer.Option("--history", help="Also rewrite the git history, after a backup.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")] = False,
    dry_run: DryRunOption = False,
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove a secret or any other text from every file of the book.

    Counters stay, and rejections still block. Other clones drop the text when they next sync.
    """
    if text is not None and file:
        raise typer.BadParameter("give the text or --file, but not both")
    opened, in_terminal = open_book(book, agent), sys.stdin.isatty()
    if text in (None, "-") and not file and in_terminal:
        text = typer.prompt("Text to purge (hidden)", hide_input=True, err=True)
    if text is None or text == "-":
        text = read_text(file or Path("-"))
    if in_terminal and not (yes or dry_run):
        plan = opened.purge(text, history=history, dry_run=True)
        if plan.question:
            yes = typer.confirm(f"{plan.question} Purge it?", abort=True, err=True)
    report = opened.purge(text, history=history, dry_run=dry_run, yes=yes)
    if as_json:
        say_json(report.to_dict())
    elif not report.found:
        hint = "" if history else " Add --history to look in its history too."
        say(f"The book does not hold the text.{hint}")
    else:
        _say_counts(report, dry_run)
    if opened.layers.get("personal", opened.path) != opened.path:
        warn("Your personal book was not searched; `--book personal` searches that.")
    if dry_run:
        warn(" ".join(filter(None, (report.question, "Nothing was written."))))
    elif report.found:
        (warn if as_json else say)("\n".join(_next_steps(report, opened.in_tree)))


def _say_counts(report: "PurgeReport", dry_run: bool) -> None:
    places = [f"{count(len(report.files), 'file')} of the book"]
    places += [count(report.local_files, "local file")] if report.local_files else []
    places += [f"{count(report.in_history, 'place')} in its history"] if report.in_history else []
    say(f"{'Would purge' if dry_run else 'Purged'} the text from {', '.join(places)}.")
    for path in report.files[:_FILES_SHOWN]:
        say(f"  {path}")
    if len(report.files) > _FILES_SHOWN:
        say(f"  and {len(report.files) - _FILES_SHOWN:,} more")


def _next_steps(report: "PurgeReport", in_tree: bool) -> list[str]:
    if not report.backup:
        remedy = "only the project's owners can rewrite that" if in_tree else "--history removes it"
        return [
            _ROTATE,
            f"If the text was ever committed, git's history still holds it; {remedy}.",
            "If the book is shared, run `skillbook sync`. Other clones drop the text when they "
            "next sync.",
        ]
    publish = ["Publish the rewritten history, and any tags, with a force push:"]
    return [
        _ROTATE,
        f"The backup {report.backup} still holds the text. Delete it once all is well.",
        *(publish + [f"  {command}" for command in report.publish] if report.publish else ()),
        "Every other clone must then run `skillbook sync` on the trunk, and not `git pull` or "
        "`git push`. That rewrites its history too, and keeps its unpushed votes and lessons.",
        "A host may keep old commits in forks, pull requests and caches; ask it to remove them.",
    ]
