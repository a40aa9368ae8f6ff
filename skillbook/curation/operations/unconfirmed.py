"""Lessons that nobody stated and only one session shows.

Each waits in the inbox until a second session shows it or a person approves it, and then lapses.
"""

from collections.abc import Sequence
from datetime import timedelta

from skillbook.curation.context import WriteContext
from skillbook.domain.dates import today
from skillbook.domain.delta import RunLink
from skillbook.domain.holds import HoldReason
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.result import Result

REASON = HoldReason(
    "unconfirmed", "only one session suggests it, so it waits for a second one or for your approval"
)
_DAYS_TO_WAIT = 90


def is_unconfirmed(runs: Sequence[RunLink]) -> bool:
    inferred = all(run.basis in ("implied", "observed") for run in runs)
    return inferred and len({run.key for run in runs}) == 1


def lapse_date() -> str:
    return (today() + timedelta(_DAYS_TO_WAIT)).isoformat()


def take_out(context: WriteContext, entry: InboxEntry, runs: Sequence[RunLink]) -> list[RunLink]:
    """Take an entry out of the inbox to propose it again. Returns its runs and the new ones."""
    context.release(entry)
    earlier = map(RunLink.model_validate, entry.operation.get("runs", ()))
    return list({run.key: run for run in (*earlier, *runs)}.values())


def drop_lapsed(context: WriteContext) -> list[Result]:
    """They leave no tombstone, so a later session can suggest them again."""
    results = []
    for entry in context.draft.inbox.values():
        if entry.lapses and entry.lapses < today().isoformat():
            context.draft.release(entry)
            context.draft.record(entry.skill, "review", entry=entry.id, verdict="lapsed")
            results.append(Result("dismiss", "applied", entry.id, "no second session showed it"))
    return results
