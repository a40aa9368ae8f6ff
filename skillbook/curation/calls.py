"""The writes that a `Book` offers, each as a plan for the writer."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from skillbook.curation.desk import Desk, Request
from skillbook.curation.operations import apply_all, without_secrets
from skillbook.curation.subjects import summary
from skillbook.curation.writer import Planned, Writer
from skillbook.domain.delta import RunLink, StateOperation, Vote
from skillbook.domain.delta_parsing import parse_delta
from skillbook.domain.ids import now
from skillbook.domain.result import DeltaResult, Result
from skillbook.errors import InvalidError, NotFoundError
from skillbook.store.history import safe_name
from skillbook.store.runs import read_run_notes, write_run_note


def apply_delta(
    writer: Writer, delta: object, *, dry_run: bool = False, run: Mapping[str, str] | None = None
) -> DeltaResult:
    """`run` is the key, ID and outcome of the task that an agent reports with this delta."""
    operations = parse_delta(delta)

    def plan(desk: Desk) -> Planned:
        results = apply_all(desk, operations, Request(desk.draft.actor))
        return _finished_task(desk, results, run) if run else Planned(results)

    brings_text = not all(isinstance(op, Vote | StateOperation) for op in operations)
    return writer.write("apply", plan, dry_run=dry_run, deletions_first=brings_text)


def approve_all(
    writer: Writer,
    ids: Sequence[str],
    edits: Mapping[str, Any],
    *,
    force: bool,
    if_version: str | None,
) -> DeltaResult:
    from skillbook.curation.review import approve

    return _each(
        writer,
        "approve",
        ids,
        lambda desk, ref: approve(desk, ref, edits, force=force, if_version=if_version),
    )


def dismiss_all(writer: Writer, ids: Sequence[str], reason: str | None) -> DeltaResult:
    from skillbook.curation.review import dismiss

    return _each(writer, "dismiss", ids, lambda desk, ref: dismiss(desk, ref, reason))


def undo_delta(writer: Writer, ref: str) -> DeltaResult:
    from skillbook.curation.undo import delta_named, undo

    def plan(desk: Desk) -> Planned:
        delta = delta_named(writer.store.git, ref.strip())
        return Planned(undo(desk, writer.store.git, delta), f"Undo {delta}")

    return writer.write("undo", plan)


def commit_hand_edits(writer: Writer, *, dry_run: bool) -> DeltaResult:
    from skillbook.curation.deletions import bury_deleted
    from skillbook.curation.hand_edits import take_hand_edits

    def plan(desk: Desk) -> Planned:
        buried = bury_deleted(desk, writer.store)
        return Planned([*buried, *take_hand_edits(desk, writer.store.git)], independent=True)

    return writer.write("commit", plan, dry_run=dry_run, deletions_first=False)


def _finished_task(desk: Desk, results: list[Result], run: Mapping[str, str]) -> Planned:
    note = RunLink.model_validate({key: run.get(key, "") for key in ("key", "id", "outcome")})
    if all(other["key"] != note.key for other in read_run_notes(desk.draft.catalog).values()):
        led_to = [{"op": r.op, "outcome": r.outcome, "id": r.id} for r in results]
        clean = {key: without_secrets(text) for key, text in run.items() if key != "key"}
        write_run_note(desk.draft, {"key": note.key, **clean, "at": now(), "results": led_to})
    subject = f"Finish a task ({safe_name(note.outcome)}): {summary(results) or 'no new lesson'}"
    return Planned(results, subject, [note.key[:16]])


def _each(
    writer: Writer, op: str, ids: Sequence[str], act: Callable[[Desk, str], Result]
) -> DeltaResult:
    def attempt(desk: Desk, ref: str) -> Result:
        try:
            return act(desk, ref.strip())
        except (InvalidError, NotFoundError) as error:
            return Result(op, "invalid", ref, str(error))

    return writer.write(
        op, lambda desk: Planned([attempt(desk, ref) for ref in dict.fromkeys(ids)])
    )
