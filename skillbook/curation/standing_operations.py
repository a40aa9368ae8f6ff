"""The operations that leave a skill's text alone: vote, archive, reject and restore."""

from skillbook.curation.desk import Desk, Request
from skillbook.domain.actor import Actor
from skillbook.domain.delta import Archive, Reject, Restore, Vote
from skillbook.domain.result import Outcome, Result
from skillbook.domain.standing import counted_votes, in_force
from skillbook.errors import InvalidError
from skillbook.store.catalog import CatalogEntry


def vote(desk: Desk, op: Vote, request: Request) -> Result:
    entry = desk.target(op.skill)
    if entry.skill.state == "rejected":
        return _result(op, "blocked", entry, f"{entry.skill.id} was rejected, so it takes no votes")
    voter = Actor(op.agent, is_agent=True) if op.agent else request.author
    if op.task:
        latest = _latest_votes(desk, entry.skill.id)
        if latest.get((str(voter), op.task)) == op.vote:
            return _result(op, "duplicate", entry, "this voter has cast this vote for this task")
        latest[str(voter), op.task] = op.vote
    desk.draft.record(entry.skill.id, "vote", voter, vote=op.vote, task=op.task, reason=op.reason)
    return _result(op, "applied", entry)


def remove(desk: Desk, op: Archive | Reject, request: Request) -> Result:
    entry = desk.target(op.skill)
    if entry.skill.state == "rejected" or (op.op == "archive" and entry.standing.archivals):
        return _result(op, "duplicate", entry, f"it is {entry.skill.state} already")
    if request.author.is_agent and not request.reviewed:
        return desk.hold(op, request, f"an agent asks to {op.op} it", entry.skill.id)
    # A rejection is the act of the person who approves it.
    path = entry.folder if entry.written.state == "live" else None
    desk.draft.record(entry.skill.id, op.op, reason=op.reason, path=path)
    desk.changed(entry.skill.id)
    return _result(op, "applied", entry)


def restore(desk: Desk, op: Restore, request: Request) -> Result:
    if request.author.is_agent:
        raise InvalidError("only a person can restore a skill; ask one")
    entry = desk.target(op.skill)
    skill, standing = entry.skill, entry.standing
    if skill.state == "live" and skill.status != "disputed":
        return _result(op, "duplicate", entry, "it is live already")
    lifts = [*standing.rejections, *standing.archivals]
    if skill.state == "rejected" and not lifts:
        # Its folder was put among the tombstones by hand, so there is no record to name yet.
        lifts.append(desk.draft.record(skill.id, "reject", reason="moved by hand").id)
    home = None if standing.home else desk.draft.layout.default_folder(skill)
    desk.draft.record(skill.id, "restore", lifts=lifts, reason=op.reason, path=home)
    for record in desk.draft.ledger.records(skill.id):
        if record.id in lifts and record.get("into"):
            desk.draft.record(record.get("into"), "split", releases=[skill.id])
    desk.changed(skill.id)
    return _result(op, "applied", entry)


def _latest_votes(desk: Desk, skill_id: str) -> dict[tuple[str, str], str]:
    if skill_id not in desk.latest_votes:
        votes = counted_votes(in_force(desk.draft.ledger.records(skill_id)))
        desk.latest_votes[skill_id] = {(v.actor, v.get("task")): v.get("vote") for v in votes}
    return desk.latest_votes[skill_id]


def _result(
    op: Vote | Archive | Reject | Restore,
    outcome: Outcome,
    entry: CatalogEntry,
    reason: str | None = None,
) -> Result:
    return Result(op.op, outcome, entry.skill.id, reason, entry.skill.name)
