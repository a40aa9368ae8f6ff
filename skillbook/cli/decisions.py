"""The commands that pass judgement: vote, approve, dismiss, reject, restore and undo."""

from typing import Annotated, Literal

import typer

from skillbook.cli.common import (
    AgentOption,
    BookOption,
    JsonOption,
    NamespaceOption,
    ReasonOption,
    RefArgument,
    finish,
    open_book,
)

Ids = Annotated[
    list[str], typer.Argument(metavar="ID...", help="As `skillbook review` shows them.")
]
Refs = Annotated[list[str], typer.Argument(metavar="REF...", help="Skills' IDs or names.")]


def vote(
    ref: RefArgument,
    verdict: Annotated[
        Literal["helpful", "harmful"],
        typer.Argument(metavar="helpful|harmful", case_sensitive=False),
    ],
    task: Annotated[str | None, typer.Option(help="One voter has one vote for each task.")] = None,
    reason: ReasonOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say that a skill helped or harmed."""
    finish(open_book(book, agent, namespace).vote(ref, verdict, task=task, reason=reason), as_json)


def approve(
    ids: Ids,
    force: Annotated[
        bool, typer.Option("--force", help="Even if the skill has changed since.")
    ] = False,
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Apply what waits in the inbox, or vouch for a skill."""
    finish(open_book(book, agent).approve(*ids, force=force), as_json)


def dismiss(
    ids: Ids,
    reason: ReasonOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Drop what waits in the inbox, with no tombstone."""
    finish(open_book(book, agent).dismiss(*ids, reason=reason), as_json)


def reject(
    refs: Refs,
    reason: ReasonOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Tombstone a skill or an inbox entry, so that it stays out."""
    operations = [{"op": "reject", "skill": ref, "reason": reason} for ref in refs]
    finish(open_book(book, agent, namespace).apply(operations), as_json)


def restore(
    refs: Refs,
    reason: ReasonOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Bring back a rejected or archived skill."""
    operations = [{"op": "restore", "skill": ref, "reason": reason} for ref in refs]
    finish(open_book(book, agent).apply(operations), as_json)


def undo(
    delta: Annotated[str, typer.Argument(help="A delta's ID or commit, from `skillbook log`.")],
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take a change back. What it added is archived."""
    finish(open_book(book, agent).undo(delta), as_json)
