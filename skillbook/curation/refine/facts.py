"""What a skill's records say about whether `refine` may touch it."""

from datetime import datetime, timedelta

from skillbook.domain.dates import today
from skillbook.domain.ids import now
from skillbook.domain.record import Record
from skillbook.domain.skill import Skill
from skillbook.domain.standing import in_force
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft
from skillbook.store.runs import read_run_notes

TRIAL_DAYS = 7
TRIAL_RUNS = 100


def records_of(draft: Draft, entry: CatalogEntry, *kinds: str) -> list[Record]:
    return [r for r in in_force(draft.ledger.records(entry.skill.id)) if r.kind in kinds]


def is_managed(entry: CatalogEntry) -> bool:
    """A file that has not been through `skillbook commit` is nobody's to move."""
    return bool(entry.written.id) and entry.standing.has_origin


def is_expired(skill: Skill) -> bool:
    return (skill.valid_until or "9999") < today().isoformat()


def current(draft: Draft) -> list[CatalogEntry]:
    """The live skills that hold today or will, with every vote of this write counted."""
    for skill_id in filter(draft.exists, draft.touched):
        draft.entry(skill_id, recount=True)
    return [e for e in draft.entries() if e.skill.state == "live" and not is_expired(e.skill)]


def is_spared(draft: Draft, entry: CatalogEntry) -> bool:
    """A person has pinned it, written it or brought it back."""
    if entry.skill.pinned or entry.standing.persons_own:
        return True
    return bool(entry.standing.home) and any(
        record.by_person for record in records_of(draft, entry, "restore")
    )


def protection(entry: CatalogEntry) -> tuple[bool, bool, bool]:
    """Of two skills, the one for which this is greater stays."""
    return entry.skill.pinned, entry.standing.persons_own, entry.standing.vouched_for


def arrival(draft: Draft, entry: CatalogEntry) -> str:
    return next((record.at for record in records_of(draft, entry, "origin")), "")


def trial_start(draft: Draft, ignoring: str | None = None) -> str:
    """A lesson that arrived before this has had its chance, in days or in runs."""
    notes = read_run_notes(draft.catalog).values()
    runs = sorted(str(note.get("at", "")) for note in notes if note.get("delta") != ignoring)
    by_days = datetime.fromisoformat(now()) - timedelta(days=TRIAL_DAYS)
    by_runs = runs[-TRIAL_RUNS] if len(runs) >= TRIAL_RUNS else ""
    return max(by_days.strftime("%Y-%m-%dT%H:%M:%S.%fZ"), by_runs)
