"""The commands that show how the book has changed: why, log and diff."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated, Any, Literal

import typer

from skillbook.cli.common import (
    AgentOption,
    AsOfOption,
    BookOption,
    JsonOption,
    NamespaceOption,
    RefArgument,
    open_book,
    open_layers,
    run_line,
    say,
    say_json,
)
from skillbook.cli.read import headline
from skillbook.domain.naming import clip

_VERBS = {
    "recurrence": "seen again", "edit": "edited", "approve": "approved", "reject": "rejected",
    "restore": "restored", "archive": "archived", "adjust": "counters adjusted",
    "retract": "undid", "blocked": "blocked a repeat", "alias": "rejected a rewording",
    "combine": "absorbed", "dispute": "disputed", "review": "reviewed", "split": "split off",
    "import": "read from a file",
    "ignored": "was shown it, and made its mistake anyway", "stopped": "had a call stopped",
}  # fmt: skip


def why(
    ref: RefArgument,
    as_of: AsOfOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the runs, votes, reviews and edits behind a skill."""
    story = open_layers(book, agent, namespace, as_of).why(ref)
    if as_json:
        say_json(story.to_dict())
        return
    say(f"{headline(story.skill)}\n{story.skill.description}")
    parts = {
        "History": [line for record in story.history for line in _event(record)],
        "Runs": list(map(run_line, story.runs)),
        "Votes": list(map(_vote, story.votes)),
    }
    for title, lines in parts.items():
        if lines:
            say(f"\n{title}\n" + "\n".join(f"  {line}" for line in lines))


def log(
    ref: Annotated[
        str | None, typer.Argument(metavar="[REF]", help="Show only the changes to this skill.")
    ] = None,
    limit: Annotated[
        int, typer.Option("--limit", "-n", min=0, help="Show at most this many changes.")
    ] = 20,
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the latest changes, with the IDs that `undo` accepts."""
    entries = open_layers(book, agent).log(ref, limit)
    if as_json:
        say_json({"commits": [asdict(entry) for entry in entries]})
        return
    for entry in entries:
        who = f"agent {entry.agent}" if entry.agent else entry.author
        say(
            f"{entry.commit[:8]}  {entry.delta or '':<14}  {entry.at[:10]}  {entry.subject} ({who})"
        )


def _event(record: dict[str, Any]) -> Iterator[str]:
    kind = record["kind"]
    what = record.get("source", "added") if kind == "origin" else _VERBS.get(kind, kind)
    details = [
        record.get(key) for key in ("file", "verdict", "cause", "into", "by_skill", "undoes")
    ]
    details += [*record.get("absorbs", ()), *record.get("releases", ()), *record.get("changes", ())]
    details += [f"{key} {record[key]:+}" for key in ("helpful", "harmful") if record.get(key)]
    details += [f"{record['times']:,} times"] if record.get("times", 1) > 1 else []
    details += [f"task {clip(record['task'], 80)}"] if record.get("task") else []
    listed = ", ".join(map(str, filter(None, details)))
    undone = "" if record["counts"] else " [undone]"
    yield f"{_when_and_who(record)}: {what}{listed and f' ({listed})'}{undone}{_reason(record)}"
    if record.get("held_because"):
        yield f"    held because {record['held_because']}"
    if record.get("text"):
        yield f"    {clip(record['text'], 160)}"
    for hunk in record.get("changes", {}).get("body") or ():
        yield from (f"    - {clip(line, 160)}" for line in hunk["before"][:5])
        yield from (f"    + {clip(line, 160)}" for line in hunk["after"][:5])


def _vote(vote: dict[str, Any]) -> str:
    task = f" for task {clip(vote['task'], 80)}" if vote.get("task") else ""
    replaced = "" if vote["counts"] else " [no longer counts]"
    return f"{_when_and_who(vote)}: {vote.get('vote')}{task}{replaced}{_reason(vote)}"


def _when_and_who(record: dict[str, Any]) -> str:
    who = record["actor"].removeprefix("person:").replace("agent:", "agent ", 1)
    return f"{record['at'][:16].replace('T', ' ')}  {who}"


def _reason(record: dict[str, Any]) -> str:
    return f" - {' '.join(record['reason'].split())}" if record.get("reason") else ""


def diff(
    revisions: Annotated[
        str,
        typer.Argument(
            metavar="A..B",
            help="The revisions to compare. A...B starts at their merge base, and A alone is "
            "compared with your working files.",
        ),
    ],
    style: Annotated[
        Literal["text", "markdown", "json"],
        typer.Option(
            "--format",
            case_sensitive=False,
            help="Choose the output. Use markdown in a pull request.",
        ),
    ] = "text",
    book: BookOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show which lessons changed between two git revisions."""
    from skillbook.exchange.diff_text import as_markdown, as_text

    found = open_book(book).diff(revisions)
    if as_json or style == "json":
        say_json(found.to_dict())
    else:
        say(as_markdown(found) if style == "markdown" else as_text(found))
