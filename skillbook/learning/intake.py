"""From files and objects to the runs that can teach: finished, new and free of secrets."""

import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from skillbook.errors import InvalidError
from skillbook.learning.report import Unlearned
from skillbook.learning.traces import BadRun, find_run_files, parse_run, read_runs
from skillbook.model.run import Run, RunStatus
from skillbook.text.secrets import redact

Source = str | os.PathLike[str] | Run | Mapping[str, Any]
Progress = Callable[[int, int], None]


class Teaching(NamedTuple):
    key: str
    """Taken before redaction, so that new secret rules do not make an old run look new."""
    run: Run


def teaching_runs(
    sources: Iterable[Source],
    learned: Container[str],
    outcome: str | None = None,
    progress: Progress | None = None,
) -> Iterator[Teaching | Unlearned]:
    supplied, seen = _status(outcome), set()
    redacted = lru_cache(maxsize=256)(redact)  # Runs repeat their prompts and tool names.
    for run in _read(list(sources), progress):
        if isinstance(run, BadRun):
            yield Unlearned("failed", None, redact(run.reason))
            continue
        if run.status is None and supplied:
            run = replace(run, status=supplied, outcome_source="flag")
        if run.status is None:
            yield Unlearned(
                "skipped",
                redact(run.id),
                "it has no outcome; give one with --outcome",
                "no-outcome",
            )
        elif run.status not in ("success", "failed"):
            yield Unlearned("skipped", redact(run.id), f"it is still {run.status}", "running")
        elif (key := run.key) in learned or key in seen:
            yield Unlearned("skipped", redact(run.id), "it was learned already", "learned-already")
        else:
            seen.add(key)
            yield Teaching(
                key, run.map_text(lambda t: redacted(t) if len(t) < 20_000 else redact(t))
            )


def _read(sources: list[Source], progress: Progress | None) -> Iterator[Run | BadRun]:
    paths = [Path(s).expanduser() for s in sources if isinstance(s, str | os.PathLike)]
    items = [*find_run_files(paths), *(s for s in sources if not isinstance(s, str | os.PathLike))]
    for done, item in enumerate(items):
        if progress:
            progress(done, len(items))
        if isinstance(item, Path):
            yield from read_runs(item)
        else:
            try:
                yield item if isinstance(item, Run) else parse_run(item)
            except InvalidError as error:
                yield BadRun(str(error))
    if progress:
        progress(len(items), len(items))


def _status(outcome: str | None) -> RunStatus | None:
    spellings: dict[str, RunStatus] = {
        "success": "success",
        "failed": "failed",
        "failure": "failed",
    }
    if outcome is not None and outcome.strip().lower() not in spellings:
        raise InvalidError(f"{outcome!r} is not an outcome; use success or failed")
    return None if outcome is None else spellings[outcome.strip().lower()]
