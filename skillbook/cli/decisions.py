"""The commands that decide on skills: vote, approve, dismiss, reject, restore and undo."""

import sys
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
    open_layers,
)

Ids = Annotated[
    list[str], typer.Argument(metavar="ID...", help="The IDs that `skillbook review` shows.")
]
Refs = Annotated[
    list[str], typer.Argument(metavar="REF...", help="The IDs or names of the skills.")
]


def vote(
    ref: RefArgument,
    verdict: Annotated[
        Literal["helpful", "harmful"],
        typer.Argument(metavar="helpful|harmful", case_sensitive=False),
    ],
    task: Annotated[
        str | None,
        typer.Option(help="Name the task. Only a voter's latest vote for a task counts."),
    ] = None,
    reason: ReasonOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record that a skill was helpful or harmful."""
    finish(
        open_layers(book, agent, namespace).vote(ref, verdict, task=task, reason=reason), as_json
    )


def approve(
    ids: Ids,
    force: Annotated[
        bool,
        typer.Option(
            "--force", help="Approve a change even if the skill was edited after it was proposed."
        ),
    ] = False,
    keep: Annotated[
        Literal["new", "old", "both"] | None,
        typer.Option(
            case_sensitive=False,
            help="Say which stays, if a lesson seems to repeat or contradict a live skill. "
            "Without it, you are asked if this runs in a terminal.",
        ),
    ] = None,
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Accept a proposal from the inbox, or mark a skill as verified."""
    opened = open_layers(book, agent)
    if keep or as_json or opened.agent or not (sys.stdin.isatty() and sys.stdout.isatty()):
        finish(opened.approve(*ids, force=force, keep=keep), as_json)
    else:
        from skillbook.cli.review_dialog import approve_asking

        finish(approve_asking(opened, ids, force=force), as_json)


def dismiss(
    ids: Ids,
    reason: ReasonOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Discard a proposal from the inbox; it may be proposed again.

    Nothing is blocked. To keep a lesson out of the book for good, use `skillbook reject`.
    """
    finish(open_layers(book, agent).dismiss(*ids, reason=reason), as_json)


def reject(
    refs: Refs,
    reason: ReasonOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove a skill or proposal, and block it from being added again.

    The book keeps a tombstone, which is a copy of the lesson with your reason, and checks new
    lessons against it. To discard a proposal without blocking it, use `skillbook dismiss`.
    """
    operations = [{"op": "reject", "skill": ref, "reason": reason} for ref in refs]
    finish(open_layers(book, agent, namespace).apply(operations), as_json)


def restore(
    refs: Refs,
    reason: ReasonOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Bring back a rejected or archived skill."""
    operations = [{"op": "restore", "skill": ref, "reason": reason} for ref in refs]
    finish(open_layers(book, agent).apply(operations), as_json)


def undo(
    delta: Annotated[
        str, typer.Argument(help="The change's delta ID or commit, as `skillbook log` shows it.")
    ],
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Undo an earlier change.

    Any skill that the change added is moved to the archive. A proposal that it approved, rejected
    or dismissed goes back to the inbox.
    """
    finish(open_layers(book, agent).undo(delta), as_json)
