"""Take what people wrote in the skills folder through the gate, keeping their bytes."""

import logging
from dataclasses import replace

from skillbook.curation import guards
from skillbook.curation.adoption import record_adoption, with_identity
from skillbook.curation.desk import Desk
from skillbook.curation.edited_counters import record_counters
from skillbook.curation.held_folders import hold_folder
from skillbook.curation.proposal import Proposal, Verdict
from skillbook.curation.text_operations import record_edit
from skillbook.domain.ids import new_skill_id
from skillbook.domain.result import Result
from skillbook.domain.skill_text import tidy
from skillbook.domain.splice import with_metadata
from skillbook.errors import GitError, InvalidError
from skillbook.git.changes import read_blob
from skillbook.git.runner import Git
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft
from skillbook.store.file_plan import counter_lines
from skillbook.store.layout import is_within
from skillbook.store.locate import CONFIG_FILE
from skillbook.store.versions import SkillVersion
from skillbook.store.worktree import HandEdit, Worktree


def take_hand_edits(desk: Desk, git: Git, *, committed_only: bool = False) -> list[Result]:
    """`committed_only` takes just the skills that came in through git with no record."""
    draft = desk.draft
    worktree = Worktree(draft.catalog, git, git.status([CONFIG_FILE, *draft.layout.live_roots]))
    if not committed_only:
        _refuse_if_gits_own(git, worktree)
    edits = [edit for edit in worktree.edits() if not (committed_only and edit.paths)]
    results = _take_all(desk, git, edits, adopting=False)
    return results if committed_only else results + _take_the_rest(draft, worktree, edits)


def adopt_all(desk: Desk, git: Git) -> list[Result]:
    """For a new book: the skills that were there before it stay, whatever the gate would hold."""
    edits = Worktree(desk.draft.catalog, git, git.status(desk.draft.layout.live_roots)).edits()
    why = "has uncommitted edits; `skillbook commit` adopts it with them"
    waiting = [_invalid(edit.written.path, why) for edit in edits if edit.paths and edit.old]
    ready = [edit for edit in edits if not (edit.paths and edit.old)]
    return waiting + _take_all(desk, git, ready, adopting=True)


def _take_all(desk: Desk, git: Git, edits: list[HandEdit], *, adopting: bool) -> list[Result]:
    draft = desk.draft
    results: list[Result] = []
    for edit in edits:
        # The book may have taken a copy for the skill, or a newcomer for one that it knows.
        if not edit.is_copy and len(draft.catalog.copies.get(edit.written.id, ())) > 1:
            draft.assume(edit.written, edit.text)
            desk.memory.forget(edit.written.id)
            desk.changed(edit.written.id)
        if edit.written.id and not draft.ledger.standing(edit.written.id).has_origin:
            desk.memory.forget(edit.written.id)
    for edit in edits:
        try:
            results += filter(None, [_take(desk, git, edit, adopting)])
        except InvalidError as error:
            results.append(_invalid(edit.written.path, str(error)))
    for edit in edits:
        _refuse_if_saved_again(draft, edit)
    return results


def _take(desk: Desk, git: Git, edit: HandEdit, adopting: bool) -> Result | None:
    draft, written = desk.draft, edit.written
    old = _recorded_predecessor(draft, edit)
    if old and old.skill.id == written.id and not edit.paths:
        return None
    known = draft.catalog.entries.get(old.skill.id if old else written.id)
    if known and not edit.is_copy and known.skill.state != "live":
        remedy = f"`skillbook restore {known.skill.id}` brings it back"
        reason = f"{written.path} has the ID of a skill that is {known.skill.state}; {remedy}"
        return Result("commit", "blocked", known.skill.id, reason, written.name)
    if not written.body and edit.paths and (old.skill.body if old else not written.description):
        raise InvalidError("has no text below its frontmatter; finish it, or delete its folder")
    proposal, op = _proposal(draft, edit, old), "update" if old else "add"
    reworded = not old or tidy(old.text.source) != tidy(proposal.text.source)
    has_news = reworded or bool(proposal.files)
    verdict = Verdict("applied")
    if has_news and (edit.paths or not adopting):
        verdict = desk.gate.judge(proposal, approved=adopting)
    # What is committed already cannot be left out: a twin stays, and a repeat is buried.
    stays = verdict.outcome == "duplicate" and (adopting or not edit.paths)
    buried = verdict.outcome == "blocked" and verdict.near and not (edit.paths or old)
    if verdict.outcome == "held":
        result = hold_folder(desk, git, edit, proposal, verdict)
    elif verdict.outcome == "applied" or stays or buried:
        _accept(desk, edit, old, proposal, has_news, "adopted" if adopting else "written")
        op = "adopt" if adopting else op
        result = Result(op, "applied", proposal.skill.id, None, written.name)
    else:
        reason = f"{written.path} is left as it is, because {verdict.reason}"
        return Result(op, verdict.outcome, verdict.near, reason, written.name)
    if buried:
        draft.record(proposal.skill.id, "reject", reason=verdict.reason, path=edit.folder)
        desk.changed(proposal.skill.id)
        return Result(op, "blocked", verdict.near, verdict.reason, written.name)
    note = record_counters(draft, old.skill, edit, reworded=reworded) if old else None
    return replace(result, reason="; ".join(filter(None, (result.reason, note))) or None)


def _recorded_predecessor(draft: Draft, edit: HandEdit) -> SkillVersion | None:
    if not edit.old or (edit.is_copy and edit.old.skill.id == edit.written.id):
        return None
    taken = edit.old.skill.id != edit.written.id and edit.old.skill.id in draft.catalog.copies
    return edit.old if draft.ledger.standing(edit.old.skill.id).has_origin and not taken else None


def _proposal(draft: Draft, edit: HandEdit, old: SkillVersion | None) -> Proposal:
    written, text = edit.written, edit.text
    if old:
        # An edited counter becomes a record, and then the records set the counter.
        text = with_metadata(text, {"id": old.skill.id, **counter_lines(old.skill)})
    else:
        text = with_identity(text, written, new_skill_id(written.section) if edit.is_copy else None)
        if edit.is_copy or draft.actor.is_agent:
            text = with_metadata(text, {"status": "candidate", "helpful": "0", "harmful": "0"})
    skill = draft.catalog.skill_from(text, written.path, "live")
    doubt = guards.doubt_about_new(skill, draft.actor)
    if old:
        was = CatalogEntry.of(old.skill, draft.ledger.standing(skill.id), draft.policy)
        doubt = guards.doubt_about_change(was, skill, draft.actor, draft.policy)
    old_text, files = old.text if old else None, edit.changed_files if old else edit.files
    replaces = (skill.id,) if draft.ledger.standing(skill.id).has_origin else ()
    return Proposal(text, skill, draft.actor, old_text, replaces, files=files, doubt=doubt)


def _accept(
    desk: Desk,
    edit: HandEdit,
    old: SkillVersion | None,
    proposal: Proposal,
    has_news: bool,
    source: str,
) -> None:
    draft, skill = desk.draft, proposal.skill
    draft.accepted.update(edit.paths)
    for path in edit.paths:
        if path != skill.path:
            draft.changes.delete(path)
    draft.rewrite(proposal.text, skill.path, skill.path, edit.files)
    if not draft.ledger.standing(skill.id).has_origin:
        record_adoption(draft, skill, source)
    elif has_news:
        record_edit(desk, old.skill if old else skill, proposal, "edited by hand")
    desk.changed(skill.id)


def _take_the_rest(draft: Draft, worktree: Worktree, edits: list[HandEdit]) -> list[Result]:
    """Deleted copies and the settings. What belongs to no skill is named, and left."""
    results = []
    for skill_id, paths in worktree.deleted_copies().items():
        draft.accepted.update(paths)
        draft.changes.files.update(dict.fromkeys(paths))
        results.append(Result("update", "applied", skill_id, "a second folder of it was deleted"))
    if CONFIG_FILE in worktree.changed and not draft.actor.is_agent:
        draft.accepted.add(CONFIG_FILE)
        draft.changes.files[CONFIG_FILE] = read_blob(draft.layout.root / CONFIG_FILE)
        results.append(Result("update", "applied", name=CONFIG_FILE))
    unreadable = {p: why for p, why in draft.catalog.unreadable.items() if p in worktree.changed}
    rest = worktree.changed.keys() - draft.accepted - {p for edit in edits for p in edit.paths}
    for path in sorted(rest - {CONFIG_FILE}) if "." not in draft.layout.config.skills else ():
        explained = any(is_within(path, main.rpartition("/")[0]) for main in unreadable)
        if not explained and "D" not in worktree.changed[path]:
            logging.getLogger("skillbook").warning(
                "%s is not committed, because it is in no folder with a usable SKILL.md", path
            )
    return results + [_invalid(path, why) for path, why in unreadable.items()]


def _refuse_if_gits_own(git: Git, worktree: Worktree) -> None:
    """A squash merge or a popped stash leaves changes that nobody made by hand."""
    if conflict := next((path for path, how in worktree.changed.items() if how == "UU"), None):
        raise GitError(f"{conflict} has a merge conflict; run `skillbook merge` first")
    staged = any(how[0] not in ".?" for how in worktree.changed.values())
    if staged and (git.repository.git_dir / "SQUASH_MSG").exists():
        raise GitError("a squash merge is staged; finish it with `git commit` first")


def _refuse_if_saved_again(draft: Draft, edit: HandEdit) -> None:
    """The gate takes a while, and the commit would overwrite what was saved meanwhile."""
    folder = draft.layout.root / edit.folder
    same_files = all(read_blob(folder / name) == blob for name, blob in edit.files.items())
    if not same_files or draft.layout.read(edit.written.path) != edit.text.data:
        raise InvalidError(f"{edit.folder} changed while it was being checked; commit again")


def _invalid(path: str, why: str) -> Result:
    return Result("commit", "invalid", None, f"{path} {why}")
