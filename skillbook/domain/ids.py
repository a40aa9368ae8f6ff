"""Random IDs and ordered timestamps."""

import os
import re
import threading
from datetime import UTC, datetime, timedelta

_LETTER_OF_BYTE = b"0123456789abcdefghjkmnpqrstvwxyz" * 8
_USABLE_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{2,63}")
_clock = threading.Lock()
_last_time = datetime.min.replace(tzinfo=UTC)


def random_token(length: int) -> str:
    return os.urandom(length).translate(_LETTER_OF_BYTE).decode()


def new_id(prefix: str, length: int = 10) -> str:
    return f"{prefix}-{random_token(length)}"


def new_skill_id(section: str) -> str:
    return new_id((re.sub("[^a-z]", "", section) + "skl")[:3])


def name_suffix(skill_id: str) -> str:
    """The part of an ID that ends a generated name."""
    return skill_id.rpartition("-")[2][:4].lower()


def is_usable_id(text: str) -> bool:
    """IDs become file names, so one that came from a file must be safe as one."""
    return bool(_USABLE_ID.fullmatch(text))


def now() -> str:
    """UTC, and always later than the last call, so that a coarse clock cannot reorder records."""
    global _last_time
    with _clock:
        _last_time = max(datetime.now(UTC), _last_time + timedelta(microseconds=1))
        return timestamp(_last_time)


def timestamp(moment: datetime) -> str:
    """A time in UTC as records store it, so that times sort as text."""
    return moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
