"""The `import` and `export` commands."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from skillbook.cli.common import (
    AgentOption,
    BookOption,
    DryRunOption,
    JsonOption,
    NamespaceOption,
    count,
    finish,
    open_book,
    say,
    say_json,
    warn,
    warn_if_held,
)
from skillbook.progress_bar import ProgressBar

if TYPE_CHECKING:
    from skillbook.domain.result import DeltaResult
    from skillbook.exchange.exporting import ExportFormat, TopicGrouping
    from skillbook.exchange.import_entry import ImportResult

_FORMAT_OF_SUFFIX = {".json": "json", ".zip": "zip", ".md": "agents-md", ".txt": "ace"}


def import_(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="The file, folder or ZIP to import.")
    ],
    dry_run: DryRunOption = False,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Import a playbook, skills or a rules file, in one commit.

    It reads ACE playbook text, the files of ace-framework and Aegis, folders and ZIPs of skills,
    CLAUDE.md, AGENTS.md and Cursor rules. Importing a rules file again applies its edits and
    removals.
    """
    delta = open_book(book, agent, namespace).import_(
        path, dry_run=dry_run, progress=ProgressBar("Importing", "entry").show
    )
    if as_json or not delta.results:
        finish(delta, as_json, dry_run=dry_run)
        return
    for result in delta.results:
        _say_entry(cast("ImportResult", result))
    _say_totals(delta, dry_run)
    if not delta.ok:
        raise typer.Exit(1)


def export(
    format: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="Write ace, json, zip, agents-md, topics, cursor or claude-rules. The default "
            "follows the extension of --output, and is ace without one.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="PATH", help="Write to this path instead of stdout."
        ),
    ] = None,
    section: Annotated[
        str | None, typer.Option(metavar="NAME", help="Export only the skills in this section.")
    ] = None,
    tag: Annotated[
        str | None, typer.Option(metavar="NAME", help="Export only the skills with this tag.")
    ] = None,
    status: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Export only candidate, verified or disputed skills."),
    ] = None,
    min_effectiveness: Annotated[
        float | None,
        typer.Option(
            metavar="N", help="Export only skills that are at least this effective (-1 to 1)."
        ),
    ] = None,
    by: Annotated[
        str, typer.Option(metavar="section|tag", help="Group topic skills by section or by tag.")
    ] = "section",
    all_scopes: Annotated[
        bool,
        typer.Option(
            "--all-scopes", help="Include namespaced and private skills. This needs json or zip."
        ),
    ] = False,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Export the skills as a playbook, JSON, ZIP, AGENTS.md or topics.

    agents-md rewrites one marked section of AGENTS.md or CLAUDE.md and leaves the rest alone.
    topics writes a folder with one standard skill for each section or tag.
    """
    path = None if str(output) == "-" else output
    exported = open_book(book, agent, namespace).export(
        _chosen_format(format, path, as_json),
        path=path,
        section=section,
        tag=tag,
        status=status,
        min_effectiveness=min_effectiveness,
        by=cast("TopicGrouping", by),
        all_scopes=all_scopes,
    )
    if exported.text is not None and (exported.format == "json" or not as_json):
        _print_export(exported.text)
    elif as_json:
        say_json(exported.to_dict())
    else:
        topics = f" as {count(len(exported.topics), 'topic skill')}" if exported.topics else ""
        say(f"Exported {count(len(exported.skills), 'skill')} to {exported.path}{topics}.")


def _chosen_format(given: str | None, path: Path | None, as_json: bool) -> "ExportFormat":
    from skillbook.exchange.exporting import FORMATS

    if given is None and path is None:
        return "json" if as_json else "ace"
    chosen = _FORMAT_OF_SUFFIX.get(path.suffix.lower(), "") if path and not given else given or ""
    if chosen.lower() not in FORMATS:
        cause = (
            f"{given!r} is not a format" if given else f"the extension of {path} names no format"
        )
        raise typer.BadParameter(f"{cause}; use one of {', '.join(FORMATS)}", param_hint="--format")
    return cast("ExportFormat", chosen)


def _print_export(text: str) -> None:
    """A terminal gets control characters escaped. A pipe gets the same bytes as a file."""
    if sys.stdout.isatty():
        say(text.removesuffix("\n"))
    else:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()


def _say_entry(result: "ImportResult") -> None:
    if result.outcome == "invalid":
        warn(f"error: {result.source}: {result.reason}")
        return
    line = "  ".join(filter(None, (result.id, result.name, f"({result.source})")))
    say(f"{result.outcome:<9} {line}" + (f"\n          {result.reason}" if result.reason else ""))


def _say_totals(delta: "DeltaResult", dry_run: bool) -> None:
    outcomes = Counter(result.outcome for result in delta.results)
    totals = ", ".join(f"{number:,} {outcome}" for outcome, number in outcomes.most_common())
    entries = f"{len(delta.results):,} {'entry' if len(delta.results) == 1 else 'entries'}"
    say(f"{entries}: {totals}.")
    warn_if_held(delta, dry_run)
    warn(
        f"To undo this, run `skillbook undo {delta.delta}`."
        if delta.commit
        else "Nothing was written."
    )
