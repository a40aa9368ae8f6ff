"""`book.sessions`: a long task's progress, and the text from which an agent resumes it."""

import builtins
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from skillbook.domain.change import Change
from skillbook.domain.ids import new_id
from skillbook.domain.naming import clip
from skillbook.domain.result import DeltaResult
from skillbook.errors import InvalidError
from skillbook.progress import inputs
from skillbook.progress.collection import Details, EventCollection
from skillbook.progress.features import Feature, Features
from skillbook.progress.inputs import Texts
from skillbook.progress.worktrees import is_elsewhere, note_worktree

if TYPE_CHECKING:
    from skillbook.curation.writer import Writer


STATUSES = {
    "active": ("in-progress", "running", "open"),
    "paused": ("blocked",),
    "completed": ("complete", "done", "finished"),
    "failed": ("abandoned",),
}
LISTS = ("completed", "in_progress", "next", "blocked")
MOST_CHARACTERS = 4000

# Items of a list, and characters of an item: the first pair that fits is used.
_DETAIL_LEVELS = ((50, 600), (20, 300), (10, 200), (5, 120), (3, 80))


class Blocked(NamedTuple):
    item: str
    reason: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Session:
    id: str
    status: str
    summary: str
    completed: tuple[str, ...]
    in_progress: tuple[str, ...]
    next: tuple[str, ...]
    blocked: tuple[Blocked, ...]
    namespace: str | None
    started_at: str
    updated_at: str
    updated_by: str

    @property
    def is_open(self) -> bool:
        return self.status in ("active", "paused")

    @property
    def items(self) -> tuple[str, ...]:
        return (*self.completed, *self.in_progress, *self.next, *(b.item for b in self.blocked))

    def to_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__slots__}
        lists = {name: list(fields[name]) for name in LISTS}
        return fields | lists | {"blocked": [blocked._asdict() for blocked in self.blocked]}


class _ListItem(NamedTuple):
    text: str
    list: str
    reason: str


def _replay(history: list[Change]) -> Session | None:
    """An item is on the list that the latest change to name it put it on."""
    changes = [change for change in history if change.op in ("start", "update")]
    if not changes:
        return None
    items: dict[str, _ListItem] = {}
    summary, status = "", "active"
    for change in changes:
        summary, status = change.get("summary", summary), change.get("status", status)
        for text in change.get("drop", ()):
            items.pop(text.casefold(), None)
        for name in LISTS:
            for text in change.get(name, ()):
                _move(items, text, name, change.get(name)[text] if name == "blocked" else "")
    on = {name: [item for item in items.values() if item.list == name] for name in LISTS}
    return Session(
        id=changes[0].key,
        status=status,
        summary=summary,
        completed=tuple(item.text for item in on["completed"]),
        in_progress=tuple(item.text for item in on["in_progress"]),
        next=tuple(item.text for item in on["next"]),
        blocked=tuple(Blocked(item.text, item.reason) for item in on["blocked"]),
        namespace=changes[0].get("namespace"),
        started_at=changes[0].at,
        updated_at=changes[-1].at,
        updated_by=changes[-1].actor,
    )


def _move(items: dict[str, _ListItem], text: str, name: str, reason: str) -> None:
    """It joins the end of a list, and keeps its place if it is on that list already."""
    key = text.casefold()
    old = items.get(key, _ListItem(text, name, ""))
    if old.list != name:
        del items[key]
    items[key] = _ListItem(old.text, name, reason or (old.reason if old.list == name else ""))


@dataclass(frozen=True, slots=True)
class Resume:
    session: Session
    features: tuple[Feature, ...]
    """The session's features that are not completed."""
    others: tuple[str, ...]
    """The IDs of the other unfinished sessions."""

    @property
    def text(self) -> str:
        """For a prompt. It says what it leaves out."""
        texts = (self._text(most, width) for most, width in _DETAIL_LEVELS)
        fitting = (text for text in texts if len(text) <= MOST_CHARACTERS)
        return next(fitting, None) or self._text(*_DETAIL_LEVELS[-1])[:MOST_CHARACTERS]

    def to_dict(self) -> dict[str, Any]:
        return {
            "session": self.session.to_dict(),
            "features": [feature.to_dict() for feature in self.features],
            "others": list(self.others),
            "text": self.text,
        }

    def _text(self, most: int, width: int) -> str:
        session = self.session
        blocked = [f"{item} ({reason})" if reason else item for item, reason in session.blocked]
        lists = {
            "In progress": session.in_progress,
            "Next": session.next,
            "Blocked": blocked,
            "Features to finish": [_feature_line(feature) for feature in self.features],
            "Completed, latest first": session.completed[::-1],
            "Other unfinished sessions": self.others,
        }
        when = session.updated_at[:16].replace("T", " ")
        lines = [
            f'Session "{session.id}" is {session.status}. These are its notes, last changed on '
            f"{when} UTC by {clip(session.updated_by, 80)}.",
            *([f"Summary: {clip(session.summary, width * 4)}"] if session.summary else []),
            *(f"Resume with: {clip(step, width)}" for step in self._first_step()),
        ]
        for title, items in lists.items():
            lines += _section(title, items, most, width)
        return "\n".join(lines)

    def _first_step(self) -> list[str]:
        features = [_feature_line(f) for f in self.features if f.status != "blocked"]
        steps = [*self.session.in_progress, *self.session.next, *features]
        return steps[:1] if self.session.is_open else []


def _section(title: str, items: Sequence[str], most: int, width: int) -> list[str]:
    shown = [f"- {clip(item, width)}" for item in items[:most]]
    more = [f"- and {len(items) - most:,} more"] if len(items) > most else []
    return [f"{title}:", *shown, *more] if items else []


def _feature_line(feature: Feature) -> str:
    steps = "; ".join(
        f"{number}. {step.text}{' (failed)' if step.passed is False else ''}"
        for number, step in feature.open_steps
    )
    line = f"{feature.id} ({feature.status}): {clip(feature.description, 120)}"
    return f"{line} [steps to pass: {steps}]" if steps else line


class Sessions:
    def __init__(self, writer: "Writer") -> None:
        self._collection = EventCollection(writer, "sessions", "session", _replay, self._latest)

    def start(
        self,
        id: str | None = None,
        *,
        completed: Texts = (),
        in_progress: Texts = (),
        next: Texts = (),
        blocked: Texts | Mapping[str, str] = (),
        summary: str | None = None,
    ) -> DeltaResult:
        """Begin a session, or make an old one active again. Without an ID, one is generated."""
        return self.update(
            new_id("ses") if id is None else id,
            completed=completed,
            in_progress=in_progress,
            next=next,
            blocked=blocked,
            summary=summary,
            status="active",
            create=True,
        )

    def update(
        self,
        id: str,
        *,
        completed: Texts = (),
        in_progress: Texts = (),
        next: Texts = (),
        blocked: Texts | Mapping[str, str] = (),
        drop: Texts = (),
        summary: str | None = None,
        status: str | None = None,
        create: bool = False,
    ) -> DeltaResult:
        """Move items to these lists; the rest stay. `blocked` may map each item to its reason."""

        def given() -> Details:
            lists = {"completed": completed, "in_progress": in_progress, "next": next, "drop": drop}
            details: Details = {name: inputs.lines(name, items) for name, items in lists.items()}
            details["blocked"] = _reasons(blocked)
            details["status"] = status and inputs.status(status, STATUSES)
            said = {} if summary is None else {"summary": inputs.text("the summary", summary)}
            return said | {name: value for name, value in details.items() if value}

        def check(old: Session | None, details: Details) -> str:
            if not (old or create):
                raise self._collection.missing(id)
            _check_items(old, details)
            return "update" if old else "start"

        written, writer = (
            self._collection.write("update", id, given, check),
            self._collection.writer,
        )
        if written.id and written.results[0].outcome in ("applied", "duplicate"):
            note_worktree(writer.store, written.id, by_agent=writer.actor().is_agent)
        return written

    def get(self, id: str) -> Session:
        return self._collection.get(id)

    def list(self, status: str | None = None) -> builtins.list[Session]:
        """The one that changed last comes first."""
        wanted = status and inputs.status(status, STATUSES)
        sessions = [s for s in self._collection.all() if not wanted or s.status == wanted]
        return sorted(sessions, key=lambda session: session.updated_at, reverse=True)

    def resume(self, id: str | None = None, *, folder: Path | None = None) -> Resume | None:
        """The remaining work. With no ID, of the latest active session or else paused one.

        An agent is offered no work that belongs to another worktree than that of its `folder`.
        """
        unfinished = [session for session in self.list() if session.is_open]
        if (writer := self._collection.writer).actor().is_agent:
            here = folder or Path.cwd()
            unfinished = [s for s in unfinished if not is_elsewhere(writer.store, s.id, here)]
        unfinished.sort(key=lambda session: session.status != "active")
        if id is None and not unfinished:
            return None
        session = unfinished[0] if id is None else self.get(id)
        features = Features(self._collection.writer).list(session=session.id)
        return Resume(
            session,
            tuple(feature for feature in features if feature.status != "completed"),
            tuple(other.id for other in unfinished if other.id != session.id),
        )

    def _latest(self) -> str:
        """So that `resume` picks the session that was changed last, even by a slow clock."""
        return max((s.updated_at for s in self._collection.all() if s.is_open), default="")


def _reasons(blocked: Texts | Mapping[str, str]) -> dict[str, str]:
    if not isinstance(blocked, Mapping):
        return dict.fromkeys(inputs.lines("blocked", blocked), "")
    reasons = {
        inputs.line("blocked", k): inputs.line("a reason", v or "") for k, v in blocked.items()
    }
    return {item: reason for item, reason in reasons.items() if item}


def _check_items(old: Session | None, details: Details) -> None:
    placed: dict[str, str] = {}
    for name in (*LISTS, "drop"):
        for item in details.get(name, ()):
            if (other := placed.setdefault(item.casefold(), name)) != name:
                raise InvalidError(f"{item!r} is given for both {other} and {name}; choose one")
    known = {item.casefold() for item in old.items} if old else set()
    for item in details.get("drop", ()):
        if item.casefold() not in known:
            raise InvalidError(f"the session has no item {item!r} to drop; check its wording")
