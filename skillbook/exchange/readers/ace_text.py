"""Read ACE playbook text: headings, and bullets like `[shr-00001] helpful=2 harmful=0 :: ...`.

The format escapes nothing, so a line of a bullet can look like a heading. What follows the line
decides: a section heading leads to a bullet, to another heading, or to the end.
"""

import logging
import re
from collections.abc import Iterator

from skillbook.domain.naming import SECTIONS, clip, section_name
from skillbook.exchange.import_entry import ImportEntry
from skillbook.text.secrets import redact

_COUNTER = r"(?:helpful|harmful|neutral)\s*[=:]\s*[^\s,;:)]*"
_COUNTERS = rf"\(?{_COUNTER}(?:[\s,;]+{_COUNTER})*\)?"
_BULLET = re.compile(
    r"\s*(?:[-*+\u2022]\s+|\d+[.)]\s+)?\[(?P<id>[^\[\]]{1,120})\](?![(\[]|:[^:])"
    rf"(?:\s*(?P<counters>{_COUNTERS}))?"
    r"(?P<separator>\s*(?:(?:candidate|verified|disputed) )?::)?[ \t]?(?P<text>.*)",
    re.IGNORECASE,
)
# ace-framework's prompts put the counters last.
_TRAILING_COUNTERS = re.compile(r" \((helpful=\d+, harmful=\d+(?:, neutral=\d+)?)\)\Z")
_ACE_ID = re.compile(r"[^\W\d][\w&-]*-\d{5,}|[^\W\dA-Z][\w&-]*-\d+")  # but not JIRA-123
OUR_ID = re.compile(r"[a-z]{3}-[0-9a-hjkmnp-tv-z]{10}")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})([^`]*)")
_MARKED_HEADING = re.compile(r"\s*(?:#{1,6}\s*(.+?)[\s#]*|\*\*([^*]+)\*\*:?\s*)")
_RULE = re.compile(r"\s*(?:[-=_*]{3,}|#*\s*PLAYBOOK[_ ](?:BEGIN|END))\s*")
_ACE_SECTIONS = frozenset({*SECTIONS, "others", "context-clues-and-indicators"})


def is_ace_text(text: str, *, strictly: bool = False) -> bool:
    """`strictly` is for Markdown, where a bullet among prose may be an example or a ticket."""
    lines = [line for line in text.split("\n") if line.strip()]
    first = next((number for number, line in enumerate(lines) if _bullet(line)), None)
    if first is None:
        names = (_heading_text(line) for line in lines)
        return len(lines) > 1 and all(_is_ace_section(name) for name in names)
    preamble = [line for line in lines[:first] if not _is_heading(line, after_gap=True)]
    if any(map(_FENCE.fullmatch, preamble)):
        return False
    if strictly:
        counted = sum(bool(bullet["counters"]) for bullet in map(_bullet, lines) if bullet)
        share = sum(1 for line in lines if _bullet(line) or line[0] == "#") / len(lines)
        return len(preamble) <= 3 and (counted > len(preamble) or share > 0.7)
    return True


def read_ace_text(text: str, file: str, first_line: int = 1) -> Iterator[ImportEntry]:
    lines = text.split("\n")
    starts = list(_bullet_lines(lines))
    preamble = lines[: starts[0] if starts else None]
    section = _last_section(preamble, file)
    bare_headings = not any(line.startswith("##") for line in preamble)
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        bullet = _bullet(lines[start])
        assert bullet
        own, between = _split_off_headings(lines[start + 1 : end], _is_ours(bullet), bare_headings)
        yield _entry(bullet, own, section, f"{file}:{start + first_line}")
        section = _last_section(between, file) or section


def _bullet(line: str) -> re.Match[str] | None:
    """A link, a checkbox or `[tool.ruff]` also opens with a bracket."""
    match = _BULLET.match(line)
    if match and (
        match["counters"] or match["separator"] or _ACE_ID.fullmatch(match["id"]) or _is_ours(match)
    ):
        return match
    return None


def _is_ours(bullet: re.Match[str]) -> bool:
    """skillbook indents a bullet's later lines, so its own text leaves nothing to judge."""
    return bool(OUR_ID.fullmatch(bullet["id"]))


def _bullet_lines(lines: list[str]) -> Iterator[int]:
    number, ours = 0, False
    while number < len(lines):
        line = lines[number]
        if not (ours and line.startswith("  ")):
            if bullet := _bullet(line):
                yield number
                ours, line = _is_ours(bullet), bullet["text"]
            if not ours and _FENCE.fullmatch(line):
                number = _end_of_fence(lines, number)
        number += 1


def _end_of_fence(lines: list[str], opening: int) -> int:
    """A model's reply may stop inside a code block, which must not swallow later bullets."""
    passed_a_bullet = False
    for number in range(opening + 1, len(lines)):
        bullet = _bullet(lines[number])
        passed_a_bullet |= bool(bullet)
        if fence := _FENCE.fullmatch(bullet["text"] if bullet else lines[number]):
            # A bare fence after a line that announces something opens a block.
            opens = fence[2].strip() or bullet or lines[number - 1].rstrip().endswith(":")
            return opening if opens and passed_a_bullet else number
    return opening


def _split_off_headings(
    lines: list[str], ours: bool, bare_headings: bool
) -> tuple[list[str], list[str]]:
    """A bullet's own later lines, and those that lie between it and the next bullet."""
    end = len(lines)
    for number in reversed(range(len(lines))):
        line = lines[number]
        if ours and line.startswith("  ") and line.strip():
            break
        after_gap = bare_headings and number > 0 and not lines[number - 1].strip()
        if end == number + 1 and (
            not line.strip() or _RULE.fullmatch(line) or _is_heading(line, after_gap)
        ):
            end = number
        elif _FENCE.fullmatch(line):
            break
        elif line.startswith("#") and line.isupper() and _is_ace_section(_heading_text(line)):
            end = number  # one of ACE's own headings, with a remark below it
    return lines[:end], lines[end:]


def _is_heading(line: str, after_gap: bool) -> bool:
    name = _heading_text(line)
    stands_out = after_gap or name.isupper() or len(re.split("[ _]", name)) > 1
    if line.startswith("##") or (stands_out and _is_ace_section(name)):
        return True
    if not re.fullmatch(r"[^\W\d][\w &/-]{2,60}", name) or line[0].isspace():
        return False
    titled = all(word[0].isupper() or len(word) < 4 for word in name.split()) and name[0].isupper()
    marked = _MARKED_HEADING.fullmatch(line) or line.rstrip().endswith(":")
    return after_gap and bool(titled or marked)


def _is_ace_section(name: str) -> bool:
    return any(map(str.isalpha, name)) and len(name) < 60 and section_name(name) in _ACE_SECTIONS


def _heading_text(line: str) -> str:
    marked = _MARKED_HEADING.fullmatch(line) if len(line) < 1100 else None
    return ((marked[1] or marked[2]) if marked else line).strip().rstrip(":")


def _last_section(lines: list[str], file: str) -> str | None:
    section = None
    for line in lines:
        if _is_heading(line, after_gap=True):
            section = _heading_text(line)
        elif line.strip() and not (_RULE.fullmatch(line) or line.startswith("#")):
            message = "%s: a line that belongs to no bullet is left out: %s"
            logging.getLogger("skillbook").warning(message, file, clip(redact(line), 60))
    return section


def _entry(
    bullet: re.Match[str], later: list[str], section: str | None, source: str
) -> ImportEntry:
    first, counters, notes = bullet["text"], bullet["counters"] or "", []
    if _is_ours(bullet):
        later = [line.removeprefix("  ") for line in later]
    else:
        first = first.lstrip()
        # A curator sometimes copies a whole bullet. The outer counters are the ones that ACE kept.
        while (echo := _bullet(first)) and first[0] == "[" and echo["separator"]:
            first = echo["text"].lstrip()
            notes.append(f"the repeated prefix [{echo['id']}] is dropped from its text")
    text = "\n".join((first, *later)).rstrip()
    if not counters and (trailing := _TRAILING_COUNTERS.search(text)) and not _is_ours(bullet):
        text, counters = text[: trailing.start()], trailing[1]
    stated = dict(re.findall(r"(\w+)\s*[=:]\s*([^\s,;:)]*)", counters.lower()))
    entry = ImportEntry(
        source=source,
        source_id=bullet["id"].strip(),
        fields={"content": text, "section": section},
        notes=tuple(notes),
    )
    return entry.counted(stated.get("helpful"), stated.get("harmful"))
