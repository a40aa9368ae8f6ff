"""Archive what has expired, and tombstone what has proved harmful."""

from skillbook.curation.refine import facts
from skillbook.curation.refine.sweep import Sweep
from skillbook.domain.standing import counted_votes, in_force
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft

_STANDARD_DEVIATIONS = 2


def archive_expired(sweep: Sweep) -> None:
    draft = sweep.desk.draft
    for entry in filter(facts.is_managed, draft.entries()):
        skill = entry.skill
        due = skill.state == "live" and facts.is_expired(skill)
        if due and not facts.is_spared(draft, entry) and sweep.may_change_one():
            sweep.remove("archive", entry, "expired", f"it held until {skill.valid_until}")


def reject_harmful(sweep: Sweep) -> None:
    """Only among the disputed skills, which wait for review in any case."""
    draft = sweep.desk.draft
    if draft.policy.review == "all":
        return
    for entry in filter(facts.is_managed, draft.entries()):
        skill, standing = entry.skill, entry.standing
        if skill.status != "disputed" or skill.state == "rejected" or standing.archivals:
            continue
        if skill.pinned or standing.persons_own:
            continue
        harmful = _separate_harms(draft, entry)
        if _is_proof(harmful, skill.helpful) and sweep.may_change_one():
            reason = f"it proved harmful: {harmful} harmful votes against {skill.helpful} helpful"
            sweep.remove("reject", entry, "harmful", reason)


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
    voices = {
        (vote.actor, vote.get("task") or (vote.by_person and vote.id))
        for vote in counted_votes(since)
        if vote.get("vote") == "harmful"
    }
    return len(voices) + sum(int(r.get("harmful", 0)) for r in since if r.kind == "adjust")
