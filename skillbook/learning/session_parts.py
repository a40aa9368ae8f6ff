"""Which part of a session is new. A resumed session grows, and a forked one copies another."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from skillbook.domain.run import SESSION_FORMATS, Run, Step


@dataclass(frozen=True, slots=True)
class SessionPart:
    """A range of step numbers in one transcript."""

    transcript: str
    own_from: int
    """The first step that was not copied from another session."""
    new_from: int
    last: int
    turns: tuple[str, ...]
    """Hashes of the person's turns in it."""

    def to_dict(self) -> dict[str, Any]:
        steps = {"own_from": self.own_from, "last": self.last}
        return {"transcript": self.transcript, **steps, "turns": " ".join(self.turns)}


class SessionsRead:
    """How far each session has been read, as the notes of runs tell."""

    def __init__(self, notes: Iterable[Mapping[str, Any]], *, by_model: bool) -> None:
        """A model finds what the built-in reflector cannot, so `by_model` ignores that one."""
        self._keys: dict[str, str] = {}
        self._ranges: dict[str, tuple[int, int]] = {}
        self._turns: set[str] = set()
        for note in notes:
            if note.get("format") in SESSION_FORMATS:
                self._keys.setdefault(str(note.get("id")), note["key"])
            if not (by_model and note.get("reflector") == "built-in"):
                self._note(note.get("read"))

    def key_of(self, run: Run) -> str:
        """A session that an earlier release learned keeps the key that it got then."""
        session = run.parent or run.id
        return self._keys.get(session) or _hash("session", session)

    def take_new_part(self, run: Run) -> SessionPart | None:
        """The steps that nobody has read, which count as read from now on."""
        first = run.steps[0]
        transcript = _hash(run.parent, run.id, first.text, first.arguments)[:16]
        turns = {step.number: _turn(transcript, step) for step in run.steps if step.kind == "user"}
        new = {number: turn for number, turn in turns.items() if turn not in self._turns}
        last = run.steps[-1].number
        new_from = min(new, default=last + 1)
        if transcript in self._ranges:
            own_from, read_to = self._ranges[transcript]
            new_from = min(new_from, read_to + 1)
        else:
            own_from = new_from = new_from if len(new) < len(turns) else 1
        if new_from > last:
            return None
        part = SessionPart(transcript, min(own_from, new_from), new_from, last, (*new.values(),))
        self._note(part.to_dict())
        return part

    def _note(self, read: object) -> None:
        match read:
            case {"transcript": str(name), "own_from": int(first), "last": int(last), **rest}:
                self._ranges[name] = max(self._ranges.get(name, (0, 0)), (first, last), key=_end)
                self._turns.update(str(rest.get("turns", "")).split())


def _end(span: tuple[int, int]) -> int:
    return span[1]


def _turn(transcript: str, step: Step) -> str:
    """Only a time stamp tells a copied turn from the same words typed in another session."""
    return _hash(step.at or (transcript, step.number), step.text)[:10]


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()
