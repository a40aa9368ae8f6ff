"""Put to a person what only a person can decide, and never ask the same thing twice.

Every review leaves a record that repeats why the entry was held. A question's reason names the
other skill, so those records are the memory of "keep both".
"""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from skillbook.curation.refine import facts, pairs
from skillbook.curation.refine.sweep import REQUEST, Sweep
from skillbook.domain.ids import new_id, now
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.record import Record
from skillbook.domain.result import Result
from skillbook.domain.standing import in_force
from skillbook.errors import EmbedderError
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft

MOST_WAITING = 20


class Question(NamedTuple):
    operation: dict[str, Any]
    skill: CatalogEntry
    near: CatalogEntry | None
    reason: str

    @property
    def about(self) -> set[str]:
        return {entry.skill.id for entry in (self.skill, self.near) if entry}


def ask(sweep: Sweep, fresh: Collection[str] | None) -> None:
    """A skill is in one question at a time, so that they can be answered in any order."""
    draft = sweep.desk.draft
    _withdraw_moot(sweep)
    busy = {key for entry in draft.inbox.values() for key in (entry.skill, entry.near)}
    room = MOST_WAITING - len(_waiting(draft))
    for question in _questions(sweep, fresh) if room > 0 else ():
        if busy & question.about or _is_answered(draft, question):
            continue
        _hold(sweep, question)
        busy |= question.about
        if not (room := room - 1):
            break
    if room <= 0:
        sweep.notes.append(f"{MOST_WAITING} proposals wait for review; answer some to get more.")


def kept_both(draft: Draft, one: CatalogEntry, other: CatalogEntry) -> bool:
    """A person has seen the two side by side, or has parted them after they were combined."""

    def names(entry: CatalogEntry, rival: CatalogEntry) -> bool:
        ids = (rival.skill.id, *rival.standing.absorbed)
        return any(
            key in _why_held(record) or key in record.get("releases", ())
            for record in _records(draft, entry)
            for key in ids
        )

    return names(one, other) or names(other, one)


def _questions(sweep: Sweep, fresh: Collection[str] | None) -> Iterator[Question]:
    draft = sweep.desk.draft
    entries = list(filter(facts.is_managed, facts.current(draft)))
    fresh = {entry.skill.id for entry in entries} if fresh is None else fresh
    for pair in pairs.contradictions(entries, fresh):
        # Between equals, the later lesson is the likelier correction.
        weak, strong = sorted(pair, key=lambda e: (*_strength(e), facts.arrival(draft, e)))
        reason = (
            f"{weak.skill.id} seems to contradict {strong.skill.id}; approve to archive "
            f"{weak.skill.id}, or dismiss to keep both"
        )
        yield Question({"op": "archive", "skill": weak.skill.id}, weak, strong, reason)
    for entry in filter(facts.is_managed, draft.entries()):
        skill = entry.skill
        if skill.state == "live" and facts.is_expired(skill) and _only_a_person_may(draft, entry):
            reason = f"it held until {skill.valid_until}; approve to archive it, or dismiss"
            yield Question({"op": "archive", "skill": skill.id}, entry, None, reason)
    try:
        near = pairs.near_duplicates(entries, fresh, sweep.desk.vectors())
    except EmbedderError as error:
        sweep.notes.append(f"Near-duplicates were not looked for: {error}")
        return
    for cosine, *alike in near:
        weak, strong = sorted(alike, key=lambda e: (*_strength(e), len(e.skill.body)))
        ids = [strong.skill.id, weak.skill.id]
        reason = (
            f"{ids[1]} is close to {ids[0]} (cosine {cosine:.2f}), as a rewording or a correction "
            f"would be; approve to keep only {ids[0]}, with the evidence of both, or dismiss to "
            "keep both"
        )
        if not weak.skill.pinned:
            yield Question({"op": "combine", "skills": ids}, strong, weak, reason)


def _strength(entry: CatalogEntry) -> tuple[tuple[bool, bool, bool], float]:
    return facts.protection(entry), entry.skill.effectiveness


def _only_a_person_may(draft: Draft, entry: CatalogEntry) -> bool:
    return not entry.skill.pinned and facts.is_spared(draft, entry)


def _hold(sweep: Sweep, question: Question) -> None:
    draft, skill = sweep.desk.draft, question.skill.skill
    entry = InboxEntry(
        id=new_id("chg"),
        reason=question.reason,
        near=question.near.skill.id if question.near else None,
        at=now(),
        actor=str(REQUEST.author),
        delta=draft.id,
        source=REQUEST.source,
        version=skill.version,
        operation=question.operation,
    )
    draft.hold(entry)
    sweep.results.append(Result(entry.operation["op"], "held", entry.id, entry.reason, skill.name))


def _withdraw_moot(sweep: Sweep) -> None:
    """Its skills have gone or changed, or another clone has asked the same."""
    draft, asked = sweep.desk.draft, []
    for entry in _waiting(draft):
        ids = [key for key in (entry.skill, entry.near) if key]
        skills = [draft.entry(key) for key in ids if draft.exists(key)]
        live = [skill for skill in skills if skill.skill.state == "live"]
        if len(live) == len(ids) and live[0].skill.version == entry.version and {*ids} not in asked:
            question = Question(entry.operation, live[0], live[1] if entry.near else None, "")
            if (entry.near or facts.is_expired(live[0].skill)) and not _is_answered(
                draft, question
            ):
                asked.append({*ids})
                continue
        draft.release(entry)
        draft.record(entry.skill, "review", REQUEST.author, entry=entry.id, verdict="withdrawn")
        sweep.results.append(Result("dismiss", "applied", entry.id, "it no longer applies"))


def _waiting(draft: Draft) -> list[InboxEntry]:
    return [entry for entry in draft.inbox.values() if entry.actor == str(REQUEST.author)]


def _is_answered(draft: Draft, question: Question) -> bool:
    if question.near:
        return kept_both(draft, question.skill, question.near)
    asked = f"held until {question.skill.skill.valid_until}"
    return any(asked in _why_held(record) for record in _records(draft, question.skill))


def _records(draft: Draft, entry: CatalogEntry) -> list[Record]:
    return [
        *in_force(draft.ledger.records(entry.skill.id)),
        *draft.ledger.inherited(entry.skill.id),
    ]


def _why_held(record: Record) -> str:
    """Undoing a pass dismisses its questions, but answers none."""
    undone = record.get("reason", "").startswith("undo of dlt-")
    return "" if undone else str(record.get("held_because", ""))
