"""A hand edit that the gate holds leaves the skills folder for the inbox, and comes back whole."""

from skillbook.curation.adoption import record_adoption
from skillbook.curation.desk import Desk, Request
from skillbook.curation.proposal import Proposal, Verdict
from skillbook.curation.text_operations import record_edit
from skillbook.domain.actor import Audience
from skillbook.domain.delta import Add, Operation, Update
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.result import Result
from skillbook.domain.skill_text import SkillText
from skillbook.domain.splice import with_body, with_metadata
from skillbook.errors import InvalidError
from skillbook.git.changes import PLAIN, Blob, read_blob
from skillbook.git.runner import Git
from skillbook.store.file_plan import counter_lines
from skillbook.store.layout import is_safe_path
from skillbook.store.worktree import HandEdit

_MAIN = "SKILL.md"


def hold_folder(
    desk: Desk, git: Git, edit: HandEdit, proposal: Proposal, verdict: Verdict
) -> Result:
    """Agents read the folder directly, so the committed version takes the edit's place."""
    draft, skill, head = desk.draft, proposal.skill, git.resolve("HEAD")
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
    request = Request(
        draft.actor, folder=edit.folder, files={_MAIN: Blob(proposal.text.data), **files}
    )
    return desk.answer(op, request, proposal, verdict)


def approve_files(desk: Desk, entry: InboxEntry, request: Request, body: str | None) -> Result:
    draft, files, modes = desk.draft, dict(entry.files or {}), entry.modes or {}
    text = SkillText.parse(files.pop(_MAIN, None) or b"")
    text = text if body is None else with_body(text, body)
    old = desk.live_target(entry.skill) if entry.operation["op"] == "update" else None
    path = old.written.path if old and old.folder == entry.folder else f"{entry.folder}/{_MAIN}"
    if not all(map(is_safe_path, (path, *files))) or draft.layout.state_of(path) != "live":
        raise InvalidError(f"{entry.id} names a path outside the skills folder; dismiss it")
    if path != (old and old.written.path) and (draft.layout.root / path).exists():
        raise InvalidError(f"{path} is taken; rename that skill first")
    bundle = {
        name: None if data is None else Blob(data, modes.get(name, PLAIN))
        for name, data in files.items()
    }
    text = with_metadata(text, {"id": entry.skill, **(counter_lines(old.written) if old else {})})
    skill = draft.catalog.skill_from(text, path, "live")
    old_text = draft.text(old) if old else None
    proposal = Proposal(text, skill, request.author, old_text, (skill.id,), files=bundle)
    verdict = desk.gate.judge(proposal, approved=True)
    if verdict.outcome != "applied":
        return Result("approve", verdict.outcome, verdict.near, verdict.reason)
    draft.rewrite(text, path, old.written.path if old else None, bundle)
    if old:
        record_edit(desk, old.written, proposal, "edited by hand")
    elif not draft.ledger.standing(skill.id).has_origin:
        record_adoption(draft, skill, entry.source, request.author)
    desk.changed(skill.id)
    return Result("approve", "applied", skill.id, name=skill.name)
