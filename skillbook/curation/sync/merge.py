"""Merge a revision, finish a merge that git has begun, or tidy up after plain git merges."""

import logging
from collections.abc import Iterable
from dataclasses import replace

from skillbook.curation.context import WriteContext
from skillbook.curation.holding.merges import hold_near_tombstones, hold_overruled
from skillbook.curation.holding.rejected import hold_rejected_wording, hold_reworded_edits
from skillbook.curation.sync.reconcile import reconcile
from skillbook.curation.worktree.hand_edits import take_hand_edits
from skillbook.curation.writer import LockedWriter, PlanResult, Writer
from skillbook.domain.ids import new_id
from skillbook.domain.result import MergeResult, Result
from skillbook.errors import GitError, NotFoundError
from skillbook.git.changes import FileChanges
from skillbook.git.checkout import changes_to, unsaved_work
from skillbook.git.runner import GitStatus, error_text
from skillbook.store.file_plan import plan_file_changes
from skillbook.store.history import commit_message, safe_name
from skillbook.store.merge import checkout
from skillbook.store.merge.sides import Files, MergeSides, ThreeWay, changed, merge_in_progress
from skillbook.store.merge.trees import MergedTree, TreeMerge
from skillbook.store.store import Store

_NO_FILES: Files = {}


def merge(writer: Writer, ref: str | None = None) -> MergeResult:
    with writer.locked() as locked:
        merger, git = Merger(locked), writer.store.git
        if ref is None and (stopped := merge_in_progress(git)):
            return merger.finish(*stopped)
        writer.store.refuse_if_unwritable()
        _warn_of_missing_trunk(writer.store)
        if ref is None:
            return merger.tidy()
        commit = git.resolve(ref)
        if commit is None:
            raise NotFoundError(f"{ref!r} is no branch or commit of {git.root}; fetch it first")
        return merger.merge(commit, ref)


def _warn_of_missing_trunk(store: Store) -> None:
    """After a branch is renamed, votes would wait for a trunk that never comes."""
    git, config = store.git, store.layout.config
    names = (config.trunk, f"origin/{config.trunk}")
    if not (config.is_trunk(checkout.current_branch(git)) or any(map(git.resolve, names))):
        logging.getLogger("skillbook").warning(
            "votes are added up only on the trunk, and there is no branch %r; set `trunk` in "
            "skillbook.toml to the name of your main branch",
            config.trunk,
        )


class Merger:
    def __init__(self, locked: LockedWriter) -> None:
        self._locked, self._writer, self._transaction = locked, locked.writer, locked.transaction
        self._store, self._git = locked.writer.store, locked.writer.store.git
        self._results: list[Result] = []

    def merge(
        self, theirs: str, name: str, *, prefer_theirs: bool = False, shared: Files = _NO_FILES
    ) -> MergeResult:
        """`shared` are files that both sides have had since their merge base, unknown to git."""
        git, head = self._git, self._git.resolve("HEAD")
        base = checkout.common_base(git, theirs, name)
        if base == theirs and not shared:
            return self.tidy()
        if base == head and self._fast_forward(theirs):
            return self.tidy(theirs)
        self._results += self._locked.catch_up().results
        head = git.resolve("HEAD")
        sides = MergeSides.of(
            git, ThreeWay(base, *((theirs, head) if prefer_theirs else (head, theirs)))
        )
        sides = replace(sides, trees=sides.trees._replace(base=changed(sides.trees.base, shared)))
        merged = TreeMerge(git, self._store.layout, sides).run()
        subject = f"Merge {'/'.join(map(safe_name, name.split('/')))}"
        changes = checkout.changes_for_merge(git, self._store.layout, sides, merged, theirs)
        if changes is None:
            self._git_merge(
                "--no-commit", "--no-ff", "--allow-unrelated-histories", "-m", subject, theirs
            )
            checkout.resolve_settings(git, sides, merged)
            return self.finish("merge", sides, merged)
        return self._commit(changes, sides, merged, subject, new_id("dlt"), [theirs])

    def take(self, sides: MergeSides, subject: str, delta: str) -> MergeResult:
        """Merge files that are in no commit. Our side is HEAD."""
        git = self._git
        merged = TreeMerge(git, self._store.layout, sides).run()
        changes = checkout.changes_from(git, sides.trees.ours, merged).below(git.prefix)
        if not (changes.files or merged.overruled):
            return MergeResult()
        return self._commit(changes, sides, merged, subject, delta, [])

    def _commit(
        self,
        changes: FileChanges,
        sides: MergeSides,
        merged: MergedTree,
        subject: str,
        delta: str,
        merging: list[str],
    ) -> MergeResult:
        git, status = self._git, self._status_before(changes)
        written = [path.removeprefix(git.prefix) for path in changes.files]
        message = commit_message(subject, (), delta, self._writer.actor())
        commit = self._transaction.at_top().commit(
            changes,
            message,
            status,
            merging,
            lambda: self._reconciled(sides, merged, written).below(git.prefix),
        )
        return self.tidy(commit)

    def finish(self, what: str, sides: MergeSides, merged: MergedTree | None = None) -> MergeResult:
        """Resolve the book's part of what git has begun. Only a merge is also committed."""
        git, layout = self._git, self._store.layout
        merged = merged or TreeMerge(git, layout, sides).run()
        status = git.status(layout.own_paths)
        if (changes := checkout.changes_to_index(git, layout, sides, merged)).files:
            self._transaction.stage(changes, status)
        staged = [
            path for path, how in git.status(layout.own_paths).changed.items() if how[1] == "."
        ]
        if (changes := self._reconciled(sides, merged, staged)).files:
            self._transaction.stage(changes, status)
        conflicts = checkout.unresolved(git)
        if conflicts or what != "merge":
            return MergeResult(tuple(self._results), conflicts=conflicts, unfinished=what)
        self._transaction.commit_merge(status)
        return self.tidy(git.resolve("HEAD"))

    def tidy(self, commit: str | None = None) -> MergeResult:
        """Tombstone what was deleted, correct counters and folders, and admit new skills."""

        def adopt(context: WriteContext) -> PlanResult:
            return PlanResult(take_hand_edits(context, committed_only=True), independent=True)

        def plan(context: WriteContext) -> PlanResult:
            return PlanResult(self._reconcile(context, None), "Reconcile what was merged")

        def withdraw(context: WriteContext) -> PlanResult:
            return PlanResult(list(hold_rejected_wording(context)), independent=True)

        steps = (
            self._locked.catch_up(),
            self._locked.commit("merge", plan),
            self._locked.commit("merge", adopt),
            self._locked.commit("merge", withdraw),
        )
        results = [result for step in steps if step.commit for result in step.results]
        commit = next((step.commit for step in reversed(steps) if step.commit), commit)
        return MergeResult(tuple(dict.fromkeys((*self._results, *results))), commit, steps[1].delta)

    def _fast_forward(self, theirs: str) -> bool:
        """False if a skill that was deleted here got its tombstone first, so the sides differ."""
        top = self._git.top
        changes = changes_to(top, theirs)
        if changes is None:
            self._git_merge("--ff-only", theirs)
            return True
        edited = top.status(list(changes.files)).changed
        if any("D" in edited.get(path, "") for path in changes.files):
            caught_up = self._locked.catch_up()
            self._results += caught_up.results
            if caught_up.commit:
                return False
        self._transaction.at_top().fast_forward(changes, theirs, self._status_before(changes))
        return True

    def _status_before(self, changes: FileChanges) -> GitStatus:
        git, layout = self._git, self._store.layout
        status = git.top.status(list(changes.files))
        if path := unsaved_work(git.top, changes, status):
            in_book = path.startswith(git.prefix) and layout.owns(path.removeprefix(git.prefix))
            remedy = "run `skillbook commit`" if in_book else "commit or stash them with git"
            raise GitError(f"{path} has uncommitted edits; {remedy}, then merge")
        return status

    def _reconciled(
        self, sides: MergeSides, merged: MergedTree, written: Iterable[str]
    ) -> FileChanges:
        context = self._writer.new_context()
        context.draft.accepted.update(written)
        self._results += (*hold_overruled(context.draft, merged), *self._reconcile(context, sides))
        plan_file_changes(context.draft, self._git, as_trunk=self._on_trunk)
        return context.draft.changes

    def _reconcile(self, context: WriteContext, sides: MergeSides | None) -> list[Result]:
        thorough, on_trunk = not (sides and sides.replay), self._on_trunk
        results = reconcile(context, on_trunk=on_trunk, thorough=thorough)
        if sides and thorough:
            (added, rejected), (also_added, also_rejected) = (
                checkout.new_skills(sides.trees.base, tree, context.draft)
                for tree in sides.trees[1:]
            )
            results += hold_near_tombstones(context, added - also_added, also_rejected - rejected)
            results += hold_near_tombstones(context, also_added - added, rejected - also_rejected)
            base, ours, theirs = sides.trees
            results += hold_reworded_edits(context, base, ours, theirs, also_rejected - rejected)
            results += hold_reworded_edits(context, base, theirs, ours, rejected - also_rejected)
        elif on_trunk and thorough:
            waiting = [r for records in context.draft.ledger.unmerged.values() for r in records]
            added, rejected = (
                {r.skill for r in waiting if r.kind == k} for k in ("origin", "reject")
            )
            tombstones = {
                e.skill.id for e in context.draft.entries() if e.skill.state == "rejected"
            }
            results += hold_near_tombstones(context, added, tombstones - rejected)
        return results

    @property
    def _on_trunk(self) -> bool:
        return self._store.layout.config.is_trunk(checkout.current_branch(self._git))

    def _git_merge(self, *arguments: str) -> None:
        done = self._git.attempt(
            "merge", "--quiet", *arguments, env=self._git.identity, detached=True
        )
        if done.returncode and not self._git.unfinished():
            raise GitError(f"git cannot merge in {self._git.root}: {error_text(done)}")
