"""Take rejected wording that git has brought out of the live skills, and hold it for a person."""

from collections.abc import Collection, Iterator
from itertools import islice

from skillbook.curation.context import WriteContext
from skillbook.curation.gate.proposal import added_lines
from skillbook.curation.holding.merges import CLOSE, edit_entry_id, hold_edit, hold_skill
from skillbook.domain.actor import Audience
from skillbook.domain.holds import HoldReason
from skillbook.domain.result import Result
from skillbook.domain.skill import Skill
from skillbook.domain.skill_text import SkillText
from skillbook.domain.splice import with_metadata
from skillbook.git.changes import Blob, read_blob
from skillbook.recall.bundle import rejected_files
from skillbook.store.catalog import CatalogEntry
from skillbook.store.file_plan import counter_lines
from skillbook.store.merge.sides import Tree
from skillbook.store.versions import commits_changing, parse_version
from skillbook.text.secrets import find_secrets

_MOST_VERSIONS = 50


def hold_rejected_wording(context: WriteContext) -> Iterator[Result]:
    """An edit goes to the inbox and the skill stays as it was before. Uncommitted ones are left."""
    draft, catalog = context.draft, context.draft.catalog
    entries = list(catalog.entries.values())
    for entry in entries if catalog.rejected_wording else ():
        skill = entry.skill
        if skill.state != "live" or not entry.derived.has_origin or skill.id in draft.touched:
            continue
        in_text, in_files = catalog.rejected_in(skill), rejected_files(catalog, skill)
        if (in_text or in_files) and not context.store.git.status([entry.folder]).changed:
            tombstone = (in_text or next(iter(in_files.values())))[0]
            reason = HoldReason(
                "repeat", f"it has the wording of the tombstone {tombstone}", tombstone
            )
            text = _last_clean_text(context, entry) if in_text else catalog.text(skill.path)
            if text:
                yield from _put_back(context, entry, text, list(in_files), reason)
            else:
                yield from hold_skill(draft, entry, reason)


def hold_reworded_edits(
    context: WriteContext, base: Tree, edited: Tree, other: Tree, rejected: Collection[str]
) -> Iterator[Result]:
    """Hold the edits of one side of a merge that come close to the other side's new tombstones."""
    draft, catalog = context.draft, context.draft.catalog
    tombstones = [draft.entry(id).skill for id in rejected if draft.exists(id)]
    for entry in draft.entries() if tombstones else ():
        skill, path = entry.skill, entry.written.path
        if skill.state != "live" or skill.id in draft.rewrites or not entry.derived.has_origin:
            continue
        if path not in base or path not in other or edited.get(path, base[path]) == base[path]:
            continue
        data = context.store.git.blobs([other[path].sha]).get(other[path].sha)
        old = parse_version(catalog, data, path)
        seen = edit_entry_id({"SKILL.md": Blob(draft.text(entry).data)})
        if not old or seen in entry.derived.closed_entries or catalog.rejected_in(skill):
            continue
        if near := _close_tombstone(context, old.skill, skill, tombstones):
            reason = f"it is close to the tombstone {near}, which another branch made"
            text = with_metadata(old.text, counter_lines(entry.written))
            yield from _put_back(
                context, entry, text, [], HoldReason("near-tombstone", reason, near)
            )


def _close_tombstone(
    context: WriteContext, old: Skill, new: Skill, tombstones: list[Skill]
) -> str | None:
    before, after = (f"{skill.description}\n\n{skill.lesson.text}" for skill in (old, new))
    if not (added := added_lines(before, after).strip()) or old.id != new.id:
        return None
    from skillbook.curation.gate.similarity import SimilarityCheck

    texts = {
        tombstone.id: [tombstone.lesson.text]
        for tombstone in tombstones
        if tombstone.state == "rejected" and Audience.of(tombstone).overlaps(Audience.of(new))
    }
    similarity = SimilarityCheck(context.vectors(), {}, texts)
    near, was = similarity.near_rejected(added), similarity.near_rejected(old.lesson.text)
    is_nearer = near and not (was and was.id == near.id and was.score >= near.score)
    return near.id if near and is_nearer and near.score >= CLOSE else None


def _put_back(
    context: WriteContext, entry: CatalogEntry, text: SkillText, files: list[str], why: HoldReason
) -> Iterator[Result]:
    draft, path = context.draft, entry.written.path
    bundled = {name: read_blob(draft.layout.root / entry.folder / name) for name in files}
    held = {"SKILL.md": Blob(draft.text(entry).data), **{n: b for n, b in bundled.items() if b}}
    draft.rewrite(text, path, path, dict.fromkeys(files))
    results = list(hold_edit(draft, draft.entry(entry.skill.id), held, why))
    dropped = f"{why.message}, and that edit has been reviewed before; it was taken out again"
    yield from results or [Result("update", "blocked", entry.skill.id, dropped, entry.skill.name)]


def _last_clean_text(context: WriteContext, entry: CatalogEntry) -> SkillText | None:
    catalog, git, skill = context.draft.catalog, context.store.git, entry.skill
    for commit in islice(commits_changing(git, "HEAD", [skill.path]), _MOST_VERSIONS):
        data = git.file_at(commit.parent, skill.path) if commit.parent else None
        old = parse_version(catalog, data, skill.path)
        if (
            old
            and (old.skill.id, Audience.of(old.skill)) == (skill.id, Audience.of(skill))
            and not catalog.rejected_wording.in_main_file(skill, old.text)
            and not find_secrets(old.text.source)
        ):
            return with_metadata(old.text, counter_lines(entry.written))
    return None
