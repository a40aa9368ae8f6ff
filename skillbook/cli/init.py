"""The `init` command, which creates a book."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from skillbook.book import Book
from skillbook.cli.common import BookOption, JsonOption, count, say, say_json, warn


def init(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[DIR]", help="The folder to use. In a project, the book goes in .skillbook/."
        ),
    ] = None,
    in_tree: Annotated[
        bool,
        typer.Option(
            "--in-tree",
            help="Keep the book in the project's own repository, with the skills that are there.",
        ),
    ] = False,
    personal: Annotated[
        bool,
        typer.Option("--personal", help="Create your own book, which all your projects read."),
    ] = False,
    ci: Annotated[
        Literal["github", "gitlab"] | None,
        typer.Option(
            case_sensitive=False,
            help="Write a CI pipeline that runs `lint` on pull requests and `merge` after them.",
        ),
    ] = None,
    ci_source: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The git URL from which the pipeline installs skillbook."),
    ] = None,
    book: BookOption = None,
    as_json: JsonOption = False,
) -> None:
    """Create a book, which is a folder of skills kept in git."""
    if ci_source and not ci:
        raise typer.BadParameter("--ci-source needs --ci github or --ci gitlab")
    if folder and book and folder.resolve() != book.resolve():
        raise typer.BadParameter("DIR and --book name two folders; keep one")
    named = None if personal else os.environ.get("SKILLBOOK_BOOK") or None
    made = Book.init(folder or book or named, in_tree=in_tree, personal=personal)
    pipeline = None
    if ci:
        from skillbook.exchange.pipelines import write_pipeline

        pipeline = write_pipeline(made.path, ci, ci_source)
    if as_json:
        say_json({"path": str(made.path), **({"pipeline": str(pipeline)} if pipeline else {})})
        return
    skills = len(made._reader.alone.skills())
    say(f"The book at {made.path} has {count(skills, 'skill')}.")
    if pipeline:
        say(f"Its pipeline is {pipeline}; read it, then commit it with git.")
    if personal and not skills:
        warn("Add a lesson to it with `skillbook add --personal TEXT`.")
    elif not skills:
        warn("Set up an agent with `skillbook install AGENT`, or `skillbook add` a lesson.")
