"""Keep out of use, and out of later requests, what reviewers or its own author took back."""

import logging
from collections.abc import Collection, Container, Mapping

from skillbook.curation.context import WriteContext
from skillbook.curation.writer import PlanResult, Writer
from skillbook.domain.derived_state import in_force
from skillbook.domain.record import Record
from skillbook.domain.result import Result
from skillbook.domain.skill import Skill
from skillbook.store.catalog import Catalog, CatalogEntry


def withheld_skills(catalog: Catalog, published: Container[str]) -> dict[str, Skill]:
    """By ID, those that were declined or became personal before anybody else had them."""
    return {
        key: entry.skill
        for key, entry in catalog.entries.items()
        if key not in published and _removals(catalog, entry, ("declined", "moved"))
    }


def declined_in(catalog: Catalog) -> dict[str, str]:
    """By ID, the reason."""
    return {
        key: record.get("reason", "")
        for key, entry in catalog.entries.items()
        for record in _removals(catalog, entry, ("declined",))
    }


def decline(
    writer: Writer, lessons: Mapping[str, str], removals: Collection[Record] = ()
) -> tuple[Result, ...]:
    """Reject the lessons, and bring back the skills that the `removals` took out of use."""

    def plan(context: WriteContext) -> PlanResult:
        draft, results = context.draft, []
        for entry in draft.entries():
            skill, derived = entry.skill, entry.derived
            if skill.id in lessons and skill.state == "live":
                why = lessons[skill.id]
                draft.record(skill.id, "reject", cause="declined", reason=why, path=entry.folder)
                note = f"{why}; `skillbook restore {skill.id}` lets you propose it again"
                results.append(Result("reject", "applied", skill.id, note, skill.name))
            elif undone := [
                r.id for r in removals if r.id in (*derived.rejections, *derived.archivals)
            ]:
                draft.record(skill.id, "retract", cause="declined", targets=undone)
                note = "the request to remove it was not accepted"
                results.append(Result("restore", "applied", skill.id, note, skill.name))
        return PlanResult(results, "Take back what a request's reviewers declined")

    if not (lessons or removals):
        return ()
    results = writer.alone.write("reject", plan, judges_text=False).results
    checkout = writer.store.queue.book.catalog().entries
    for result in (result for result in results if result.op == "reject"):
        if (entry := checkout.get(result.id or "")) and entry.skill.state == "live":
            logging.getLogger("skillbook").warning(
                "%s is still committed on this branch, so a push of it would bring the lesson "
                "back; run `skillbook reject %s`",
                *(result.name, result.id),
            )
    return results


def _removals(catalog: Catalog, entry: CatalogEntry, causes: tuple[str, ...]) -> list[Record]:
    ids = {*entry.derived.rejections, *entry.derived.archivals}
    records = in_force(catalog.ledger.records(entry.skill.id)) if ids else []
    return [record for record in records if record.id in ids and record.get("cause") in causes]
