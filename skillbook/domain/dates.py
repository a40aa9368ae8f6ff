"""Parse dates as people type them, and tell whether a skill is valid on a day."""

import re
from datetime import UTC, date, datetime

from skillbook.errors import InvalidError

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})")
_NAMED_MONTH = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")


def parse_date(text: str) -> date:
    """Read any spelling that has one meaning. `01/02/2026` has two."""
    words = " ".join(re.sub(r"(?<=\d)(st|nd|rd|th)\b|[,.-]", " ", text).split())
    try:
        if parts := _YEAR_FIRST.fullmatch(text.strip()):
            return date(*map(int, parts.groups()))
        return datetime.fromisoformat(text.strip()).date()
    except ValueError:
        pass
    for layout in _NAMED_MONTH:
        try:
            return datetime.strptime(words, layout).date()
        except ValueError:
            continue
    raise InvalidError(f"{text!r} is not a date, or is an ambiguous one; write it as YYYY-MM-DD")


def today() -> date:
    return datetime.now(UTC).date()


def is_valid_on(day: date, valid_from: str | None, valid_until: str | None) -> bool:
    """Both ends are ISO dates, and both are included."""
    if not (valid_from or valid_until):
        return True
    return (valid_from or "0000") <= day.isoformat() <= (valid_until or "9999")
