"""Give a skill that came from elsewhere an ID and a first record, and change nothing else."""

import hashlib
from typing import Unpack

from skillbook.domain.actor import Actor
from skillbook.domain.ids import new_skill_id
from skillbook.domain.record import RecordDetails
from skillbook.domain.skill import Skill
from skillbook.domain.skill_text import SkillText
from skillbook.domain.splice import with_metadata
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft
from skillbook.store.file_plan import counter_lines


def with_identity(text: SkillText, written: Skill, skill_id: str | None = None) -> SkillText:
    """The text with our four closing lines. Values of its own under those keys are kept aside."""
    skill_id = skill_id or written.id or new_skill_id(written.section)
    ours = {"id": skill_id, **counter_lines(written)}
    displaced = {
        f"source-{key}": theirs
        for key, value in ours.items()
        if isinstance(theirs := text.metadata.get(key), str)
        and theirs.strip().lower() not in ("", value.lower(), written.id.lower())
        and f"source-{key}" not in text.metadata
    }
    return with_metadata(text, {**displaced, **ours})


def record_origin(
    draft: Draft, written: Skill, by: Actor | None = None, /, **details: Unpack[RecordDetails]
) -> None:
    """A skill's first record, and a second one for any counters that its file came with."""
    draft.record(written.id, "origin", by, **details)
    if written.helpful or written.harmful:
        draft.record(
            written.id,
            "adjust",
            # Named after the skill, so that two clones which both adopt it count these once.
            record_id="rec-" + hashlib.sha256(written.id.encode()).hexdigest()[:14],
            reason="the counters that its file came with",
            helpful=written.helpful,
            harmful=written.harmful,
        )


def adopt_unrecorded(draft: Draft, entry: CatalogEntry) -> CatalogEntry:
    """A skill copied in with its ID keeps the counters that it came with."""
    if entry.derived.has_origin or entry.skill.layer != draft.catalog.layer:
        return entry
    record_origin(draft, entry.written, source="adopted")
    return draft.entry(entry.written.id)
