"""Find out what reviewers have made of this clone's open request."""

import logging
from dataclasses import replace
from typing import NamedTuple

from skillbook.domain.record import Record
from skillbook.git.hosting import GitHost, HostedRequest, HostError
from skillbook.git.remote import Remote
from skillbook.store.book_files import book_files, files_of, records_in, skills_at
from skillbook.store.merge.sides import differences
from skillbook.store.request_state import RequestState
from skillbook.store.store import Store


class RequestVerdict(NamedTuple):
    trunk: str | None
    tip: str | None = None
    """The commit of the request's branch, while the request is open."""
    hosted: HostedRequest | None = None
    kept_skills: tuple[Record, ...] = ()
    """The records with which an ended request tried in vain to take a skill out of use."""


def read_verdict(
    store: Store, state: RequestState, target: Remote, host: GitHost | None
) -> RequestVerdict:
    """Notes in `state` which lessons were declined, and whether the request has ended."""
    if not state.branch:
        return RequestVerdict(target.fetch())
    # In this order, so that a request that is merged meanwhile is never taken for closed.
    hosted = _ask(host, state.branch)
    tip, trunk = replace(target, branch=state.branch).fetch(), target.fetch()
    if not (trunk and (tip or state.tip)):  # Its first push failed.
        return RequestVerdict(trunk)
    is_merged = hosted.is_merged if hosted else _has_landed(store, state, trunk)
    if tip and not is_merged and (not hosted or hosted.is_open):
        _note_declined(store, state, tip, "reviewers removed it from its request")
        return RequestVerdict(trunk, tip, hosted)
    if is_merged:
        _note_declined(store, state, trunk, "its request was merged without it")
    else:
        _note_declined(store, state, trunk, "its request was closed")
        logging.getLogger("skillbook").warning(
            "the request from %s was closed or its branch deleted, so what it changed is taken "
            "back here and is not proposed again",
            state.branch,
        )
    return RequestVerdict(trunk, kept_skills=_end(store, state, trunk))


def _ask(host: GitHost | None, branch: str) -> HostedRequest | None:
    try:
        return host.find(branch) if host and host.is_installed else None
    except HostError as error:
        logging.getLogger("skillbook").warning("cannot look up the request: %s", error)
        return None


def _has_landed(store: Store, state: RequestState, trunk: str) -> bool:
    """By a merge commit, or else by a squash or a rebase."""
    git, layout = store.git, store.layout
    if not (state.tip and git.resolve(state.tip)):
        return False
    since = (trunk, "--not", state.start) if state.start and git.resolve(state.start) else (trunk,)
    if git.is_ancestor(state.tip, trunk) or (
        state.record_files
        and git.text("rev-list", "-1", "--full-history", *since, "--", *state.record_files)
    ):
        return True
    commits = (git.merge_base(state.tip, trunk), state.tip, trunk)
    fork, sent, published = (book_files(git, layout, commit) for commit in commits)
    return all(published.get(path) == entry for path, entry in differences(fork, sent).items())


def _note_declined(store: Store, state: RequestState, commit: str, reason: str) -> None:
    git, layout = store.git, store.layout
    skills, files = skills_at(git, commit), book_files(git, layout, commit)
    kept = {key for key, skill in skills.items() if skill.state != "rejected"}
    gone = [key for key in state.lessons if key not in kept and layout.inbox(key) not in files]
    state.declined |= dict.fromkeys(gone, reason)
    state.lessons = [key for key in state.lessons if key not in gone]


def forget_files(store: Store, state: RequestState) -> None:
    """Before declined lessons are rejected here, so that one that is restored counts as new."""
    entries = store.with_queue().catalog().entries
    skills = [entries[key].skill for key in state.declined if key in entries]
    for path in files_of(store.layout, skills, state.files):
        del state.files[path]
    for skill in skills:
        del state.declined[skill.id]


def _end(store: Store, state: RequestState, trunk: str) -> tuple[Record, ...]:
    git, ledger = store.git, store.with_queue().catalog().ledger
    published = records_in(git, store.layout, book_files(git, store.layout, trunk))
    refused = {key for key, branch in state.records.items() if branch == state.branch}
    refused -= published.keys()
    kept_skills = tuple(
        record
        for key, skill in (skills_at(git, trunk) if refused else {}).items()
        for record in (ledger.records(key) if skill.state == "live" else ())
        if record.id in refused and record.kind in ("archive", "reject")
        if record.get("cause") != "moved"
    )
    state.files = {p: f._replace(ended_at=f.ended_at or trunk) for p, f in state.files.items()}
    state.branch = state.tip = state.start = None
    state.lessons, state.record_files = [], []
    return kept_skills
