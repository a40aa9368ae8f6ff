"""Record what a session's tool calls showed about the lessons that it was given."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.curation.gate.proposal import Verdict
from skillbook.curation.operations.apply import apply_all
from skillbook.curation.operations.inbox import hold
from skillbook.domain.delta import Update, operation_dict
from skillbook.domain.delta_parsing import parse_operation
from skillbook.domain.derived_state import counted_votes, in_force
from skillbook.domain.holds import HoldReason
from skillbook.domain.record import Record
from skillbook.domain.result import Result
from skillbook.domain.skill import Skill
from skillbook.domain.triggers import Trigger

ObservedVote = Literal["helpful", "harmful"]
Recorded = tuple[dict[str, Any], Result]
"""An operation as the report shows it, and its result."""

_REASONS = {
    "helpful": "it was shown, and a call then followed it and worked",
    "harmful": "it was shown for a call, and the next try followed it and failed",
}
_WHY_STOP = "an agent was shown this lesson and made the mistake anyway; approve to deny such calls"
_TOOLS_TASK = "task-"
"""How the ID starts that the MCP server gives to a task, since it is not told the session's."""


@dataclass(slots=True)
class Observation:
    """What became of one lesson in one session."""

    vote: ObservedVote | None = None
    ignored: Trigger | None = None
    """The trigger of a mistake that was made although the lesson had been shown."""
    stopped: int = 0
    """Calls that were denied and not sent again."""


@dataclass(frozen=True, slots=True)
class Observations:
    """`learn` takes this beside the session's run, and writes both in one commit."""

    task: str
    by_skill: dict[str, Observation]
    started: str = ""
    ended: str = ""
    voted_on: frozenset[str] = frozenset()
    """The skills that the agent named to the tools that vote."""
    operations: tuple[dict[str, Any], ...] = ()
    """What the tools of a Python agent's task were asked to write."""

    def tools_vote(self, context: WriteContext, skill_id: str) -> Record | None:
        """A vote that this agent cast over MCP while the session ran."""
        for vote in counted_votes(_own_records(context, skill_id)):
            if (
                vote.get("task", "").startswith(_TOOLS_TASK)
                and self.started <= vote.at <= self.ended
            ):
                return vote
        return None


def record_observations(write: WriteContext, seen: Observations) -> Iterator[Recorded]:
    """Only what is new, so a resumed session can be observed again from its start."""
    for op in seen.operations:
        yield op, apply_all(write, [parse_operation(op)], WriteRequest(write.draft.actor))[0]
    for skill_id, observation in seen.by_skill.items():
        context = write.holder(skill_id)
        if not context.draft.exists(skill_id):
            continue
        entry = context.draft.entry(skill_id)
        if entry.skill.state != "live" or not entry.written.id:
            continue
        skill = context.target(skill_id).skill
        earlier = [r for r in _own_records(context, skill.id) if r.get("task") == seen.task]
        if observation.vote:
            yield from _vote(context, seen, skill, observation.vote, earlier)
        stopped = sum(record.get("times", 1) for record in earlier if record.kind == "stopped")
        if (times := observation.stopped - stopped) > 0:
            context.draft.record(skill.id, "stopped", task=seen.task, times=times)
            yield _recorded("stopped", skill)
        if observation.ignored and all(record.kind != "ignored" for record in earlier):
            yield from _ignored(context, seen.task, skill, observation.ignored)


def _vote(
    context: WriteContext,
    seen: Observations,
    skill: Skill,
    vote: ObservedVote,
    earlier: list[Record],
) -> Iterator[Recorded]:
    """The word of the person, the agent or a model counts before what the calls suggest."""
    draft, cast = context.draft, counted_votes(earlier)
    if seen.voted_on & {skill.id, skill.name} or seen.tools_vote(context, skill.id):
        if ours := [r.id for r in earlier if r.kind == "vote" and r.get("observed")]:
            draft.record(skill.id, "retract", targets=ours, reason="the agent has voted itself")
            yield _recorded("retract", skill)
    elif all(record.get("observed") and record.get("vote") != vote for record in cast):
        reason = _REASONS[vote]
        draft.record(skill.id, "vote", vote=vote, task=seen.task, observed=True, reason=reason)
        yield _recorded("vote", skill, vote=vote, task=seen.task, reason=reason)


def _ignored(
    context: WriteContext, task: str, skill: Skill, trigger: Trigger
) -> Iterator[Recorded]:
    """A stop is proposed once for a skill, so a person who declines is not asked again."""
    asked = any(r.get("proposed_stop") for r in in_force(context.draft.ledger.records(skill.id)))
    asked |= skill.layer != context.store.layer  # An included skill cannot be changed.
    proposes = not (asked or skill.stop or "error" in trigger)
    context.draft.record(skill.id, "ignored", task=task, proposed_stop=proposes or None)
    yield _recorded("ignored", skill)
    if proposes:
        # A stop never acts on a derived trigger, so that one is written down.
        op = Update(skill=skill.id, stop=True, when=None if skill.when else [trigger])
        verdict = Verdict.held(HoldReason("agent-limit", _WHY_STOP))
        request = WriteRequest(context.draft.actor, source="learned")
        yield operation_dict(op), hold(context, op, request, verdict, skill.id)


def _own_records(context: WriteContext, skill_id: str) -> list[Record]:
    records = in_force(context.draft.ledger.records(skill_id))
    return [record for record in records if record.actor == str(context.draft.actor)]


def _recorded(op: str, skill: Skill, **fields: str) -> Recorded:
    return {"op": op, "skill": skill.id, **fields}, Result(op, "applied", skill.id, name=skill.name)
