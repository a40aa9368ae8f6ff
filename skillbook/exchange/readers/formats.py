"""Decode a file, recognise its format, and call the reader for that format."""

import logging
import posixpath
import re
from collections.abc import Iterable
from itertools import chain

from charset_normalizer import from_bytes

from skillbook.errors import InvalidError
from skillbook.exchange import marked_section
from skillbook.exchange.import_entry import ImportEntry
from skillbook.exchange.readers import ace_framework, ace_text, json_stores, rules, skill_folder

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_RULES_FILE = re.compile(
    r"(?:.*/)?(?:(?:claude|agents|gemini)(?:\.local|\.override)?\.md|copilot-instructions\.md"
    r"|[^/]*\.mdc|\.(?:cursor|windsurf|cline)rules|\.(?:cursor|claude)/rules/.*\.md)(?:\.txt)?",
    re.IGNORECASE,
)
_LINE_END = re.compile(r"\r+\n|\r")
_TEXT_SUFFIXES = ("", ".txt", ".md", ".markdown")
_DATA_SUFFIXES = (".json", ".jsonl", ".ndjson", ".toon")


def decode(data: bytes, file: str) -> str:
    # These settings turn off the library's guessing from content, which misreads short files with
    # symbols. What is left is: a byte order mark, else valid UTF-8, else Windows-1252.
    match = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=1e9,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise InvalidError("holds NUL bytes or is in an unknown encoding; save it as UTF-8 text")
    if match.encoding == "cp1252":
        message = "%s is read as Windows-1252; if its letters come out wrong, save it as UTF-8"
        logging.getLogger("skillbook").warning(message, file)
    return text


def may_hold_lessons(path: str) -> bool:
    return is_rules_file(path) or _suffix(path) in (*_TEXT_SUFFIXES, *_DATA_SUFFIXES)


def is_meant_as_playbook(path: str, text: str) -> bool:
    """For a file that failed to read, among others that may be anything."""
    by_name = is_rules_file(path) or re.search(r"(?i)(play|skill)book|\.(zip|skill)$", path)
    return bool(by_name or re.search(r'"(skills|bullets|memories|memory_type)"\s*:', text))


def is_rules_file(path: str) -> bool:
    return bool(_RULES_FILE.fullmatch(path))


def read_text(
    text: str, path: str, *, named: bool, place: rules.RulesPlace | None = None
) -> Iterable[ImportEntry] | None:
    """None if it is no playbook. Any Markdown that the user `named` is taken as rules."""
    source, text = text, _LINE_END.sub("\n", text)
    place = place or rules.RulesPlace(posixpath.dirname(path), governed_folder(path))
    if marked_section.has_markers(text):
        return read_as_rules(text, path, place)
    if json_stores.is_json(text) or _suffix(path) in _DATA_SUFFIXES[:3]:
        return json_stores.read_store(text, path)
    if ace_framework.is_report(text):
        return ace_framework.read_report(text, path)
    if ace_framework.is_table(text):
        return ace_framework.read_table(text, path)
    if named and skill_folder.is_skill_text(text):
        return [skill_folder.read_skill(source, path, path.partition(".")[0], {})]
    if ace_text.is_ace_text(text, strictly=is_rules_file(path) or _suffix(path) == ".md"):
        return ace_text.read_ace_text(text, path)
    is_markdown = _suffix(path) in (".md", ".markdown") or (
        _suffix(path) in _TEXT_SUFFIXES and rules.has_markdown_shape(text)
    )
    return (
        rules.read_rules(text, path, place)
        if is_rules_file(path) or (named and is_markdown)
        else None
    )


def read_as_rules(text: str, path: str, place: rules.RulesPlace) -> Iterable[ImportEntry]:
    around, inside, line = marked_section.split(_LINE_END.sub("\n", text), path)
    exported = ace_text.read_ace_text(inside, path, line) if inside else ()
    return chain(rules.read_rules(around, path, place), exported)


def governed_folder(path: str) -> str:
    folder, name = posixpath.split(path)
    return folder if name in ("AGENTS.md", "CLAUDE.md") and "/." not in f"/{folder}" else ""


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1].lower()
