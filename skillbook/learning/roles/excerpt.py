"""A run as numbered lines for a prompt, cut to fit around its errors and the user's words."""

import json
import re
from typing import NamedTuple

from skillbook.domain.run import Run, Step
from skillbook.learning.builtin.failures import has_failed
from skillbook.learning.traces.shell import command_line
from skillbook.learning.traces.text import clipped

_CORRECTS = re.compile(
    r"(?i)^\W*(?:no|nope|stop|wait|actually|wrong)\b|\b(?:don'?t|do not|never|always|instead"
    r"|prefer|rather|not what|i said|i told|should(?:n't| not| have)|from now on)\b"
)
_SHORTEST_STEP = 240
_LINE_OVERHEAD = 40  # Room for the note of a gap before each line.


class Excerpt(NamedTuple):
    text: str
    steps: dict[int, Step]
    """The steps that it shows, by number: the only ones that a lesson may cite."""


def quoted(text: str) -> str:
    """On one line and in quotes, so that no text can pass for a step or end the trace."""
    return json.dumps(text, ensure_ascii=False).replace("</", "<\\/")


def excerpt_of(run: Run, characters: int) -> Excerpt:
    steps = dict(enumerate(run.steps, 1))
    failed = {n for n, step in steps.items() if step.kind == "tool" and has_failed(step)}
    lines = {n: step_line(n, step, n in failed, characters) for n, step in steps.items()}
    if sum(map(len, lines.values())) + len(lines) > characters:
        lines = _most_telling(steps, failed, characters)
    parts, last = [], 0
    for number in sorted(lines):
        parts += [_gap(number - last - 1), lines[number]]
        last = number
    parts.append(_gap(len(steps) - last))
    return Excerpt("\n".join(filter(None, parts)), {number: steps[number] for number in lines})


def _most_telling(steps: dict[int, Step], failed: set[int], room: int) -> dict[int, str]:
    said = {number for number, step in steps.items() if step.kind == "user"}
    corrections = {number for number in said if _CORRECTS.search(steps[number].text)}
    vital = {1, len(steps), *corrections, *_first_of_each_error(steps, failed)}
    ends = {1, len(steps)}
    tiers = (ends, corrections, vital, _around(vital), said, _around(failed), set(steps))
    lines: dict[int, str] = {}
    generous = max(_SHORTEST_STEP, min(room // 3 // len(vital), room // 10))
    sparing = max(_SHORTEST_STEP, room // 2 // len(steps))
    for tier in tiers:
        for number in sorted(tier & steps.keys() - lines.keys()):
            limit = generous if number in vital else sparing
            line = step_line(number, steps[number], number in failed, limit)
            if (cost := len(line) + _LINE_OVERHEAD) <= room:
                lines[number], room = line, room - cost
    return lines


def _around(numbers: set[int]) -> set[int]:
    """What comes before an error or a correction is its cause, and what follows is its cure."""
    return {number + offset for number in numbers for offset in (-1, 0, 1, 2)}


def _first_of_each_error(steps: dict[int, Step], failed: set[int]) -> set[int]:
    """So that one error, met fifty times, does not crowd out the others."""
    latest_first = sorted(failed, reverse=True)
    return {*{re.sub(r"\d+", "", steps[n].result or "")[-200:]: n for n in latest_first}.values()}


def step_line(number: int, step: Step, failed: bool, limit: int) -> str:
    if step.kind != "tool":
        speaker = "user" if step.kind == "user" else "agent"
        return f"{number}. {speaker}: {quoted(clipped(step.text, limit))}"
    call = call_line(number, step, limit)
    if step.result is None:
        return f"{call} has no result"
    return f"{call} {'FAILED' if failed else 'gave'} {quoted(clipped(step.result, limit))}"


def call_line(number: int, step: Step, limit: int) -> str:
    tool = re.sub(r"[^\w.()-]", "_", step.tool[:80])
    given = f" {quoted(clipped(arguments_text(step), limit))}" if step.arguments else ""
    return f"{number}. {tool}{given}"


def arguments_text(step: Step) -> str:
    return command_line(step) or json.dumps(step.arguments, ensure_ascii=False, default=str)


def _gap(count: int) -> str:
    return f"({count} step{'s' * (count > 1)} left out)" if count else ""
