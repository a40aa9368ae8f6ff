"""Queue what agents report to an in-tree book until a person has it committed.

A commit there would land on whatever code branch is checked out, and leave with its next push.
"""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from skillbook.book import Book
from skillbook.domain.actor import Actor
from skillbook.domain.result import DeltaResult, Result, joined_reasons
from skillbook.domain.skill import PERSONAL

_QUEUED = (
    "this counts in this clone now, and others get it after a person runs "
    "`skillbook sync --request` or `skillbook learn --queued`"
)


def enqueue(
    book: Book, operations: list[dict[str, Any]], run: dict[str, str] | None
) -> DeltaResult:
    done = book._queue.apply(operations, run=run)
    return replace(done, results=tuple(map(_as_queued, done.results)))


def waiting(book: Book) -> list[Path]:
    """The reports that an earlier skillbook queued as operations."""
    return sorted(_folder(book).glob("*.json"))


def deliver(book: Book, *, dry_run: bool = False) -> list[Result]:
    """One write for each report, oldest first. Its file goes only once that write is done."""
    reports = {path: report for path in waiting(book) if (report := _load(path))}
    results: list[Result] = []
    for path, report in sorted(reports.items(), key=lambda item: item[1]["at"]):
        results += _apply(book, report, dry_run)
        if not dry_run:
            path.unlink(missing_ok=True)
    return results


def _apply(book: Book, report: dict[str, Any], dry_run: bool) -> list[Result]:
    actor = Actor(report["agent"] or "", bool(report["agent"]), report["namespace"])
    agent = Book(replace(book._reader, actor=actor))
    # A skill may have gone meanwhile, and nobody is left to send the rest again without it.
    trials = [(op, agent.apply([op], dry_run=True).results[0]) for op in report["operations"]]
    valid = [op for op, result in trials if result.outcome != "invalid"]
    stale = [result for _, result in trials if result.outcome == "invalid"]
    return [*stale, *agent.apply(valid, dry_run=dry_run, run=report["run"]).results]


def _as_queued(result: Result) -> Result:
    if result.outcome not in ("applied", "held") or result.layer == PERSONAL:
        return result
    note = _QUEUED if result.outcome == "applied" else "it waits for a person in `skillbook review`"
    return replace(result, outcome="queued", reason=joined_reasons(note, result.reason))


def _load(path: Path) -> dict[str, Any] | None:
    try:
        report = json.loads(path.read_bytes())
        return {key: report[key] for key in ("at", "agent", "namespace", "operations", "run")}
    except FileNotFoundError:
        return None  # Another process has delivered it.
    except (ValueError, KeyError, TypeError):
        logging.getLogger("skillbook").warning("%s is not an agent's report; delete it", path)
        return None


def _folder(book: Book) -> Path:
    return book._store.local_folder / "outbox"
