"""Combine the skills that two branches each added for the same lesson."""

from collections.abc import Iterator

from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.curation.facts import records_of
from skillbook.curation.operations.combining import absorb, keepers_first, may_absorb
from skillbook.curation.operations.lifecycle import restore
from skillbook.domain.actor import Actor, Audience
from skillbook.domain.delta import Restore
from skillbook.domain.result import Result
from skillbook.domain.wording import wording_key
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft


def combine_merged_duplicates(context: WriteContext) -> list[Result]:
    """A tombstone absorbs the live skills that repeat it. Every clone makes the same choice."""
    draft, results = context.draft, list(_break_circles(context))
    groups: dict[str, list[str]] = {}
    for entry in draft.entries():
        if entry.derived.has_origin and entry.skill.state != "archived":
            for key in _keys(entry):
                groups.setdefault(key, []).append(entry.skill.id)
    for ids in (ids for ids in groups.values() if len(ids) > 1):
        entries = keepers_first(draft, map(draft.entry, ids))
        entries.sort(key=lambda entry: entry.skill.state != "rejected")
        for place, entry in enumerate(entries):
            earlier = (draft.entry(other.skill.id) for other in entries[:place])
            if kept := next((other for other in earlier if _absorbs(draft, other, entry)), None):
                what = "the tombstone" if kept.skill.state == "rejected" else "the skill"
                reason = f"it repeats {what} {kept.skill.id}, which now has its evidence"
                absorb(context, kept, [entry], WriteRequest(draft.actor), "added on two branches")
                results.append(
                    Result("combine", "applied", entry.skill.id, reason, entry.skill.name)
                )
    return results


def _keys(entry: CatalogEntry) -> set[str]:
    skill, derived = entry.skill, entry.derived
    aliases = derived.aliases if skill.state == "rejected" else ()
    wordings = {wording_key(text) for text in (skill.lesson.text, *aliases) if text}
    # Someone who reworded a learned lesson may have changed what it advises.
    as_learned = skill.state == "rejected" or not (derived.vouched_for or skill.supersedes)
    return wordings | {f"\0{mistake}" for mistake in derived.mistakes if as_learned}


def _absorbs(draft: Draft, kept: CatalogEntry, duplicate: CatalogEntry) -> bool:
    if duplicate.skill.state != "live" or kept.skill.state == "archived":
        return False
    if kept.skill.state == "live":
        return may_absorb(draft, kept, duplicate)
    restored = max((record.at for record in records_of(draft, duplicate, "restore")), default="")
    rejected = max((record.at for record in records_of(draft, kept, "reject")), default="~")
    return Audience.of(kept.skill).overlaps(Audience.of(duplicate.skill)) and restored < rejected


def _break_circles(context: WriteContext) -> Iterator[Result]:
    """Two branches that combine a pair in opposite directions would archive both."""
    draft = context.draft
    for entry in draft.entries():
        skill_id = entry.skill.id
        if entry.derived.absorbed and _circle(draft, skill_id)[:1] == [skill_id]:
            person = Actor(draft.actor.name, is_agent=False)
            op = Restore(skill=skill_id, reason="two branches each combined one into the other")
            yield restore(context, op, WriteRequest(person))


def _circle(draft: Draft, start: str) -> list[str]:
    chain = [start]
    while draft.exists(chain[-1]) and (entry := draft.entry(chain[-1])).skill.state == "archived":
        archivals = (
            r for r in records_of(draft, entry, "archive") if r.id in entry.derived.archivals
        )
        into = next(filter(None, (record.get("into") for record in archivals)), None)
        if into is None or into in chain:
            return sorted(chain) if into == start else []
        chain.append(into)
    return []
