"""Add up a skill's records into its counters, status and state."""

from collections.abc import Iterable
from typing import NamedTuple

from skillbook.domain.policy import Policy
from skillbook.domain.record import Record, in_order
from skillbook.domain.skill import State, Status

# What a skill inherits from one that was combined into it.
EVIDENCE_KINDS = frozenset({"vote", "adjust", "origin", "recurrence"})
_TEXT_FIELDS = frozenset({"body", "description", "frontmatter"})
_NOT_WRITTEN_BY_ITS_ACTOR = frozenset({"learned", "imported", "refined"})


class DerivedState(NamedTuple):
    has_origin: bool = False
    helpful: int = 0
    harmful: int = 0
    helpful_tasks: int = 0
    harmful_since_review: int = 0
    vouched_for: bool = False
    """A person wrote or approved the text as it is now."""
    written_by_person: bool = False
    most_words: int = 0
    """The longest that the text has been since a person last saw it."""
    rejections: tuple[str, ...] = ()
    """IDs of the reject records that no restore names."""
    ever_rejected: bool = False
    archivals: tuple[str, ...] = ()
    absorbed: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    mistakes: tuple[str, ...] = ()
    closed_entries: tuple[str, ...] = ()
    last_folder: str = ""
    """The folder that it was last live in, if it has ever left."""
    withdrawn: bool = False
    """`undo` took back the verdict that made it of an inbox entry, so it has no folder."""

    def status(self, policy: Policy) -> Status:
        if self.harmful > self.helpful and self.harmful_since_review >= policy.dispute_after:
            return "disputed"
        if self.vouched_for or self.helpful_tasks >= policy.verify_after:
            return "verified"
        return "candidate"

    def state(self, policy: Policy, *, pinned: bool, found: State) -> State:
        """Where the skill belongs, which after a merge may not be where it was `found`."""
        # A rejection beats a live folder, which a second squash merge can bring back.
        if self.rejections or (found == "rejected" and not self.ever_rejected):
            return "rejected"
        if self.archivals or (found == "archived" and not self.last_folder):
            return "archived"
        only_flagged = pinned or self.written_by_person or policy.review == "all"
        return "archived" if self.status(policy) == "disputed" and not only_flagged else "live"


def in_force(records: Iterable[Record]) -> list[Record]:
    """Records in order, less those that were retracted by a retraction that is itself in force."""
    ordered = in_order(records)
    retractors: dict[str, list[str]] = {}
    for record in ordered:
        if record.kind == "retract":
            for target in record.get("targets", ()):
                retractors.setdefault(str(target), []).append(record.id)

    def stands(record_id: str, chain: tuple[str, ...] = ()) -> bool:
        others = (other for other in retractors.get(record_id, ()) if other not in chain)
        return not any(stands(other, (*chain, record_id)) for other in others)

    return [record for record in ordered if stands(record.id)] if retractors else ordered


def counted_votes(records: Iterable[Record]) -> list[Record]:
    """Of one voter's votes for one task the latest counts; with no task, each does."""
    latest: dict[object, Record] = {}
    for record in records:
        if record.kind == "vote":
            task = record.get("task")
            latest[(record.actor, task) if task else record.id] = record
    return list(latest.values())


def absorbed_by(records: Iterable[Record]) -> tuple[str, ...]:
    """The skills that were combined into this one and have not been restored since."""
    absorbed: dict[str, None] = {}
    for record in records:
        absorbed |= dict.fromkeys(map(str, record.get("absorbs", ())))
        for released in record.get("releases", ()):
            absorbed.pop(str(released), None)
    return tuple(absorbed)


def derive_state(own: Iterable[Record], inherited: Iterable[Record] = ()) -> DerivedState:
    """`inherited` are the records in force of the skills that were combined into this one."""
    own = list(own)
    active = in_force(own)
    inherited = [record for record in inherited if record.kind in EVIDENCE_KINDS]
    evidence = in_order([*active, *inherited]) if inherited else active
    helpful, harmful, helpful_tasks, harmful_since_review = _counts(evidence)
    # Most records are votes, which say nothing more.
    own, active, evidence = (
        [record for record in records if record.kind != "vote"]
        for records in (own, active, evidence)
    )
    lifted = {str(i) for r in active if r.kind == "restore" for i in r.get("lifts", ())}

    def unlifted(kind: str) -> tuple[str, ...]:
        return tuple(r.id for r in active if r.kind == kind and r.id not in lifted)

    vouched_for, written_by_person, most_words = _authorship(active)
    has_origin = any(r.kind == "origin" for r in active)
    return DerivedState(
        has_origin=has_origin,
        withdrawn=not has_origin and any(r.kind == "origin" for r in own),
        helpful=helpful,
        harmful=harmful,
        helpful_tasks=helpful_tasks,
        harmful_since_review=harmful_since_review,
        vouched_for=vouched_for,
        written_by_person=written_by_person,
        most_words=most_words,
        rejections=unlifted("reject"),
        ever_rejected=any(r.kind == "reject" for r in own),
        archivals=unlifted("archive"),
        absorbed=absorbed_by(active),
        aliases=tuple(r.get("text", "") for r in active if r.kind == "alias"),
        mistakes=tuple(dict.fromkeys(str(m) for r in evidence for m in r.get("mistakes", ()))),
        closed_entries=tuple(r.get("entry") for r in active if r.get("entry")),
        last_folder=next((r.get("path") for r in reversed(in_order(own)) if r.get("path")), ""),
    )


def _counts(records: list[Record]) -> tuple[int, int, int, int]:
    reviewed = max((r.at for r in records if r.kind in ("approve", "restore")), default="")
    # What helped before an agent rewrote it does not verify the new text.
    edits = (r for r in records if r.kind == "edit" and _rewrites(r) and not r.by_person)
    rewritten = max((record.at for record in edits), default="")
    helpful = harmful = harmful_since_review = 0
    tasks = set()
    for record in (*counted_votes(records), *(r for r in records if r.kind == "adjust")):
        if record.kind == "adjust":
            up, down = record.get("helpful", 0), record.get("harmful", 0)
        else:
            vote, task = record.details.get("vote"), record.details.get("task")
            up, down = vote == "helpful", vote == "harmful"
            if up and task and record.at > rewritten:
                tasks.add(task)
        helpful += up
        harmful += down
        harmful_since_review += down if record.at > reviewed else 0
    return max(helpful, 0), max(harmful, 0), len(tasks), harmful_since_review


def _authorship(records: list[Record]) -> tuple[bool, bool, int]:
    vouched_for = written_by_person = False
    most_words = 0
    for record in records:
        wrote = (
            record.kind == "origin" and record.get("source") not in _NOT_WRITTEN_BY_ITS_ACTOR
        ) or _rewrites(record)
        if wrote or record.kind == "approve":
            by_person = record.by_person and record.get("source") != "imported"
            vouched_for = by_person
            written_by_person |= wrote and by_person
            most_words = 0 if by_person else max(most_words, record.get("words", 0))
    return vouched_for, written_by_person, most_words


def _rewrites(record: Record) -> bool:
    return record.kind == "edit" and not _TEXT_FIELDS.isdisjoint(record.get("changes", ()))
