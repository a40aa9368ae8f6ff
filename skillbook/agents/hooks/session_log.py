"""A session's events, in a file that all of its hooks append to.

It holds prompts and commands as they were typed, as an agent's own transcript does. So only its
owner may read it, what is learned from it is redacted first, and it is deleted within days.
"""

import json
import os
import sys

from skillbook.delivery.session import DECIDING_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from skillbook.delivery.session import Event

_DECIDING_LINES = tuple(f'{{"kind": "{kind}"'.encode() for kind in DECIDING_KINDS)


class SessionLog:
    """`with log as events` gives what decisions rest on, and saves whatever is appended.

    With no path, nothing is kept. With `reads` off, `events` starts empty, which is quicker.
    """

    def __init__(self, path: str | None, *, reads: bool = True) -> None:
        self._path = path
        self._reads = reads
        self._events: list[Event] = []
        self._saved = 0

    def __enter__(self) -> "list[Event]":
        if self._path:
            os.makedirs(os.path.dirname(self._path), mode=0o700, exist_ok=True)
            self._file = open(self._path, "a+b")
            # Without the lock, parallel calls may each be shown the same lesson.
            if self._reads and sys.platform != "win32":
                import fcntl

                fcntl.flock(self._file, fcntl.LOCK_EX)
            if self._reads:
                self._file.seek(0)
                self._events = _parsed([x for x in self._file if x.startswith(_DECIDING_LINES)])
        self._saved = len(self._events)
        return self._events

    def __exit__(self, *_: object) -> None:
        if self._path:
            # Each starts with a line break, so a line that a crash has torn spoils no other.
            lines = (f"\n{json.dumps(event, default=str)}" for event in self._events[self._saved :])
            with self._file:
                os.write(self._file.fileno(), "".join(lines).encode())


def read_events(path: str) -> "list[Event]":
    try:
        with open(path, "rb") as file:
            return _parsed(list(file))
    except FileNotFoundError:
        return []


def _parsed(lines: list[bytes]) -> "list[Event]":
    events = []
    for line in lines:
        try:
            events.append(json.loads(line))
        except ValueError:
            continue
    return events
