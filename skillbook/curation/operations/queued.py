"""Find the lessons and edits that agents have queued, and take one back."""

import hashlib
from typing import NamedTuple

from skillbook.domain.result import Result
from skillbook.domain.skill import Skill
from skillbook.store.catalog import Catalog, CatalogEntry
from skillbook.store.draft import Draft
from skillbook.store.store import QueueStore, Store


class QueuedLesson(NamedTuple):
    entry: CatalogEntry
    committed: Skill | None
    """The skill as the checkout has it, if this is an edit."""
    checkout: Catalog

    @property
    def id(self) -> str:
        """An edit has an ID of its own, so that to reject it is not to reject the skill."""
        skill_id = self.entry.skill.id
        digest = hashlib.sha256(skill_id.encode()).hexdigest()
        return f"chg-{digest[:10]}" if self.committed else skill_id


def queued_lessons(store: Store, draft: Draft) -> list[QueuedLesson]:
    if not isinstance(store, QueueStore):
        return []
    checkout, queued, lessons = store.book.catalog(), store.layout.queued, []
    for entry in draft.entries():
        if entry.skill.state == "live" and entry.written.path in queued:
            known = checkout.entries.get(entry.skill.id)
            lessons.append(QueuedLesson(entry, known.skill if known else None, checkout))
    return lessons


def find_queued(store: Store, draft: Draft, ref: str) -> QueuedLesson | None:
    for lesson in queued_lessons(store, draft):
        if ref == lesson.id or (ref == lesson.entry.skill.name and not lesson.committed):
            return lesson
    return None


def take_back(draft: Draft, lesson: QueuedLesson, op: str, reason: str | None) -> Result:
    skill, committed = lesson.entry.skill, lesson.committed
    if committed:
        draft.rewrite(lesson.checkout.text(committed.path), committed.path, skill.path)
    else:
        draft.record(skill.id, "archive", cause="declined", reason=reason, path=lesson.entry.folder)
    return Result(op, "applied", lesson.id, name=skill.name)
