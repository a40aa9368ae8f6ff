"""Read tasks from JSON Lines, JSON or CSV, ACE's `context` and `target` files included."""

import csv
import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skillbook.errors import InvalidError, NotFoundError
from skillbook.learning.llm.reply_cache import fingerprint

TaskSource = str | os.PathLike[str] | Iterable[Mapping[str, Any] | str]

_TEXT_FIELDS = ("context", "task", "instruction", "prompt", "input", "question")
_TARGET_FIELDS = (
    *("target", "answer", "expected", "expected_answer", "expected_output"),
    *("ground_truth", "label", "output"),
)
_NAMES = "task (or context, question, prompt, input)"
_Row = tuple[str, Any]  # Where it stands, and what it holds.


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    text: str
    target: str | None
    extra: Mapping[str, Any]

    @property
    def key(self) -> str:
        return fingerprint(self.text, self.target, self.extra)[:16]

    @property
    def for_agent(self) -> dict[str, Any]:
        return {**self.extra, "id": self.id, "task": self.text}

    @property
    def for_scorer(self) -> dict[str, Any]:
        return {**self.for_agent, "target": self.target}


def read_tasks(source: TaskSource) -> list[Task]:
    if isinstance(source, str | os.PathLike):
        name, rows = str(source), list(_rows_in(Path(source).expanduser()))
    else:
        name, rows = "the list", [(f"task {n}", row) for n, row in enumerate(source, 1)]
    if not rows:
        raise InvalidError(f'{name} holds no task; write one a line, as {{"task": "..."}}')
    return [_task(row, number, f"{name}, {place}") for number, (place, row) in enumerate(rows, 1)]


def _task(row: Any, number: int, place: str) -> Task:
    if not isinstance(row, Mapping | str):
        raise InvalidError(f'{place} is not a task; write it as {{"task": "...", "target": "..."}}')
    given = {"task": row} if isinstance(row, str) else row
    known = {_field(name): _text(value) for name, value in given.items()}
    text = "\n\n".join(dict.fromkeys(filter(None, map(known.get, _TEXT_FIELDS))))
    if not text:
        raise InvalidError(f"{place} has no text; give it a field named {_NAMES}")
    # No field that may hold the answer is passed on to the agent.
    reserved = {"id", *_TEXT_FIELDS, *_TARGET_FIELDS}
    extra = {name: value for name, value in given.items() if _field(name) not in reserved}
    target = next(filter(None, map(known.get, _TARGET_FIELDS)), None)
    return Task(known.get("id") or str(number), text, target, extra)


def _field(name: object) -> str:
    return re.sub(r"[\s-]+", "_", str(name).strip().lower())


def _text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return (value or "").replace("\r\n", "\n").strip()
    return json.dumps(value, ensure_ascii=False, default=str)


def _rows_in(path: Path) -> Iterator[_Row]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise NotFoundError(f"there is no file of tasks at {path}; check the path") from None
    except UnicodeDecodeError:
        raise InvalidError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    if "\0" in text:
        raise InvalidError(f"{path} holds a NUL character; save it as UTF-8")
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv") or not ("json" in suffix or text.lstrip()[:1] in "{["):
        return _table_rows(text, path)
    return _json_rows(text, path)


def _json_rows(text: str, path: Path) -> Iterator[_Row]:
    """Values one after another, which covers JSON Lines, a pretty-printed file and an array."""
    decoder, gap = json.JSONDecoder(strict=False), re.compile(r"\s*")
    position, line = 0, 1
    while (start := gap.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except (json.JSONDecodeError, RecursionError) as error:
            cause = getattr(error, "msg", "it is nested too deeply")
            raise InvalidError(
                f"{path}, line {line} is not JSON ({cause}); correct that line"
            ) from None
        if isinstance(value, list):
            yield from ((f"task {number}", item) for number, item in enumerate(value, 1))
        else:
            yield f"line {line}", value
        line += text.count("\n", start, position)


def _table_rows(text: str, path: Path) -> Iterator[_Row]:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    lines = list(io.StringIO(text))
    start, delimiter, header = _header(lines, path)
    reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    place = f"line {start + 2}"
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise csv.Error("it has more cells than the header")
            row = {name.strip(): cell for name, cell in zip(header, cells, strict=False) if name}
            if any(cell.strip() for cell in cells) and cells != header:
                yield place, row
            place = f"line {start + reader.line_num + 2}"
    except csv.Error as error:
        raise InvalidError(
            f"{path}, {place}: {error}; put double quotes around a cell that holds {delimiter!r}"
        ) from None


def _header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    """The first line that names a column of tasks. It also shows the delimiter."""
    for number, line in enumerate(lines[:50]):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if not set(map(_field, cells)).isdisjoint(_TEXT_FIELDS):
                # Text with commas in a file of one column is no second cell.
                return number, delimiter if len(cells) > 1 else "\x1f", cells
    raise InvalidError(f"{path} has no header row with a column named {_NAMES}; add one")
