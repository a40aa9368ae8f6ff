"""Make a book's writer, with the chores that go before and after each write.

Each chore is imported when it is due, because a vote needs almost none of them.
"""

import logging
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from skillbook.curation.context import WriteContext
from skillbook.curation.writer import LockedWriter, PlanResult, Writer
from skillbook.domain.actor import Actor
from skillbook.domain.result import DeltaResult
from skillbook.errors import GitError
from skillbook.git.runner import GitStatus
from skillbook.recall.search.resources import SearchResources
from skillbook.store.draft import Draft
from skillbook.store.merge.driver import register_driver
from skillbook.store.store import LINKS_FILE, QueueStore, Store


def open_writer(resources: SearchResources, actor: Actor) -> Writer:
    """A person writes under the name that git has for them."""
    store = resources.store

    def author() -> Actor:
        named = actor.is_agent or not store.repository
        return actor if named else replace(actor, name=store.git.person.name)

    writer = Writer(
        store,
        author,
        lambda: resources.vectors,
        before_text=_tombstone_deleted_skills,
        after_text=_refine_if_due,
        after_commit=_warn_after_commit,
        before_unlock=_update_checkout,
    )
    if isinstance(store, QueueStore):  # These chores are about the checkout.
        return replace(writer, before_text=lambda _: PlanResult(()), before_unlock=lambda *_: None)
    return writer


def _tombstone_deleted_skills(context: WriteContext) -> PlanResult:
    from skillbook.curation.worktree.deletions import tombstone_deleted

    return PlanResult(tombstone_deleted(context))


def _refine_if_due(locked: LockedWriter, delta: DeltaResult) -> None:
    if locked.writer.store.layout.config.policy.refine != "manual":
        from skillbook.curation.refine import refine_after

        refine_after(locked, delta)


def _warn_after_commit(draft: Draft, status: GitStatus) -> None:
    log = logging.getLogger("skillbook")
    if status.branch is None:
        log.warning(
            "%s is on a detached HEAD, so this change is on no branch and will be left behind "
            "when you switch; keep it with `git switch -c NAME`",
            draft.layout.root,
        )
    # With any other policy a pass follows, which says what it could not do.
    if draft.rewrites and draft.catalog.is_scanned and draft.policy.refine == "manual":
        from skillbook.curation.budget import budget_warning

        if warning := budget_warning((e.skill for e in draft.entries()), draft.policy):
            log.warning("%s", warning)


def _update_checkout(store: Store, changed: Collection[str] | None) -> None:
    """Keep git's merge driver and the agents' links in step with the book."""
    with suppress(OSError, GitError):
        register_driver(store.git, store.layout)
    if (store.local_folder / LINKS_FILE).exists():
        from skillbook.links.folders import refresh_links

        refresh_links(store, changed)
