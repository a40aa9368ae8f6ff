"""List what waits for a person, each with a diff and the evidence behind it."""

import difflib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from skillbook.curation.operations.inbox import preview, version_of
from skillbook.curation.operations.queued import queued_lessons
from skillbook.curation.review.file_diffs import folder_diff
from skillbook.curation.review.rivals import rivals_in
from skillbook.domain.actor import Actor
from skillbook.domain.derived_state import in_force
from skillbook.domain.edits import EDITABLE_FIELDS
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.skill import PERSONAL, PROJECT, Skill
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft
from skillbook.store.runs import with_quotes
from skillbook.store.store import Store

_QUEUED = (
    "it is queued, so only this clone uses it; `skillbook sync --request` proposes it to the team, "
    "and `skillbook learn --queued` commits it"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewItem:
    """Something that waits for a person: an inbox entry, a disputed skill or a queued lesson."""

    id: str
    op: str
    """The operation that is held, or `dispute`."""
    reason: str
    codes: tuple[str, ...] = ()
    """Why it is held, for programs: `stale`, `overlap`, `contradiction` and so on."""
    actor: str | None = None
    at: str | None = None
    skill: Skill | None = None
    """The skill that it would change."""
    proposed: Skill | None = None
    near: Skill | None = None
    near_reason: str | None = None
    """Why `near` was rejected, if it was."""
    newer: Skill | None = None
    older: Skill | None = None
    """Both are set if one lesson seems to replace another, and `approve` takes `keep`."""
    others: tuple[Skill, ...] = ()
    """For a combine, the skills that would go to the archive."""
    diff: str = ""
    files: dict[str, str | None] = field(default_factory=dict)
    """For a held folder, what approval would write, by name. None deletes."""
    stale: bool = False
    """The skill has changed since this was proposed."""
    evidence: tuple[dict[str, Any], ...] = ()
    """The runs and remarks behind it; for a dispute, the harmful votes."""
    lapses: str | None = None
    """Set if it waits for a second session and needs no decision: the last day that it waits."""
    version: str = ""
    """Give it to `approve` or `reject` as `if_version`, to decide on this and nothing newer."""

    queued: bool = False
    """It is in use in this clone already, and is not committed."""
    layer: str = PROJECT
    """The book in which it waits."""

    def to_dict(self) -> dict[str, Any]:
        skills = {"skill": self.skill, "proposed": self.proposed, "near": self.near}
        skills |= {"newer": self.newer, "older": self.older}
        shown = {key: skill and skill.to_dict() for key, skill in skills.items()}
        return asdict(self) | shown | {"others": [skill.to_dict() for skill in self.others]}


def review_layers(store: Store, actor: Actor) -> list[ReviewItem]:
    """What waits in the project's book and in the personal one, with this machine's quotes."""
    stores, items = [store.with_queue(), *store.other_layers()], []
    for one in (one for one in stores if one.layer in (PROJECT, PERSONAL)):
        others = [other.catalog() for other in stores if other is not one]
        draft = Draft(one.catalog(), actor, others)
        for item in (*review_items(draft), *_queued_items(one, draft)):
            evidence = with_quotes(one, item.id, item.evidence)
            items.append(replace(item, evidence=evidence, layer=one.layer))
    return sorted(items, key=lambda item: item.lapses is not None)


def review_items(draft: Draft) -> list[ReviewItem]:
    draft.actor.require_person("see what waits for review")
    own = draft.catalog.ledger
    voted_on_here = (
        entry
        for entry in draft.of_other_layers()
        if entry.skill.status == "disputed"
        and entry.skill.layer not in (PROJECT, PERSONAL)
        and own.records(entry.skill.id)
    )
    disputed = (
        entry
        for entry in (*draft.entries(), *voted_on_here)
        if entry.skill.status == "disputed"
        and entry.skill.state != "rejected"
        and not entry.derived.archivals
    )
    held = [_held_item(draft, entry) for entry in draft.inbox.values()]
    items = held + [_disputed_item(draft, entry) for entry in disputed]
    return sorted(items, key=lambda item: item.lapses is not None)


def text_diff(old: Skill | None, new: Skill | None) -> str:
    def lines(skill: Skill | None, other: Skill | None) -> list[str]:
        if skill is None:
            return []
        values = {name: getattr(skill, name) for name in EDITABLE_FIELDS}
        unset: tuple[object, ...] = (None, (), [], False, "global", "project")
        shown = [
            f"{name}: {', '.join(value) if isinstance(value, tuple) else value}"
            if name != "when"
            else f"when: {skill.trigger_line}"
            for name, value in values.items()
            if (value != getattr(other, name) if other else value not in unset)
            or (name == "when" and other and other.stop != skill.stop)  # What would be stopped.
        ]
        return [*shown, *skill.body.split("\n")]

    diff = difflib.unified_diff(lines(old, new), lines(new, old), lineterm="")
    return "\n".join(line for line in list(diff)[2:] if old or not line.startswith("@@"))


def _held_item(draft: Draft, entry: InboxEntry) -> ReviewItem:
    skill = draft.entry(entry.skill).skill if draft.exists(entry.skill) else None
    near = draft.entry(entry.near).skill if entry.near and draft.exists(entry.near) else None
    proposed = preview(draft, entry)[1]
    rejections = [r for r in draft.ledger.records(near.id) if r.kind == "reject"] if near else []
    recurrences = draft.ledger.records(entry.id)
    evidence = [
        *entry.operation.get("runs", ()),
        *(x for r in recurrences for x in r.get("runs", ())),
    ]
    evidence += [{"reason": entry.operation["reason"]}] if entry.operation.get("reason") else []
    diffs = (text_diff(skill, proposed), folder_diff(draft, entry)) if proposed else ()
    newer, older = rivals_in(draft, entry) or (None, None)
    return ReviewItem(
        id=entry.id,
        op=entry.operation["op"],
        reason=entry.reason,
        codes=tuple(entry.hold_codes),
        actor=entry.actor,
        at=entry.at,
        skill=skill,
        proposed=proposed,
        near=near,
        newer=newer,
        older=older,
        near_reason=rejections[-1].get("reason") if rejections else None,
        others=tuple(
            draft.entry(i).skill for i in entry.operation.get("skills", [])[1:] if draft.exists(i)
        ),
        diff="\n".join(filter(None, diffs)),
        files={
            name: None if data is None else data.decode(errors="replace")
            for name, data in (entry.files or {}).items()
        },
        stale=bool(skill and entry.version and entry.version != skill.version),
        evidence=tuple(evidence),
        lapses=entry.lapses,
        version=version_of(draft, entry),
    )


def _queued_items(store: Store, draft: Draft) -> Iterator[ReviewItem]:
    """Those on which no person has had the last word."""
    for lesson in queued_lessons(store, draft):
        skill, records = lesson.entry.skill, draft.ledger.records(lesson.entry.skill.id)
        written = [r for r in records if r.kind in ("origin", "edit", "approve", "restore")]
        if written and not written[-1].by_person and skill.status != "disputed":
            last = written[-1]
            remarks = [{"reason": last.get("reason")}] if last.get("reason") else []
            yield ReviewItem(
                id=lesson.id,
                op="update" if lesson.committed else "add",
                reason=_QUEUED,
                actor=last.actor,
                at=last.at,
                skill=lesson.committed,
                proposed=skill,
                diff=text_diff(lesson.committed, skill),
                evidence=(*last.get("runs", ()), *remarks),
                version=skill.version,
                queued=True,
            )


def _disputed_item(draft: Draft, entry: CatalogEntry) -> ReviewItem:
    skill, records = entry.skill, in_force(draft.ledger.records(entry.skill.id))
    where = "is still live" if skill.state == "live" else "is in the archive"
    return ReviewItem(
        id=skill.id,
        op="dispute",
        reason=f"{skill.harmful} harmful votes against {skill.helpful} helpful; it {where}",
        skill=skill,
        evidence=tuple(r.to_dict() for r in records if r.get("vote") == "harmful"),
        version=skill.version,
    )
