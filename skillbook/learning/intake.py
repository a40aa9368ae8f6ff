"""From files and objects to the runs that can teach: finished, new and free of secrets."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypeGuard

from skillbook.domain.run import Run
from skillbook.errors import InvalidError
from skillbook.learning.batch import Note
from skillbook.learning.observations import Observations
from skillbook.learning.redaction import redact_run
from skillbook.learning.reflection import ReflectionInput
from skillbook.learning.report import Unlearned
from skillbook.learning.session_parts import SessionsRead
from skillbook.learning.traces import BadRun, find_run_files, parse_run, read_runs
from skillbook.learning.traces.objects import is_json_text
from skillbook.text.secrets import redact

Source = str | os.PathLike[str] | Run | Mapping[str, Any] | Observations
Progress = Callable[[int, int], None]
_Ended = Literal["success", "failed", "unknown"]


def cases_in(
    sources: Iterable[Source],
    notes: Sequence[Note],
    outcome: str | None = None,
    progress: Progress | None = None,
    *,
    by_model: bool = False,
) -> Iterator[ReflectionInput | Unlearned | Observations]:
    """`notes` tell what was learned before."""
    supplied, sessions = outcome_named(outcome), SessionsRead(notes, by_model=by_model)
    learned = {note["key"] for note in notes}
    given = list(sources)
    for run in _read(given, progress):
        if isinstance(run, Observations):
            yield run
            continue
        if isinstance(run, BadRun):
            empty = run.code == "empty"
            yield Unlearned("failed", None, redact(run.reason), "empty" if empty else "unreadable")
            continue
        if run.status in (None, "unknown") and supplied:
            run = replace(run, status=supplied, outcome_source="flag")
        elif run.status is None and run.is_session:
            run = replace(run, status="unknown")
        run, name = _numbered(run), redact(run.id)
        if run.status is None:
            reason = "it has no outcome; give one with --outcome (success, failed or unknown)"
            if not any(map(_is_path, given)):
                reason = 'it has no outcome; pass outcome="success", "failed" or "unknown"'
                logging.getLogger("skillbook").warning("A run is skipped: %s", reason)
            yield Unlearned("skipped", name, reason, "no-outcome")
            continue
        if run.status in ("running", "pending"):
            yield Unlearned("skipped", name, f"it is still {run.status}", "running")
            continue
        # Hashed before redaction, so that new secret rules do not make an old run look new.
        if run.is_session and run.steps:
            key, part = sessions.key_of(run), sessions.take_new_part(run)
            is_new = part is not None
        else:
            key, part = run.key, None
            is_new = key not in learned
            learned.add(key)
        if is_new:
            yield ReflectionInput(key, redact_run(run), part=part)
        else:
            yield Unlearned("skipped", name, "it was learned already", "learned-already")


def _numbered(run: Run) -> Run:
    """A run that was built in Python has no step numbers."""
    if all(step.number for step in run.steps):
        return run
    return replace(run, steps=tuple(replace(s, number=n) for n, s in enumerate(run.steps, 1)))


def _read(
    sources: list[Source], progress: Progress | None
) -> Iterator[Run | BadRun | Observations]:
    paths = [Path(source).expanduser() for source in sources if _is_path(source)]
    items = [*find_run_files(paths), *(source for source in sources if not _is_path(source))]
    for done, item in enumerate(items):
        if progress:
            progress(done, len(items))
        if isinstance(item, Path):
            yield from read_runs(item)
        else:
            try:
                yield item if isinstance(item, Run | Observations) else parse_run(item)
            except InvalidError as error:
                # A program may never look at the report, as a person at a terminal does.
                logging.getLogger("skillbook").warning("%s", redact(str(error)))
                yield BadRun(str(error))
    if progress:
        progress(len(items), len(items))


def _is_path(source: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike) and not is_json_text(source)


def outcome_named(outcome: object) -> _Ended | None:
    spellings: dict[str, _Ended] = {
        "success": "success",
        "failed": "failed",
        "failure": "failed",
        "unknown": "unknown",
    }
    named = spellings.get(str(outcome).strip().lower())
    if outcome is not None and not named:
        raise InvalidError(f"{outcome!r} is not an outcome; use success, failed or unknown")
    return named
