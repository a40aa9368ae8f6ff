"""Learn from the sessions that hooks have queued. One leaves the queue once its commit lands."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal

import filelock

from skillbook.agents.hooks.news import note_refused_rules
from skillbook.agents.hooks.sources import sources_of
from skillbook.agents.hooks.state import HookState, QueuedSession
from skillbook.book import Book
from skillbook.errors import SkillbookError
from skillbook.learning.llm.interface import SetupError
from skillbook.learning.llm.spending import charged_to_hooks, hook_tokens_left
from skillbook.learning.report import LearnReport, Unlearned, UnlearnedCode
from skillbook.options import RunOutcome
from skillbook.store.runs import queued_notes
from skillbook.store.store import Store
from skillbook.tasks.queue import TaskQueue
from skillbook.tools.outbox import deliver

MODEL_STEP = "asking the model"
_LEARNING_STEP = "learning from a session"
# A transcript may lag behind its hook, but a session with no prompt never gets one.
_SECONDS_TO_WAIT_FOR_TRANSCRIPT = 3600
_LOCK_WAIT_SECONDS = 900
_BESIDE_A_BOOK = re.compile(r"\..*|.*\.md|readme.*|licen[cs]e.*|codeowners|opencode\.jsonc?", re.I)

_State = Literal["done", "postponed", "failed", "no-transcript"]
"""A postponed session is not at fault, so it keeps all its attempts."""


def learn_queued(
    book: Book, *, outcome: RunOutcome | None = None, dry_run: bool = False
) -> LearnReport:
    """All that waits, whatever failed before. It waits for a worker that is at the same job."""
    hook_state = HookState(book.path)
    with _turn(hook_state):
        learned = sum(note.get("format") != "tools" for note in queued_notes(book._store))
        committed = book.commit_queued(dry_run=dry_run)
        delivered = (*committed.results, *deliver(book, dry_run=dry_run))
        reports = [TaskQueue(book).learn(dry_run=dry_run, commits=True)]
        for session in hook_state.queued():
            reports.append(_learn(book, hook_state, session, outcome=outcome, dry_run=dry_run))
            if reports[-1].stopped:
                break
    sent = LearnReport(
        learned,
        results=delivered,
        operations=tuple({} for _ in delivered),
        commit=committed.commit,
        delta=committed.delta,
    )
    return sum(reports, sent)


def learn_due(book: Book) -> None:
    """For the worker, which runs unasked and so commits only where there is no code."""
    book = book._queue if why_hooks_only_queue(book) else book
    hook_state = HookState(book.path)
    with _turn(hook_state), charged_to_hooks():
        for result in deliver(book):
            if result.outcome == "invalid":
                logging.getLogger("skillbook").warning("a report is dropped: %s", result.reason)
        for session in hook_state.queued():
            if session.is_due:
                if _learn(book, hook_state, session, max_tokens=hook_tokens_left()).stopped:
                    return
            elif _has_lapsed(session.state, session):
                session.remove()


def note_model_health(hook_state: HookState, report: LearnReport) -> None:
    """Keeps a refused login for `doctor`, until a session is learned again."""
    if refused := [item.reason for item in report.unlearned if item.code == "model-setup"]:
        hook_state.note_failure(MODEL_STEP, refused[0])
    elif report.learned:
        hook_state.clear_failure(MODEL_STEP)


def why_hooks_only_queue(book: Book) -> str | None:
    if book.in_tree:
        return "the book is inside a code repository"
    own = {path.split("/")[0] for path in Store(book.path).layout.own_paths}
    for name in sorted(os.listdir(book.path)):
        known = name in own or _BESIDE_A_BOOK.fullmatch(name)
        if not (known or (book.path / name / "SKILL.md").exists()):
            return f"the book's repository also holds {name}, which may be code"
    return None


def queue_note(book: Book) -> str | None:
    """For `install` and `doctor`."""
    return (why := why_hooks_only_queue(book)) and (
        f"Hooks make no commits here, because {why}. New lessons wait in a queue, and this clone "
        "uses them at once. `skillbook sync --request` proposes them to the team, and `skillbook "
        "learn --queued` commits them."
    )


def _learn(
    book: Book,
    hook_state: HookState,
    session: QueuedSession,
    *,
    outcome: RunOutcome | None = None,
    dry_run: bool = False,
    max_tokens: int | None = None,
) -> LearnReport:
    state, report = _attempt(book, session, outcome, dry_run, max_tokens)
    if dry_run:
        return report
    note_model_health(hook_state, report)
    note_refused_rules(hook_state.folder, report)
    if state == "postponed":
        return report
    errors = "; ".join(item.reason for item in report.unlearned if item.outcome == "failed")
    if errors:
        hook_state.note_failure(_LEARNING_STEP, errors)
    elif report.learned:
        hook_state.clear_failure(_LEARNING_STEP)
    if state == "done" or _has_lapsed(state, session):
        session.remove()
    else:
        session.keep(state, errors or report.stopped or "")
    return report


def _attempt(
    book: Book,
    session: QueuedSession,
    outcome: RunOutcome | None,
    dry_run: bool,
    max_tokens: int | None,
) -> tuple[_State, LearnReport]:
    name = str(session.transcript or session.session)
    if session.state == "damaged":
        return "done", _failure(f"{session.files[-1]} is damaged, and is dropped")
    agent = book.as_agent(session.agent, session.namespace)
    try:
        if not (sources := sources_of(session, agent)):
            missing = Unlearned("skipped", name, "there is no such file")
            return "no-transcript", LearnReport(unlearned=(missing,))
        report = agent.learn(
            sources,
            outcome=outcome,
            dry_run=dry_run,
            captured=True,
            max_tokens=max_tokens,
        )
    except SetupError as error:
        return "postponed", replace(_failure(str(error), "model-setup"), stopped=str(error))
    except SkillbookError as error:
        return "failed", _failure(f"{name}: {error}")
    report = replace(report, unlearned=tuple(_excused(i, name) for i in report.unlearned))
    return _state(report), report


def _state(report: LearnReport) -> _State:
    """A broken line is reported once and does not keep the rest of its session waiting."""
    if any(item.code in ("budget", "model-setup") for item in report.unlearned):
        return "postponed"
    failed = [item for item in report.unlearned if item.outcome == "failed"]
    if report.stopped or any(item.run or not report.read for item in failed):
        return "failed"
    return "done"


def _excused(item: Unlearned, name: str) -> Unlearned:
    """Opening an agent and closing it again is no failure."""
    if item.code == "empty" and item.outcome == "failed":
        return Unlearned("skipped", name, "the session was empty", "empty")
    return item


def _has_lapsed(state: str, session: QueuedSession) -> bool:
    return state == "no-transcript" and session.age > _SECONDS_TO_WAIT_FOR_TRANSCRIPT


def _failure(reason: str, code: UnlearnedCode = "unreadable") -> LearnReport:
    return LearnReport(unlearned=(Unlearned("failed", None, reason, code),))


@contextmanager
def _turn(hook_state: HookState) -> Iterator[None]:
    hook_state.folder.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(hook_state.folder / "queue.lock", timeout=_LOCK_WAIT_SECONDS):
            yield
    except filelock.Timeout:
        raise SkillbookError(
            f"another skillbook is still learning from the queue of {hook_state.book}; "
            "try again later"
        ) from None
