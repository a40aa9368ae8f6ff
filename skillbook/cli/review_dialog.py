"""Show what waits for review, and ask about each item in turn."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from skillbook.book import Book
from skillbook.cli.common import read_text, run_line, say, say_results, warn
from skillbook.domain.naming import clip
from skillbook.domain.result import DeltaResult
from skillbook.errors import InvalidError

if TYPE_CHECKING:
    from skillbook.curation.review.items import ReviewItem
    from skillbook.domain.inbox_entry import Keep

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_MOST_EVIDENCE = 10

UNCONFIRMED = (
    "Only one session suggests the following lessons, and they need no decision. Each goes live "
    "if a second session shows it or you approve it, and otherwise lapses."
)


def summary(item: "ReviewItem") -> str:
    skill = item.proposed or item.skill
    lesson = f"\n    {clip(skill.lesson.text, 200)}" if skill else ""
    if skill and skill.when:
        lesson += (
            f"\n    {'Stops on' if skill.stop else 'Triggers'}: {clip(skill.trigger_line, 300)}"
        )
    why = f"It lapses after {item.lapses}." if item.lapses else f"Why: {clip(item.reason, 300)}"
    return f"{_headline(item)}{lesson}\n    {why}"


def show(item: "ReviewItem") -> None:
    say(f"{_headline(item)}\nWhy: {clip(item.reason, 2000)}")
    if item.stale:
        say("The skill has changed since; the diff shows what approving would overwrite.")
    say()
    for line in item.diff.splitlines():
        _say_in(_COLOURS.get(line[:1]), line)
    if not item.diff and item.skill:
        say(_indented(item.skill.body))
    for title, lines in _background(item):
        say(f"\n{title}\n{_indented(lines)}")
    say()


def ask_about_each(book: Book, items: list["ReviewItem"]) -> None:
    """Each answer is committed at once, so stopping loses none."""
    unconfirmed = [item.id for item in items if item.lapses]
    try:
        finished = _ask_about(book, [item.id for item in items if not item.lapses])
        if finished and unconfirmed:
            say(f"\n{UNCONFIRMED}")
            if _agrees(f"Go through them ({len(unconfirmed)}) anyway?"):
                _ask_about(book, unconfirmed)
    except (EOFError, KeyboardInterrupt):
        say()
    warn(f"Still waiting: {sum(not item.lapses for item in book.review())}.")


def _ask_about(book: Book, ids: list[str]) -> bool:
    """False if the person quits."""
    for number, item_id in enumerate(ids, 1):
        # An earlier answer may have decided this one, or changed its skill.
        if item := next((item for item in book.review() if item.id == item_id), None):
            say(f"\n[{number}/{len(ids)}]")
            show(item)
            if not _decide(book, item):
                return False
    return True


def _decide(book: Book, item: "ReviewItem") -> bool:
    """Ask until something works. False if the person quits."""
    choices = ["approve", "edit", "reject", "dismiss", "skip", "quit"]
    unusable = {"edit"} if not item.proposed else set()
    unusable |= {"dismiss"} if item.op == "dispute" else set()
    choices = [choice for choice in choices if choice not in unusable]
    body = item.proposed.body if item.proposed else ""
    while True:
        answer = input(", ".join(f"[{c[0]}]{c[1:]}" for c in choices) + "? ").strip().lower()
        choice = next((c for c in choices if answer and c.startswith(answer)), None)
        if choice in ("skip", "quit"):
            return choice == "skip"
        overwrites = choice in ("approve", "edit") and item.stale
        if overwrites and not _agrees("Overwrite the later change?"):
            continue
        try:
            body = _edited(body) if choice == "edit" else body
        except InvalidError as error:
            warn(f"error: {error}")
            continue
        if choice:
            done = _act(book, item, choice, body)
            say_results(done.results)
            if done.ok:
                return True


def _act(book: Book, item: "ReviewItem", choice: str, body: str) -> DeltaResult:
    if choice == "reject":
        return book.reject(item.id, input("Why? ").strip() or None, if_version=item.version)
    if choice == "dismiss":
        return book.dismiss(item.id)
    changed = choice == "edit" and item.proposed and body.strip() != item.proposed.body.strip()
    edits: dict[str, Any] = {"body": body} if changed else {}
    keep = _which_stays(item)
    return book.approve(item.id, force=item.stale, if_version=item.version, keep=keep, **edits)


def approve_asking(book: Book, refs: list[str], *, force: bool) -> DeltaResult:
    """Every question comes before the first write. Those with one answer make one commit."""
    items = book.review()
    named = {item.proposed.name: item for item in items if item.proposed and not item.skill}
    named |= {item.id: item for item in items}
    by_answer: dict[Keep | None, list[str]] = {}
    try:
        for ref in dict.fromkeys(refs):
            by_answer.setdefault(_which_stays(named[ref]) if ref in named else None, []).append(ref)
    except EOFError:
        raise InvalidError("there was no answer, so nothing was approved; give --keep") from None
    done = [book.approve(*group, force=force, keep=keep) for keep, group in by_answer.items()]
    return DeltaResult(tuple(result for delta in done for result in delta.results))


def _which_stays(item: "ReviewItem") -> "Keep | None":
    if not (item.newer and item.older):
        return None
    for age, skill in (("Old", item.older), ("New", item.newer)):
        where = f" of the {skill.layer} book" if skill.layer != item.layer else ""
        say(f"{age}, {skill.id}{where}:\n{_indented(clip(skill.lesson.text, 600))}")
    answers: tuple[Keep, ...] = ("new", "old", "both")
    while True:
        answer = input("Which one stays: [n]ew, [o]ld or [b]oth? ").strip().lower()
        if chosen := next((each for each in answers if answer and each.startswith(answer)), None):
            return chosen


def _agrees(question: str) -> bool:
    return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")


def _edited(body: str) -> str:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    with tempfile.TemporaryDirectory(prefix="skillbook-") as folder:
        file = Path(folder, "lesson.md")
        file.write_text(body + "\n", encoding="utf-8")
        # The variable may hold options, so the shell reads it, as it does for git.
        if os.name == "nt":
            command = f'{editor or "notepad"} "{file}"'
        else:
            command = f"{editor or 'vi'} {shlex.quote(str(file))}"
        if subprocess.run(command, shell=True).returncode:
            raise InvalidError("the editor failed, so nothing was approved; check EDITOR")
        if not (text := read_text(file)).strip():
            raise InvalidError("the lesson is empty, so nothing was approved")
        return text


def _headline(item: "ReviewItem") -> str:
    skill = item.skill or item.proposed
    who = (item.actor or "").removeprefix("person:").replace("agent:", "agent ", 1)
    origin = f"  ({who}, {(item.at or '')[:10]})" if who else ""
    return clip(f"{item.id} {item.op} {skill.name if skill else ''}", 200) + origin


def _background(item: "ReviewItem") -> Iterator[tuple[str, str]]:
    for other in item.others:
        yield f"It would take in {other.id} {other.name}:", other.body
    if (near := item.near) and near not in item.others:
        what = "tombstone" if near.state == "rejected" else f"{near.state} skill"
        why = f"\nRejected because: {item.near_reason}" if item.near_reason else ""
        yield f"Nearest {what}, {near.id} {near.name}:", clip(near.lesson.text, 600) + why
    if lines := list(map(_evidence, item.evidence)):
        more = [f"and {len(lines) - _MOST_EVIDENCE} more"] if len(lines) > _MOST_EVIDENCE else []
        yield "Evidence:", "\n".join([*lines[:_MOST_EVIDENCE], *more])


def _evidence(fact: dict[str, Any]) -> str:
    if "key" in fact:
        return clip(f"run {run_line(fact)}", 600)
    parts = (fact.get(key) for key in ("actor", "task", "reason"))
    return clip(" - ".join(map(str, filter(None, parts))), 300)


def _indented(text: str) -> str:
    return "\n".join(f"    {line}" for line in text.splitlines())


def _say_in(colour: str | None, line: str) -> None:
    """`say` escapes control characters, so the colour goes around it."""
    coloured = colour and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    if coloured:
        typer.echo(typer.style("", fg=colour, reset=False), nl=False)
    say(line)
    if coloured:
        typer.echo(typer.style(""), nl=False)
