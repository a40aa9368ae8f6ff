"""Work out what this clone has that is neither on the trunk nor was in an earlier request."""

import logging
from dataclasses import dataclass
from functools import cached_property

from skillbook.curation.sync.declined import withheld_skills
from skillbook.curation.sync.queue import queue_sides
from skillbook.domain.ids import new_id
from skillbook.domain.record import Record, format_records, in_order
from skillbook.domain.skill import Skill
from skillbook.git.changes import Blob
from skillbook.git.objects import store_files
from skillbook.store.book_files import (
    book_files,
    files_of,
    holds_records,
    record_files,
    records_in,
    skills_at,
)
from skillbook.store.layout import is_within
from skillbook.store.merge.checkout import common_base
from skillbook.store.merge.sides import (
    MergeSides,
    ThreeWay,
    Tree,
    changed,
    differences,
    split_tree,
)
from skillbook.store.merge.trees import TreeMerge
from skillbook.store.queue_files import same_text
from skillbook.store.request_state import RequestState, SentFile
from skillbook.store.store import QueueStore, Store


@dataclass(frozen=True, slots=True)
class Addition:
    files: Tree
    """The whole book, with what is new."""
    records: list[Record]
    record_file: str


class Unpublished:
    """It reads HEAD, and the queue if the store has one. Only the book's files are looked at."""

    def __init__(self, store: Store, state: RequestState, trunk: str) -> None:
        self._store, self._state = store, state
        self._git, self._layout = git, layout = store.git, store.layout
        self._contested: set[str] = set()
        self.fork = book_files(git, layout, common_base(git, trunk, "the remote's trunk"))
        self.published = book_files(git, layout, trunk)
        self.published_skills = skills_at(git, trunk)
        self._withheld = withheld_skills(store.catalog(), self.published_skills)

    @cached_property
    def local(self) -> Tree:
        files = book_files(self._git, self._layout, "HEAD")
        if isinstance(self._store, QueueStore):
            files = self.merged(queue_sides(self._git, files, self._store.files.files()).trees)
        return self._without(self._withheld, files)

    def added_to(self, target: Tree, tip: str | None = None) -> Addition:
        """`target` is the book on the trunk, or on a request's branch whose commit is `tip`.

        New records go in one file of their own and counters are left alone, as on any branch, so
        that two people's requests do not conflict.
        """
        git, layout = self._git, self._layout
        if tip and self._withheld:
            there = self._withheld | skills_at(git, tip)
            # A tombstone that a reviewer has made on the branch stays.
            ours = [
                k
                for k in self._withheld
                if there[k] is self._withheld[k] or there[k].state == "live"
            ]
            target = self._without({key: there[key] for key in ours}, target)
        sent = self._state.sent_since(git, self.fork, self.local)
        base = changed(self.fork, {path: file.entry for path, file in sent.items()})
        sides = (base, target, self.local)
        texts = ({p: e for p, e in side.items() if not holds_records(layout, p)} for side in sides)
        files = self._with_same_counters(target, self.merged(ThreeWay(*texts)))
        files |= {path: entry for path, entry in target.items() if holds_records(layout, path)}
        records, path = self._new_records(target, files), layout.unmerged(new_id("dlt"))
        files |= store_files(git, {path: Blob(format_records(records))} if records else {})
        return Addition(files, records, path)

    def merged(self, trees: ThreeWay[Tree]) -> Tree:
        merged = TreeMerge(self._git, self._layout, MergeSides(trees)).run()
        for name in (*merged.overruled, *merged.left_to_git):
            logging.getLogger("skillbook").warning(
                "your edit of %s is left out of the request, because another edit changed the "
                "same passage; take that one in with `skillbook sync`, and edit it again",
                name,
            )
        self._contested.update(merged.overruled)
        ours = {path: trees.ours.get(path) for path in merged.left_to_git}
        return store_files(self._git, {**merged.files, **ours})

    def as_sent(self) -> dict[str, SentFile]:
        """The skills' files and inbox entries that differ from the merge base."""
        layout, entries = self._layout, self._store.catalog().entries
        loose = {*split_tree(self.fork, layout)[1], *split_tree(self.local, layout)[1]}
        loose -= {p for p in loose if is_within(p, layout.folder("inbox")) and p.endswith(".yaml")}
        contested = (entries[key].skill for key in self._contested if key in entries)
        skipped, sent = loose | files_of(layout, contested, self.local), {}
        for path, entry in differences(self.fork, self.local).items():
            published = self.fork[path].sha if path in self.fork else None
            file = SentFile(published, entry and entry.mode, entry and entry.sha)
            earlier = self._state.files.get(path)
            if path not in skipped and not (earlier and earlier[:3] == file[:3]):
                sent[path] = file
        return sent

    def _new_records(self, target: Tree, files: Tree) -> list[Record]:
        git, layout = self._git, self._layout
        known = {*records_in(git, layout, self.fork), *records_in(git, layout, target)}
        # A lesson that was declined and then restored needs all its records again.
        entries = self._store.catalog().entries
        new_paths = files.keys() - target.keys() - self.fork.keys()
        new = {key for key, entry in entries.items() if entry.skill.path in new_paths}
        return in_order(
            record
            for record in records_in(git, layout, self.local).values()
            if record.id not in known
            if record.skill in new
            or not (record.id in self._state.records or record.get("cause") == "declined")
        )

    def _with_same_counters(self, target: Tree, files: Tree) -> Tree:
        both = [
            p for p in files if target.get(p, files[p]) != files[p] and self._layout.state_of(p)
        ]
        blobs = self._git.blobs(tree[path].sha for tree in (target, files) for path in both)
        return files | {
            path: target[path]
            for path in both
            if same_text(Blob(blobs[target[path].sha]), Blob(blobs[files[path].sha]))
        }

    def _without(self, withheld: dict[str, Skill], files: Tree) -> Tree:
        if not withheld:
            return files
        git, layout = self._git, self._layout
        gone = files_of(layout, withheld.values(), files)
        for path, waiting in self._store.catalog().inbox_files.items():
            gone |= {path} if waiting.skill in withheld else set()
        rest: dict[str, Blob | None] = {}
        for path, records in record_files(git, layout, files).items():
            kept = [record for record in records if record.skill not in withheld]
            if len(kept) < len(records) and files[path] != self.published.get(path):
                rest[path] = Blob(format_records(kept)) if kept else None
        gone = {path for path in gone if files.get(path) != self.published.get(path)}
        return changed(files, dict.fromkeys((*gone, *rest)) | store_files(git, rest))
