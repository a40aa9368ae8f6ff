"""One file from which a tool hook reads only the few lessons that a call could trigger.

Each trigger is filed under the rarest word that a call must hold to fire it. The file is a header
with those words, followed by each word's lessons. It is a cache, in Python's own `marshal` format,
which needs no import and loads several times as fast as JSON.
"""

import marshal
import os
import re

from skillbook.files import write_atomically
from skillbook.triggers.matching import program_key
from skillbook.triggers.picking import Candidate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from skillbook.domain.triggers import Trigger
    from skillbook.triggers.call import ToolCall

_FORMAT = (2, marshal.version)
_KINDS = ("command", "edit", "error")
_SIZE_BYTES = 4
_NOT_LITERAL = r"\{.*\}|\[.*\]"
_SPELLED_IN_SEVERAL_WAYS = ("run", "install", "i")


class TriggeredLesson(Candidate):
    def __init__(
        self,
        line: str,
        id: str,
        triggers: "list[Trigger]",
        own: bool,
        stop: bool,
        worth: float,
        files: "Sequence[tuple[str, bool, int]]" = (),
    ) -> None:
        super().__init__(id, triggers, own, stop, worth)
        self.line = line
        """As the agent is shown it."""
        self.files = files
        """What `file_state` gave for each file that decides whether the lesson is stale."""

    def is_outdated(self) -> bool:
        return any(file_state(*state[:2]) != state for state in self.files)


def file_state(path: str, by_content: bool) -> tuple[str, bool, int]:
    try:
        return path, by_content, os.stat(path).st_mtime_ns if by_content else os.path.lexists(path)
    except OSError:
        return path, by_content, 0


class TriggerIndex:
    """It holds its file open, so a newer index that replaces the file does not disturb it."""

    def __init__(self, path: str | os.PathLike[str], stamp: object) -> None:
        """Raises `OSError` or `ValueError` unless the file was written for this stamp."""
        self._file = open(path, "rb")  # noqa: SIM115
        try:
            size = int.from_bytes(self._file.read(_SIZE_BYTES))
            whole = os.fstat(self._file.fileno()).st_size
            written_for, body, self._ids, self._words = marshal.loads(
                self._file.read(min(size, whole))
            )
        except (EOFError, TypeError, ValueError):
            written_for = None
        if written_for != (_FORMAT, stamp) or whole != _SIZE_BYTES + size + body:
            self._file.close()
            raise ValueError("the index is out of date")
        self._body_start = _SIZE_BYTES + size

    def __enter__(self) -> "TriggerIndex":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    @property
    def ids(self) -> list[str]:
        """Of every lesson that the agent may follow, also those with no trigger."""
        return str(self._ids).splitlines()

    def lessons_near(self, call: "ToolCall") -> list[TriggeredLesson]:
        """Every lesson that the call triggers, and a few that it does not."""
        found: dict[str, tuple[Any, ...]] = {}
        for kind, (words, offsets) in self._words.items():
            if not (text := _text_of(call, kind)):
                continue
            text = " ".join(set(text.casefold().split()))
            for place in [n for n, word in enumerate(words.split("\n")) if word in text]:
                self._file.seek(self._body_start + offsets[place])
                rows = marshal.loads(self._file.read(offsets[place + 1] - offsets[place]))
                found |= {row[1]: row for row in rows}
        return [TriggeredLesson(*row) for row in found.values()]


class IndexInMemory:
    """The same choice, for a process that lives long."""

    def __init__(self, lessons: "Sequence[TriggeredLesson]") -> None:
        self._filed = {kind: _by_rarest_word(lessons, kind) for kind in _KINDS}

    def lessons_near(self, call: "ToolCall") -> list[TriggeredLesson]:
        found: dict[str, TriggeredLesson] = {}
        for kind, filed in self._filed.items():
            if filed and (text := " ".join(set(_text_of(call, kind).casefold().split()))):
                found |= {one.id: one for word in filed if word in text for one in filed[word]}
        return list(found.values())


def write_index(
    path: str | os.PathLike[str],
    stamp: object,
    lessons: "Sequence[TriggeredLesson]",
    ids: "Iterable[str]",
) -> None:
    """`stamp` is any plain value that changes when the lessons may have."""
    body, words = bytearray(), {}
    for kind in _KINDS:
        offsets, filed = [len(body)], _by_rarest_word(lessons, kind)
        for group in filed.values():
            body += marshal.dumps(
                [(c.line, c.id, c.triggers, c.own, c.stop, c.worth, c.files) for c in group]
            )
            offsets.append(len(body))
        if filed:
            words[kind] = ("\n".join(filed), offsets)
    header = marshal.dumps(((_FORMAT, stamp), len(body), "\n".join(ids), words))  # type: ignore[arg-type]
    write_atomically(path, len(header).to_bytes(_SIZE_BYTES) + header + body)


def _by_rarest_word(
    lessons: "Sequence[TriggeredLesson]", kind: str
) -> dict[str, list[TriggeredLesson]]:
    from collections import Counter

    needs = [(one, _needed_words(t, kind)) for one in lessons for t in one.triggers if kind in t]
    counts = Counter(word for _, words in needs for word in words)
    filed: dict[str, list[TriggeredLesson]] = {}
    for lesson, words in needs:
        rarest = min(words, key=lambda word: (counts[word], -len(word), word), default="")
        filed.setdefault(rarest, []).append(lesson)
    return filed


def _needed_words(trigger: "Trigger", kind: str) -> set[str]:
    main, also = str(trigger[kind]), str(trigger.get("with", "")).split()
    if kind == "command":
        program, *rest = re.sub(_NOT_LITERAL, "*", main).split()
        rest = [word for word in (*rest, *also) if word not in _SPELLED_IN_SEVERAL_WAYS]
        # `-rf` may be typed as `-fr`.
        parts = [program_key(program), *(w for w in rest if not re.match(r"-\w{1,3}\b", w))]
    else:
        parts = [re.sub(_NOT_LITERAL, "*", main) if kind == "edit" else main, *also]
    return set(re.findall(r"\w+", " ".join(parts).casefold()))


def _text_of(call: "ToolCall", kind: str) -> str:
    if kind == "error":
        return call.plain_output
    if kind == "edit":
        return " ".join(f"{edit.path} {edit.text}" for edit in call.edits)
    return call.line or (f"{call.tool} {call.argument_text}" if call.names else "")
