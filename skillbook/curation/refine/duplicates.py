"""Combine skills whose wording agrees. The one that stays inherits the others' evidence."""

from skillbook.curation.refine import facts
from skillbook.curation.refine.questions import kept_both
from skillbook.curation.refine.sweep import REQUEST, Sweep
from skillbook.curation.text_operations import absorb
from skillbook.domain.actor import Audience
from skillbook.domain.naming import generate_description
from skillbook.domain.wording import wording_key
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft

_NAMING_KEYS = ("name", "description", "metadata")


def combine_duplicates(sweep: Sweep) -> None:
    draft = sweep.desk.draft
    groups: dict[object, list[CatalogEntry]] = {}
    for entry in filter(facts.is_managed, facts.current(draft)):
        skill = entry.skill
        wording = wording_key(skill.lesson.text or skill.description)
        key = (wording, Audience.of(skill), skill.valid_from, skill.valid_until)
        groups.setdefault(key, []).append(entry)
    for group in (group for group in groups.values() if len(group) > 1):
        # Votes play no part, so that clones which have counted different ones keep the same skill.
        group.sort(key=lambda entry: (facts.arrival(draft, entry), entry.skill.id))
        kept, *others = sorted(group, key=facts.protection, reverse=True)
        twins = [e for e in others if _adds_nothing(draft, e, kept) and sweep.may_change_one()]
        if twins:
            absorb(sweep.desk, kept, twins, REQUEST, "their wording agrees")
        for twin in twins:
            reason = f"it has the wording of {kept.skill.id}, which now has its evidence"
            sweep.report("combine", twin, reason)


def _adds_nothing(draft: Draft, twin: CatalogEntry, kept: CatalogEntry) -> bool:
    """A twin that has anything of its own is left for a person to compare."""
    skill = twin.skill
    adopted = any(r.get("source") == "adopted" for r in facts.records_of(draft, twin, "origin"))
    if skill.pinned or adopted or facts.records_of(draft, twin, "restore"):
        return False
    descriptions = (generate_description(skill.lesson, skill.tags), kept.skill.description)
    return (
        wording_key(skill.description) in map(wording_key, descriptions)
        and _extras(draft, twin).items() <= _extras(draft, kept).items()
        and not kept_both(draft, twin, kept)
    )


def _extras(draft: Draft, entry: CatalogEntry) -> dict[str, object]:
    """Its bundled files, and frontmatter that an agent's client may act on."""
    paths = (path for path in draft.layout.files_in(entry.folder) if path != entry.written.path)
    files = {path.removeprefix(entry.folder): draft.layout.read(path) for path in paths}
    front = draft.text(entry).front
    return {**files, **{key: front[key] for key in front if key not in _NAMING_KEYS}}
