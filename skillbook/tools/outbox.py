"""Queue what agents report to an in-tree book until a person has it committed.

A commit there would land on whatever code branch is checked out, and leave with its next push.
"""

import hashlib
import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from skillbook.book import Book
from skillbook.domain.ids import now
from skillbook.domain.result import DeltaResult, Result
from skillbook.domain.run import map_strings
from skillbook.files import write_atomically

_QUEUED = "the book is inside a code repository, so this waits for `skillbook learn --queued`"


def enqueue(
    book: Book, operations: list[dict[str, Any]], run: dict[str, str] | None
) -> DeltaResult:
    """The gate answers now what it would refuse, and judges the rest again at delivery."""
    from skillbook.curation.operations.apply import without_secrets

    trial = book.apply(operations, dry_run=True)
    if any(result.outcome == "invalid" for result in trial.results):
        return trial
    kept = [op for op, r in zip(operations, trial.results, strict=True) if r.outcome != "blocked"]
    if kept or run:
        clean = map_strings(kept, lambda text: without_secrets(text) or "")
        report = {"agent": book.agent, "namespace": book.namespace, "operations": clean, "run": run}
        _save(_folder(book), report)
    return replace(trial, results=tuple(map(_as_queued, trial.results)))


def waiting(book: Book) -> list[Path]:
    return sorted(_folder(book).glob("*.json"))


def deliver(book: Book, *, dry_run: bool = False) -> list[Result]:
    """One commit for each report, oldest first. Its file goes only once that commit has landed."""
    reports = {path: report for path in waiting(book) if (report := _load(path))}
    results: list[Result] = []
    for path, report in sorted(reports.items(), key=lambda item: item[1]["at"]):
        results += _apply(book, report, dry_run)
        if not dry_run:
            path.unlink(missing_ok=True)
    return results


def _apply(book: Book, report: dict[str, Any], dry_run: bool) -> list[Result]:
    agent = Book.open(book.path, agent=report["agent"], namespace=report["namespace"])
    # A skill may have gone meanwhile, and nobody is left to send the rest again without it.
    trials = [(op, agent.apply([op], dry_run=True).results[0]) for op in report["operations"]]
    valid = [op for op, result in trials if result.outcome != "invalid"]
    stale = [result for _, result in trials if result.outcome == "invalid"]
    return [*stale, *agent.apply(valid, dry_run=dry_run, run=report["run"]).results]


def _as_queued(result: Result) -> Result:
    if result.outcome not in ("applied", "held"):
        return result
    # The IDs and names of a trial are not the ones that delivery will give.
    reason = f"{_QUEUED}; {result.reason}" if result.reason else _QUEUED
    return Result(result.op, "queued", reason=reason)


def _save(folder: Path, report: dict[str, Any]) -> None:
    """Named by its content, so that an agent which repeats itself leaves one file."""
    name = hashlib.sha256(json.dumps(report).encode()).hexdigest()[:20]
    data = json.dumps({"at": now(), **report}, indent=2).encode()
    write_atomically(folder / f"{name}.json", data)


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
