"""Stream the JSON values of a file: its lines, the items of its array, or its one object."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import ijson

from skillbook.errors import InvalidError
from skillbook.learning.traces import zstd
from skillbook.learning.traces.text import Streamed, clipped
from skillbook.learning.traces.transcript import EmptyRunError

EVENT_FILE = re.compile(r"event-\d+.*\.json")
MAX_BYTES = 512 * 2**20
# Up to this size a line or document is parsed whole; a larger one, piece by piece.
_WHOLE_BYTES = 8 * 2**20
_STRING_LIMIT, _LEAN_STRING_LIMIT, _VALUE_BUDGET = 64_000, 1_500, 16_000_000
_HOLDS_JSON = ("arguments", "stringValue", "gen_ai.input.messages", "gen_ai.output.messages")


class Entry(NamedTuple):
    place: str  # Such as "line 3", or empty for a whole file.
    value: Any = None
    problem: str | None = None


def entries_in(path: Path) -> Iterator[Entry]:
    size = _checked_size(path)
    with _opened(path) as stream:
        by_line = _is_json_lines(stream)
    with _opened(path) as stream:
        if by_line:
            yield from _lines(stream, path)
        elif size > _WHOLE_BYTES:
            yield from _streamed(stream, "", partial(_messages, path, None))
        elif not (data := stream.read()).strip():
            raise EmptyRunError("it is empty. Give a trace that has steps")
        elif isinstance((entry := _parsed(data, "")).value, list):
            yield from (Entry(f"item {n}", item) for n, item in enumerate(entry.value, 1))
        else:
            yield entry


def event_files(folder: Path) -> list[Path]:
    """The files of a folder in which OpenHands keeps one conversation, an event a file."""
    return sorted(file for file in folder.iterdir() if EVENT_FILE.fullmatch(file.name))


def _opened(path: Path) -> io.BufferedReader:
    raw: Any = zstd.ZstdFile(path) if path.suffix.lower() == ".zst" else path.open("rb", 0)
    stream = io.BufferedReader(raw)
    if stream.peek(3).startswith(codecs.BOM_UTF8):  # ijson refuses it.
        stream.read(3)
    return stream


def _checked_size(path: Path) -> int:
    size = path.stat().st_size
    if path.suffix.lower() == ".zst" and size <= MAX_BYTES:
        size = 0
        with _opened(path) as stream:
            while size <= MAX_BYTES and (chunk := stream.read(2**20)):
                size += len(chunk)
    if size > MAX_BYTES:
        limit = f"{MAX_BYTES // 2**20} MB"
        raise InvalidError(f"it holds more than the limit of {limit}. Split it into smaller files")
    return size


def _is_json_lines(stream: IO[bytes]) -> bool:
    """Whether one of the first lines is a whole object, and not the item of an array."""
    lines = filter(bytes.strip, iter(lambda: stream.readline(_WHOLE_BYTES), b""))
    for number, line in enumerate(islice(lines, 20)):
        if number == 0 and (line.lstrip().startswith(b"[") or line.strip() == b"{"):
            return False
        if line.startswith(b"{") and (len(line) == _WHOLE_BYTES or not _parsed(line, "").problem):
            return True
    return False


def _lines(stream: IO[bytes], path: Path) -> Iterator[Entry]:
    for number, line in enumerate(iter(lambda: stream.readline(_WHOLE_BYTES), b""), 1):
        if len(line) == _WHOLE_BYTES and not line.endswith(b"\n"):
            messages = partial(_messages, path, stream.tell() - len(line))
            rest = _LongLine(line, stream)
            yield from _streamed(rest, f"line {number}", messages)
            while rest.read(_WHOLE_BYTES):
                pass
        elif line.strip():
            entry = _parsed(line, f"line {number}")
            if entry.problem and (start := line.find(b"{")) > 0:
                # Stray text before a whole object, such as a log prefix, loses nothing.
                retried = _parsed(line[start:], entry.place)
                entry = entry if retried.problem else retried
            yield entry


def _parsed(data: bytes, place: str) -> Entry:
    try:
        return Entry(place, json.loads(data))
    except json.JSONDecodeError as error:
        where = place or f"line {error.lineno}"
        return Entry(where, problem=f"it is not valid JSON ({error.msg}, column {error.colno})")
    except UnicodeDecodeError:
        return Entry(place, problem="it is not UTF-8 text")
    except (ValueError, RecursionError):
        return Entry(place, problem="its JSON is nested too deeply, or a number is too long")


def _streamed(
    stream: "IO[bytes] | _LongLine", place: str, messages: Callable[[], Iterator[Any]]
) -> Iterator[Entry]:
    """Build each value from the parser's events, clipping long strings as they pass."""
    builder, depth, spent, items, key = ijson.ObjectBuilder(), 0, 0, 0, ""
    in_array = False
    try:
        events = ijson.basic_parse(stream, use_float=True, buf_size=2**21)
        for event, value in events:
            if (event, key, depth, in_array) == ("start_array", "messages", 1, False):
                _skip_array(events)
                event, value = "null", Streamed(messages)
            if depth == 0 and event == ("end_array" if in_array else "start_array"):
                in_array = not in_array
                continue
            if event == "map_key":
                key = value
            elif event == "string" and key not in _HOLDS_JSON:
                lean = spent > _VALUE_BUDGET
                value = clipped(value, _LEAN_STRING_LIMIT if lean else _STRING_LIMIT)
                spent += len(value)
            builder.event(event, value)
            depth += event.startswith("start_") - event.startswith("end_")
            if depth == 0:
                items += 1
                yield Entry(place or (f"item {items}" if in_array else ""), builder.value)
                builder, spent = ijson.ObjectBuilder(), 0
    except (ijson.JSONError, UnicodeDecodeError):
        yield Entry(place or f"item {items + 1}", problem="it is not valid JSON, or is cut short")


def _skip_array(events: Iterator[tuple[str, Any]]) -> None:
    depth = 1
    for event, _ in events:
        depth += (event == "start_array") - (event == "end_array")
        if not depth:
            return


def _messages(path: Path, line_start: int | None) -> Iterator[Any]:
    """The messages of one large run, whose status may follow them and so is read first."""
    with _opened(path) as stream:
        while line_start and (gap := line_start - stream.tell()) > 0:  # Zstandard seeks slowly.
            stream.read(min(gap, _WHOLE_BYTES))
        source = stream if line_start is None else _LongLine(b"", stream)
        try:
            yield from ijson.items(source, "messages.item", use_float=True, buf_size=2**21)
        except ijson.JSONError:
            raise InvalidError(
                "it is not valid JSON, or is cut short. Copy the file again"
            ) from None


class _LongLine:
    """One line as a file, so that it never has to be in memory at once."""

    def __init__(self, start: bytes, stream: IO[bytes]) -> None:
        self._start, self._stream, self._ended = io.BytesIO(start), stream, False

    def read(self, size: int) -> bytes:
        if self._ended or not size:
            return b""
        chunk = self._start.read(size) or self._stream.readline(size)
        self._ended = chunk.endswith(b"\n")
        return chunk
