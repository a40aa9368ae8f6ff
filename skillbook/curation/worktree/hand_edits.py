"""Take what people wrote in the skills folder through the gate, keeping their bytes."""

import logging
from dataclasses import replace

from skillbook.curation.adoption import with_identity
from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.curation.gate import agent_limits
from skillbook.curation.gate.proposal import Proposal, Verdict
from skillbook.curation.holding.rejected import hold_rejected_wording
from skillbook.curation.operations.admit import admit, not_admitted
from skillbook.curation.worktree.data_files import take_data_files
from skillbook.curation.worktree.deletions import tombstone_deleted
from skillbook.curation.worktree.edited_counters import record_counters
from skillbook.curation.writer import PlanResult, Writer
from skillbook.domain.actor import Audience
from skillbook.domain.delta import Add, Operation, Update
from skillbook.domain.fields import mistyped_field
from skillbook.domain.ids import new_skill_id
from skillbook.domain.record import EDITED_BY_HAND
from skillbook.domain.result import DeltaResult, Result, joined_reasons
from skillbook.domain.skill_text import tidy
from skillbook.domain.splice import with_metadata
from skillbook.errors import GitError, InvalidError
from skillbook.git.changes import Blob, read_blob
from skillbook.git.runner import Git
from skillbook.store.catalog import CatalogEntry
from skillbook.store.draft import Draft
from skillbook.store.file_plan import counter_lines
from skillbook.store.layout import is_within
from skillbook.store.locate import CONFIG_FILE
from skillbook.store.versions import SkillVersion
from skillbook.store.worktree import HandEdit, Worktree
from skillbook.triggers.faults import why_unusable


def commit_hand_edits(writer: Writer, *, dry_run: bool) -> DeltaResult:
    def plan(context: WriteContext) -> PlanResult:
        context.repeats_personal = True
        deleted = tombstone_deleted(context)
        edited = take_hand_edits(context)
        edited += hold_rejected_wording(context)
        data = take_data_files(context.draft, context.store.git)
        return PlanResult([*deleted, *edited, *data], independent=True)

    return writer.write("commit", plan, dry_run=dry_run, judges_text=False)


def take_hand_edits(context: WriteContext, *, committed_only: bool = False) -> list[Result]:
    """`committed_only` takes just the skills that came in through git with no record."""
    draft, git = context.draft, context.store.git
    worktree = Worktree(draft.catalog, git, git.status([CONFIG_FILE, *draft.layout.live_roots]))
    if not committed_only:
        _refuse_if_gits_own(git, worktree)
    edits = [edit for edit in worktree.edits() if not (committed_only and edit.paths)]
    results = _take_all(context, edits, adopting=False)
    return results if committed_only else results + _take_the_rest(draft, worktree, edits)


def adopt_all(context: WriteContext) -> list[Result]:
    """For a new book: the skills that were there before it stay, whatever the gate would hold."""
    draft, git = context.draft, context.store.git
    edits = Worktree(draft.catalog, git, git.status(draft.layout.live_roots)).edits()
    why = "has uncommitted edits; `skillbook commit` adopts it with them"
    waiting = [_invalid(edit.written.path, why) for edit in edits if edit.paths and edit.old]
    ready = [edit for edit in edits if not (edit.paths and edit.old)]
    return waiting + _take_all(context, ready, adopting=True)


def _take_all(context: WriteContext, edits: list[HandEdit], *, adopting: bool) -> list[Result]:
    draft = context.draft
    results: list[Result] = []
    for edit in edits:
        # The index may have a copy in place of the skill, or a file that has no records yet.
        if not edit.is_copy and len(draft.catalog.copies.get(edit.written.id, ())) > 1:
            draft.assume(edit.written, edit.text)
            context.duplicates.forget(edit.written.id)
            context.reindex(edit.written.id)
        if edit.written.id and not draft.ledger.derived_state(edit.written.id).has_origin:
            context.duplicates.forget(edit.written.id)
    for edit in edits:
        try:
            results += filter(None, [_take(context, edit, adopting)])
        except InvalidError as error:
            results.append(_invalid(edit.written.path, str(error)))
    for edit in edits:
        _refuse_if_saved_again(draft, edit)
    return results


def _take(context: WriteContext, edit: HandEdit, adopting: bool) -> Result | None:
    draft, written = context.draft, edit.written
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
    if fault := mistyped_field(edit.text):
        if edit.paths and not adopting:
            raise InvalidError(fault)
        logging.getLogger("skillbook").warning("%s %s", written.path, fault)
    if edit.text.data != edit.text.for_agents:
        logging.getLogger("skillbook").warning(
            "%s has a byte order mark or blank lines above its frontmatter, which hide that from "
            "agents that read the file; make `---` its very first characters",
            written.path,
        )
    # A fault that git has already is for lint to report, and must not block other edits.
    if old and edit.paths and not why_unusable(old.skill) and (fault := why_unusable(written)):
        raise InvalidError(f"is not committed, because {fault}")
    proposal = _proposal(draft, edit, old)
    op = "adopt" if adopting else "update" if old else "add"
    reworded = not old or tidy(old.text.source) != tidy(proposal.text.source)
    has_news, committed = reworded or bool(proposal.files), not edit.paths
    if has_news and proposal.replaces:
        proposal = replace(
            proposal, old_skill=old.skill if old else proposal.skill, reason=EDITED_BY_HAND
        )
    request = WriteRequest(draft.actor, "adopted" if adopting else "written", reviewed=adopting)
    unchanged = not has_news or (adopting and committed)
    verdict = admit(
        context, proposal, request, on_disk=True, committed=committed, unchanged=unchanged
    )
    if verdict.outcome == "held":
        result = _hold_folder(context, edit, proposal, verdict)
    elif verdict.outcome == "applied":
        _accept_paths(draft, edit, proposal.skill.id)
        result = Result(op, "applied", proposal.skill.id, verdict.reason, written.name)
    else:
        rejected = committed and proposal.skill.id in draft.rewrites
        left = f"{written.path} is left as it is, because {verdict.reason}"
        why = verdict.reason if rejected else left
        return Result(op, verdict.outcome, verdict.near, why, written.name)
    note = record_counters(draft, old.skill, edit, reworded=reworded) if old else None
    return replace(result, reason=joined_reasons(result.reason, note))


def _recorded_predecessor(draft: Draft, edit: HandEdit) -> SkillVersion | None:
    if not edit.old or (edit.is_copy and edit.old.skill.id == edit.written.id):
        return None
    taken = edit.old.skill.id != edit.written.id and edit.old.skill.id in draft.catalog.copies
    recorded = draft.ledger.derived_state(edit.old.skill.id).has_origin
    return edit.old if recorded and not taken else None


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
    reasons = agent_limits.check_new(skill, draft.actor)
    if old:
        was = CatalogEntry.of(old.skill, draft.ledger.derived_state(skill.id), draft.policy)
        reasons = agent_limits.check_change(was, skill, draft.actor, draft.policy)
    old_text, files = old.text if old else None, edit.changed_files if old else edit.files
    replaces = (skill.id,) if draft.ledger.derived_state(skill.id).has_origin else ()
    return Proposal(text, skill, draft.actor, old_text, replaces, files=files, hold_reasons=reasons)


def _accept_paths(draft: Draft, edit: HandEdit, skill_id: str) -> None:
    """The commit takes every file of the edit, also those that only moved with their folder."""
    draft.accepted.update(edit.paths)
    for path in edit.paths:
        if path != edit.written.path:
            draft.changes.delete(path)
    draft.rewrites[skill_id].files = edit.files | draft.rewrites[skill_id].files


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


def _hold_folder(
    context: WriteContext, edit: HandEdit, proposal: Proposal, verdict: Verdict
) -> Result:
    """Agents read the folder directly, so the committed version takes the edit's place."""
    draft, git, skill = context.draft, context.store.git, proposal.skill
    head = git.resolve("HEAD")
    tree = git.tree(head, [edit.folder, *edit.paths]) if head else {}
    files = dict(edit.files)
    op: Operation
    if proposal.old_text:
        op = Update(skill=skill.id)
        blobs = git.blobs(tree[path].sha for path in edit.paths if path in tree)
        for path in edit.paths:
            was = tree.get(path)
            draft.changes.files[path] = Blob(blobs[was.sha], was.mode) if was else None
        if edit.old and edit.old.skill.path == skill.path:
            # HEAD itself may have lost the skill's ID, and then an earlier commit has the text.
            draft.changes.write(skill.path, edit.old.text.data)
    else:
        audience = Audience.of(skill)._asdict() if skill.scope != "global" else {}
        op = Add.model_construct(content=skill.body, **audience)
        for path in {*edit.paths, *(path for path in tree if path.startswith(edit.folder + "/"))}:
            if path != skill.path and (blob := read_blob(draft.layout.root / path)):
                files[path.removeprefix(edit.folder + "/")] = blob
            draft.changes.delete(path)
    draft.accepted.update(edit.paths)
    if edit.old and proposal.old_text:
        draft.assume(edit.old.skill, edit.old.text)
    request = WriteRequest(
        draft.actor, folder=edit.folder, files={"SKILL.md": Blob(proposal.text.data), **files}
    )
    return not_admitted(context, op, request, proposal, verdict)
