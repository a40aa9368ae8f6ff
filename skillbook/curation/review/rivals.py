"""Find the two lessons between which a person chooses, when one seems to replace the other."""

from typing import NamedTuple

from skillbook.curation import facts
from skillbook.curation.gate.gate import BESIDE_LIVE
from skillbook.curation.operations.inbox import preview
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.skill import Skill
from skillbook.store.draft import Draft


class Rivals(NamedTuple):
    new: Skill
    old: Skill


def rivals_in(draft: Draft, entry: InboxEntry) -> Rivals | None:
    """None unless approving the entry as it is would decide between two lessons."""
    if not (BESIDE_LIVE & {*entry.hold_codes} and entry.near and draft.exists(entry.near)):
        return None
    near = draft.entry(entry.near)
    if near.skill.state != "live":
        return None
    if entry.operation["op"] != "archive":
        proposed = preview(draft, entry)[1]
        return Rivals(proposed, near.skill) if proposed else None
    # A question of `refine`, about two that are both live.
    if not draft.exists(entry.skill) or (other := draft.entry(entry.skill)).skill.state != "live":
        return None
    old, new = sorted((other, near), key=lambda each: facts.arrival(draft, each))
    return Rivals(new.skill, old.skill)
