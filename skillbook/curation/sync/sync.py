"""Fetch, merge and push, until this clone and the remote agree."""

import logging
import random
import time
from dataclasses import replace

from skillbook.curation.budget import budget_warning
from skillbook.curation.sync.follower import follow_request, request_turn, take_in
from skillbook.curation.sync.queue import forget_published
from skillbook.curation.sync.unpublished import Unpublished
from skillbook.curation.writer import Writer
from skillbook.domain.result import MergeResult, Result
from skillbook.errors import GitError
from skillbook.git.hosting import host_of
from skillbook.git.remote import Remote
from skillbook.store.included import fetch_missing
from skillbook.store.publishing import choose_remote, refuse_foreign_commits, refuse_if_only_read
from skillbook.store.request_state import RequestState
from skillbook.store.store import Store
from skillbook.store.uncommitted import left_behind

# Each lost race is one that another clone won, so this many clones can sync at once.
_ATTEMPTS = 25
_LONGEST_PAUSE_SECONDS = 3


def sync(writer: Writer, remote: str | None, branch: str | None, *, push: bool) -> MergeResult:
    """The lock is held only to merge, so that a slow network stops no agent."""
    store = writer.store
    store.refuse_if_unwritable()
    fetch_missing(store)  # Also if this book's own remote is out of reach.
    target = choose_remote(store.git, store.layout, remote, branch)
    with request_turn(store):
        state = RequestState.load(store)
        if not state or state.target != str(target):
            return _exchange(writer, target, None, push=push, remote=remote, branch=branch)
        host = host_of(target) if state.branch else None
        verdict, declined = follow_request(writer, state, target, host, commit=True)
        if push and verdict.tip and not branch:
            push = False
            logging.getLogger("skillbook").warning(
                "nothing is pushed while the request from %s is open; update it with `skillbook "
                "sync --request`, or go around it with `skillbook sync --branch %s`",
                *(state.branch, target.branch),
            )
        done = _exchange(writer, target, state, push=push, remote=remote, branch=branch)
    return replace(done, results=(*declined, *done.results))


def _exchange(
    writer: Writer,
    target: Remote,
    state: RequestState | None,
    *,
    push: bool,
    remote: str | None,
    branch: str | None,
) -> MergeResult:
    """`remote` and `branch` are what the user named of the `target`."""
    store, git = writer.store, writer.store.git
    pins = store.layout.config.includes
    trunk = store.layout.config.trunk
    results: list[Result] = []
    commit = None
    for attempt in range(_ATTEMPTS):
        fetched = target.fetch()
        if not (fetched or branch or store.layout.config.sync_branch):
            target.refuse_second_trunk()
        if fetched and push and not (remote or attempt):
            refuse_if_only_read(target, fetched)
        merged = take_in(writer, target, fetched, state)
        head = git.resolve("HEAD") or ""
        if (theirs := store.layout.config.trunk) != trunk and not git.resolve(theirs):
            logging.getLogger("skillbook").warning(
                "the book's trunk is now %s; run `git -C %s branch -m %s %s`",
                *(theirs, git.root, trunk, theirs),
            )
        if pins != (pins := store.layout.config.includes):
            fetch_missing(store)
        results, commit = [*results, *merged.results], merged.commit or commit
        sending = push and head != fetched and not merged.unfinished
        if state and fetched and not merged.unfinished:
            forget_published(store, state, fetched)
            # After a squash the histories differ for good, and the trunk may be protected.
            news = Unpublished(store, state, fetched)
            sending &= bool(branch) or news.added_to(news.published).files != news.published
        if sending:
            refuse_foreign_commits(git, store.layout, target.unpushed_files(head, fetched))
        if not sending or target.push(head, hooks=store.layout.config.policy.run_hooks):
            warn_of_what_remains(store)
            outcomes = tuple(dict.fromkeys(results))
            return MergeResult(outcomes, commit, None, merged.conflicts, merged.unfinished, sending)
        time.sleep(random.uniform(0, min(0.1 * 2**attempt, _LONGEST_PAUSE_SECONDS)))
    raise GitError(
        f"other clones pushed to {target} first, {_ATTEMPTS} times in a row. "
        "Everything is committed here; sync again."
    )


def warn_of_what_remains(store: Store) -> None:
    skills = (entry.skill for entry in store.catalog().entries.values())
    over_budget = budget_warning(skills, store.layout.config.policy)
    with store.locked():  # Else the files of another thread's write would seem left behind.
        left = list(left_behind(store.git, store.layout))
    for warning in filter(None, (*left, over_budget)):
        logging.getLogger("skillbook").warning("%s", warning)
