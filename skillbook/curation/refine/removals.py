"""Take out of use the skills that are duplicates, expired, harmful or over the budget."""

from skillbook.curation import facts
from skillbook.curation.budget import BudgetGroups, TokenCount, worth
from skillbook.curation.operations.combining import absorb, keepers_first, may_absorb
from skillbook.curation.refine.refine_pass import REFINE_REQUEST, RefinePass
from skillbook.domain.actor import Audience
from skillbook.domain.derived_state import counted_votes, in_force
from skillbook.domain.wording import wording_key
from skillbook.recall.context import entry_tokens
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft

_STANDARD_DEVIATIONS = 2


def combine_duplicates(refining: RefinePass) -> None:
    draft = refining.context.draft
    groups: dict[object, list[CatalogEntry]] = {}
    for entry in filter(facts.is_managed, facts.current(draft)):
        skill = entry.skill
        wording = wording_key(skill.lesson.text or skill.description)
        key = (wording, Audience.of(skill), skill.valid_from, skill.valid_until)
        groups.setdefault(key, []).append(entry)
    for group in (group for group in groups.values() if len(group) > 1):
        kept, *others = keepers_first(draft, group)
        absorbed = [e for e in others if may_absorb(draft, kept, e) and refining.may_change_one()]
        if absorbed:
            absorb(refining.context, kept, absorbed, REFINE_REQUEST, "their wording agrees")
        for entry in absorbed:
            reason = f"it has the wording of {kept.skill.id}, which now has its evidence"
            refining.report("combine", entry, reason)


def archive_expired(refining: RefinePass) -> None:
    draft = refining.context.draft
    for entry in filter(facts.is_managed, draft.entries()):
        skill = entry.skill
        due = skill.state == "live" and facts.is_expired(skill)
        if due and not facts.is_protected(draft, entry) and refining.may_change_one():
            refining.remove("archive", entry, "expired", f"it expired after {skill.valid_until}")


def reject_harmful(refining: RefinePass) -> None:
    """Only among the disputed skills, which wait for review in any case."""
    draft = refining.context.draft
    if draft.policy.review == "all":
        return
    for entry in filter(facts.is_managed, draft.entries()):
        skill, derived = entry.skill, entry.derived
        if skill.status != "disputed" or skill.state == "rejected" or derived.archivals:
            continue
        if skill.pinned or derived.written_by_person:
            continue
        harmful = _separate_harms(draft, entry)
        if _is_proof(harmful, skill.helpful) and refining.may_change_one():
            reason = f"it proved harmful: {harmful} harmful votes against {skill.helpful} helpful"
            refining.remove("reject", entry, "harmful", reason)


def _is_proof(harmful: int, helpful: int) -> bool:
    """Further from even than tossing a coin would come: 5 to 0, 7 to 1, 9 to 2."""
    lead = harmful - helpful
    return lead > 0 and lead**2 > _STANDARD_DEVIATIONS**2 * (harmful + helpful)


def _separate_harms(draft: Draft, entry: CatalogEntry) -> int:
    """Since a person last vouched for it. An agent that names no task counts once."""
    own = in_force(draft.ledger.records(entry.skill.id))
    reviewed = max((r.at for r in own if r.kind in ("approve", "restore")), default="")
    records = sorted((*own, *draft.ledger.inherited(entry.skill.id)), key=lambda r: (r.at, r.id))
    since = [record for record in records if record.at > reviewed]
    voters = {
        (vote.actor, vote.get("task") or (vote.by_person and vote.id))
        for vote in counted_votes(since)
        if vote.get("vote") == "harmful"
    }
    return len(voters) + sum(int(r.get("harmful", 0)) for r in since if r.kind == "adjust")


def enforce_budget(
    refining: RefinePass, budget: int, *, after: str | None, include_new: bool
) -> None:
    draft = refining.context.draft
    count = TokenCount(entry.skill for entry in facts.current(draft))
    if count.tokens <= budget:
        return
    groups = BudgetGroups.of(draft, before=after, include_new=include_new)
    removable = [draft.entry(entry.skill.id) for entry in groups.removable(budget)]
    due = sorted(removable[: refining.allowance], key=worth) + removable[refining.allowance :]
    for entry in due:
        if count.tokens <= budget or not refining.may_change_one():
            return
        votes = f"{entry.skill.helpful} helpful, {entry.skill.harmful} harmful"
        reason = f"the book is over {budget:,} tokens, and this has helped least ({votes})"
        refining.remove("archive", entry, "over-budget", reason)
        count.remove(entry.skill)
    if count.tokens > budget:
        refining.notes.append(_why_still_over(groups, count.tokens - budget))


def _why_still_over(groups: BudgetGroups, excess: int) -> str:
    new, protected = (
        sum(entry_tokens(e.skill) for e in x) for x in (groups.too_new, groups.protected)
    )
    causes = {
        f"{new:,} are in lessons too new to judge, which --include-new would archive": new,
        f"{protected:,} are in skills that a person wrote, pinned or restored": protected,
    }
    why = "; ".join(cause for cause, tokens in causes.items() if tokens)
    return f"The book stays {excess:,} tokens over budget: {why}. Or raise [policy] budget."
