"""Hold for a person what a merge cannot decide: a losing edit, or a lesson near a tombstone."""

import hashlib
import logging
from collections.abc import Collection, Iterator

from skillbook.curation.context import WriteContext
from skillbook.domain.actor import Audience
from skillbook.domain.holds import HoldReason
from skillbook.domain.ids import now
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.lesson import Lesson
from skillbook.domain.record import RecordDetails
from skillbook.domain.result import Result
from skillbook.domain.skill_text import SkillText, SkillTextError
from skillbook.domain.wording import wording_key
from skillbook.git.changes import PLAIN, Blob
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft
from skillbook.store.merge.texts import without_counters
from skillbook.store.merge.trees import MergedTree

# Taking a skill out of use needs more similarity than keeping a new one waiting.
CLOSE = 0.7
_OVERRULED = HoldReason(
    "merge-conflict", "two branches edited the same passage, and the other edit was kept"
)


def hold_overruled(draft: Draft, merged: MergedTree) -> Iterator[Result]:
    for key, files in merged.overruled.items():
        found = draft.find(key.rpartition("/")[2])
        if not (found and found[0].written.id):
            logging.getLogger("skillbook").warning(
                "both sides edited %s, which has no ID; one edit was kept, and git has the other",
                key,
            )
        elif (entry := found[0]).skill.state != "rejected":
            files = {"": Blob(draft.text(entry).data), **files}
            yield from hold_edit(
                draft, entry, {name or "SKILL.md": f for name, f in files.items()}, _OVERRULED
            )
    for key, rejected in merged.rejected_as.items():
        if draft.exists(key) and (entry := draft.entry(key)).skill.state == "rejected":
            _keep_wording(draft, entry, rejected)


def hold_near_tombstones(
    context: WriteContext, added: Collection[str], rejected: Collection[str]
) -> Iterator[Result]:
    """The gate never compared these skills with these tombstones, as they were on two branches."""
    draft = context.draft
    skills = [draft.entry(i) for i in added if draft.exists(i)] if rejected else []
    skills = [e for e in skills if e.skill.state == "live" and not _was_reviewed(draft, e)]
    tombstones = [draft.entry(i).skill for i in rejected if draft.exists(i)] if skills else []
    for audience in {Audience.of(entry.skill) for entry in skills}:
        texts = {
            skill.id: [skill.lesson.text]
            for skill in tombstones
            if skill.state == "rejected" and Audience.of(skill).overlaps(audience)
        }
        alike = [entry for entry in skills if Audience.of(entry.skill) == audience]
        yield from _hold_close(context, alike, texts) if texts else ()


def _hold_close(
    context: WriteContext, skills: list[CatalogEntry], tombstones: dict[str, list[str]]
) -> Iterator[Result]:
    from skillbook.curation.gate.similarity import SimilarityCheck

    draft, similarity = context.draft, SimilarityCheck(context.vectors(), {}, tombstones)
    similarity.prepare([entry.skill.lesson.text for entry in skills])
    for entry in skills:
        skill, near = entry.skill, similarity.near_rejected(entry.skill.lesson.text)
        if near and near.score >= CLOSE and near.id != skill.supersedes:
            reason = f"it is close to the tombstone {near.id}, which another branch made"
            yield from hold_skill(draft, entry, HoldReason("near-tombstone", reason, near.id))


def hold_skill(draft: Draft, entry: CatalogEntry, why: HoldReason) -> Iterator[Result]:
    """Archive a live skill until a person approves it."""
    skill = entry.skill
    # Named after the skill, so that one approval lifts what two clones both did.
    mark = _digest(skill.id.encode(), (why.near or "").encode())
    if any(record.id == f"rec-{mark}" for record in draft.ledger.records(skill.id)):
        return  # A person has had this question, and brought the skill back.
    details: RecordDetails = {"reason": why.message, "cause": "held", "path": entry.folder}
    draft.record(skill.id, "archive", record_id=f"rec-{mark}", **details)
    held = InboxEntry(
        id=f"chg-{mark[:10]}",
        reason=why.message,
        codes=[why.code],
        near=why.near,
        at=now(),
        actor=f"person:{draft.actor.name}",
        delta=draft.id,
        operation={"op": "restore", "skill": skill.id},
    )
    draft.hold(held)
    yield Result("restore", "held", held.id, why.message, skill.name)


def edit_entry_id(files: dict[str, Blob]) -> str:
    """The same in every clone that holds this edit."""
    return "chg-" + _digest(*(without_counters(files[name].data) for name in sorted(files)))[:10]


def hold_edit(
    draft: Draft, entry: CatalogEntry, files: dict[str, Blob], why: HoldReason
) -> Iterator[Result]:
    skill = entry.skill
    entry_id = edit_entry_id(files)
    if entry_id in entry.derived.closed_entries or draft.waiting(entry_id):
        return
    draft.hold(
        InboxEntry(
            id=entry_id,
            reason=why.message,
            codes=[why.code],
            near=why.near,
            at=now(),
            actor=str(draft.actor),
            delta=draft.id,
            version=skill.version,
            operation={"op": "update", "skill": skill.id},
            folder=entry.folder if entry.written.state == "live" else entry.derived.last_folder,
            files={name: blob.data for name, blob in files.items()},
            modes={name: blob.mode for name, blob in files.items() if blob.mode != PLAIN} or None,
        )
    )
    yield Result("update", "held", entry_id, why.message, skill.name)


def _keep_wording(draft: Draft, entry: CatalogEntry, rejected: bytes) -> None:
    try:
        text = Lesson.from_body(SkillText.parse(rejected).body).text
    except SkillTextError:
        return
    known = (entry.skill.lesson.text, *entry.derived.aliases)
    if wording_key(text) not in map(wording_key, known):
        draft.record(entry.skill.id, "alias", text=text, reason="its wording when it was rejected")


def _was_reviewed(draft: Draft, entry: CatalogEntry) -> bool:
    return any(r.kind in ("approve", "restore") for r in draft.ledger.records(entry.skill.id))


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:14]
