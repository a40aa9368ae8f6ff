"""Propose one skill, which a model has written, for each group of overlapping lessons."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from skillbook.curation import facts
from skillbook.curation.operations.apply import apply_all
from skillbook.curation.operations.combining import extras, keepers_first, was_asked_about
from skillbook.curation.refine import pairs, questions
from skillbook.curation.refine.refine_pass import REFINE_REQUEST, RefinePass
from skillbook.domain import limits
from skillbook.domain.actor import Audience
from skillbook.domain.delta_parsing import parse_operation
from skillbook.domain.holds import HoldReason
from skillbook.domain.naming import clip
from skillbook.domain.skill import Skill
from skillbook.errors import EmbedderError
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft
from skillbook.text.specifics import dropped_specifics
from skillbook.text.tokens import count_tokens
from skillbook.text.words import terms
from skillbook.triggers.derived import derived_triggers

if TYPE_CHECKING:
    from skillbook.recall.search.vectors import VectorCache

_LONGEST_LESSON = 2000
_FEW_WORDS = 1 / 3


class LessonGroup(NamedTuple):
    skills: list[Skill]
    text: str
    description: str
    is_procedure: bool

    @property
    def dropped(self) -> list[str]:
        return dropped_specifics((skill.lesson.text for skill in self.skills), self.text)


@dataclass(slots=True)
class WrittenGroups:
    groups: list[LessonGroup] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


Batches = Callable[[int], Iterator[list[Skill]]]
"""Gives lists of lessons that may be combined, each of at most so many tokens."""
GroupSource = Callable[[Batches], WrittenGroups]


def batches(draft: Draft, vectors: "VectorCache", tokens: int) -> Iterator[list[Skill]]:
    """Each is the newest lesson that is left, with those nearest to it, from oldest to newest."""
    busy = questions.being_rewritten(draft)
    kinds: dict[object, list[Skill]] = {}
    for entry in sorted(
        facts.current(draft), key=lambda e: (facts.arrival(draft, e), e.skill.body)
    ):
        skill = entry.skill
        if skill.id not in busy and _may_be_grouped(draft, entry):
            key = (Audience.of(skill), skill.valid_from, skill.valid_until, skill.about)
            kinds.setdefault(key, []).append(skill)
    while len(left := max(kinds.values(), key=len, default=[])) > 1:
        room, chosen = tokens, set[str]()
        for skill in _nearest_first(left, vectors):
            room -= count_tokens(skill.body)
            if room < 0 and len(chosen) > 1:
                break
            chosen.add(skill.id)
        yield [skill for skill in left if skill.id in chosen]
        left[:] = [skill for skill in left if skill.id not in chosen]


def propose_groups(refining: RefinePass, written: WrittenGroups) -> None:
    draft = refining.context.draft
    refining.notes += written.notes
    for group in written.groups:
        # The model was asked before the lock was taken, and before this pass removed skills.
        now = [draft.entry(skill.id) for skill in group.skills if draft.exists(skill.id)]
        live = keepers_first(draft, (entry for entry in now if entry.skill.state == "live"))
        has_changed = {e.skill.body for e in now} != {skill.body for skill in group.skills}
        harmful = any(entry.skill.state == "rejected" for entry in now)
        if len(live) < 2 or has_changed or harmful or _was_declined(draft, live):
            continue
        ids = [entry.skill.id for entry in live]
        op = _operation(group, [entry.skill for entry in live])
        if fault := _fault(group, live, op):
            refining.notes.append(f"{', '.join(ids)} were not proposed as one skill: {fault}.")
            continue
        request = replace(REFINE_REQUEST, hold=HoldReason("overlap", _reason(group, ids)))
        (result,) = apply_all(refining.context, [parse_operation(op)], request)
        if result.outcome == "held":
            refining.results.append(result)
            questions.withdraw_repeats_among(refining, ids)
        else:
            refining.notes.append(f"The model's text for {ids[0]} was refused: {result.reason}.")


def _may_be_grouped(draft: Draft, entry: CatalogEntry) -> bool:
    skill = entry.skill
    return (
        facts.is_managed(entry)
        and 0 < len(skill.body) <= _LONGEST_LESSON
        and not (skill.pinned or skill.stop or skill.status == "disputed")
        and draft.actor.sees(Audience.of(skill))
        and not extras(draft, entry)
    )


def _nearest_first(skills: list[Skill], vectors: "VectorCache") -> list[Skill]:
    from skillbook.recall.search.by_words import word_vectors

    texts = list(map(pairs.opening, skills))
    try:
        matrix = (vectors.of if vectors.can_read(texts[-1]) else word_vectors)(texts)
    except EmbedderError:  # The search for near-duplicates says so.
        matrix = word_vectors(texts)
    return [skills[row] for row in (-(matrix @ matrix[-1])).argsort(kind="stable")]


def _was_declined(draft: Draft, entries: Sequence[CatalogEntry]) -> bool:
    return any(
        all(was_asked_about(draft, one, [e.skill.id]) for e in entries if e is not one)
        for one in entries
    )


def _operation(group: LessonGroup, skills: list[Skill]) -> dict[str, Any]:
    op: dict[str, Any] = {"op": "combine", "skills": [s.id for s in skills], "content": group.text}
    op["description"] = clip(group.description, limits.DESCRIPTION_CHARACTERS)
    if skills[0].lesson.text != skills[0].content:
        op |= {"error_pattern": "", "correct_approach": ""}
    if any(skill.when for skill in skills):  # Then none are derived from the new text.
        found = (trigger for skill in skills for trigger in skill.when or derived_triggers(skill))
        op["when"] = list({str(trigger): trigger for trigger in found}.values())
    return op


def lacks_most_words(text: str, skill: Skill) -> bool:
    """Words cannot tell a lost point from a reworded one, so a person is told where to look."""
    had = terms(skill.lesson.text)
    return len(had & terms(text)) < _FEW_WORDS * len(had)


def _reason(group: LessonGroup, ids: list[str]) -> str:
    """It names every skill, so that its record shows which group a person dismissed."""
    how = "are steps of one procedure" if group.is_procedure else "overlap"
    faint = ", ".join(s.id for s in group.skills if s.id in ids and lacks_most_words(group.text, s))
    check = faint and f"check that it keeps the point of {faint}, whose words it mostly lacks; "
    return (
        f"{len(ids)} lessons {how}, and a model wrote one text for them; {check}approve to keep "
        f"it as {ids[0]}, with the evidence and triggers of {', '.join(ids[1:])}, or dismiss"
    )


def _fault(group: LessonGroup, live: list[CatalogEntry], op: dict[str, Any]) -> str | None:
    for one, other in pairs.contradictions(live, op["skills"]):
        return f"{one.skill.id} seems to contradict {other.skill.id}"
    if len(op.get("when", ())) > limits.TRIGGERS:
        return f"they have more than {limits.TRIGGERS} triggers in all"
    dropped = ", ".join(f"`{specific}`" for specific in group.dropped)
    return f"the model's text drops {clip(dropped, 300)}" if dropped else None
