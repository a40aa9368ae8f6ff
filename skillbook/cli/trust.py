"""The `trust` command."""

import sys
from typing import Annotated

import typer

from skillbook.cli.common import AgentOption, BookOption, JsonOption, open_book, say, say_json, warn
from skillbook.errors import InvalidError


def trust(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Allow them without asking.")] = False,
    revoke: Annotated[
        bool, typer.Option("--revoke", help="Withdraw all that you have allowed.")
    ] = False,
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Allow the commands and addresses that this book's config names for its models."""
    from skillbook.learning.llm import consent

    root = open_book(book).path
    if revoke:
        consent.revoke(root)
    elif wanted := [request for request in consent.requests_of(root) if not request.allowed]:
        if agent:
            raise InvalidError("only a person can trust a book's config; ask one")
        for request in wanted:
            warn(f"models.{request.role} asks skillbook to {request.risk}")
        if not (yes or (sys.stdin.isatty() and typer.confirm("Allow that?", err=True))):
            raise InvalidError("nothing was allowed; to allow it, run `skillbook trust --yes`")
        for request in wanted:
            consent.grant(root, request.spec)
    requests = consent.requests_of(root)
    if as_json:
        say_json(
            {"models": [{"role": r.role, "asks": r.risk, "allowed": r.allowed} for r in requests]}
        )
        return
    for request in requests:
        say(f"models.{request.role} {'may' if request.allowed else 'may not'} {request.risk}")
    if not requests:
        say("This book's config names no command and no address, so it needs no consent.")
