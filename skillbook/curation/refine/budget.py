"""Which lessons give way when the live ones take more tokens than the budget allows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from skillbook.curation.refine import facts
from skillbook.curation.refine.sweep import Sweep
from skillbook.domain.skill import Skill
from skillbook.domain.standing import standing_of
from skillbook.recall.context import entry_tokens, heading_tokens
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft

TRIAL_SHARE = 0.1
"""Of the budget: the most that lessons which have helped give up for untried ones."""


class Tally:
    """The tokens of a playbook, headings included, as lessons come and go."""

    def __init__(self, skills: Iterable[Skill]) -> None:
        self.tokens = 0
        self._sections: Counter[str] = Counter()
        for skill in skills:
            self.add(skill)

    def cost(self, skill: Skill) -> int:
        heading = 0 if self._sections[skill.section] else heading_tokens(skill.section)
        return heading + entry_tokens(skill)

    def add(self, skill: Skill) -> None:
        self.tokens += self.cost(skill)
        self._sections[skill.section] += 1

    def remove(self, skill: Skill) -> None:
        self._sections[skill.section] -= 1
        self.tokens -= self.cost(skill)


def live_tokens(draft: Draft) -> int:
    return Tally(entry.skill for entry in facts.current(draft)).tokens


@dataclass(slots=True)
class Census:
    """The live skills, by what the budget may do to them."""

    spared: list[CatalogEntry] = field(default_factory=list)
    too_new: list[CatalogEntry] = field(default_factory=list)
    judged: list[CatalogEntry] = field(default_factory=list)
    """The one that is missed least comes first."""

    @classmethod
    def of(cls, draft: Draft, *, before: str | None = None, include_new: bool = False) -> "Census":
        """`before` names a delta to leave out, so that the gate and the pass after it agree."""
        census, trial_start = cls(), facts.trial_start(draft, before)
        order: dict[str, tuple[object, ...]] = {}
        for live in facts.current(draft):
            if not facts.is_managed(live) or facts.is_spared(draft, live):
                census.spared.append(live)
                continue
            entry = _as_it_was(draft, live, before)
            signs = _signs_of_use(draft, entry, before)
            votes = entry.skill.helpful + entry.skill.harmful
            untried = votes < draft.policy.verify_after and min(signs, default="") >= trial_start
            if not signs or (untried and not include_new):
                census.too_new.append(entry)
            else:
                census.judged.append(entry)
                # Among equals the longest unused goes, and then the longest, to lose the fewest.
                order[entry.skill.id] = (*merit(entry), max(signs)[:10], -entry_tokens(entry.skill))
        census.judged.sort(key=lambda entry: (order[entry.skill.id], entry.skill.id))
        return census

    def spendable(self, budget: int) -> list[CatalogEntry]:
        """In order: all that never helped, then as few of the rest as leave room for trials."""
        settled = Tally(entry.skill for entry in (*self.spared, *self.judged))
        found = []
        for entry in self.judged:
            if has_helped(entry) and settled.tokens <= budget * (1 - TRIAL_SHARE):
                break
            found.append(entry)
            settled.remove(entry.skill)
        return found


def has_helped(entry: CatalogEntry) -> bool:
    """More than it has harmed; or a person has approved it."""
    return entry.skill.effectiveness > 0 or entry.standing.vouched_for


def merit(entry: CatalogEntry) -> tuple[bool, bool, float]:
    return has_helped(entry), entry.standing.vouched_for, entry.skill.effectiveness


def enforce_budget(sweep: Sweep, budget: int, *, after: str | None, include_new: bool) -> None:
    draft = sweep.desk.draft
    tally = Tally(entry.skill for entry in facts.current(draft))
    if tally.tokens <= budget:
        return
    census = Census.of(draft, before=after, include_new=include_new)
    spendable = [draft.entry(entry.skill.id) for entry in census.spendable(budget)]
    due = sorted(spendable[: sweep.allowance], key=merit) + spendable[sweep.allowance :]
    for entry in due:
        if tally.tokens <= budget or not sweep.may_change_one():
            return
        votes = f"{entry.skill.helpful} helpful, {entry.skill.harmful} harmful"
        reason = f"the book is over {budget:,} tokens, and this has helped least ({votes})"
        sweep.remove("archive", entry, "over-budget", reason)
        tally.remove(entry.skill)
    if tally.tokens > budget:
        sweep.notes.append(_why_still_over(census, tally.tokens - budget))


def _why_still_over(census: Census, excess: int) -> str:
    new, spared = (sum(entry_tokens(e.skill) for e in x) for x in (census.too_new, census.spared))
    causes = {
        f"{new:,} are in lessons too new to judge, which --include-new would let go": new,
        f"{spared:,} are in skills that a person wrote, pinned or restored": spared,
    }
    why = "; ".join(cause for cause, tokens in causes.items() if tokens)
    return f"The book stays {excess:,} tokens over budget: {why}. Or raise [policy] budget."


def _as_it_was(draft: Draft, entry: CatalogEntry, before: str | None) -> CatalogEntry:
    records = draft.ledger.records(entry.skill.id) if before else []
    earlier = [record for record in records if record.get("delta") != before]
    if len(earlier) == len(records):
        return entry
    standing = standing_of(earlier, draft.ledger.inherited(entry.skill.id))
    return CatalogEntry.of(entry.written, standing, draft.policy)


def _signs_of_use(draft: Draft, entry: CatalogEntry, before: str | None) -> list[str]:
    """When it arrived, and each time since that a run showed it again or it got a vote."""
    if not entry.standing.has_origin:
        return []
    records = facts.records_of(draft, entry, "origin", "recurrence", "vote")
    return [record.at for record in records if record.get("delta") != before]
