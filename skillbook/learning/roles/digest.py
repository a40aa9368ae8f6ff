"""What a model is shown of a session.

It gets all that the person typed, what the agent had just done, and mistakes with their cures.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from skillbook.domain.run import Step
from skillbook.learning.builtin.failures import has_failed, is_mistake
from skillbook.learning.roles.excerpt import Excerpt, call_line, quoted, step_line
from skillbook.learning.traces.shell import commands_in, only_looks
from skillbook.learning.traces.text import clipped

_SAID, _CALL, _ERROR = 280, 160, 400
"""Characters shown of the agent's last message, of a call, and of an error."""
_STEPS_TO_CURE = 12
_TRIES_SHOWN = 3
_MOST_MISTAKES = 10
_ONLY_ACKNOWLEDGES = re.compile(
    r"(?i)(?:[\W\d_]|\b(?:ahead|continue|cool|go|great|hello|hi|lgtm|nice|ok|okay|please|proceed"
    r"|sure|thank you|thanks|thx|y|yeah|yep|yes)\b)*"
)


def digests_of(steps: Sequence[Step], new_from: int, room: int) -> list[Excerpt]:
    """The steps from number `new_from` on, in as many digests of `room` characters as they take.

    There are none if the person only said such things as "thanks", and no mistake was made.
    """
    turns = [i for i, step in enumerate(steps) if step.kind == "user" and step.number >= new_from]
    groups = list(_mistakes(steps, new_from))
    if groups or not all(_ONLY_ACKNOWLEDGES.fullmatch(steps[i].text) for i in turns):
        groups += (_turn(steps, index, room * 3 // 4) for index in turns)
    pages: list[dict[int, str]] = []
    for group in sorted(groups, key=max):
        if not pages or sum(map(len, (pages[-1] | group).values())) > room:
            pages.append({})
        pages[-1] |= _longer(group, pages[-1])
    return [
        Excerpt(
            "\n".join(page[index] for index in sorted(page)),
            {steps[index].number: steps[index] for index in page},
        )
        for page in pages
    ]


def _longer(group: dict[int, str], page: dict[int, str]) -> dict[int, str]:
    """A call can be both a mistake and what the agent had just done."""
    return {index: max(line, page.get(index, ""), key=len) for index, line in group.items()}


def _turn(steps: Sequence[Step], index: int, room: int) -> dict[int, str]:
    """The person's words, after the agent's last call and its last message."""
    turn = steps[index]
    lines = {index: step_line(turn.number, turn, False, room)}
    if turn.via in ("queued", "interrupt"):
        lines[index] += " (typed while the agent was working)"
    since_last_turn = takewhile(lambda i: steps[i].kind != "user", range(index - 1, -1, -1))
    latest = {steps[i].kind: i for i in sorted(since_last_turn)}
    if (said := latest.get("assistant")) is not None:
        lines[said] = step_line(steps[said].number, steps[said], False, _SAID)
    if (call := latest.get("tool")) is not None:
        refused = turn.via == "rejection" and call == index - 1
        lines[call] = _call(steps[call]) + " was stopped by the user" * refused
    return lines


def _mistakes(steps: Sequence[Step], new_from: int) -> Iterator[dict[int, str]]:
    """Each kind of mistake once, with the tries that followed it up to one that worked."""
    seen: set[str] = set()
    for index, step in enumerate(steps):
        if step.kind != "tool" or step.number < new_from - _STEPS_TO_CURE or not is_mistake(step):
            continue
        kind, tries = re.sub(r"\d+", "", step.result or "")[-200:], _tries_after(steps, index)
        if kind in seen or not tries or steps[tries[-1]].number < new_from:
            continue
        seen.add(kind)
        failure = f"{_call(step)} FAILED {quoted(clipped(step.result or '', _ERROR))}"
        verdicts = {i: " FAILED" if has_failed(steps[i]) else " worked" for i in tries}
        yield {index: failure} | {i: _call(steps[i]) + verdict for i, verdict in verdicts.items()}
        if len(seen) == _MOST_MISTAKES:
            return


def _tries_after(steps: Sequence[Step], index: int) -> list[int]:
    """The next calls of the same tool, up to one that works. Empty if none does."""
    failed, tries = steps[index], []
    programs = _programs(failed)
    for later in range(index + 1, min(index + 1 + _STEPS_TO_CURE, len(steps))):
        step = steps[later]
        if step.tool != failed.tool or step.result is None or (programs and not _programs(step)):
            continue
        tries.append(later)
        if not has_failed(step) and (not programs or programs & _programs(step)):
            return tries[-_TRIES_SHOWN:]
    # Another program may have done the job.
    tries = tries[: _TRIES_SHOWN - 1]
    return [] if all(has_failed(steps[later]) for later in tries) else tries


def _programs(step: Step) -> set[str]:
    """Those that do something, since looking around cures nothing."""
    return {c.plain[0] for c in commands_in(step) if c.plain and not only_looks(c)}


def _call(step: Step) -> str:
    return call_line(step.number, step, _CALL)
