"""Read the Markdown report and the TOON table that ace-framework writes beside its JSON."""

import json
import re
from collections.abc import Iterator

from skillbook.exchange.import_entry import ImportEntry
from skillbook.exchange.readers.json_stores import entry_from

_ENTRY_HEADING = re.compile(r"### +`([^`]+)`\s*")
_FIELD = re.compile(r"\*\*(Keywords|Issue|Insight|Justification|Evidence|Occurrences):\*\* ?(.*)")
_COUNTERS = re.compile(r"\*Tags: (.*)\*\s*")
_TABLE = re.compile(r"(?m)^(?:skills|bullets)\[#?(\d+)([\t|]?)\]\{(.+)\}:[ \t]*$")


def is_report(text: str) -> bool:
    if not re.search(r"(?m)^### +`[^`]+-\d+`\s*$", text):
        return bool(re.fullmatch(r"\s*# ACE (Skill|Play)book\s*", text))
    return bool(re.search(r"(?m)^(# ACE (Skill|Play)book|\*Tags: helpful=)", text))


def read_report(text: str, file: str) -> Iterator[ImportEntry]:
    lines = text.split("\n")
    starts = [number for number, line in enumerate(lines) if _ENTRY_HEADING.fullmatch(line)]
    section = _section_above(lines[: starts[0]]) if starts else None
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        own = "\n".join(lines[start + 1 : end]).rstrip().split("\n")
        following = _section_above(own)
        item = {"section": section, **_fields(own[:-1] if following else own)}
        yield entry_from(item, f"{file}:{start + 1}", lines[start].split("`")[1])
        section = following or section


def is_table(text: str) -> bool:
    return bool(_TABLE.search(text))


def read_table(text: str, file: str) -> Iterator[ImportEntry]:
    """The prose around the table tells a model how to use it, and holds no lesson."""
    header = _TABLE.search(text)
    assert header
    delimiter = header[2] or ","
    columns, first = header[3].split(delimiter), text.count("\n", 0, header.start()) + 2
    rows = 0
    for number, line in enumerate(text[header.end() + 1 :].split("\n"), first):
        if line.strip() and not line[0].isspace():
            break
        if line.strip():
            rows += 1
            yield _row(line.strip(" "), columns, delimiter, f"{file}:{number}")
    if rows < int(header[1]):
        fault = f"the table announces {header[1]} rows and has {rows}; export it again"
        yield ImportEntry(source=f"{file}:{first - 1}", fault=fault)


def _section_above(lines: list[str]) -> str | None:
    """Only a heading directly above an entry is a section; any other is part of a lesson."""
    last = next((line for line in reversed(lines) if line.strip()), "")
    return last[3:].strip() if last.startswith("## ") else None


def _fields(lines: list[str]) -> dict[str, str]:
    fields: dict[str, list[str]] = {"content": []}
    current = fields["content"]
    for line in lines:
        if field := _FIELD.fullmatch(line):
            current = fields.setdefault(field[1].lower(), [])
            current.append(field[2])
        elif counters := _COUNTERS.fullmatch(line):
            fields |= {key: [value] for key, value in re.findall(r"(\w+)=([^\s,]+)", counters[1])}
        else:
            current.append(line)
    return {key: "\n".join(value).strip() for key, value in fields.items()}


def _row(line: str, columns: list[str], delimiter: str, source: str) -> ImportEntry:
    mark = re.escape(delimiter)
    cells = re.findall(rf'("(?:[^"\\]|\\.)*"|[^{mark}]*)(?:{mark})', line + delimiter)
    try:
        values = [json.loads(c) if c[:1] == '"' or c == "null" else c for c in cells]
        return entry_from(dict(zip(columns, values, strict=True)), source)
    except ValueError:
        fault = f"it does not have the table's {len(columns)} columns; check its quotes and tabs"
        return ImportEntry(source=source, fault=fault)
