"""The options that commands share, and the functions that read their input and print."""

import io
import json
import os
import re
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skillbook.book import Book
from skillbook.domain import limits
from skillbook.domain.naming import clip
from skillbook.domain.skill import PROJECT
from skillbook.errors import InvalidError
from skillbook.git.repository import find_repository
from skillbook.store.locate import find_book_or_personal, is_above, personal_book
from skillbook.text.plural import count as count

if TYPE_CHECKING:
    from skillbook.domain.result import DeltaResult, Result

BookOption = Annotated[
    Path | None,
    typer.Option(
        "--book",
        metavar="DIR",
        help="Use this book instead of SKILLBOOK_BOOK or the nearest one. Write `personal` "
        "for your own book.",
    ),
]
AgentOption = Annotated[
    str | None,
    typer.Option(
        "--agent",
        metavar="NAME",
        envvar="SKILLBOOK_AGENT",
        help="Act as this agent, with its rights.",
    ),
]
NamespaceOption = Annotated[
    str | None,
    typer.Option(
        "--namespace", metavar="NAME", envvar="SKILLBOOK_NAMESPACE", help="Work in this namespace."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DryRunOption = Annotated[
    bool, typer.Option("--dry-run", help="Show what would happen, without writing anything.")
]
ReasonOption = Annotated[
    str | None, typer.Option("--reason", help="Record this reason in the skill's history.")
]
AsOfOption = Annotated[
    str | None,
    typer.Option(
        "--as-of", metavar="DATE|REF", help="Read the book as it was at this date or git revision."
    ),
]
ValidAtOption = Annotated[
    str | None,
    typer.Option("--valid-at", metavar="DATE", help="Use the skills that were valid on this day."),
]
RefArgument = Annotated[str, typer.Argument(metavar="REF", help="A skill's ID or name.")]

# A lesson may not move the cursor, retitle the terminal or reorder what a reviewer reads.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def open_book(
    path: Path | None,
    agent: str | None = None,
    namespace: str | None = None,
    as_of: str | None = None,
) -> Book:
    book = Book.open(path, agent=agent, namespace=namespace)
    return book.as_of(as_of) if as_of else book


def open_layers(
    path: Path | None,
    agent: str | None = None,
    namespace: str | None = None,
    as_of: str | None = None,
) -> Book:
    """For a command that adds no lesson, the personal book will do where there is no other."""
    return open_book(find_book_or_personal(path), agent, namespace, as_of)


def warn_if_shared(named: Path | None, book: Book) -> None:
    """For a command that adds lessons, which every repository below the book's folder will get."""
    is_chosen = named or os.environ.get("SKILLBOOK_BOOK") or book.path == personal_book()
    if not is_chosen and is_above(book.path, find_repository(Path.cwd().resolve())):
        warn(
            f"warning: this repository has no book, so it shares {book.path} with those beside "
            "it; `skillbook init` gives it its own, and --book says that you mean that one"
        )


def say(text: str = "") -> None:
    print(_printable(text), flush=True)


def warn(text: str) -> None:
    print(_printable(text), file=sys.stderr, flush=True)


def say_json(data: Any) -> None:
    print(json.dumps(data, indent=2, default=str), flush=True)


def say_results(results: Iterable["Result"]) -> None:
    for result in results:
        subject = "  ".join(dict.fromkeys(filter(None, (result.id, result.name))))
        line = f"{result.outcome:<9} {result.op:<7} {subject}".rstrip()
        line += "" if result.layer in (None, PROJECT) else f"  (layer: {result.layer})"
        if result.outcome == "invalid":
            warn(f"error: {result.op}: {result.reason}")
        else:
            say(f"{line}\n          {result.reason}" if result.reason else line)


def finish(delta: "DeltaResult", as_json: bool, *, dry_run: bool = False) -> None:
    """Print a write's outcomes, and exit with 1 if any operation was refused."""
    if as_json:
        say_json(delta.to_dict())
    else:
        say_results(delta.results)
        warn_if_held(delta, dry_run)
        if dry_run or not delta.results:
            warn("Nothing was written." if delta.results else "There is nothing to do.")
    if not delta.ok:
        raise typer.Exit(1)


def warn_if_held(delta: "DeltaResult", dry_run: bool) -> None:
    if not dry_run and any(result.outcome == "held" for result in delta.results):
        warn("Run `skillbook review` to approve or reject what was held.")


def read_input(path: Path, most_bytes: int, limit: str) -> bytes:
    """A file, or standard input for `-`."""
    with (
        nullcontext(sys.stdin.buffer) if str(path) == "-" else path.expanduser().open("rb") as file
    ):
        data = file.read(most_bytes + 1)
    if len(data) > most_bytes:
        raise InvalidError(f"{path} is over the {limit}; split it")
    return data


def read_text(path: Path) -> str:
    limit = "1 MB limit for a skill, and the 64 KB limit for a lesson"
    try:
        data = read_input(path, limits.SKILL_FILE_BYTES, limit)
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise InvalidError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def _printable(text: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def run_line(run: dict[str, Any]) -> str:
    """A run that showed a lesson, with the words that the lesson rests on."""
    name = clip(run.get("id") or run["key"][:16], 200)
    if basis := run.get("basis"):
        return f"{name}  {basis}" + (f': "{clip(run["quote"], 300)}"' if run.get("quote") else "")
    source = f" (by {run['outcome_source']})" if run.get("outcome_source") else ""
    task = f": {clip(run['task'], 90)}" if run.get("task") else ""
    return f"{name}  {run.get('outcome', '')}{source}{task}"
