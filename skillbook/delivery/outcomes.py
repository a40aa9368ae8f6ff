"""Tell from a session's events which lessons were followed, ignored, or stopped a call."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from skillbook.delivery.attempts import CallAttempt, attempts_in
from skillbook.delivery.lesson_wording import advised_words, marks_mistake, words_in
from skillbook.delivery.named_tools import corrects, heeds, is_named_tool
from skillbook.domain.ids import timestamp
from skillbook.domain.skill import Skill
from skillbook.learning.builtin.failures import has_failed, is_mistake
from skillbook.learning.observations import Observation, Observations, ObservedVote
from skillbook.learning.traces.shell import acts, commands_in
from skillbook.learning.traces.transcript import is_skillbook_tool
from skillbook.text.shell import Command
from skillbook.triggers.commands import command_is
from skillbook.triggers.globs import glob_matches

if TYPE_CHECKING:
    from skillbook.delivery.session import Event

_NEXT_TRIES = 5
"""How many commands and edits later a try may come. Looking around does not count."""
_VOTING_TOOL = re.compile(r"(?:vote_skill|finish_task)$")


def observe(
    task: str, events: Sequence["Event"], skills: Iterable[Skill], ended: float
) -> Observations:
    """`ended` is the time, in seconds, up to which the session is known to have run."""
    by_id, attempts = {skill.id: skill for skill in skills}, attempts_in(events)
    acting = [a for a in attempts if a.fired or a.paths or _acting(a)]
    named = [a for a in attempts if is_named_tool(a) and not is_skillbook_tool(a.step.tool)]
    seen: dict[str, Observation] = {}
    heeded = set(_heeded(named, by_id))
    for attempt in acting:
        tries = named if is_named_tool(attempt) else acting
        for skill in (by_id[id] for id in attempt.fired if id in by_id):
            if (skill.id, attempt.began) not in heeded:
                later = [t for t in tries if t.began > attempt.began and _together(t, attempt)]
                _judge(seen.setdefault(skill.id, Observation()), skill, attempt, later)
    for id, _ in sorted(heeded):
        seen.setdefault(id, Observation()).vote = "helpful"
    voting = (a.step.arguments for a in attempts if _VOTING_TOOL.search(a.step.tool))
    voted = (str(given.get(key, "")) for given in voting for key in ("skill", "helpful", "harmful"))
    return Observations(
        task,
        {id: observation for id, observation in seen.items() if observation != Observation()},
        _moment(events[0]["time"] if events else ended),
        _moment(ended),
        frozenset(words_in(voted)),
    )


def _heeded(named: list[CallAttempt], by_id: dict[str, Skill]) -> Iterator[tuple[str, int]]:
    """Each lesson that a call followed, with that call's place, if the call worked."""
    for place, attempt in enumerate(named):
        if attempt.step.result is not None and not has_failed(attempt.step):
            earlier = [other for other in named[:place] if _together(other, attempt)]
            for skill in (by_id[id] for id in attempt.had if id in by_id):
                if heeds(skill, attempt, earlier):
                    yield skill.id, attempt.began


def _together(one: CallAttempt, other: CallAttempt) -> bool:
    return one.subagent == other.subagent


def _judge(seen: Observation, skill: Skill, attempt: CallAttempt, later: list[CallAttempt]) -> None:
    trigger, tries = attempt.fired[skill.id], later[:_NEXT_TRIES]
    if skill.id in attempt.stopped_by:
        if any(other.key == attempt.key for other in later):
            return  # The agent went ahead, and that call is judged in its turn.
        seen.stopped += 1
    elif skill.id in attempt.shown_before and marks_mistake(skill, trigger):
        seen.ignored = trigger
    elif skill.id in attempt.shown and tries and _repeats_error(skill, attempt, tries[0]):
        seen.ignored = seen.ignored or trigger
    if skill.id in attempt.shown | attempt.shown_before and seen.vote != "helpful":
        seen.vote = _vote(skill, attempt, tries) or seen.vote


def _repeats_error(skill: Skill, attempt: CallAttempt, other: CallAttempt) -> bool:
    both = all("error" in each.fired.get(skill.id, ()) for each in (attempt, other))
    return both and other.key == attempt.key


def _vote(skill: Skill, attempt: CallAttempt, tries: list[CallAttempt]) -> ObservedVote | None:
    following = [other for other in tries if _follows(skill, attempt, other)]
    if following and "error" in attempt.fired[skill.id]:
        # Where the lesson only prepares the ground, the first call sent again decides.
        again = [t for t in tries if t.key == attempt.key and t.began > following[0].began]
        following = again or following
    finished = [other for other in following if other.step.result is not None]
    same_error = [other for other in finished if "error" in other.fired.get(skill.id, ())]
    if any(other not in same_error and not has_failed(other.step) for other in finished):
        return "helpful"
    # A test that fails because the work is unfinished says nothing about the lesson.
    return "harmful" if same_error or any(is_mistake(other.step) for other in finished) else None


def _follows(skill: Skill, attempt: CallAttempt, other: CallAttempt) -> bool:
    trigger, fires_again = attempt.fired[skill.id], other.fired.get(skill.id)
    if other.key == attempt.key or (fires_again and marks_mistake(skill, fires_again)):
        return False
    if is_named_tool(attempt):
        return corrects(skill, attempt, other)
    if other.paths:
        # Once an edit has been made, the next one to that file need not be its correction.
        glob = str(trigger.get("edit", "")) if skill.id in attempt.stopped_by else ""
        return bool(glob) and any(glob_matches(glob, path) for path in other.paths)
    commands = _acting(other)
    correctable = "without" in trigger or ("with" in trigger and skill.id in attempt.stopped_by)
    words = str(trigger.get("command", "")) if correctable else ""
    if words and any(command_is(command, words) for command in commands):
        return True
    before = _acting(attempt)
    new = advised_words(skill) - words_in(word for c in before for word in (*c.env, *c.words))
    programs = {command.plain[0] for command in before}
    return any(
        new & words_in((*c.env, *c.words) if c.plain[0] in programs else (c.words[0], c.plain[0]))
        for c in commands
    )


def _acting(attempt: CallAttempt) -> list[Command]:
    return [command for command in commands_in(attempt.step) if acts(command)]


def _moment(seconds: float) -> str:
    return timestamp(datetime.fromtimestamp(seconds, UTC))
