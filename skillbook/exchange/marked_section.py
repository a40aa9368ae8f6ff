"""Find and replace the marked part of an AGENTS.md or CLAUDE.md that `export` writes."""

import re

from skillbook.errors import InvalidError

_BEGIN = "<!-- skillbook:lessons:begin"
_END = "<!-- skillbook:lessons:end -->"

_OPENING = f"{_BEGIN} (written by `skillbook export`, which replaces edits made here) -->"
# A lesson's later lines are indented, so a lesson that quotes a marker is not taken for one.
_MARKER = re.compile(rf"(?m)(?:^|(?<=\A\ufeff))(?:({_BEGIN}[^\n>]*>)|{_END})")


def has_markers(document: str) -> bool:
    return bool(_MARKER.search(document))


def marked(lessons: str) -> str:
    return f"{_OPENING}\n{lessons}{_END}"


def with_section(document: str, section: str, file: str) -> str:
    """The document with this section in place of its old one, or else at its end."""
    newline = "\r\n" if "\r\n" in document else "\n"
    section = section.replace("\n", newline)
    if span := _span(document, file):
        return document[: span[0].start()] + section + document[span[1].end() :]
    breaks = document[len(document.rstrip()) :].count("\n")
    gap = newline * max(2 - breaks, 0) if document.strip("\ufeff") else ""
    return document + gap + section + newline


def split(document: str, file: str) -> tuple[str, str, int]:
    """The document with its section blanked, the section's text, and that text's first line."""
    span = _span(document, file)
    if span is None:
        return document, "", 1
    before, inside = document[: span[0].start()], document[span[0].end() : span[1].start()]
    around = before + "\n" * inside.count("\n") + document[span[1].end() :]
    return around, inside, before.count("\n") + 1


def _span(document: str, file: str) -> tuple[re.Match[str], re.Match[str]] | None:
    markers = list(_MARKER.finditer(document))
    if [bool(marker[1]) for marker in markers] == [True, False]:
        return markers[0], markers[1]
    if markers:
        lines = ", ".join(str(document.count("\n", 0, m.start()) + 1) for m in markers[:10])
        raise InvalidError(
            f"{file} has skillbook markers that are not one pair (line {lines}); leave one "
            "`begin` followed by one `end`, or remove them all"
        )
    return None
