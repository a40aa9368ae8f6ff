"""One lesson under two IDs, because two branches each added it, becomes one skill."""

from collections.abc import Iterator

from skillbook.curation.desk import Desk, Request
from skillbook.curation.standing_operations import restore
from skillbook.curation.text_operations import absorb
from skillbook.domain.actor import Actor, Audience
from skillbook.domain.delta import Restore
from skillbook.domain.record import Record
from skillbook.domain.result import Result
from skillbook.domain.standing import in_force
from skillbook.domain.wording import wording_key
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft


def reconcile_twins(desk: Desk) -> list[Result]:
    """A tombstone takes in its live twins; among live twins the oldest does, on every clone."""
    draft, results = desk.draft, list(_break_circles(desk))
    groups: dict[str, list[str]] = {}
    for entry in draft.entries():
        if entry.standing.has_origin and entry.skill.state != "archived":
            for key in _keys(entry):
                groups.setdefault(key, []).append(entry.skill.id)
    for ids in (ids for ids in groups.values() if len(ids) > 1):
        entries = sorted(map(draft.entry, ids), key=lambda entry: _seniority(draft, entry))
        for place, twin in enumerate(entries):
            elders = (draft.entry(elder.skill.id) for elder in entries[:place])
            if kept := next((elder for elder in elders if _gives_way(draft, twin, elder)), None):
                what = "the tombstone" if kept.skill.state == "rejected" else "the skill"
                reason = f"it repeats {what} {kept.skill.id}, which now has its evidence"
                absorb(desk, kept, [twin], Request(draft.actor), "added on two branches")
                results.append(Result("combine", "applied", twin.skill.id, reason, twin.skill.name))
    return results


def _keys(entry: CatalogEntry) -> set[str]:
    skill, standing = entry.skill, entry.standing
    aliases = standing.aliases if skill.state == "rejected" else ()
    wordings = {wording_key(text) for text in (skill.lesson.text, *aliases) if text}
    # Someone who reworded a learned lesson may have changed what it advises.
    as_learned = skill.state == "rejected" or not (standing.vouched_for or skill.supersedes)
    return wordings | {f"\0{mistake}" for mistake in standing.mistakes if as_learned}


def _seniority(draft: Draft, entry: CatalogEntry) -> tuple[bool, str, str]:
    origins = _records(draft, entry, "origin")
    return entry.skill.state != "rejected", origins[0].at if origins else "", entry.skill.id


def _gives_way(draft: Draft, twin: CatalogEntry, elder: CatalogEntry) -> bool:
    if twin.skill.state != "live" or elder.skill.state == "archived":
        return False
    restored = max((record.at for record in _records(draft, twin, "restore")), default="")
    audiences = Audience.of(elder.skill), Audience.of(twin.skill)
    if elder.skill.state == "rejected":
        rejected = max((record.at for record in _records(draft, elder, "reject")), default="~")
        return audiences[0].overlaps(audiences[1]) and restored < rejected
    # Copies that a repository had before it became a book are there on purpose.
    adopted = any(record.get("source") == "adopted" for record in _records(draft, twin, "origin"))
    terms = [(e.skill.valid_from, e.skill.valid_until, _bundle(draft, e)) for e in (twin, elder)]
    return audiences[0] == audiences[1] and terms[0] == terms[1] and not (restored or adopted)


def _break_circles(desk: Desk) -> Iterator[Result]:
    """Two branches that combine a pair in opposite directions would archive both."""
    draft = desk.draft
    for entry in draft.entries():
        skill_id = entry.skill.id
        if entry.standing.absorbed and _circle(draft, skill_id)[:1] == [skill_id]:
            person = Actor(draft.actor.name, is_agent=False)
            op = Restore(skill=skill_id, reason="two branches each combined one into the other")
            yield restore(desk, op, Request(person))


def _circle(draft: Draft, start: str) -> list[str]:
    chain = [start]
    while draft.exists(chain[-1]) and (entry := draft.entry(chain[-1])).skill.state == "archived":
        archivals = (
            r for r in _records(draft, entry, "archive") if r.id in entry.standing.archivals
        )
        into = next(filter(None, (record.get("into") for record in archivals)), None)
        if into is None or into in chain:
            return sorted(chain) if into == start else []
        chain.append(into)
    return []


def _records(draft: Draft, entry: CatalogEntry, kind: str) -> list[Record]:
    return [r for r in in_force(draft.ledger.records(entry.skill.id)) if r.kind == kind]


def _bundle(draft: Draft, entry: CatalogEntry) -> dict[str, bytes | None]:
    paths = (path for path in draft.layout.files_in(entry.folder) if path != entry.written.path)
    return {path.removeprefix(entry.folder): draft.layout.read(path) for path in paths}
