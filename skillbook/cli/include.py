"""The command that lets a project read other books."""

from typing import Annotated

import typer

from skillbook.cli.common import (
    AgentOption,
    BookOption,
    DryRunOption,
    JsonOption,
    open_book,
    say,
    say_json,
    warn,
)


def include(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="[SOURCE]",
            help="The other book's git URL or folder. With --update, one book's name.",
        ),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(help="Name the included book. The default is its repository's name."),
    ] = None,
    branch: Annotated[str | None, typer.Option(help="Follow this branch or tag.")] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Move to the newest commits, and show what changed.")
    ] = False,
    remove: Annotated[
        str | None, typer.Option(metavar="NAME", help="Stop reading this book.")
    ] = None,
    dry_run: DryRunOption = False,
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Read another book with this one, such as your company's.

    It is read-only, and pinned to a commit in skillbook.toml until you update it. With no
    arguments, this lists the included books and fetches any that this clone lacks.
    """
    from skillbook.exchange.diff_text import changes_text

    report = open_book(book, agent).include(
        source, name=name, branch=branch, update=update, remove=remove, dry_run=dry_run
    )
    if as_json:
        say_json(report.to_dict())
    for each in report.books:
        if each.reason:
            warn(f"error: the book {each.name!r} stays as it was: {each.reason}")
        elif not as_json:
            say(f"{each.outcome:<9} {each.name}  {each.source} at {each.commit[:10]}")
            if each.outcome in ("added", "updated"):
                say(f"\n{changes_text(each.changes)}\n")
    if not report.books:
        warn("This book includes no other. Name one with `skillbook include SOURCE`.")
    elif dry_run:
        warn("Nothing was written.")
    if not report.ok:
        raise typer.Exit(1)
