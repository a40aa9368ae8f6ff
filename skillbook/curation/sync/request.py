"""Put what this clone has learned on a branch of the remote, and ask for it to be merged.

The branch's commits are made from the trunk's files and the book's, so they carry none of this
clone's own commits, and nothing is checked out to make them.
"""

import logging
from collections.abc import Callable
from dataclasses import replace

from skillbook.curation.sync.follower import follow_request, request_turn, take_in
from skillbook.curation.sync.queue import forget_published
from skillbook.curation.sync.sync import warn_of_what_remains
from skillbook.curation.sync.unpublished import Unpublished
from skillbook.curation.sync.verdict import RequestVerdict
from skillbook.curation.writer import Writer
from skillbook.domain.ids import new_id, random_token
from skillbook.domain.naming import slug
from skillbook.domain.result import MergeResult, RequestResult
from skillbook.errors import GitError
from skillbook.git.hosting import GitHost, HostError, host_of
from skillbook.git.objects import commit_files
from skillbook.git.remote import Remote
from skillbook.git.runner import Git
from skillbook.store.book_files import book_files, skills_at
from skillbook.store.history import commit_message, safe_name
from skillbook.store.included import fetch_missing
from skillbook.store.merge.sides import Files, ThreeWay, Tree, differences
from skillbook.store.publishing import choose_trunk, refuse_if_only_read
from skillbook.store.request_state import RequestState

Describe = Callable[[str, str], str | None]
"""Gives the lesson diff between two commits as Markdown, or None if no lesson changed."""


def send_request(
    writer: Writer, remote: str | None, branch: str | None, describe: Describe
) -> MergeResult:
    store = writer.store
    target = choose_trunk(store.git, store.layout, remote, branch)
    with request_turn(store):
        state, host = RequestState.load(store) or RequestState(), host_of(target)
        if state.tip and state.target != str(target):
            raise GitError(
                f"this clone's request from {state.branch} is for {state.target}; name that "
                "remote and branch until the request is merged or closed"
            )
        verdict, declined = follow_request(writer, state, target, host, commit=not store.in_tree)
        if not verdict.trunk:
            raise GitError(
                f"there is no {target} for a request to change; push it first, or name the "
                "remote's trunk with --branch"
            )
        if not remote:
            refuse_if_only_read(target, verdict.trunk)
        merged = MergeResult() if store.in_tree else take_in(writer, target, verdict.trunk, state)
        merged = replace(merged, results=(*declined, *merged.results))
        if merged.unfinished:
            return merged
        forget_published(store, state, verdict.trunk)
        sent = _Request(writer, state, target, verdict, verdict.trunk).send(host, describe)
    fetch_missing(store)
    warn_of_what_remains(store)
    return replace(merged, pushed=bool(sent and sent.pushed), request=sent)


class _Request:
    def __init__(
        self,
        writer: Writer,
        state: RequestState,
        target: Remote,
        verdict: RequestVerdict,
        trunk: str,
    ) -> None:
        self._writer, self._git, self._layout = writer, writer.store.git, writer.store.layout
        self._state, self._target, self._verdict, self._trunk = state, target, verdict, trunk
        self._news = Unpublished(writer.store.with_queue(), state, trunk)

    def send(self, host: GitHost | None, describe: Describe) -> RequestResult | None:
        git, state, tip = self._git, self._state, self._verdict.tip
        with self._writer.store.locked():
            commit, before = self._up_to_date(tip) if tip else (self._trunk, self._news.published)
            added, sent = self._news.added_to(before, tip and commit), self._news.as_sent()
        if files := differences(before, added.files):
            commit = self._commit(commit, self._from_top(files), "Propose lessons", [commit])
        text = describe(git.merge_base(self._trunk, commit) or self._trunk, commit)
        if not (text or tip):
            return None
        name = slug(git.person.name)[:30].strip("-") or "lessons"
        branch = state.branch = state.branch or f"skillbook-{name}-{random_token(6)}"
        state.target, state.start = str(self._target), state.start or self._trunk
        state.save(self._writer.store)  # If the push is cut off, the next one uses this branch.
        if commit != tip:
            self._push(branch, commit)
        live = (key for key, skill in skills_at(git, commit).items() if skill.state == "live")
        state.tip, state.lessons = commit, sorted({*live} - self._news.published_skills.keys())
        state.records |= dict.fromkeys((record.id for record in added.records), branch)
        state.record_files += [added.record_file] if added.records else []
        state.files |= sent
        state.save(self._writer.store)
        result = RequestResult(branch, None, "pushed", commit != tip)
        return self._tell(host, result, text or "No lesson changed.") if host else result

    def _up_to_date(self, tip: str) -> tuple[str, Tree]:
        """The branch with the trunk merged in, if the book has changed there, and its files."""
        git, published = self._git, self._news.published
        fork = git.merge_base(tip, self._trunk)
        base, theirs = (book_files(git, self._layout, commit) for commit in (fork, tip))
        if not fork or base == published:
            return tip, theirs
        files = self._news.merged(ThreeWay(base, published, theirs))
        by_reviewers = _outside_changes(git, fork, tip, {*base, *theirs})
        if by_reviewers.keys() & _outside_changes(git, fork, self._trunk, set()).keys():
            return tip, theirs  # Only a person can merge those.
        changes = {**by_reviewers, **self._from_top(differences(published, files))}
        subject = f"Merge {safe_name(self._target.branch)}"
        return self._commit(self._trunk, changes, subject, [tip, self._trunk]), files

    def _commit(self, start: str, files: Files, subject: str, parents: list[str]) -> str:
        message = commit_message(subject, (), new_id("dlt"), self._writer.actor())
        return commit_files(self._git, start, files, message, parents)

    def _from_top(self, files: Files) -> Files:
        return {self._git.prefix + path: entry for path, entry in files.items()}

    def _push(self, branch: str, commit: str) -> None:
        remote, hooks = replace(self._target, branch=branch), self._layout.config.policy.run_hooks
        remedy = "Nothing is lost; try again when you may push a new branch there."
        if not remote.push(commit, hooks=hooks, remedy=remedy):
            raise GitError(f"someone has just pushed to {remote}; run the same command again")

    def _tell(self, host: GitHost, result: RequestResult, text: str) -> RequestResult:
        hosted = self._verdict.hosted
        try:
            if hosted:
                host.update(hosted.number, text)
                return replace(result, url=hosted.url, status="updated")
            if host.is_installed:
                title = f"Lessons from {safe_name(self._git.person.name)}"
                return replace(result, url=host.create(result.branch, title, text), status="opened")
        except HostError as error:
            logging.getLogger("skillbook").warning(
                "%s. The branch is pushed; fix that and run this again to send its text", error
            )
        return replace(result, url=hosted.url if hosted else host.link(result.branch))


def _outside_changes(git: Git, old: str, new: str, in_book: set[str]) -> Files:
    """From the repository's top."""
    files, own = (
        differences(git.top.tree(old), git.top.tree(new)),
        {git.prefix + p for p in in_book},
    )
    return {path: entry for path, entry in files.items() if path not in own}
