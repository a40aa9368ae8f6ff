"""A session's events as calls with their results, and as a run to learn from."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from skillbook.domain.run import LOGGED_SESSION, Run, Step
from skillbook.domain.triggers import Trigger

if TYPE_CHECKING:
    from skillbook.delivery.session import Event


@dataclass(slots=True)
class CallAttempt:
    """`began` and `ended` are places among the session's events."""

    subagent: str
    key: str
    step: Step
    paths: list[str]
    began: int
    ended: int = sys.maxsize
    fired: dict[str, Trigger] = field(default_factory=dict)
    shown: set[str] = field(default_factory=set)
    """The lessons that were shown for this call."""
    shown_before: set[str] = field(default_factory=set)
    """Those that it fired and that the agent could have heeded."""
    stopped_by: set[str] = field(default_factory=set)
    had: tuple[str, ...] = ()
    """All the lessons that the agent had been shown when it sent the call."""


def attempts_in(events: Sequence["Event"]) -> list[CallAttempt]:
    attempts: list[CallAttempt] = []
    latest: dict[tuple[str, str], CallAttempt] = {}
    had: dict[str, dict[str, CallAttempt | None]] = {}
    """By subagent: each lesson that it has, and the call that first brought it."""
    brought_by: list[tuple[CallAttempt, str, CallAttempt | None]] = []
    for place, event in enumerate(events):
        kind, name = event["kind"], (event["in"], event.get("call", ""))
        attempt, lessons = latest.get(name), had.setdefault(event["in"], {})
        if kind == "call" or (kind == "result" and (not attempt or attempt.ended < place)):
            step = Step("tool", tool=event["tool"], arguments=event["arguments"])
            attempt = latest[name] = CallAttempt(*name, step, event["paths"], place)
            attempt.had = tuple(id for id, by in lessons.items() if not by or by.ended < place)
            attempts.append(attempt)
            brought_by += ((attempt, id, lessons[id]) for id in event["fired"] if id in lessons)
        if kind == "start":
            lessons.clear()
        elif kind == "shown":
            had[event["in"]] = dict.fromkeys(event["lessons"], attempt) | lessons
        if attempt:
            _add(attempt, event, place)
    for attempt, lesson, source in brought_by:
        # A call that was sent beside the one that brought the lesson could not heed it.
        if not (source and attempt.began < source.ended < sys.maxsize):
            attempt.shown_before.add(lesson)
    return attempts


def run_of(session: str, events: Sequence["Event"], agent: str) -> Run | None:
    """For an agent that keeps no transcript. A denied call never ran, so it is left out."""
    steps = {
        attempt.began: attempt.step for attempt in attempts_in(events) if not attempt.stopped_by
    }
    for place, event in enumerate(events):
        if event["kind"] == "prompt" and not event["in"]:  # A subagent's brief is no one's word.
            steps[place] = Step("user", event["text"], at=str(event["time"]))
    numbered = tuple(replace(steps[at], number=n) for n, at in enumerate(sorted(steps), 1))
    task = next((step.text for step in numbered if step.kind == "user"), "")
    return Run(session, task, format=LOGGED_SESSION, agent=agent, steps=numbered) if steps else None


def _add(attempt: CallAttempt, event: "Event", place: int) -> None:
    attempt.fired |= event.get("fired", {})
    if event["kind"] == "result":
        attempt.step = replace(attempt.step, result=event["output"], failed=event["failed"])
        attempt.ended = place
    elif event["kind"] == "stopped":
        attempt.stopped_by, attempt.ended = set(event["lessons"]), place
    elif event["kind"] == "shown":
        attempt.shown.update(event["lessons"])
