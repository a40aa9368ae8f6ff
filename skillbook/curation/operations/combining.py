"""Combine skills, and decide which duplicates `refine` and `merge` may combine unasked."""

from collections.abc import Iterable, Iterator, Sequence

from skillbook.curation import facts
from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.domain.actor import Audience
from skillbook.domain.derived_state import in_force
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.naming import clip, generate_description
from skillbook.domain.skill import Skill
from skillbook.domain.wording import wording_key
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft
from skillbook.text.specifics import dropped_specifics

_NAMING_KEYS = ("name", "description", "metadata")


def absorb(
    context: WriteContext,
    kept: CatalogEntry,
    others: list[CatalogEntry],
    request: WriteRequest,
    reason: str | None,
) -> None:
    """The kept skill inherits the others' evidence, and they go to the archive."""
    absorbs = [other.skill.id for other in others]
    context.draft.record(kept.skill.id, "combine", request.author, absorbs=absorbs, reason=reason)
    context.reindex(kept.skill.id)
    for other in others:
        context.draft.record(
            other.skill.id,
            "archive",
            request.author,
            path=other.folder,
            cause="combined",
            into=kept.skill.id,
        )
        context.reindex(other.skill.id)


def keepers_first(draft: Draft, duplicates: Iterable[CatalogEntry]) -> list[CatalogEntry]:
    """Votes play no part, so that clones which have counted different ones keep the same skill."""
    oldest_first = sorted(duplicates, key=lambda e: (facts.arrival(draft, e), e.skill.id))
    return sorted(oldest_first, key=facts.protection, reverse=True)


def may_absorb(draft: Draft, kept: CatalogEntry, duplicate: CatalogEntry) -> bool:
    """For two live skills with one lesson. If the second has anything of its own, both stay."""
    skill, other = duplicate.skill, kept.skill
    sources = {record.get("source") for record in facts.records_of(draft, duplicate, "origin")}
    # Copies that a repository had before it became a book are there on purpose.
    if skill.pinned or "adopted" in sources or facts.records_of(draft, duplicate, "restore"):
        return False
    descriptions = (generate_description(skill.lesson, skill.tags), other.description)
    return (
        Audience.of(skill) == Audience.of(other)
        and (skill.valid_from, skill.valid_until) == (other.valid_from, other.valid_until)
        and (
            "learned" in sources or wording_key(skill.description) in map(wording_key, descriptions)
        )
        and all(trigger in other.when for trigger in skill.when)
        and skill.stop <= other.stop
        and extras(draft, duplicate).items() <= extras(draft, kept).items()
        and not kept_both(draft, duplicate, kept)
    )


def kept_both(draft: Draft, one: CatalogEntry, other: CatalogEntry) -> bool:
    """A person has seen the two side by side, or has parted them after they were combined."""
    return any(
        was_asked_about(draft, entry, (rival.skill.id, *rival.derived.absorbed))
        for entry, rival in ((one, other), (other, one))
    )


def was_asked_about(draft: Draft, entry: CatalogEntry, subjects: Sequence[str]) -> bool:
    """Whether a review of the skill named one of these IDs or dates, or a split released one."""
    ledger, skill_id = draft.ledger, entry.skill.id
    for record in (*in_force(ledger.records(skill_id)), *ledger.inherited(skill_id)):
        # Undoing a pass of `refine` dismisses its questions, but answers none.
        undone = record.made_by_undo
        asked = "" if undone else str(record.get("held_because", ""))
        if any(subject in asked or subject in record.get("releases", ()) for subject in subjects):
            return True
    return False


def losses(draft: Draft, entries: list[CatalogEntry], combined: Skill) -> Iterator[str]:
    """What the skills had and the combined one lacks. The first of them is the one that stays."""
    if dropped := dropped_specifics((e.skill.lesson.text for e in entries), combined.lesson.text):
        yield "its text lacks " + clip(", ".join(f"`{each}`" for each in dropped), 300)
    for other in entries[1:]:
        skill = other.skill
        own = [name for name in extras(draft, other) if name not in extras(draft, entries[0])]
        own += ["pin"] * (skill.pinned > combined.pinned)
        own += ["triggers"] * any(trigger not in combined.when for trigger in skill.when)
        if own:
            yield f"{skill.id} takes its {clip(', '.join(own), 300)} to the archive"


def dropped_by(draft: Draft, entry: InboxEntry) -> list[str]:
    """What a waiting combine would lose of its skills, as they are now."""
    skills = [draft.entry(key).skill for key in entry.operation["skills"] if draft.exists(key)]
    return dropped_specifics((s.lesson.text for s in skills), entry.operation.get("content", ""))


def extras(draft: Draft, entry: CatalogEntry) -> dict[str, object]:
    """Its bundled files, and frontmatter that an agent's client may act on."""
    paths = (path for path in draft.layout.files_in(entry.folder) if path != entry.written.path)
    files = {path.removeprefix(entry.folder): draft.layout.read(path) for path in paths}
    front = draft.text(entry).front
    return {**files, **{key: front[key] for key in front if key not in _NAMING_KEYS}}
