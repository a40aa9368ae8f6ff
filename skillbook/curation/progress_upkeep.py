"""What `undo` and `merge` do for sessions, features and state."""

from skillbook.domain.change import TOPICS, in_force
from skillbook.domain.result import Result
from skillbook.store.change_log import log_of, pack_folder
from skillbook.store.draft import Draft


def undo_progress(draft: Draft, delta_id: str) -> list[Result]:
    """Replay leaves the delta out from now on. Later changes stand."""
    results = []
    for topic in TOPICS:
        log = log_of(draft, topic)
        for key, history in log.histories().items():
            if any(change.delta == delta_id for change in in_force(history)):
                log.add(draft, key, "undo", {"undoes": delta_id})
                results.append(Result("undo", "applied", key))
            elif any(change.delta == delta_id for change in history):
                results.append(Result("undo", "duplicate", key, "it is undone already"))
    return results


def compact(draft: Draft) -> list[Result]:
    """Pack the files of each key that has many. For the trunk only."""
    results = []
    for topic in TOPICS:
        log = log_of(draft, topic)
        for folder in log.folders():
            if packed := pack_folder(log, folder, draft.changes):
                reason = f"packed {len(packed):,} of its files in {topic}/"
                results.append(Result("compact", "applied", packed[0].key, reason))
    return results
