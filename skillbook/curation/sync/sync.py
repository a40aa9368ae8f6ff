"""Fetch, merge and push, until this clone and the remote agree."""

import logging
import random
import time

from skillbook.curation.budget import budget_warning
from skillbook.curation.purge.clones import without_purged_texts
from skillbook.curation.sync.merge import Merger
from skillbook.curation.writer import Writer
from skillbook.domain.result import MergeResult, Result
from skillbook.errors import GitError
from skillbook.store.included import fetch_missing
from skillbook.store.publishing import choose_remote, refuse_foreign_commits, refuse_if_only_read
from skillbook.store.store import Store
from skillbook.store.uncommitted import left_behind

# Each lost race is one that another clone won, so this many clones can sync at once.
_ATTEMPTS = 25
_LONGEST_PAUSE_SECONDS = 3


def sync(writer: Writer, remote: str | None, branch: str | None, *, push: bool) -> MergeResult:
    """The lock is held only to merge, so that a slow network stops no agent."""
    store, git = writer.store, writer.store.git
    store.refuse_if_unwritable()
    fetch_missing(store)  # Also if this book's own remote is out of reach.
    pins = store.layout.config.includes
    target = choose_remote(git, store.layout, remote, branch)
    trunk = store.layout.config.trunk
    results: list[Result] = []
    commit = None
    for attempt in range(_ATTEMPTS):
        fetched = target.fetch()
        if not (fetched or branch or store.layout.config.sync_branch):
            target.refuse_second_trunk()
        if fetched and push and not (remote or attempt):
            refuse_if_only_read(target, fetched)
        with writer.locked() as locked:
            store.refuse_if_unwritable()
            merger = Merger(locked)
            # An edit that is published is kept, and the local one goes to the inbox.
            with without_purged_texts(locked, target, fetched) as tip:
                merged = (
                    merger.merge(tip, str(target), prefer_theirs=True) if tip else merger.tidy()
                )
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
        if sending:
            refuse_foreign_commits(git, store.layout, target.unpushed_files(head, fetched))
        if not sending or target.push(head, hooks=store.layout.config.policy.run_hooks):
            _warn_of_what_remains(store)
            outcomes = tuple(dict.fromkeys(results))
            return MergeResult(outcomes, commit, None, merged.conflicts, merged.unfinished, sending)
        time.sleep(random.uniform(0, min(0.1 * 2**attempt, _LONGEST_PAUSE_SECONDS)))
    raise GitError(
        f"other clones pushed to {target} first, {_ATTEMPTS} times in a row. "
        "Everything is committed here; sync again."
    )


def _warn_of_what_remains(store: Store) -> None:
    skills = (entry.skill for entry in store.catalog().entries.values())
    over_budget = budget_warning(skills, store.layout.config.policy)
    for warning in filter(None, (*left_behind(store.git, store.layout), over_budget)):
        logging.getLogger("skillbook").warning("%s", warning)
