"""Ask a person what only a person can decide, and never ask the same thing twice.

Every review leaves a record that repeats why the entry was held. A question's reason names the
other skill, so those records show that a person chose to keep both.
"""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from skillbook.curation import facts
from skillbook.curation.operations.combining import dropped_by, kept_both, was_asked_about
from skillbook.curation.refine import pairs
from skillbook.curation.refine.refine_pass import REFINE_REQUEST, RefinePass
from skillbook.domain.holds import HoldCode
from skillbook.domain.ids import new_id, now
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.result import Result
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft

MAX_WAITING = 20


class Question(NamedTuple):
    operation: dict[str, Any]
    skill: CatalogEntry
    near: CatalogEntry | None
    code: HoldCode
    reason: str

    @property
    def about(self) -> set[str]:
        return {entry.skill.id for entry in (self.skill, self.near) if entry}


def ask(refining: RefinePass, fresh: Collection[str] | None) -> None:
    """A skill is in one question at a time, so that they can be answered in any order."""
    draft = refining.context.draft
    _withdraw_outdated(refining)
    busy = {key for entry in draft.inbox.values() for key in _skills_in(entry)}
    room = MAX_WAITING - len(_waiting(draft))
    for question in _questions(refining, fresh) if room > 0 else ():
        if busy & question.about or _is_answered(draft, question.skill, question.near):
            continue
        hold(refining, question)
        busy |= question.about
        if not (room := room - 1):
            break
    if room <= 0:
        refining.notes.append(f"{MAX_WAITING} proposals wait for review; answer some to get more.")


def _questions(refining: RefinePass, fresh: Collection[str] | None) -> Iterator[Question]:
    draft = refining.context.draft
    entries = list(filter(facts.is_managed, facts.current(draft)))
    fresh = {entry.skill.id for entry in entries} if fresh is None else fresh
    for pair in pairs.contradictions(entries, fresh):
        # Between equals, the later lesson is the likelier correction.
        weak, strong = sorted(pair, key=lambda e: (*_strength(e), facts.arrival(draft, e)))
        reason = (
            f"{weak.skill.id} seems to contradict {strong.skill.id}; approve to archive "
            f"{weak.skill.id}, or dismiss to keep both"
        )
        yield Question(
            {"op": "archive", "skill": weak.skill.id}, weak, strong, "contradiction", reason
        )
    for entry in filter(facts.is_managed, draft.entries()):
        skill = entry.skill
        if skill.state == "live" and facts.is_expired(skill) and _only_a_person_may(draft, entry):
            reason = f"it expired after {skill.valid_until}; approve to archive it, or dismiss"
            yield Question({"op": "archive", "skill": skill.id}, entry, None, "expired", reason)
    near = pairs.near_duplicates(entries, fresh, refining.context.vectors())
    for cosine, *alike in near:
        weak, strong = sorted(alike, key=lambda e: (*_strength(e), len(e.skill.body)))
        ids = [strong.skill.id, weak.skill.id]
        reason = (
            f"{ids[1]} is close to {ids[0]} (cosine {cosine:.2f}), as a rewording or a correction "
            f"would be; approve to keep only {ids[0]}, with the evidence of both, or dismiss to "
            "keep both"
        )
        if not weak.skill.pinned:
            yield Question({"op": "combine", "skills": ids}, strong, weak, "near-duplicate", reason)


def _strength(entry: CatalogEntry) -> tuple[tuple[bool, bool, bool], float]:
    return facts.protection(entry), entry.skill.effectiveness


def _only_a_person_may(draft: Draft, entry: CatalogEntry) -> bool:
    return not entry.skill.pinned and facts.is_protected(draft, entry)


def hold(refining: RefinePass, question: Question) -> None:
    draft, skill = refining.context.draft, question.skill.skill
    entry = InboxEntry(
        id=new_id("chg"),
        reason=question.reason,
        codes=[question.code],
        near=question.near.skill.id if question.near else None,
        at=now(),
        actor=str(REFINE_REQUEST.author),
        delta=draft.id,
        source=REFINE_REQUEST.source,
        version=skill.version,
        operation=question.operation,
    )
    draft.hold(entry)
    refining.results.append(
        Result(entry.operation["op"], "held", entry.id, entry.reason, skill.name)
    )


def _withdraw_outdated(refining: RefinePass) -> None:
    """Its skills have gone or changed, or another clone has asked the same."""
    draft, asked = refining.context.draft, []
    for entry in (entry for entry in _waiting(draft) if "stale" not in entry.hold_codes):
        ids = _skills_in(entry)
        skills = [draft.entry(key) for key in ids if draft.exists(key)]
        live = [skill for skill in skills if skill.skill.state == "live"]
        if len(live) == len(ids) and live[0].skill.version == entry.version and {*ids} not in asked:
            if "overlap" in entry.hold_codes:
                still_applies = not dropped_by(draft, entry)
            else:
                is_due = bool(entry.near) or facts.is_expired(live[0].skill)
                still_applies = is_due and not _is_answered(draft, *live)
            if still_applies:
                asked.append({*ids})
                continue
        withdraw(refining, entry)


def withdraw_repeats_among(refining: RefinePass, ids: Collection[str]) -> None:
    """A proposal for a whole group takes the place of those for its pairs."""
    for entry in _waiting(refining.context.draft):
        if "near-duplicate" in entry.hold_codes and {*_skills_in(entry)} & {*ids}:
            withdraw(refining, entry)


def withdraw(refining: RefinePass, entry: InboxEntry) -> None:
    draft = refining.context.draft
    draft.release(entry)
    draft.record(entry.skill, "review", REFINE_REQUEST.author, entry=entry.id, verdict="withdrawn")
    refining.results.append(Result("dismiss", "applied", entry.id, "it no longer applies"))


def being_rewritten(draft: Draft) -> set[str]:
    """The skills in a proposal that must be answered before a model's text can replace them."""
    entries = draft.inbox.values()
    codes = {"overlap", "stale"}
    return {key for e in entries if codes & {*e.hold_codes} for key in _skills_in(e)}


def _skills_in(entry: InboxEntry) -> list[str]:
    return entry.operation.get("skills") or [key for key in (entry.skill, entry.near) if key]


def _waiting(draft: Draft) -> list[InboxEntry]:
    """Its questions. The updates that it proposes hold a model's triggers."""
    ours = (entry for entry in draft.inbox.values() if entry.actor == str(REFINE_REQUEST.author))
    return [entry for entry in ours if entry.operation["op"] != "update"]


def _is_answered(draft: Draft, entry: CatalogEntry, near: CatalogEntry | None = None) -> bool:
    if near:
        return kept_both(draft, entry, near)
    return was_asked_about(draft, entry, [str(entry.skill.valid_until)])
