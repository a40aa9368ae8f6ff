"""After a merge, make counters, folders and the inbox agree with the records again."""

from skillbook.curation.context import WriteContext
from skillbook.curation.sync.duplicates import combine_merged_duplicates
from skillbook.domain.change import TOPICS
from skillbook.domain.result import Result
from skillbook.store.catalog import CatalogEntry
from skillbook.store.change_log import log_of, pack_folder
from skillbook.store.draft import Draft
from skillbook.store.file_plan import counter_lines
from skillbook.text.plural import count


def reconcile(context: WriteContext, *, on_trunk: bool, thorough: bool = True) -> list[Result]:
    """In the middle of a rebase it is not `thorough`: each later commit would conflict with it."""
    draft = context.draft
    results = [
        Result("settle", "applied", entry.skill.id, mismatch, entry.skill.name)
        for entry in draft.catalog.entries.values()
        if entry.derived.has_origin and (mismatch := _mismatch(draft, entry, on_trunk))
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
        results += (*_file_unmerged_records(draft), *_pack_progress(draft))
    return results + combine_merged_duplicates(context)


def _mismatch(draft: Draft, entry: CatalogEntry, on_trunk: bool) -> str | None:
    skill = entry.skill
    if any(copy.state != skill.state for copy in draft.catalog.copies[skill.id]):
        return f"its records say that it is {skill.state}"
    stale = skill.state == "live" and counter_lines(entry.written) != counter_lines(skill)
    if on_trunk and stale and skill.id not in draft.ledger.unmerged:
        return f"its records add up to +{skill.helpful} -{skill.harmful}, {skill.status}"
    return None


def _file_unmerged_records(draft: Draft) -> list[Result]:
    draft.folds_unmerged = True
    results = []
    for skill_id, records in draft.ledger.unmerged.items():
        draft.touch(skill_id)
        new = len({r.id for r in records} - {r.id for r in draft.ledger.filed(skill_id)})
        entry = draft.catalog.entries.get(skill_id)
        reason = f"it has {count(new, 'new record')}"
        results.append(
            Result("fold", "applied", skill_id, reason, entry.skill.name if entry else None)
        )
    return results


def _pack_progress(draft: Draft) -> list[Result]:
    """Pack the files of each key that has many. For the trunk only."""
    results = []
    for topic in TOPICS:
        log = log_of(draft, topic)
        for folder in log.folders():
            if packed := pack_folder(log, folder, draft.changes):
                reason = f"{len(packed):,} of its files in {topic}/ were packed into one"
                results.append(Result("compact", "applied", packed[0].key, reason))
    return results
