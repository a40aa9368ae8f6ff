"""Work out which lessons changed between two revisions."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, get_args

from skillbook.curation.operations.apply import without_secrets
from skillbook.curation.review.file_diffs import Files, bundle_of, files_diff, other_frontmatter
from skillbook.curation.review.items import review_items, text_diff
from skillbook.domain.actor import Actor
from skillbook.domain.derived_state import DerivedState, in_force
from skillbook.domain.skill import PERSONAL, PROJECT
from skillbook.errors import GitError, InvalidError
from skillbook.git.runner import Git
from skillbook.recall.reader import Reader
from skillbook.store.catalog import Catalog, CatalogEntry
from skillbook.store.config import Include
from skillbook.store.draft import Draft
from skillbook.store.included import has_copy
from skillbook.store.locate import CONFIG_FILE
from skillbook.store.snapshot import Snapshot, commit_at
from skillbook.store.store import IncludedStore, Store

DiffKind = Literal[
    "added", "changed", "restored", "rejected", "archived", "deleted", "unreadable", "held",
    "reviewed", "voted", "settings",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class DiffEntry:
    kind: DiffKind
    id: str | None
    name: str
    reason: str | None = None
    diff: str = ""
    helpful: int = 0
    """How far the counter moved."""
    harmful: int = 0
    status: str | None = None
    """The new status, if it turned."""
    layer: str = PROJECT


@dataclass(frozen=True, slots=True)
class BookDiff:
    base: str
    head: str | None
    """None for the working tree."""
    changes: tuple[DiffEntry, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"base": self.base, "head": self.head, "changes": list(map(asdict, self.changes))}


def diff(reader: Reader, revisions: str) -> BookDiff:
    """`A..B`; `A...B`, from their merge base; or `A`, up to the working tree."""
    if reader.actor.is_agent:
        raise InvalidError("a diff shows rejected and held lessons, so only a person can ask")
    store = reader.store
    base, head = _ends(store.git, revisions.strip())
    # Each snapshot's folder lasts as long as the snapshot does.
    stores = [_snapshot(store.git, base), _snapshot(store.git, head) if head else store]
    old, new = (one.catalog() if one else None for one in stores)
    changes = [*_skills(old, new), *_inbox(old, new, reader.actor)]
    if new and new.layout.config.includes:
        changes += _decisions_on_included(old, new, reader.catalog())
    if old and new and (settings := files_diff(_settings(old), _settings(new))):
        changes.append(DiffEntry("settings", None, CONFIG_FILE, diff=settings.partition("\n")[2]))
    before, after = (
        {each.name: each for each in one.layout.config.includes} if one else {} for one in stores
    )
    for name, include in after.items():
        changes += included_changes(store, before.get(name), include)
    return BookDiff(base, head, _in_order(changes))


def included_changes(store: Store, old: Include | None, new: Include) -> tuple[DiffEntry, ...]:
    """What moving a pin does to the lessons. It reads this clone's copies, and fetches none."""
    if old and old.commit == new.commit:
        return ()
    before, after = (
        IncludedStore(store.included_folder(pin.commit), pin.name).catalog()
        if pin and has_copy(store, pin)
        else None
        for pin in (old, new)
    )
    changes = list(_skills(before, after)) if after else []
    if missing := new if not after else None if before else old:
        shown = "all its lessons are shown as new" if after else "`skillbook include` fetches it"
        reason = f"this clone has no copy of its commit {missing.commit[:10]}; {shown}"
        changes.append(DiffEntry("unreadable", None, new.name, reason))
    return _in_order([replace(change, layer=new.name) for change in changes])


def _in_order(changes: list[DiffEntry]) -> tuple[DiffEntry, ...]:
    changes.sort(key=lambda change: (get_args(DiffKind).index(change.kind), change.name))
    return tuple(map(_redacted, changes))


def _ends(git: Git, revisions: str) -> tuple[str, str | None]:
    left, *rest = re.split(r"(\.\.\.?)", revisions, maxsplit=1)
    base = commit_at(git, left or "HEAD")[0]
    if not rest:
        return base, None
    dots, head = rest[0], commit_at(git, rest[1] or "HEAD")[0]
    fork = base if dots == ".." else git.merge_base(base, head)
    if fork is None:
        raise GitError(f"{revisions} has no merge base here; fetch more history, or use two dots")
    return fork, head


def _snapshot(git: Git, commit: str) -> Snapshot | None:
    return None if git.file_at(commit, CONFIG_FILE) is None else Snapshot(git, commit)


def _skills(old: Catalog | None, new: Catalog | None) -> Iterator[DiffEntry]:
    before = dict(old.entries) if old else {}
    for key, entry in new.entries.items() if new else ():
        # One that had no ID is known by its path.
        was = before.pop(key, None) or before.pop(entry.written.path, None)
        if new and (change := _compare(old, was, new, entry)):
            yield change
    unreadable = new.unreadable if new else {}
    for entry in before.values():
        skill = entry.skill
        undone = new and (skill.id in new.inbox or new.ledger.derived_state(skill.id).withdrawn)
        if skill.path not in unreadable and not undone:
            reason = f"this {skill.state} skill is gone with no tombstone"
            yield DiffEntry("deleted", skill.id, skill.name, reason, text_diff(skill, None))
    for path, why in unreadable.items():
        if new and not (old and old.layout.read(path) == new.layout.read(path)):
            yield DiffEntry("unreadable", None, path, f"it {why}")


def _decisions_on_included(
    old: Catalog | None, new: Catalog, present: Catalog
) -> Iterator[DiffEntry]:
    """The project's own votes and rejections, which are records with no skill beside them."""
    for key in new.ledger.skill_ids() - new.entries.keys() - new.inbox.keys():
        before = old.ledger.derived_state(key) if old else DerivedState()
        after, known = new.ledger.derived_state(key), present.entries.get(key)
        if after.has_origin or (known and known.skill.layer in (PROJECT, PERSONAL)):
            continue
        # Without a copy of the included book, only the ID is known.
        name, layer = (known.skill.name, known.skill.layer) if known else (key, "included")
        helpful, harmful = after.helpful - before.helpful, after.harmful - before.harmful
        change = DiffEntry("voted", key, name, None, "", helpful, harmful, layer=layer)
        if after.rejections and not before.rejections:
            yield replace(change, kind="rejected", reason=_reason_in(new, key, after.rejections))
        elif before.rejections and not after.rejections:
            yield replace(change, kind="restored")
        elif helpful or harmful:
            yield change


def _compare(
    old: Catalog | None, was: CatalogEntry | None, new: Catalog, now: CatalogEntry
) -> DiffEntry | None:
    before, after = was.skill if was else None, now.skill
    kind: DiffKind = "added"
    shown, reason = "", None
    if after.state != "live" and not (before and before.state == after.state):
        kind, reason = after.state, _removal_reason(new, now)
        shown = "\n".join(f"-{line}" for line in after.body.split("\n"))
    else:
        if before:
            kind = "changed" if before.state == after.state else "restored"
        known = (old, was) if kind != "restored" else (None, None)
        text = text_diff(before if kind == "changed" else None, after)
        shown = "\n".join(filter(None, (text, _files_diff(*known, new, now))))
    helpful = after.helpful - (before.helpful if before else 0)
    harmful = after.harmful - (before.harmful if before else 0)
    status = after.status if before and before.status != after.status else None
    if kind == "changed" and not shown:
        if not (helpful or harmful or status):
            return None
        kind = "voted"
    return DiffEntry(
        kind, now.written.id or None, after.name, reason, shown, helpful, harmful, status
    )


def _files_diff(
    old: Catalog | None, was: CatalogEntry | None, new: Catalog, now: CatalogEntry
) -> str:
    path = now.written.path
    before, after = {}, dict(bundle_of(new.layout, path))
    if old and was:
        before = dict(bundle_of(old.layout, was.written.path))
        if old.layout.read(was.written.path) == new.layout.read(path):
            return files_diff(before, after)
        before |= other_frontmatter(old.text(was.written.path))
    return files_diff(before, {**after, **other_frontmatter(new.text(path))})


def _removal_reason(catalog: Catalog, entry: CatalogEntry) -> str | None:
    ids = entry.derived.rejections or entry.derived.archivals
    disputed = "it is disputed" if entry.skill.status == "disputed" else None
    return _reason_in(catalog, entry.skill.id, ids) or disputed


def _reason_in(catalog: Catalog, skill_id: str, record_ids: tuple[str, ...]) -> str | None:
    records = [r for r in in_force(catalog.ledger.records(skill_id)) if r.id in record_ids]
    if not records:
        return None
    latest = records[-1]
    cause = (latest.get("cause"), latest.get("into") or latest.get("by_skill"))
    why = latest.get("reason") or ": ".join(map(str, filter(None, cause))) or "no reason given"
    return f"{why} ({Actor.parse(latest.actor).name})"


def _inbox(old: Catalog | None, new: Catalog | None, actor: Actor) -> Iterator[DiffEntry]:
    before = old.inbox if old else {}
    for item in review_items(Draft(new, actor)) if new and new.inbox else ():
        if item.op != "dispute" and item.id not in before:
            about = item.proposed or item.skill
            name, reason = about.name if about else item.id, f"{item.op}: {item.reason}"
            yield DiffEntry("held", item.id, name, reason, item.diff)
    for entry in before.values():
        if new and entry.id not in new.inbox and entry.id not in new.entries:
            closing = [r for r in new.ledger.records(entry.skill) if r.get("entry") == entry.id]
            verdict = closing[-1].get("verdict", "approved") if closing else "removed"
            yield DiffEntry(
                "reviewed", entry.id, entry.skill, f"{entry.operation['op']}: {verdict}"
            )


def _settings(catalog: Catalog) -> Files:
    return {CONFIG_FILE: catalog.layout.read(CONFIG_FILE)}


def _redacted(change: DiffEntry) -> DiffEntry:
    """A commit that went around the gate may hold a secret, and a comment would spread it."""
    return replace(
        change, diff=without_secrets(change.diff) or "", reason=without_secrets(change.reason)
    )
