"""Empty the queue: into a commit when a person says so, or as its files reach the trunk."""

import logging
import re
from collections.abc import Mapping

from skillbook.curation.operations.queued import queued_lessons
from skillbook.curation.sync.declined import withheld_skills
from skillbook.curation.sync.merge import Merger
from skillbook.curation.writer import Writer
from skillbook.domain.ids import new_id
from skillbook.domain.record import format_records, parse_records
from skillbook.domain.result import DeltaResult, Result
from skillbook.git.changes import Blob, FileChanges
from skillbook.git.objects import store_files
from skillbook.git.runner import Git
from skillbook.store.book_files import book_files, files_of, holds_records, record_files, records_in
from skillbook.store.draft import Draft
from skillbook.store.layout import Layout, is_within
from skillbook.store.merge.sides import MergeSides, ThreeWay, Tree, changed
from skillbook.store.queue_files import QueuedFile
from skillbook.store.request_state import RequestState
from skillbook.store.store import Store

_DELTA_ID = re.compile(rb'(?m)("delta": "|^delta: )dlt-\w+')


def queue_sides(git: Git, head: Tree, queued: Mapping[str, QueuedFile]) -> MergeSides:
    """The checkout may have changed since each file was queued."""
    old = store_files(git, {path: file.old for path, file in queued.items()})
    new = store_files(git, {path: file.new for path, file in queued.items()})
    base, theirs = (changed(head, dict.fromkeys(queued) | side) for side in (old, new))
    return MergeSides(ThreeWay(base, head, theirs))


def commit_queue(writer: Writer, *, dry_run: bool = False) -> DeltaResult:
    """On the current branch. The queue is emptied only once the commit has landed."""
    store, queue = writer.store, writer.store.queue
    if store.with_queue() is store:
        return DeltaResult()
    if dry_run:
        return DeltaResult(_results(writer, _to_commit(store)[0]))
    with writer.locked() as locked:
        store.refuse_if_unwritable()
        locked.catch_up()
        queued, kept = _to_commit(store)
        results = _results(writer, queued)
        delta = new_id("dlt")
        files = {
            path: _as_part_of(delta, store.layout, path, file) for path, file in queued.items()
        }
        sides = queue_sides(store.git, store.git.tree("HEAD"), files)
        merged = Merger(locked).take(sides, "Commit what agents have queued", delta)
        queue.files.save(store.root, kept)
        queue.files.forget(queued)
    noted = (result for result in merged.results if result.op not in ("fold", "settle"))
    return DeltaResult((*results, *noted), merged.commit, merged.commit and delta)


def forget_published(store: Store, state: RequestState, trunk: str) -> None:
    """Drop from the queue what the checkout has got from the trunk, or reviewers have answered."""
    git, layout = store.git, store.layout
    with store.locked():
        fork = book_files(git, layout, git.merge_base("HEAD", trunk))
        published, queued = records_in(git, layout, fork), store.queue.files.files()
        new = store_files(git, {path: file.new for path, file in queued.items()})
        ends = {file.ended_at for file in state.files.values()}
        taken_in = {end for end in ends if end and git.is_ancestor(end, "HEAD")}
        done = {path for path in queued if new.get(path) == fork.get(path) and path in new}
        for path, records in record_files(git, layout, new).items():
            done |= {path} if all(record.id in published for record in records) else set()
        for path, file in state.files.items():
            if path in queued and file.ended_at in taken_in and file.entry == new.get(path):
                done.add(path)
        store.queue.files.forget(done)
    state.records = {key: branch for key, branch in state.records.items() if key not in published}
    state.files = {
        path: file
        for path, file in state.files.items()
        if not (
            file.ended_at in taken_in and (path in done or not file.descends_from(fork.get(path)))
        )
    }
    state.save(store)


def _to_commit(store: Store) -> tuple[dict[str, QueuedFile], FileChanges]:
    """The files to commit, and a file of the records that stay queued.

    What a request has sent must arrive through its review, and nobody gets what is withheld.
    """
    state, layout = RequestState.load(store) or RequestState(), store.layout
    catalog, committed = store.queue.new_catalog(), store.new_catalog().entries
    queued, kept = store.queue.files.files(), FileChanges()
    sent = queued.keys() & state.files.keys()
    skills = withheld_skills(catalog, committed)
    skills |= {
        k: e.skill
        for k, e in catalog.entries.items()
        if e.skill.path in sent and k not in committed
    }
    if sent:
        logging.getLogger("skillbook").warning(
            "what was sent in a request is not committed here; it arrives with the trunk"
        )
    for path in sent | files_of(layout, skills.values(), queued):
        del queued[path]
    for path, (old, new) in queued.items():
        records = parse_records(new.data)[0] if new and holds_records(layout, path) else []
        if staying := [r for r in records if r.skill in skills or r.id in state.records]:
            rest = [record for record in records if record not in staying]
            queued[path] = QueuedFile(old, Blob(format_records(rest)) if rest else None)
            kept.write(layout.unmerged(new_id("dlt")), format_records(staying))
    return queued, kept


def _as_part_of(delta: str, layout: Layout, path: str, file: QueuedFile) -> QueuedFile:
    """One commit is one delta, so that `undo` takes it back."""
    if file.new and any(is_within(path, layout.folder(f)) for f in ("unmerged", "runs", "inbox")):
        return file._replace(new=Blob(_DELTA_ID.sub(rb"\1" + delta.encode(), file.new.data)))
    return file


def _results(writer: Writer, files: Mapping[str, QueuedFile]) -> tuple[Result, ...]:
    queue = writer.store.queue
    draft = Draft(queue.new_catalog(), writer.actor())
    results = [
        Result("update" if committed else "add", "applied", e.skill.id, name=e.skill.name)
        for e, committed, _ in queued_lessons(queue, draft)
        if e.skill.path in files
    ]
    for path, (_, new) in files.items():
        if new and (held := draft.catalog.inbox_files.get(path)):
            results.append(Result(held.operation["op"], "held", held.id, held.reason))
        records = parse_records(new.data)[0] if new and holds_records(draft.layout, path) else []
        for record in records:
            if record.kind in ("vote", "archive", "reject") and draft.exists(record.skill):
                name = draft.entry(record.skill).skill.name
                results.append(Result(record.kind, "applied", record.skill, name=name))
    return tuple(results)
