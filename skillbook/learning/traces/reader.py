"""Tell a trace's format by its shape and read its runs. Nothing here raises on bad input."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Literal

from skillbook.domain.run import Run
from skillbook.errors import InvalidError
from skillbook.learning.traces import (
    atif,
    claude_code,
    codex,
    copilot,
    gemini,
    mini_swe_agent,
    opencode,
    openhands,
    otel,
    pi,
    plain,
    swe_agent,
    tau_bench,
    zstd,
)
from skillbook.learning.traces.objects import ACCEPTED, as_json, messages_in
from skillbook.learning.traces.source import Entry, entries_in, event_files
from skillbook.learning.traces.text import Record, mapping
from skillbook.learning.traces.transcript import EmptyRunError

BadRunCode = Literal["empty", "unknown-format", "invalid", "unreadable"]
RunReader = Callable[[Record, Path], Run]
EventReader = Callable[[Iterable[Record], Path], Run | Iterator[Run]]

# Formats in which one JSON value is a run. Plain comes last: others have `messages` too.
_RUN_FORMATS: tuple[tuple[Callable[[Record], bool], RunReader], ...] = (
    (atif.is_run, atif.read_run),
    (gemini.is_run, gemini.read_run),
    (opencode.is_run, opencode.read_run),
    (tau_bench.is_run, tau_bench.read_run),
    (mini_swe_agent.is_run, mini_swe_agent.read_run),
    (openhands.is_run, openhands.read_run),
    (swe_agent.is_run, swe_agent.read_run),
    (plain.is_run, plain.read_run),
)
# Formats in which a run is spread over the values of a file.
_EVENT_FORMATS: tuple[tuple[Callable[[Record], bool], EventReader], ...] = (
    (codex.is_event, codex.read_events),
    (gemini.is_event, gemini.read_events),
    (copilot.is_event, copilot.read_events),
    (pi.is_event, pi.read_events),
    (claude_code.is_event, claude_code.read_events),
    (openhands.is_event, openhands.read_events),
    (otel.is_event, otel.read_events),
    (plain.is_message, plain.read_messages),
)
_PLAIN_SHAPE = 'A plain run is a JSON object with "task", "status" and "messages"'
_MAX_STRAYS = 1_000


@dataclass(frozen=True, slots=True)
class BadRun:
    """A file, line or item that could not be read: where, why, and what to do."""

    reason: str
    code: BadRunCode = "invalid"
    """`empty` is a file or a session with no steps, and `unknown-format` a file that is no run."""


def read_runs(path: Path) -> Iterator[Run | BadRun]:
    try:
        yield from _read(_entries(path), path)
    except EmptyRunError as error:
        yield _bad(path, "", str(error), "empty")
    except InvalidError as error:
        yield _bad(path, "", str(error))
    except OSError as error:
        yield _bad(
            path, "", f"it cannot be opened ({error.strerror}). Check the path", "unreadable"
        )
    except zstd.FAULTS as error:
        yield _bad(
            path, "", f"it cannot be decompressed ({error}). Copy the file again", "unreadable"
        )
    except RecursionError:
        yield _bad(path, "", "its JSON is nested too deeply. Flatten it")


def parse_run(data: object) -> Run:
    """A run from a dict in the plain format, or from a framework's result or messages."""
    record = data if isinstance(data, Mapping) else {"messages": messages_in(data)}
    try:
        if isinstance(messages := record.get("messages"), list | tuple):
            record = {**record, "messages": list(map(as_json, messages))}
        return plain.read_run(record, Path("run"))
    except EmptyRunError:
        raise InvalidError(f"The run holds no messages or tool calls. {ACCEPTED}.") from None
    except InvalidError as error:
        raise InvalidError(f"The run cannot be read: {error}.") from None
    except RecursionError:
        raise InvalidError("The run is nested too deeply. Flatten it.") from None


def is_stray_file(path: Path) -> bool:
    """Whether a file is something other than runs. Damaged JSON may be a run, so it is not."""
    named_as_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson", ".traj", ".zst")
    checks = [check for check, _ in (*_RUN_FORMATS, *_EVENT_FORMATS)]
    try:
        for entry in islice(entries_in(path), _MAX_STRAYS):
            if (entry.problem and named_as_json) or any(c(mapping(entry.value)) for c in checks):
                return False
    except (InvalidError, OSError, RecursionError, *zstd.FAULTS):
        return not named_as_json
    return True


def _entries(path: Path) -> Iterator[Entry]:
    if path.is_dir():
        if not (files := event_files(path)):
            raise InvalidError("the folder holds no runs. Name a folder of runs")
        return chain.from_iterable(map(entries_in, files))
    if path.exists() and not path.is_file():
        raise InvalidError("it is not a regular file. Save the runs to a file first")
    return entries_in(path)


def _read(entries: Iterator[Entry], path: Path) -> Iterator[Run | BadRun]:
    """The first value of a known shape decides. A file with none is one error, not many."""
    strays: list[Entry] = []
    for entry in entries:
        record = mapping(entry.value)
        if any(is_run(record) for is_run, _ in _RUN_FORMATS):
            yield from (_read_run(each, path) for each in chain(strays, [entry], entries))
            return
        for is_event, read in _EVENT_FORMATS:
            if is_event(record):
                # The strays were not kept, and one may be a step that its reader knows or reports.
                events = _entries(path) if strays else chain([entry], entries)
                yield from _read_events(read, events, path)
                return
        strays.append(entry._replace(value=None))
        if len(strays) == _MAX_STRAYS:
            break
    first = strays[0] if strays else Entry("")
    cause = first.problem or "it holds no run in a known format"
    yield _bad(
        path, first.place if first.problem else "", f"{cause}. {_PLAIN_SHAPE}", "unknown-format"
    )


def _read_run(entry: Entry, path: Path) -> Run | BadRun:
    record = mapping(entry.value)
    read = next((read for is_run, read in _RUN_FORMATS if is_run(record)), None)
    if read is None:
        return _bad(path, entry.place, f"{entry.problem or 'it is not a run'}. {_PLAIN_SHAPE}")
    try:
        return read(record, path)
    except EmptyRunError as error:
        return _bad(path, entry.place, str(error), "empty")
    except InvalidError as error:
        return _bad(path, entry.place, str(error))
    except RecursionError:
        return _bad(path, entry.place, "its JSON is nested too deeply. Flatten it")


def _read_events(read: EventReader, entries: Iterable[Entry], path: Path) -> Iterator[Run | BadRun]:
    first_broken, broken = Entry(""), 0

    def records() -> Iterator[Record]:
        nonlocal first_broken, broken
        for entry in entries:
            if entry.problem:
                first_broken, broken = first_broken if broken else entry, broken + 1
            elif isinstance(entry.value, Mapping):
                yield entry.value

    runs = read(records(), path)
    yield from [runs] if isinstance(runs, Run) else runs
    if broken:
        others = f" with {broken - 1} more" if broken > 1 else ""
        reason = f"{first_broken.problem}, so it is left out{others}"
        if isinstance(runs, Run) and runs.format not in ("plain", "otel"):
            # An agent wrote this file, and may be writing it still. The user cannot correct it.
            logging.getLogger("skillbook").warning("%s, %s: %s", path, first_broken.place, reason)
        else:
            yield _bad(path, first_broken.place, f"{reason}. Correct or delete it")


def _bad(path: Path, place: str, reason: str, code: BadRunCode = "invalid") -> BadRun:
    return BadRun(f"{path}{', ' if place else ''}{place}: {reason}.", code)
