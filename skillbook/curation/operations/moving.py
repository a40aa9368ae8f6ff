"""Move a skill to another layer, with its ID, its files and its records."""

import os
import posixpath
from dataclasses import replace

from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.curation.gate.proposal import Proposal
from skillbook.curation.operations import texts
from skillbook.domain.delta import Update
from skillbook.domain.result import Result
from skillbook.domain.skill import PERSONAL, PROJECT, Skill
from skillbook.domain.skill_text import SkillText
from skillbook.domain.splice import with_metadata
from skillbook.errors import InvalidError
from skillbook.git.changes import Blob, read_blob
from skillbook.store.layers import move_records
from skillbook.store.layout import Layout


def move(context: WriteContext, op: Update, request: WriteRequest) -> Result:
    """An included book is read-only, so its skill is copied, and the copy takes its place."""
    source = context.holder(op.skill)
    entry = source.live_target(op.skill)
    skill = entry.skill
    if op.if_version and op.if_version != skill.version:
        raise InvalidError(f"{skill.name} has changed since it was read; read it again")
    rest = op.model_copy(update={"layer": None, "skill": skill.id, "if_version": None})
    if skill.layer == op.layer:
        return texts.update(source, rest, request)
    request.author.require_person("move a skill to another layer")
    target = context.personal() if op.layer == PERSONAL else context
    if target.store.layer != op.layer:
        raise InvalidError("there is no project's book here; run this in the project")

    draft, home = target.draft, source.draft.all_layers.layer_of(skill)
    text = _with_scope(source.draft.text(entry), skill, op)
    path = f"{draft.layout.default_folder(skill)}/SKILL.md"
    # From an earlier move the other way, or from this one if it was killed between the two books.
    left_behind = draft.catalog.entries.get(skill.id)
    is_own_place = left_behind and left_behind.written.path == path
    if os.path.lexists(draft.layout.root / path) and not is_own_place:
        raise InvalidError(f"the name {skill.name} is taken there; rename one with --name first")
    files = _files(home.layout, skill)
    moved = draft.catalog.skill_from(text, path, "live")
    proposal = Proposal(text, moved, request.author, replaces=(skill.id,), files=files)
    verdict = target.gate.judge(proposal, approved=True)
    if verdict.outcome != "applied":
        return Result(op.op, verdict.outcome, verdict.near, verdict.reason)

    ledger = source.draft.ledger
    records = [*ledger.records(skill.id), *ledger.inherited(skill.id)]
    draft.take_over(r for r in records if r.get("cause") != "moved")
    if left_behind:
        files = dict.fromkeys(_files(draft.layout, left_behind.written)) | files
        draft.record(
            skill.id, "retract", targets=[r.id for r in move_records(draft.catalog, left_behind)]
        )
    draft.rewrite(text, path, left_behind.written.path if left_behind else None, files)
    target.reindex(skill.id)
    note = f"it was copied from {skill.layer}, whose later changes no longer reach it"
    if skill.layer in (PROJECT, PERSONAL):
        source.draft.record(skill.id, "archive", cause="moved", path=entry.folder, reason=op.reason)
        note = f"it moved from the {skill.layer} book, whose archive and history keep a copy"
    edited = texts.update(target, rest, request)
    if edited.id != skill.id:  # The gate did not take the edit that came with the move.
        return replace(edited, reason=f"{edited.reason}; {note}")
    return replace(edited, outcome="applied", reason=note, layer=op.layer)


def _with_scope(text: SkillText, skill: Skill, op: Update) -> SkillText:
    if op.layer == PROJECT:
        return with_metadata(text, {"about": None, "machine": None})
    return with_metadata(text, {"about": "person"}) if skill.about == "project" else text


def _files(layout: Layout, skill: Skill) -> dict[str, Blob | None]:
    folder = posixpath.dirname(skill.path)
    paths = (path for path in layout.own_files(folder) if path != skill.path)
    return {path.removeprefix(f"{folder}/"): read_blob(layout.root / path) for path in paths}
