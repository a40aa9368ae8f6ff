"""Put back the bundled files that an edit changed. Only git has what they held before."""

from collections.abc import Sequence

from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.curation.gate.proposal import Proposal
from skillbook.curation.operations.admit import admit
from skillbook.domain.record import UNDO_OF
from skillbook.errors import InvalidError
from skillbook.git.changes import Blob
from skillbook.git.runner import Git


def put_files_back(context: WriteContext, skill_id: str, delta: str, names: Sequence[str]) -> bool:
    """False if git cannot tell what the delta did to them, as in a shallow clone."""
    draft, git = context.draft, context.store.git
    entry, commit = context.live_target(skill_id), _commit_of(git, delta)
    if not (commit and git.resolve(f"{commit}^")):
        return False
    before, after = (files_at(git, at, entry.folder) for at in (f"{commit}^", commit))
    files = {name: before.get(name) for name in names if before.get(name) != after.get(name)}
    if not (before and after and files):
        return False
    skill, text = entry.written, draft.text(entry)
    for name in files:
        path = f"{entry.folder}/{name}"
        if git.tree("HEAD", [path]) != git.tree(commit, [path]):
            raise InvalidError(f"{name} of {skill.name} was changed again since; undo that first")
    proposal = Proposal(
        text,
        skill,
        draft.actor,
        replaces=(skill_id,),
        files=files,
        old_text=text,
        old_skill=skill,
        reason=UNDO_OF + delta,
    )
    verdict = admit(context, proposal, WriteRequest(draft.actor, reviewed=True))
    if verdict.outcome != "applied":
        raise InvalidError(f"{skill.name} cannot have its old files back: {verdict.reason}")
    return True


def files_at(git: Git, commit: str, folder: str) -> dict[str, Blob]:
    """By their names in the folder."""
    tree = git.tree(commit, [folder])
    blobs = git.blobs(file.sha for file in tree.values())
    return {
        path.removeprefix(f"{folder}/"): Blob(blobs.get(file.sha, b""), file.mode)
        for path, file in tree.items()
    }


def _commit_of(git: Git, delta: str) -> str | None:
    """None if it was squashed with other deltas, whose changes are not to be undone."""
    options = ("-1", "--no-show-signature", "--format=%H %B", "--fixed-strings")
    found = git.text("log", *options, f"--grep=Skillbook-Delta: {delta}")
    return found.split()[0] if found.count("Skillbook-Delta: ") == 1 else None
