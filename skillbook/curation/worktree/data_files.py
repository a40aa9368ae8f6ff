"""Commit the records, tombstones and other data that git has left uncommitted.

`git reset` takes commits back and keeps their files. Reads count them, but no other clone would.
"""

import logging

from skillbook.domain.record import parse_records
from skillbook.domain.result import Result
from skillbook.errors import GitError
from skillbook.git.changes import LINK, Blob, read_blob
from skillbook.git.runner import Git
from skillbook.store.draft import Draft
from skillbook.store.layout import DATA_FOLDERS
from skillbook.store.merge.sides import conflicted
from skillbook.store.uncommitted import uncommitted_files
from skillbook.text.plural import count
from skillbook.text.secrets import find_secrets_in_file


def take_data_files(draft: Draft, git: Git) -> list[Result]:
    folders = [draft.layout.folder(name) for name in DATA_FOLDERS if name != "private"]
    planned = {*draft.changes.files, *draft.accepted}
    paths = [path for path in uncommitted_files(git, folders) if path not in planned]
    if paths and (conflicts := conflicted(git)):
        raise GitError(f"{min(conflicts)} has a merge conflict; run `skillbook merge` first")
    if paths and draft.actor.is_agent:
        logging.getLogger("skillbook").warning(
            "%s and any other records stay uncommitted until a person runs `skillbook commit`",
            paths[0],
        )
        return []
    committed = git.blobs(f"HEAD:./{path}" for path in paths if path.endswith(".jsonl"))
    results, taken = [], 0
    for path in paths:
        blob = read_blob(draft.layout.root / path)
        if fault := _fault(draft, path, blob, committed.get(f"HEAD:./{path}", b"")):
            results.append(Result("commit", "invalid", None, f"{path} {fault}"))
        else:
            draft.accepted.add(path)
            draft.changes.files[path] = blob
            taken += 1
    reason = f"{count(taken, 'file')} of the book's records had not been committed"
    return [*results, Result("update", "applied", None, reason, "records")] if taken else results


def _fault(draft: Draft, path: str, blob: Blob | None, committed: bytes) -> str | None:
    if blob and blob.mode == LINK:
        return "is a link; put the file itself in the book"
    if blob and (secrets := find_secrets_in_file(blob.data)):
        return f"has a secret ({secrets[0].kind}) on line {secrets[0].line}; take it out"
    was = parse_records(committed)[0]
    skills = {record.skill for record in was}
    kept = {record.id for skill_id in skills for record in draft.ledger.records(skill_id)}
    if lost := sum(record.id not in kept for record in was):
        return (
            f"has lost {count(lost, 'record')}; put it back with `git checkout HEAD -- {path}`, "
            "and take a change back with `skillbook undo`"
        )
    if blob is None and path.endswith("/.gitkeep"):
        return f"keeps its folder in git; put it back with `git checkout HEAD -- {path}`"
    return None
