"""The `review` command: list what waits, show it, decide in bulk, or ask about each."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from skillbook.book import Book
from skillbook.cli.common import (
    AgentOption,
    BookOption,
    JsonOption,
    ReasonOption,
    finish,
    open_layers,
    say,
    say_json,
    warn,
)
from skillbook.cli.review_dialog import UNCONFIRMED, approve_asking, ask_about_each, show, summary
from skillbook.domain.result import DeltaResult, Result
from skillbook.errors import NotFoundError

if TYPE_CHECKING:
    from skillbook.curation.review.items import ReviewItem


def review(
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID]...", help="Show only these entries, in full."),
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Show only what this agent or person proposed."),
    ] = None,
    prompts: Annotated[
        bool | None,
        typer.Option(
            "--walk/--list",
            help="Ask about each entry in turn (the default in a terminal), or only list them.",
        ),
    ] = None,
    approve_all: Annotated[
        bool, typer.Option("--approve-all", help="Approve every entry.")
    ] = False,
    reject_all: Annotated[
        bool, typer.Option("--reject-all", help="Reject every entry, and block it from returning.")
    ] = False,
    dismiss_all: Annotated[
        bool, typer.Option("--dismiss-all", help="Discard every entry without blocking it.")
    ] = False,
    reason: ReasonOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Approve, reject or dismiss the lessons and changes that wait for you."""
    verdicts = {"approve": approve_all, "reject": reject_all, "dismiss": dismiss_all}
    bulk = [verdict for verdict, wanted in verdicts.items() if wanted]
    if len(bulk) + bool(prompts) > 1 or (prompts and as_json):
        raise typer.BadParameter(
            "give only one of --approve-all, --reject-all, --dismiss-all and --walk; --walk "
            "cannot be used with --json"
        )
    opened = open_layers(book, agent)
    items = _chosen(opened.review(), ids or [], by)
    in_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    rivals = [item.id for item in items if item.older]
    if approve_all and rivals and in_terminal and not as_json:
        chosen = approve_asking(opened, rivals, force=False)
        rest = _in_bulk(opened, [item for item in items if not item.older], "approve", reason)
        finish(DeltaResult((*chosen.results, *rest.results)), as_json)
    elif bulk:
        finish(_in_bulk(opened, items, bulk[0], reason), as_json)
    elif as_json:
        say_json({"items": [item.to_dict() for item in items]})
    elif not items:
        warn("Nothing waits for review.")
    elif prompts or (prompts is None and in_terminal and not ids):
        ask_about_each(opened, items)
    elif ids:
        for item in items:
            show(item)
    else:
        unconfirmed = [item for item in items if item.lapses]
        lines = [summary(item) for item in items if not item.lapses]
        lines += [f"\n{UNCONFIRMED}", *map(summary, unconfirmed)] if unconfirmed else []
        say("\n".join(lines).strip())
        warn("See one with `skillbook review ID`; then `approve`, `reject` or `dismiss` it.")


def _chosen(items: list["ReviewItem"], ids: list[str], by: str | None) -> list["ReviewItem"]:
    def names(item: "ReviewItem") -> set[str]:
        return {item.id, *(skill.name for skill in (item.skill, item.proposed) if skill)}

    for ref in ids:
        if not any(ref in names(item) for item in items):
            raise NotFoundError(
                f"nothing that waits has the ID or name {ref!r}; see `skillbook review`"
            )
    return [
        item
        for item in items
        if not ids or names(item).intersection(ids)
        if not by or by in (item.actor, (item.actor or "").partition(":")[2])
    ]


def _in_bulk(book: Book, items: list["ReviewItem"], verdict: str, why: str | None) -> DeltaResult:
    """One commit. An entry that cannot be applied stays, and does not hold up the others."""
    ids = [item.id for item in items if item.op != "dispute"]
    if len(ids) < len(items):
        warn("Disputed skills are left; `skillbook approve` or `reject` each by its ID.")
    if not ids:
        return DeltaResult()
    if verdict == "reject":
        return book.apply([{"op": "reject", "skill": entry, "reason": why} for entry in ids])
    if verdict == "dismiss":
        return book.dismiss(*ids, reason=why)
    refused: list[Result] = []
    while ids:
        done = book.approve(*ids)
        faults = [r for r in done.results if r.outcome == "invalid" and r.id in ids]
        if not faults:
            return replace(done, results=(*done.results, *refused))
        refused += faults
        ids = [entry for entry in ids if all(fault.id != entry for fault in faults)]
    return DeltaResult(tuple(refused))
