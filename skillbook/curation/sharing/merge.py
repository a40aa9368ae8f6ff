"""Merge a revision, finish a merge that git has begun, or settle what plain merges brought in."""

from collections.abc import Iterable

from skillbook.curation.desk import Desk
from skillbook.curation.sharing.doubts import hold_likenesses, hold_overruled
from skillbook.curation.sharing.reconcile import reconcile
from skillbook.curation.writer import Planned, Writer
from skillbook.domain.ids import new_id
from skillbook.domain.result import MergeResult, Result
from skillbook.errors import GitError, NotFoundError
from skillbook.git.changes import FileChanges
from skillbook.git.runner import error_text
from skillbook.git.transaction import Transaction
from skillbook.store.file_plan import plan_file_changes
from skillbook.store.history import commit_message, safe_name
from skillbook.store.merge import checkout
from skillbook.store.merge.sides import MergeSides, ThreeWay, merge_in_progress
from skillbook.store.merge.trees import MergedTree, TreeMerge


def merge(writer: Writer, ref: str | None = None) -> MergeResult:
    with writer.locked() as transaction:
        merger, git = Merger(writer, transaction), writer.store.git
        if ref is None and (stopped := merge_in_progress(git)):
            return merger.finish(*stopped)
        writer.store.refuse_if_unwritable()
        if ref is None:
            return merger.tidy()
        commit = git.resolve(ref)
        if commit is None:
            raise NotFoundError(f"{ref!r} is no branch or commit of {git.root}; fetch it first")
        return merger.merge(commit, ref)


class Merger:
    """For a caller that holds the write lock."""

    def __init__(self, writer: Writer, transaction: Transaction) -> None:
        self._writer, self._transaction = writer, transaction
        self._store, self._git = writer.store, writer.store.git
        self._results: list[Result] = []

    def merge(self, theirs: str, name: str, *, theirs_stand: bool = False) -> MergeResult:
        git, head = self._git, self._git.resolve("HEAD")
        base = checkout.common_base(git, theirs, name)
        if base == theirs:
            return self.tidy()
        if base == head:
            self._git_merge("--ff-only", theirs)
            return self.tidy(theirs)
        self._results += self._writer.bury_deleted(self._transaction).results
        head = git.resolve("HEAD")
        sides = MergeSides.of(
            git, ThreeWay(base, *((theirs, head) if theirs_stand else (head, theirs)))
        )
        merged = TreeMerge(git, self._store.layout, sides).run()
        subject = f"Merge {'/'.join(map(safe_name, name.split('/')))}"
        if merged.left_to_git or checkout.changes_outside(git, self._store.layout, base, theirs):
            self._git_merge(
                "--no-commit", "--no-ff", "--allow-unrelated-histories", "-m", subject, theirs
            )
            checkout.resolve_settings(git, sides, merged)
            return self.finish("merge", sides, merged)
        changes = checkout.changes_from(git, sides.trees[2 if theirs_stand else 1], merged)
        status = git.status(list(changes.files))
        if dirty := next((path for path in changes.files if path in status.changed), None):
            raise GitError(f"{dirty} has uncommitted edits; run `skillbook commit`, then merge")
        message = commit_message(subject, (), new_id("dlt"), self._writer.actor())
        commit = self._transaction.commit(
            changes,
            message,
            status,
            [theirs],
            lambda: self._reconciled(sides, merged, changes.files),
        )
        return self.tidy(commit)

    def finish(self, what: str, sides: MergeSides, merged: MergedTree | None = None) -> MergeResult:
        """Settle the book's part of what git has begun. Only a merge is also committed."""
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
        hooks = layout.config.policy.run_hooks
        git.output(
            "commit", "--no-edit", "--cleanup=strip", env=git.identity, hooks=hooks, detached=True
        )
        return self.tidy(git.resolve("HEAD"))

    def tidy(self, commit: str | None = None) -> MergeResult:
        from skillbook.curation.hand_edits import take_hand_edits

        def adopt(desk: Desk) -> Planned:
            return Planned(take_hand_edits(desk, self._git, committed_only=True), independent=True)

        def plan(desk: Desk) -> Planned:
            return Planned(self._reconcile(desk, None), "Settle what was merged")

        writer, transaction = self._writer, self._transaction
        steps = (
            writer.bury_deleted(transaction),
            writer.commit(transaction, "merge", plan),
            writer.commit(transaction, "merge", adopt),
        )
        results = [result for step in steps if step.commit for result in step.results]
        commit = next((step.commit for step in reversed(steps) if step.commit), commit)
        return MergeResult(tuple(dict.fromkeys((*self._results, *results))), commit, steps[1].delta)

    def _reconciled(
        self, sides: MergeSides, merged: MergedTree, written: Iterable[str]
    ) -> FileChanges:
        desk = self._writer.desk()
        desk.draft.accepted.update(written)
        self._results += (*hold_overruled(desk.draft, merged), *self._reconcile(desk, sides))
        plan_file_changes(desk.draft, self._git, as_trunk=self._on_trunk)
        return desk.draft.changes

    def _reconcile(self, desk: Desk, sides: MergeSides | None) -> list[Result]:
        thorough, on_trunk = not (sides and sides.replay), self._on_trunk
        results = reconcile(desk, on_trunk=on_trunk, thorough=thorough)
        if sides and thorough:
            (added, rejected), (also_added, also_rejected) = (
                checkout.new_skills(sides.trees.base, tree, desk.draft) for tree in sides.trees[1:]
            )
            results += hold_likenesses(desk, added - also_added, also_rejected - rejected)
            results += hold_likenesses(desk, also_added - added, rejected - also_rejected)
        elif on_trunk and thorough:
            waiting = [r for records in desk.draft.ledger.unmerged.values() for r in records]
            added, rejected = (
                {r.skill for r in waiting if r.kind == k} for k in ("origin", "reject")
            )
            tombstones = {e.skill.id for e in desk.draft.entries() if e.skill.state == "rejected"}
            results += hold_likenesses(desk, added, tombstones - rejected)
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
