"""Turn a counter or a status that was edited by hand into a record, since records decide both."""

from skillbook.domain.derived_state import derive_state, in_force
from skillbook.domain.record import EDITED_BY_HAND
from skillbook.domain.skill import Skill
from skillbook.store.draft import Draft
from skillbook.store.worktree import HandEdit


def record_counters(draft: Draft, old: Skill, edit: HandEdit, *, reworded: bool) -> str | None:
    """Returns what the person who made the edit should know."""
    written, stated = edit.written, edit.text.metadata
    # A line that was deleted, or holds no number, is no edit of the count.
    typed = {
        key: getattr(written, key)
        for key in ("helpful", "harmful")
        if str(stated.get(key, "")).strip().isdecimal()
        and getattr(written, key) != getattr(old, key)
    }
    vouches = written.status == "verified" != old.status
    if draft.actor.is_agent:
        note = "only votes can change the counters and status, not an edit by an agent"
        return note if typed or vouches else None
    if vouches:
        draft.record(old.id, "approve")
    if typed and reworded and all(count < getattr(old, key) for key, count in typed.items()):
        # An editor that was open during a vote saves the counters that it loaded.
        return "its counters stay, as they look out of date; to lower one, edit nothing else"
    moves = {key: count - _recorded(draft, old, key) for key, count in typed.items()}
    if not any(moves.values()):
        return None
    draft.record(
        old.id,
        "adjust",
        reason=EDITED_BY_HAND,
        helpful=moves.get("helpful"),
        harmful=moves.get("harmful"),
    )
    return "the book recorded " + " and ".join(
        f"{key} {move:+}" for key, move in moves.items() if move
    )


def _recorded(draft: Draft, old: Skill, key: str) -> int:
    """What the line ought to have said. Votes that it could not show yet count on top of it."""
    filed = draft.ledger.filed(old.id)
    derived = derive_state(filed, draft.ledger.inherited(old.id, filed_only=True))
    shown = {record.id for record in filed}
    earlier_edits = sum(
        record.get(key, 0)
        for record in in_force(draft.ledger.records(old.id))
        if record.kind == "adjust"
        and record.get("reason") == EDITED_BY_HAND
        and record.id not in shown
    )
    return int(getattr(derived if derived.has_origin else old, key) + earlier_edits)
