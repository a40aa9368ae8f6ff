"""Bring the trunk, and what became of this clone's requests, into the book."""

from collections.abc import Iterator
from contextlib import contextmanager

import filelock

from skillbook.curation.purge.clones import without_purged_texts
from skillbook.curation.sync.declined import decline, declined_in
from skillbook.curation.sync.merge import Merger
from skillbook.curation.sync.verdict import RequestVerdict, forget_files, read_verdict
from skillbook.curation.writer import Writer
from skillbook.domain.result import MergeResult, Result
from skillbook.errors import GitError
from skillbook.git.hosting import GitHost
from skillbook.git.remote import Remote
from skillbook.store.book_files import book_files
from skillbook.store.merge.sides import Files
from skillbook.store.request_state import RequestState
from skillbook.store.store import Store

_LOCK_WAIT_SECONDS = 300


@contextmanager
def request_turn(store: Store) -> Iterator[None]:
    """Apart from the write lock, so that a slow network stops no agent."""
    store.queue_folder.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(store.queue_folder / "request.lock", _LOCK_WAIT_SECONDS):
            yield
    except filelock.Timeout:
        raise GitError(f"another skillbook is syncing {store.root}; try again later") from None


def follow_request(
    writer: Writer, state: RequestState, target: Remote, host: GitHost | None, *, commit: bool
) -> tuple[RequestVerdict, tuple[Result, ...]]:
    """Reject here what reviewers declined: in the queue, unless this may `commit`."""
    store = writer.store
    verdict = read_verdict(store, state, target, host)
    lessons = dict(state.declined)
    forget_files(store, state)
    results: tuple[Result, ...] = ()
    if commit:
        earlier = declined_in(store.queue.catalog()) if store.with_queue() is not store else {}
        results += decline(writer, earlier | lessons, verdict.kept_skills)
    if queue := writer.queue(not commit):
        results += decline(queue, lessons, verdict.kept_skills)
    state.save(store)
    return verdict, results


def take_in(
    writer: Writer, target: Remote, fetched: str | None, state: RequestState | None
) -> MergeResult:
    """Merge the remote's commit. An edit that is published is kept, and ours goes to the inbox."""
    store = writer.store
    with writer.locked() as locked:
        store.refuse_if_unwritable()
        merger = Merger(locked)
        with without_purged_texts(locked, target, fetched) as tip:
            shared = _answered_files(store, state, tip) if state and tip else {}
            merged = (
                merger.merge(tip, str(target), prefer_theirs=True, shared=shared)
                if tip
                else merger.tidy()
            )
    if state and shared and not merged.unfinished:
        state.files = {path: file for path, file in state.files.items() if path not in shared}
        state.save(store)
    return merged


def _answered_files(store: Store, state: RequestState, trunk: str) -> Files:
    """What ended requests sent. Where the trunk differs from that, reviewers made it so."""
    git = store.git
    commits = (git.merge_base("HEAD", trunk), "HEAD")
    sent = state.sent_since(git, *(book_files(git, store.layout, commit) for commit in commits))
    return {path: file.entry for path, file in sent.items() if file.ended_at}
