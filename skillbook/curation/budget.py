"""Count the live lessons' tokens, and rank which may be archived to keep within the budget."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from skillbook.curation import facts
from skillbook.domain.derived_state import derive_state
from skillbook.domain.policy import Policy
from skillbook.domain.skill import Skill
from skillbook.recall.context import entry_tokens, heading_tokens
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft

TRIAL_SHARE = 0.1
"""Of the budget: the most that lessons which have helped give up for untried ones."""

_SHARE_PER_PASS = 0.1
_MIN_PER_PASS = 5


class TokenCount:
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
    return TokenCount(entry.skill for entry in facts.current(draft)).tokens


def budget_warning(skills: Iterable[Skill], policy: Policy) -> str | None:
    """It counts only up to the budget, so a large book costs a write no more than a full one."""
    count = TokenCount(())
    for skill in skills:
        if skill.state == "live" and not facts.is_expired(skill):
            count.add(skill)
        if count.tokens > policy.budget:
            return (
                f"the book is over its budget of {policy.budget:,} tokens (`skillbook stats` says "
                "how far); run `skillbook refine`, or raise `budget` in skillbook.toml"
            )
    return None


@dataclass(slots=True)
class BudgetGroups:
    """The live skills, by what the budget may do to them."""

    protected: list[CatalogEntry] = field(default_factory=list)
    too_new: list[CatalogEntry] = field(default_factory=list)
    judged: list[CatalogEntry] = field(default_factory=list)
    """The one that is missed least comes first."""

    @classmethod
    def of(
        cls, draft: Draft, *, before: str | None = None, include_new: bool = False
    ) -> "BudgetGroups":
        """`before` names a delta to leave out, so that the gate and the pass after it agree."""
        groups, trial_start = cls(), facts.trial_start(draft, before)
        order: dict[str, tuple[object, ...]] = {}
        for live in facts.current(draft):
            if not facts.is_managed(live) or facts.is_protected(draft, live):
                groups.protected.append(live)
                continue
            entry = _as_it_was(draft, live, before)
            signs = _signs_of_use(draft, entry, before)
            votes = entry.skill.helpful + entry.skill.harmful
            untried = votes < draft.policy.verify_after and min(signs, default="") >= trial_start
            if not signs or (untried and not include_new):
                groups.too_new.append(entry)
            else:
                groups.judged.append(entry)
                # Among equals the longest unused goes, and then the longest, to lose the fewest.
                order[entry.skill.id] = (*worth(entry), max(signs)[:10], -entry_tokens(entry.skill))
        groups.judged.sort(key=lambda entry: (order[entry.skill.id], entry.skill.id))
        return groups

    def removable(self, budget: int) -> list[CatalogEntry]:
        """In order: all that never helped, then as few of the rest as leave room for trials."""
        remaining = TokenCount(entry.skill for entry in (*self.protected, *self.judged))
        found = []
        for entry in self.judged:
            if has_helped(entry) and remaining.tokens <= budget * (1 - TRIAL_SHARE):
                break
            found.append(entry)
            remaining.remove(entry.skill)
        return found


def has_helped(entry: CatalogEntry) -> bool:
    """More than it has harmed; or a person has approved it."""
    return entry.skill.effectiveness > 0 or entry.derived.vouched_for


def worth(entry: CatalogEntry) -> tuple[bool, bool, float]:
    return has_helped(entry), entry.derived.vouched_for, entry.skill.effectiveness


def _as_it_was(draft: Draft, entry: CatalogEntry, before: str | None) -> CatalogEntry:
    records = draft.ledger.records(entry.skill.id) if before else []
    earlier = [record for record in records if record.get("delta") != before]
    if len(earlier) == len(records):
        return entry
    derived = derive_state(earlier, draft.ledger.inherited(entry.skill.id))
    return CatalogEntry.of(entry.written, derived, draft.policy)


def _signs_of_use(draft: Draft, entry: CatalogEntry, before: str | None) -> list[str]:
    """When it arrived, and each time since that a run showed it again or it got a vote."""
    if not entry.derived.has_origin:
        return []
    records = facts.records_of(draft, entry, "origin", "recurrence", "vote")
    return [record.at for record in records if record.get("delta") != before]


def changes_allowed(live_skills: int) -> int:
    """How many skills one pass may combine away, archive or tombstone."""
    return max(_MIN_PER_PASS, int(live_skills * _SHARE_PER_PASS))


class BudgetCheck:
    """The gate's part in keeping the budget: an agent's text comes in only if there is room.

    A pass spares new lessons and changes only a share of the book, so it could not undo a flood.
    """

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._live = {entry.skill.id: entry.skill for entry in facts.current(draft)}
        self._share = changes_allowed(len(self._live))
        self._count = TokenCount(self._live.values())
        self._changed: set[str] = set()

    def reserve(self, skill: Skill, replaces: Sequence[str]) -> bool:
        """Count the skill as live, unless the pass that follows could not make room for it."""
        budget = self._draft.policy.budget
        replaced = [self._live[key] for key in replaces if key in self._live]
        growth = self._count.cost(skill) - sum(map(entry_tokens, replaced))
        excess = self._count.tokens + growth - budget
        if growth > 0 and excess > 0 and excess > self._freed_for(replaces):
            return False
        for old in replaced:
            self._count.remove(self._live.pop(old.id))
        self._changed.update(replaces)
        self._live[skill.id] = skill
        self._count.add(skill)
        return True

    def _freed_for(self, replaces: Sequence[str]) -> int:
        """A lesson that has helped may go for an untried one, but not for another's longer text."""
        counted = self._changed.union(replaces)
        return sum(
            entry_tokens(entry.skill)
            for entry in self._removable
            if entry.skill.id not in counted and not (replaces and has_helped(entry))
        )

    @cached_property
    def _removable(self) -> list[CatalogEntry]:
        """What the next pass may archive."""
        groups = BudgetGroups.of(self._draft, before=self._draft.id)
        return groups.removable(self._draft.policy.budget)[: self._share]
