"""Choose the few skills that a tool call or a prompt brings up. Hooks and the API share this."""

from skillbook.triggers.matching import fires, fires_on_prompt

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from skillbook.domain.triggers import Trigger
    from skillbook.triggers.call import ToolCall

MOST_SKILLS = 3


class Candidate:
    """As much of a skill as the choice needs. `own` is false if its triggers were derived."""

    def __init__(
        self, id: str, triggers: "list[Trigger]", own: bool, stop: bool = False, worth: float = 0
    ) -> None:
        self.id = id
        self.triggers = triggers
        self.own = own
        self.stop = stop
        self.worth = worth


class Firing:
    """A skill that fired, and the trigger of it that fits best."""

    def __init__(self, candidate: Candidate, trigger: "Trigger", too_late: bool) -> None:
        self.id = candidate.id
        self.trigger = trigger
        self.own = candidate.own
        self.stops = candidate.stop and candidate.own and can_stop(trigger) and not too_late
        exactness = sum(len(str(value).replace("*", "").split()) for value in trigger.values())
        self.rank = (
            (self.stops, "error" in trigger, candidate.own, exactness, candidate.worth),
            -len(candidate.triggers),  # A skill with few triggers is more about each of them.
            str(candidate.triggers),  # IDs are random, so they decide only between twins.
        )


def pick(
    candidates: "Iterable[Candidate]", event: "ToolCall | str", limit: int = MOST_SKILLS
) -> list[Firing]:
    """For a call or a prompt: stops first, then errors, own triggers, exact ones, and worth.

    A call that has an output or a result has already run, so nothing stops it.
    """
    too_late = isinstance(event, str) or bool(event.output) or event.failed is not None
    found = []
    for candidate in candidates:
        triggers = (t for t in candidate.triggers if _fires(t, event, candidate.own))
        if fired := [Firing(candidate, trigger, too_late) for trigger in triggers]:
            found.append(max(fired, key=lambda firing: firing.rank))
    found.sort(key=lambda firing: firing.id)
    return sorted(found, key=lambda firing: firing.rank, reverse=True)[:limit]


def can_stop(trigger: "Trigger") -> bool:
    return "command" in trigger or "edit" in trigger


def _fires(trigger: "Trigger", event: "ToolCall | str", own: bool) -> bool:
    if isinstance(event, str):
        return fires_on_prompt(trigger, event)
    # A derived one may be a mere name, which any listing of the code would hold.
    return fires(trigger, event) and (own or "error" not in trigger or event.looks_failed)
