"""After files have met, make the book agree with its records again."""

from skillbook.curation.desk import Desk
from skillbook.curation.progress_upkeep import compact
from skillbook.curation.sharing.twins import reconcile_twins
from skillbook.domain.result import Result
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft
from skillbook.store.file_plan import counter_lines


def reconcile(desk: Desk, *, on_trunk: bool, thorough: bool = True) -> list[Result]:
    """In the middle of a rebase it is not `thorough`: each later commit would conflict with it."""
    draft = desk.draft
    results = [
        Result("settle", "applied", entry.skill.id, fault, entry.skill.name)
        for entry in draft.catalog.entries.values()
        if entry.standing.has_origin and (fault := _fault(draft, entry, on_trunk))
    ]
    for result in results:
        draft.touch(result.id or "")
    if not thorough:
        return results
    for path, waiting in draft.catalog.inbox_files.items():
        if waiting.id not in draft.catalog.inbox:
            draft.changes.delete(path)
            results.append(Result("settle", "applied", waiting.id, "it was reviewed already"))
    if on_trunk:
        results += (*_fold(draft), *compact(draft))
    return results + reconcile_twins(desk)


def _fault(draft: Draft, entry: CatalogEntry, on_trunk: bool) -> str | None:
    skill = entry.skill
    if any(copy.state != skill.state for copy in draft.catalog.copies[skill.id]):
        return f"its records say that it is {skill.state}"
    stale = skill.state == "live" and counter_lines(entry.written) != counter_lines(skill)
    if on_trunk and stale and skill.id not in draft.ledger.unmerged:
        return f"its records add up to +{skill.helpful} -{skill.harmful}, {skill.status}"
    return None


def _fold(draft: Draft) -> list[Result]:
    draft.folds_unmerged = True
    results = []
    for skill_id, records in draft.ledger.unmerged.items():
        draft.touch(skill_id)
        new = len({r.id for r in records} - {r.id for r in draft.ledger.filed(skill_id)})
        entry = draft.catalog.entries.get(skill_id)
        reason = f"{new} new record{'s' * (new != 1)}"
        results.append(
            Result("fold", "applied", skill_id, reason, entry.skill.name if entry else None)
        )
    return results
