"""Measure which rules tool calls bring up: python benchmarks/delivery.py DATA_DIR [--model MODEL]

DATA_DIR holds a JSON file for each project, with its `rules` and its `events`. An event lists the
rules that it `needs` and those that are `fine` to show. Without a model, triggers are derived from
the rules' text. With one, `refine` writes them, and sees no event.
Exits with 1 if the held-out projects miss a target.
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from skillbook import Book

TUNED_ON = ("astral-sh+ruff", "temporalio+temporal")
TOOL_CALLS = ("command", "edit", "error")


class Showing(NamedTuple):
    project: str
    event: dict[str, Any]
    shown: set[str]


def measure(file: Path, scratch: Path, model: str) -> list[Showing]:
    project = json.loads(file.read_bytes())
    book = Book.init(scratch / file.stem / ".skillbook")
    added = book.apply([{"op": "add", "content": rule["text"]} for rule in project["rules"]])
    rules = {r.id: rule for r, rule in zip(added.results, project["rules"], strict=True)}
    _approve_all(book)
    for note in book.refine(model=model).notes:
        print(f"{file.stem}: {note}", file=sys.stderr)
    _approve_all(book)

    def shown(event: dict[str, Any]) -> Iterator[str]:
        for found in book.triggered(**_question(event), folder=scratch / file.stem):
            if rules[found.skill.id]["kind"] != "always":  # Those take a place, and count nowhere.
                yield rules[found.skill.id]["id"]

    return [Showing(file.stem, event, set(shown(event))) for event in project["events"]]


def _approve_all(book: Book) -> None:
    if waiting := [item.id for item in book.review() if item.op in ("add", "update")]:
        book.approve(*waiting)


def _question(event: dict[str, Any]) -> dict[str, Any]:
    if event["type"] == "edit":
        return {"edit": event["path"], "content": event["text"]}
    return {"command": event.get("command"), event["type"]: event["text"]}


def report(title: str, showings: Sequence[Showing], types: Sequence[str]) -> tuple[float, float]:
    chosen = [showing for showing in showings if showing.event["type"] in types]
    needed = [rule in s.shown for s in chosen for rule in s.event["needs"]]
    apt = [rule in s.event["needs"] + s.event["fine"] for s in chosen for rule in s.shown]
    recall, precision = (100 * sum(cases) / max(len(cases), 1) for cases in (needed, apt))
    print(
        f"{title:<36} recall {sum(needed):>3}/{len(needed):<3} {recall:5.1f}%"
        f"   precision {sum(apt):>3}/{len(apt):<3} {precision:5.1f}%"
    )
    return recall, precision


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="none")
    parser.add_argument("--tuning", action="store_true", help="List the tuning projects' misses.")
    args = parser.parse_args()
    files = [f for f in sorted(args.data.glob("*.json")) if f.stem in TUNED_ON or not args.tuning]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(6) as pool:
        measured = pool.map(lambda file: measure(file, Path(scratch), args.model), files)
        showings = [showing for project in measured for showing in project]
    tuned = [showing for showing in showings if showing.project in TUNED_ON]
    report("Tuning projects, tool calls", tuned, TOOL_CALLS)
    if args.tuning:
        for project, event, shown in showings:
            missed, wrong = {*event["needs"]} - shown, shown - {*event["needs"], *event["fine"]}
            if missed or wrong:
                print(project, repr(event["text"][:60]), "missed", *missed, "wrong", *wrong)
        return 0
    held_out = [showing for showing in showings if showing.project not in TUNED_ON]
    for kind in (*TOOL_CALLS, "prompt"):
        report(f"Held out, {kind}s", held_out, [kind])
    recall, precision = report("Held out, tool calls", held_out, TOOL_CALLS)
    report("All projects, tool calls", showings, TOOL_CALLS)
    least_recall, least_precision = (45, 65) if args.model == "none" else (80, 80)
    print(f"The targets are a recall of {least_recall}% and a precision of {least_precision}%.")
    return int(recall < least_recall or precision < least_precision)


if __name__ == "__main__":
    os.environ["SKILLBOOK_PERSONAL"] = "off"
    sys.exit(main())
