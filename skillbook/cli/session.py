"""The `session` commands, which record a long task's progress."""

from typing import Annotated

import typer

from skillbook.cli.common import (
    AgentOption,
    AsOfOption,
    BookOption,
    JsonOption,
    NamespaceOption,
    finish,
    open_book,
    say,
    say_json,
    warn,
)
from skillbook.domain.naming import clip

app = typer.Typer(
    help="Record a long task's progress, for another agent to resume.",
    no_args_is_help=True,
)

Id = Annotated[str, typer.Argument(metavar="ID", help="The session's ID.")]
Completed = Annotated[
    list[str] | None,
    typer.Option("--completed", "--done", metavar="ITEM", help="Move an item to completed."),
]
InProgress = Annotated[
    list[str] | None, typer.Option(metavar="ITEM", help="Move an item to in progress.")
]
Next = Annotated[
    list[str] | None, typer.Option("--next", metavar="ITEM", help="Add an item to the next steps.")
]
Blocked = Annotated[list[str] | None, typer.Option(metavar="ITEM", help="Move an item to blocked.")]
Reason = Annotated[
    list[str] | None,
    typer.Option(
        metavar="TEXT", help="Say why items are blocked, once for all or once for each --blocked."
    ),
]
Summary = Annotated[str | None, typer.Option(metavar="TEXT", help="Replace the summary.")]
Status = Annotated[str | None, typer.Option(metavar="active|paused|completed|failed")]


@app.command()
def start(
    id: Annotated[
        str | None,
        typer.Argument(metavar="[ID]", help="The session's ID. Without it, an ID is generated."),
    ] = None,
    summary: Summary = None,
    completed: Completed = None,
    in_progress: InProgress = None,
    next: Next = None,
    blocked: Blocked = None,
    reason: Reason = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Begin a session, or make an old one active again."""
    result = open_book(book, agent, namespace).sessions.start(
        id,
        summary=summary,
        completed=completed or (),
        in_progress=in_progress or (),
        next=next or (),
        blocked=_with_reasons(blocked or [], reason or []),
    )
    finish(result, as_json)


@app.command()
def update(
    id: Id,
    summary: Summary = None,
    completed: Completed = None,
    in_progress: InProgress = None,
    next: Next = None,
    blocked: Blocked = None,
    reason: Reason = None,
    drop: Annotated[list[str] | None, typer.Option(metavar="ITEM", help="Remove an item.")] = None,
    status: Status = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Move items between the lists, or change the summary or status.

    Repeat an option to give several items.
    """
    result = open_book(book, agent, namespace).sessions.update(
        id,
        summary=summary,
        completed=completed or (),
        in_progress=in_progress or (),
        next=next or (),
        blocked=_with_reasons(blocked or [], reason or []),
        drop=drop or (),
        status=status,
    )
    finish(result, as_json)


@app.command()
def get(
    id: Id,
    as_of: AsOfOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a session in full."""
    session = open_book(book, agent, namespace, as_of).sessions.get(id)
    if as_json:
        say_json(session.to_dict())
        return
    say(f"{session.id}  {session.status}  {session.updated_at[:19]}Z  {session.updated_by}")
    if session.summary:
        say(session.summary)
    blocked = [f"{item} ({reason})" if reason else item for item, reason in session.blocked]
    lists = (session.completed, session.in_progress, session.next, blocked)
    for title, items in zip(("Completed", "In progress", "Next", "Blocked"), lists, strict=True):
        if items:
            say("\n".join([f"\n{title}:", *(f"- {item}" for item in items)]))


@app.command("list")
def list_sessions(
    status: Status = None,
    as_of: AsOfOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """List sessions, the latest first."""
    sessions = open_book(book, agent, namespace, as_of).sessions.list(status)
    if as_json:
        say_json({"sessions": [session.to_dict() for session in sessions]})
        return
    width = max((len(session.id) for session in sessions), default=0)
    for s in sessions:
        done = f"{len(s.completed)}/{len(s.items)} done"
        line = f"{s.id:<{width}}  {s.status:<9}  {s.updated_at[:10]}  {done:<10}"
        say(f"{line}  {clip(s.summary, 60)}".rstrip())
    if not sessions:
        warn(
            "No session matches."
            if status
            else "There are no sessions yet. Start one with `skillbook session start`."
        )


@app.command()
def resume(
    id: Annotated[
        str | None,
        typer.Argument(
            metavar="[ID]", help="The session's ID. The default is the latest unfinished session."
        ),
    ] = None,
    as_of: AsOfOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a session's remaining work as text for a prompt.

    This changes nothing in the book.
    """
    found = open_book(book, agent, namespace, as_of).sessions.resume(id)
    if as_json:
        nothing: dict[str, object] = {"session": None, "features": [], "others": [], "text": ""}
        say_json(found.to_dict() if found else nothing)
    elif found:
        say(found.text)
    else:
        warn("No session is unfinished.")


def _with_reasons(items: list[str], reasons: list[str]) -> dict[str, str]:
    if reasons and (not items or len(reasons) not in (1, len(items))):
        raise typer.BadParameter(
            "give one for all --blocked items, or one each", None, None, "--reason"
        )
    each = reasons if len(reasons) > 1 else (reasons or [""]) * len(items)
    return dict(zip(items, each, strict=True))
