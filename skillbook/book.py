"""The public `Book` class. Each method only calls the package that does the work."""

# Imports wait until a call needs them, because most commands make one call and exit.
from __future__ import annotations

import builtins
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack, cast

from skillbook.domain.actor import Actor
from skillbook.errors import InvalidError, NotFoundError
from skillbook.recall.reader import Day, Reader, filter_skills
from skillbook.recall.search.resources import SearchResources
from skillbook.store.locate import find_book, project_of
from skillbook.store.store import Store

if TYPE_CHECKING:
    from skillbook.curation.gate.rulings import Judge
    from skillbook.curation.purge.run import PurgeReport
    from skillbook.curation.refine import RefineReport
    from skillbook.curation.review.items import ReviewItem
    from skillbook.curation.writer import Writer
    from skillbook.domain.inbox_entry import Keep
    from skillbook.domain.result import DeltaResult, MergeResult
    from skillbook.domain.skill import Skill
    from skillbook.evaluation.adapt import Adaptation
    from skillbook.evaluation.evaluate import Evaluation
    from skillbook.evaluation.tasks import TaskSource
    from skillbook.exchange.diff import BookDiff
    from skillbook.exchange.exporting import Exported, ExportFormat, TopicGrouping
    from skillbook.exchange.including import IncludeReport
    from skillbook.learning.intake import Progress, Source
    from skillbook.learning.report import LearnReport
    from skillbook.options import (
        AdaptOptions,
        AddOptions,
        ApproveOptions,
        EvaluateOptions,
        EventOptions,
        LearnOptions,
        RunOutcome,
        SkillOptions,
        UpdateOptions,
        VoteKind,
    )
    from skillbook.progress.features import Features
    from skillbook.progress.sessions import Sessions
    from skillbook.progress.state import State
    from skillbook.recall.context import Context
    from skillbook.recall.provenance import Provenance
    from skillbook.recall.stats import RunNote, Stats
    from skillbook.store.history import LogEntry
    from skillbook.tasks.task import AgentTask
    from skillbook.triggers.query import TriggeredSkill

PathLike = str | os.PathLike[str]


class Book:
    """A book of skills, as one person or agent sees it. Threads and processes may share a book.

    A skill is named by its ID or its name. A write returns an outcome for each operation, and
    raises only when the book itself cannot be written.
    """

    def __init__(self, reader: Reader) -> None:
        """Use `Book.open` or `Book.init`."""
        if not isinstance(reader, Reader):
            raise TypeError("open a book with Book.open(path), or make one with Book.init(path)")
        self._reader = reader
        self._store = reader.store

    @classmethod
    def init(
        cls, path: PathLike | None = None, *, in_tree: bool = False, personal: bool = False
    ) -> Self:
        """Make a book, in a repository of its own or, with `in_tree`, in the one around it.

        With `personal`, make or open this user's own book, which every project reads with its own.
        """
        from skillbook.curation.new_book import create_book
        from skillbook.curation.personal import create_personal_book

        if personal and (path or in_tree):
            raise InvalidError("only SKILLBOOK_PERSONAL can say where the personal book is kept")
        if personal:
            return cls.open(create_personal_book())
        return cls.open(create_book(None if path is None else Path(path), in_tree=in_tree))

    @classmethod
    def open(
        cls, path: PathLike | None = None, *, agent: str | None = None, namespace: str | None = None
    ) -> Self:
        """Open the book at `path`. The default is SKILLBOOK_BOOK, and then the nearest book."""
        actor = Actor(agent or "", bool(agent), namespace or None)
        return cls(Reader(SearchResources(Store(find_book(path))), actor))

    @property
    def path(self) -> Path:
        return self._store.root

    @property
    def agent(self) -> str | None:
        """The agent that this object acts as; None for a person."""
        return self._reader.actor.name if self._reader.actor.is_agent else None

    @property
    def namespace(self) -> str | None:
        return self._reader.actor.namespace

    @property
    def in_tree(self) -> bool:
        """Whether the book shares its repository with a project."""
        return self._store.in_tree

    @property
    def layers(self) -> dict[str, Path]:
        """The folder of each book that is read, by its layer's name. An earlier one wins."""
        return {store.layer: store.root for store in (self._store, *self._store.other_layers())}

    def __repr__(self) -> str:
        return f"Book({str(self.path)!r})"

    def as_agent(self, name: str, namespace: str | None = None) -> Self:
        """The same book with an agent's scope and an agent's rights."""
        actor = Actor(name, True, namespace or self._reader.actor.namespace)
        return type(self)(replace(self._reader, actor=actor))

    def as_of(self, when: date | str) -> Self:
        """The book as it was at a date or a git revision, to read only."""
        from skillbook.store.snapshot import Snapshot, commit_at

        commit, day = commit_at(self._store.git, when)
        past = SearchResources(
            Snapshot(self._store.git, commit), shares_vectors_with=self._reader.resources
        )
        return type(self)(Reader(past, self._reader.actor, day, self._store))

    # Reading

    def list(
        self,
        *,
        section: str | None = None,
        tag: str | None = None,
        status: str | None = None,
        min_effectiveness: float | None = None,
        state: str = "live",
        valid_at: Day = None,
    ) -> builtins.list[Skill]:
        """By name. A person may also ask for the state `archived`, `rejected` or `all`."""
        skills = self._reader.skills(state, valid_at)
        skills = filter_skills(skills, section, tag, status, min_effectiveness)
        return sorted(self._reader.marked(skills), key=lambda skill: (skill.name, skill.id))

    def get(self, ref: str, *, any_state: bool = False, valid_at: Day = None) -> Skill:
        """With `any_state`, a person also gets what is archived, rejected or expired."""
        _, skill = self._reader.one(ref, any_state=any_state, valid_at=valid_at)
        return self._reader.marked([skill])[0]

    def get_file(
        self, ref: str, file: str, *, any_state: bool = False, valid_at: Day = None
    ) -> bytes:
        from skillbook.recall.bundle import read_bundled

        catalog, skill = self._reader.one(ref, any_state=any_state, valid_at=valid_at)
        data = read_bundled(catalog.layer_of(skill).layout, skill, file)
        for_review = any_state and not self.agent
        if not (for_review or self._reader.without_rejected(skill, {file: data})):
            raise NotFoundError(f"{file} has the wording of a rejected lesson; ask a person")
        return data

    def search(
        self,
        query: str,
        limit: int = 10,
        *,
        min_effectiveness: float | None = None,
        section: str | None = None,
        tag: str | None = None,
        strict: bool = False,
        valid_at: Day = None,
    ) -> builtins.list[Skill]:
        """Best first, and empty if off topic. `strict` suits prompts, which seldom seek advice."""
        skills = self._reader.current(valid_at)
        filtered = section or tag or min_effectiveness is not None
        depth = len(skills) if filtered else limit
        ranked = self._reader.resources.searcher.rank(query, skills, depth, strict=strict)
        found = filter_skills(ranked, section, tag, None, min_effectiveness)
        return [*self._reader.marked(found[: max(limit, 0)])]

    def triggered(
        self, *, limit: int = 3, **event: Unpack[EventOptions]
    ) -> builtins.list[TriggeredSkill]:
        """The skills that a command, an edit, an error, a prompt or any tool call triggers.

        These are the skills that a hook would show, in its order. Nothing is recorded.
        """
        from skillbook.triggers.query import event_from, triggered_skills

        asked = event_from(project_of(self.path), **event)
        found = triggered_skills(self._reader.current(None), asked, limit)
        skills = self._reader.marked([one.skill for one in found])
        return [replace(one, skill=skill) for one, skill in zip(found, skills, strict=True)]

    def context(
        self, task: str | None = None, budget: int = 4000, *, valid_at: Day = None
    ) -> Context:
        """The playbook for a prompt: all of it if it fits `budget` tokens, else the best part."""
        from skillbook.recall.context import context_for

        skills, resources = (
            self._reader.marked(self._reader.current(valid_at)),
            self._reader.resources,
        )
        return context_for(task, skills, budget, lambda: resources.searcher)

    def why(self, ref: str) -> Provenance:
        """The runs, votes, reviews and edits behind a skill."""
        from skillbook.recall.provenance import provenance_of
        from skillbook.store.runs import with_quotes

        story = provenance_of(*self._reader.one(ref, any_state=True), self._reader.actor)
        store = self._store.of_layer(story.skill.layer)
        runs = story.runs if self.agent else with_quotes(store, story.skill.id, story.runs)
        return replace(story, runs=runs)

    def log(self, ref: str | None = None, limit: int = 20) -> builtins.list[LogEntry]:
        """The latest commits of the book, or of one skill."""
        from skillbook.recall.provenance import read_history

        return read_history(self._reader, ref, limit)

    def review(self) -> builtins.list[ReviewItem]:
        """What waits for a person: the inbox, disputed skills, then unconfirmed lessons."""
        from skillbook.curation.review.items import review_layers

        return review_layers(self._store, self._reader.actor)

    def unreviewed(self) -> builtins.list[Skill]:
        """The live lessons from learning or agents that no person has approved, newest first."""
        from skillbook.recall.provenance import unreviewed

        return unreviewed(self._reader)

    def diff(self, revisions: str) -> BookDiff:
        """What became of the lessons between `A..B`, `A...B`, or `A` and the working files."""
        from skillbook.exchange.diff import diff

        return diff(self._reader, revisions)

    def stats(self, *, top: int = 5) -> Stats:
        from skillbook.delivery.tally import Tally
        from skillbook.learning.llm.spending import SpendingLog
        from skillbook.recall.stats import stats

        repository, spent = self._store.repository, SpendingLog(self.path).in_all().tokens
        delivered = Tally(self.path, repository).entries() if repository else ()
        return stats(self._reader, top=top, delivered=delivered, tokens_spent=spent)

    def runs(self) -> builtins.list[RunNote]:
        """The runs that the book has learned from, newest first."""
        from skillbook.recall.stats import runs

        return runs(self._reader.alone)

    # Writing

    def apply(
        self,
        delta: Mapping[str, Any] | Sequence[Any],
        *,
        dry_run: bool = False,
        run: Mapping[str, str] | None = None,
    ) -> DeltaResult:
        """Apply `{"operations": [...]}` whole or not at all, as one commit.

        `run` gives the `key`, `id` and `outcome` of a finished task that the delta reports on.
        """
        from skillbook.curation.operations.apply import apply_delta

        return apply_delta(self._writer, delta, dry_run=dry_run, run=run, find_judge=self._judge)

    def add(self, text: str = "", **fields: Unpack[AddOptions]) -> DeltaResult:
        """Propose a new skill. The gate may hold it for review, or block it."""
        return self.apply([{"content": text, **fields, "op": "add"}])

    def update(
        self, ref: str, text: str | None = None, **fields: Unpack[UpdateOptions]
    ) -> DeltaResult:
        """Change a skill. What is left out stays as it is."""
        return self.apply([{"content": text, **fields, "op": "update", "skill": ref}])

    def combine(
        self, refs: Sequence[str], text: str | None = None, **fields: Unpack[SkillOptions]
    ) -> DeltaResult:
        """Keep the first skill, with the evidence and triggers of all, and archive the others."""
        return self.apply([{"content": text, **fields, "op": "combine", "skills": refs}])

    def vote(
        self,
        ref: str,
        vote: VoteKind,
        *,
        agent: str | None = None,
        task: str | None = None,
        reason: str | None = None,
    ) -> DeltaResult:
        """Of one voter's votes for one task, the latest counts."""
        details = {"vote": vote, "agent": agent, "task": task, "reason": reason}
        return self.apply([{"op": "vote", "skill": ref, **details}])

    def reject(
        self, ref: str, reason: str | None = None, *, if_version: str | None = None
    ) -> DeltaResult:
        """Tombstone a skill or an inbox entry, so that its lesson does not come back."""
        details = {"reason": reason, "if_version": if_version}
        return self.apply([{"op": "reject", "skill": ref, **details}])

    def restore(self, ref: str, reason: str | None = None) -> DeltaResult:
        return self.apply([{"op": "restore", "skill": ref, "reason": reason}])

    def approve(
        self,
        *ids: str,
        force: bool = False,
        if_version: str | None = None,
        keep: Keep | None = None,
        **edits: Unpack[ApproveOptions],
    ) -> DeltaResult:
        """Apply inbox entries, with `edits` to their fields; or vouch for skills.

        Where an entry seems to repeat or contradict a live skill, `keep` says which stays: "new",
        "old" or "both". Without it, the entry is applied as it was proposed.
        """
        from skillbook.curation.review.decisions import approve_all

        return approve_all(self._writer, ids, edits, force=force, if_version=if_version, keep=keep)

    def dismiss(self, *ids: str, reason: str | None = None) -> DeltaResult:
        """Drop inbox entries without a tombstone."""
        from skillbook.curation.review.decisions import dismiss_all

        return dismiss_all(self._writer, ids, reason)

    def undo(self, delta: str) -> DeltaResult:
        """Take back a delta, named by its ID or its commit."""
        from skillbook.curation.review.undo import undo_delta

        return undo_delta(self._writer, delta)

    def purge(
        self, text: str, *, history: bool = False, dry_run: bool = False, yes: bool = False
    ) -> PurgeReport:
        """Remove a text from every file. `yes` confirms `history`, or a short or common text."""
        from skillbook.curation.purge.run import purge

        return purge(self._writer.alone, text, history=history, dry_run=dry_run, yes=yes)

    def commit(self, *, dry_run: bool = False) -> DeltaResult:
        """Take the edits and deletions that were made by hand through the gate."""
        from skillbook.curation.worktree.hand_edits import commit_hand_edits

        return commit_hand_edits(self._writer, dry_run=dry_run)

    def merge(self, ref: str | None = None) -> MergeResult:
        """Merge a revision by meaning. With none, finish a merge that git has begun."""
        from skillbook.curation.sync.merge import merge

        return merge(self._writer, ref)

    def sync(
        self,
        remote: str | None = None,
        *,
        branch: str | None = None,
        push: bool = True,
        request: bool = False,
    ) -> MergeResult:
        """Fetch, merge and push. `remote` is a name or a URL.

        With `request`, push to a branch of its own, and open or update a pull request for it.
        """
        from skillbook.curation.sync.request import send_request
        from skillbook.curation.sync.sync import sync
        from skillbook.exchange.diff_text import as_markdown

        def describe(base: str, head: str) -> str | None:
            changed = Book.open(self.path).diff(f"{base}..{head}")  # An agent may not ask for it.
            return as_markdown(changed) if changed.changes else None

        if request and not push:
            raise InvalidError("a request needs a push; leave out request=True or push=False")
        if request:
            return send_request(self._writer, remote, branch, describe)
        return sync(self._writer, remote, branch, push=push)

    def commit_queued(self, *, dry_run: bool = False) -> DeltaResult:
        """Commit, on the current branch, what agents have queued in an in-tree book."""
        from skillbook.curation.sync.queue import commit_queue

        return commit_queue(self._writer.alone, dry_run=dry_run)

    def include(
        self,
        source: PathLike | None = None,
        *,
        name: str | None = None,
        branch: str | None = None,
        update: bool = False,
        remove: str | None = None,
        dry_run: bool = False,
    ) -> IncludeReport:
        """Read the book at a git URL or folder with this one, pinned to its newest commit.

        `update` moves every pin, or that of the book that is named. With no arguments, this
        fetches the pinned commits that the clone lacks; `dry_run` then only lists them.
        """
        from skillbook.exchange.including import include

        given = None if source is None else os.fspath(source)
        return include(self._writer, given, name, branch, update, remove, dry_run=dry_run)

    # Learning

    def learn(
        self,
        runs: Source | Iterable[Source] | object,
        *,
        outcome: RunOutcome | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
        **options: Unpack[LearnOptions],
    ) -> LearnReport:
        """Learn from files, folders, `Run`s, plain dicts, or a framework's results or messages.

        `outcome` fills a missing one.
        """
        from skillbook.learning.learn import learn
        from skillbook.learning.traces.objects import is_one_run

        sources = cast("Iterable[Source]", [runs] if is_one_run(runs) else runs)
        return learn(
            self._writer, sources, outcome=outcome, dry_run=dry_run, progress=progress, **options
        )

    def task(self, description: str, *, id: str | None = None, wait: bool = True) -> AgentTask:
        """For `with` or `async with`: gives an agent its lessons, then learns from what it did.

        Without `wait`, the block ends once the task is in the queue, before its commit. A task
        keeps the lessons that it began with. `async with` needs asyncio.
        """
        from skillbook.tasks.task import AgentTask

        return AgentTask(self, description, id, wait)

    def flush(self) -> LearnReport:
        """Learn now from every task that waits in the queue, also those of a killed process."""
        from skillbook.tasks.queue import TaskQueue

        return TaskQueue(self).learn()

    def adapt(self, tasks: TaskSource, **options: Unpack[AdaptOptions]) -> Adaptation:
        """Do the tasks with the book and learn from them."""
        from skillbook.evaluation.adapt import adapt

        return adapt(self._writer, tasks, **options)

    def evaluate(
        self,
        tasks: TaskSource,
        *,
        as_of: Day = None,
        base: Day = None,
        **options: Unpack[EvaluateOptions],
    ) -> Evaluation:
        """Score the book on the tasks, against no book or `base`. Writes nothing."""
        from skillbook.evaluation.evaluate import evaluate

        past, other = (self.as_of(when)._reader if when else None for when in (as_of, base))
        return evaluate(self._reader.alone, tasks, as_of=past, base=other, **options)

    def refine(
        self,
        *,
        budget: int | None = None,
        include_new: bool = False,
        dry_run: bool = False,
        model: str | Mapping[str, Any] | None = None,
    ) -> RefineReport:
        """Combine duplicates, archive what is expired or harmful, and keep the token budget.

        With a model, named here or in the settings, also propose one skill for each group of
        overlapping lessons, and triggers for skills without any.
        """
        from skillbook.curation.refine import refine
        from skillbook.learning.refining import refine_model

        return refine(
            self._writer.alone,
            budget=budget,
            include_new=include_new,
            dry_run=dry_run,
            model=refine_model(self._store, model),
        )

    # Other tools' files

    def import_(
        self, path: PathLike, *, dry_run: bool = False, progress: Progress | None = None
    ) -> DeltaResult:
        """Bring in a playbook, a rules file, or a folder or ZIP of skills, as one commit."""
        from skillbook.exchange.importing import import_path

        return import_path(self._writer, Path(path), dry_run=dry_run, progress=progress)

    def export(
        self,
        format: ExportFormat,
        *,
        path: PathLike | None = None,
        section: str | None = None,
        tag: str | None = None,
        status: str | None = None,
        min_effectiveness: float | None = None,
        by: TopicGrouping = "section",
        all_scopes: bool = False,
    ) -> Exported:
        """Write the live skills to `path`, or return them as text. `by` groups topic skills."""
        from skillbook.exchange.exporting import export

        return export(
            self._reader.alone,
            format,
            path=path,
            section=section,
            tag=tag,
            status=status,
            min_effectiveness=min_effectiveness,
            by=by,
            all_scopes=all_scopes,
        )

    # Long tasks

    @property
    def sessions(self) -> Sessions:
        from skillbook.progress.sessions import Sessions

        return Sessions(self._writer)

    @property
    def features(self) -> Features:
        from skillbook.progress.features import Features

        return Features(self._writer)

    @property
    def state(self) -> State:
        from skillbook.progress.state import State

        return State(self._writer)

    def _judge(self) -> Judge | None:
        """The user's model judges what an agent proposes, and never what a person writes."""
        if not self.agent:
            return None
        from skillbook.learning.judging import judge_for_proposals

        return judge_for_proposals(self._store)

    @property
    def _queue(self) -> Self:
        """The same book, where a write is queued and not committed."""
        queue = SearchResources(self._store.queue, shares_vectors_with=self._reader.resources)
        return type(self)(replace(self._reader, resources=queue))

    @property
    def _writer(self) -> Writer:
        from skillbook.curation.personal import layered_writer

        return layered_writer(self._reader.resources, self._reader.actor)
