"""The `lint` command."""

import gc
import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from skillbook.cli.common import BookOption, JsonOption, count, say, say_json, warn
from skillbook.errors import NotFoundError
from skillbook.store.locate import find_book


def lint(
    path: Annotated[
        Path | None,
        typer.Argument(metavar="[PATH]", help="A book, a folder of skills, or one skill."),
    ] = None,
    fix: Annotated[
        bool, typer.Option("--fix", help="Correct the problems that have only one possible fix.")
    ] = False,
    base: Annotated[
        str | None,
        typer.Option(
            metavar="REF",
            help="Also report skills, records and text deleted since this git revision.",
        ),
    ] = None,
    style: Annotated[
        Literal["text", "json", "github"],
        typer.Option(
            "--format",
            case_sensitive=False,
            help="Choose the output. Use github for annotations in GitHub Actions.",
        ),
    ] = "text",
    disable: Annotated[
        list[str] | None,
        typer.Option(metavar="RULE", help="Turn off this rule. Repeat this to turn off more."),
    ] = None,
    book: BookOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check a book or any folder of skills for errors."""
    from skillbook.lint import lint_report
    from skillbook.lint.finding import as_annotation, as_text

    rules = [rule.strip() for names in disable or () for rule in names.split(",")]
    gc.disable()  # Lint keeps all that it reads, so the collector would search it for nothing.
    try:
        report = lint_report(path or _default(book), fix=fix, base=base, disable=rules)
    finally:
        gc.enable()
    if as_json or style == "json":
        findings, fixed = ([f.to_dict() for f in part] for part in (report.findings, report.fixed))
        say_json({"findings": findings, "fixed": fixed})
    else:
        for finding in report.fixed:
            say(as_text(finding, "fixed"))
        for finding in report.findings:
            say(as_annotation(finding) if style == "github" else as_text(finding))
        errors, warnings = report.errors, len(report.findings) - report.errors
        warn(
            f"{count(report.skills, 'skill')}: "
            f"{count(errors, 'error')}, {count(warnings, 'warning')}."
        )
    if report.errors:
        raise typer.Exit(1)


def _default(book: Path | None) -> Path:
    try:
        root = find_book(book)
    except NotFoundError:
        if book or os.environ.get("SKILLBOOK_BOOK"):
            raise
        return Path()
    return root.relative_to(Path.cwd()) if root.is_relative_to(Path.cwd()) else root
