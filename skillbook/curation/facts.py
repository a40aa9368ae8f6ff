"""Read from a skill's records when it came, who protects it, and whether it may be removed."""

from datetime import datetime, timedelta
from typing import Literal

from skillbook.domain.dates import today
from skillbook.domain.derived_state import in_force
from skillbook.domain.ids import now, timestamp
from skillbook.domain.naming import clip
from skillbook.domain.record import Record, RecordKind
from skillbook.domain.skill import Skill
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft
from skillbook.store.runs import read_run_notes

TRIAL_DAYS = 7
TRIAL_RUNS = 100


def records_of(draft: Draft, entry: CatalogEntry, *kinds: RecordKind) -> list[Record]:
    return [r for r in in_force(draft.ledger.records(entry.skill.id)) if r.kind in kinds]


def why_rejected(draft: Draft, skill_id: str) -> str:
    """The reason given for its latest rejection, cut to fit in a message. It may be empty."""
    rejections = [r for r in in_force(draft.ledger.records(skill_id)) if r.kind == "reject"]
    return clip(rejections[-1].get("reason", ""), 300) if rejections else ""


def was_declined(draft: Draft, skill_id: str, field: Literal["when", "stop"]) -> bool:
    """Whether a proposal for the field was refused, or the field was set and then taken back."""
    return any(
        (record.kind == "review" and field in record.get("proposed", ()))
        or field in record.get("changes", ())
        for record in draft.ledger.records(skill_id)
    )


def is_managed(entry: CatalogEntry) -> bool:
    """False for a file that `skillbook commit` has not taken in yet, which nothing may move."""
    return bool(entry.written.id) and entry.derived.has_origin


def is_expired(skill: Skill) -> bool:
    return (skill.valid_until or "9999") < today().isoformat()


def current(draft: Draft) -> list[CatalogEntry]:
    """The live skills that have not expired, with every vote of this write counted."""
    for skill_id in filter(draft.exists, draft.touched):
        draft.entry(skill_id, recount=True)
    return [e for e in draft.entries() if e.skill.state == "live" and not is_expired(e.skill)]


def is_protected(draft: Draft, entry: CatalogEntry) -> bool:
    """A person has pinned it, made it stop calls, written it or brought it back."""
    if entry.skill.pinned or entry.skill.stop or entry.derived.written_by_person:
        return True
    return bool(entry.derived.last_folder) and any(
        record.by_person for record in records_of(draft, entry, "restore")
    )


def protection(entry: CatalogEntry) -> tuple[bool, bool, bool]:
    """Of two skills, the one for which this is greater stays."""
    return entry.skill.pinned, entry.derived.written_by_person, entry.derived.vouched_for


def arrival(draft: Draft, entry: CatalogEntry) -> str:
    return next((record.at for record in records_of(draft, entry, "origin")), "")


def trial_start(draft: Draft, ignoring: str | None = None) -> str:
    """A lesson that arrived before this has had its chance, in days or in runs."""
    notes = read_run_notes(draft.catalog).values()
    runs = sorted(str(note.get("at", "")) for note in notes if note.get("delta") != ignoring)
    by_days = datetime.fromisoformat(now()) - timedelta(days=TRIAL_DAYS)
    by_runs = runs[-TRIAL_RUNS] if len(runs) >= TRIAL_RUNS else ""
    return max(timestamp(by_days), by_runs)
