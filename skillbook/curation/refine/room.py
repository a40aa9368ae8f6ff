"""The gate's part in keeping the budget: an agent's text comes in only if there is room for it.

A pass spares new lessons and changes only a share of the book, so no pass could undo a flood.
"""

from functools import cached_property

from skillbook.curation.proposal import Proposal
from skillbook.curation.refine import facts
from skillbook.curation.refine.budget import Census, Tally, has_helped
from skillbook.curation.refine.sweep import share_of
from skillbook.recall.context import entry_tokens
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft


class Room:
    """For one write. Ask it last, as it takes a text that fits to be admitted."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._live = {entry.skill.id: entry.skill for entry in facts.current(draft)}
        self._share = share_of(len(self._live))
        self._tally = Tally(self._live.values())
        self._changed: set[str] = set()

    def lacking_for(self, proposal: Proposal) -> str | None:
        """The reason to hold it, if the pass that follows could not make it fit."""
        budget, skill = self._draft.policy.budget, proposal.skill
        replaced = [self._live[key] for key in proposal.replaces if key in self._live]
        growth = self._tally.cost(skill) - sum(map(entry_tokens, replaced))
        excess = self._tally.tokens + growth - budget
        if growth > 0 and excess > 0 and excess > self._freed_for(proposal):
            return (
                f"the book is full at {budget:,} tokens, and nothing in it is due to give way; "
                "raise [policy] budget, or approve this"
            )
        for old in replaced:
            self._tally.remove(self._live.pop(old.id))
        self._changed.update(proposal.replaces)
        self._live[skill.id] = skill
        self._tally.add(skill)
        return None

    def _freed_for(self, proposal: Proposal) -> int:
        """A lesson that has helped gives way to a trial, but not to another's growing longer."""
        counted = self._changed.union(proposal.replaces)
        return sum(
            entry_tokens(entry.skill)
            for entry in self._spendable
            if entry.skill.id not in counted and not (proposal.replaces and has_helped(entry))
        )

    @cached_property
    def _spendable(self) -> list[CatalogEntry]:
        """What the next pass may archive."""
        census = Census.of(self._draft, before=self._draft.id)
        return census.spendable(self._draft.policy.budget)[: self._share]
