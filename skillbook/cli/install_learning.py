"""The part of `install` that decides which model learns, and offers to read past sessions."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import typer

from skillbook.agents.hooks.queue import MODEL_STEP, note_model_health
from skillbook.agents.hooks.state import HookState
from skillbook.agents.hosts import Host
from skillbook.agents.install.agent_setup import InstallChange, InstallReport
from skillbook.agents.install.target import InstallTarget
from skillbook.book import Book
from skillbook.cli.common import count, say, warn
from skillbook.cli.model_status import ORIGINS
from skillbook.errors import NotFoundError
from skillbook.learning.llm.presets import PRESETS
from skillbook.learning.llm.settings import spec_of
from skillbook.learning.llm.spec import parse_spec
from skillbook.learning.llm.status import ModelStatus, model_status
from skillbook.learning.llm.user_settings import (
    load_user_settings,
    save_daily_tokens,
    save_model,
    settings_file,
)
from skillbook.learning.report import LearnReport
from skillbook.learning.traces.saved import files_of, past_sessions
from skillbook.progress_bar import ProgressBar
from skillbook.store.locate import CONFIG_FILE, find_book

_MOST_PAST_SESSIONS = 20
_TOKENS_FOR_PAST_SESSIONS = 200_000
_EXTRA_COSTS = {
    "claude": " Claude Code adds about 500 of its own to each call.",
    "codex": " Codex adds about 3,000 of its own to each call.",
    "gemini-cli": " Gemini CLI doubles that when it has to choose its model.",
}
_WHAT_IS_SENT = (
    "The model is sent a digest of each session: what you typed, a line on what the agent had just "
    "done, and failed commands with their cures. Secrets are redacted first. The related lessons "
    "in the book go with it."
)


class LearningSetup:
    """Made before `install` writes anything, so that a bad name or setting changes nothing."""

    def __init__(
        self, target: InstallTarget, host: Host, model: str | None, daily_tokens: int | None
    ) -> None:
        self._target, self._host, self._daily_tokens = target, host, daily_tokens
        self._model = None
        if model is not None:
            self._model = model.strip() if spec_of(model) else "none"
        self._settings = load_user_settings()
        self._is_first_install = host.name not in target.manifest().agents
        self._book: Path | None = None
        """The book that this project's sessions teach, if there is one."""

    @property
    def _scope(self) -> Path | None:
        """A project's install agrees for its book alone. None stands for every book."""
        return None if self._target.user_wide else self._book

    def apply_options(self, report: InstallReport) -> None:
        self._book = report.book
        if not self._book:
            with suppress(NotFoundError):
                self._book = find_book()
        model, cap, earlier = self._model, self._daily_tokens, self._settings
        if cap is not None:
            report.changes.append(_change(earlier.daily_tokens, cap, f"{cap:,} tokens a day"))
            if not report.dry_run:
                save_daily_tokens(cap)
        if model is None:
            return
        report.changes.append(_change(earlier.model_for(self._scope), model, f"model {model}"))
        if model != "none":
            report.notes += _terms(model, self._scope, earlier.daily_tokens if cap is None else cap)
        if not report.dry_run:
            save_model(self._scope, model)
            report.notes += self._obstacles(model)

    def hint(self) -> list[str]:
        """In place of the offer, where nobody can be asked."""
        if not (self._host.model and self._is_undecided()):
            return []
        return [
            "No model is set, so nothing is sent or spent. Rules that you type after "
            "`remember:` are learned without one. To learn from all your corrections, install "
            f"again with `--model {self._host.model}`."
        ]

    def make_offers(self) -> None:
        own, agreed = self._host.model, self._model not in (None, "none")
        if own and shutil.which(own) and self._is_undecided():
            agreed = _offer_own_model(self._host, own, self._scope)
        else:
            for note in self.hint():
                warn(note)
        if self._book and (agreed or self._is_first_install):
            namespace = self._target.manifest().agents[self._host.name].namespace
            book = Book.open(self._book).as_agent(self._host.name, namespace)
            _offer_past_sessions(self._host, book)

    def _is_undecided(self) -> bool:
        chosen = self._settings.model_for(self._scope) or self._settings.model_for(None)
        if self._model or chosen or os.environ.get("SKILLBOOK_MODEL"):
            return False
        if not (self._scope and (self._scope / CONFIG_FILE).exists()):
            return True
        status = model_status(self._scope)
        return not (status.name or status.problem)

    def _obstacles(self, model: str) -> Iterator[str]:
        if not self._book:
            return
        if model != self._settings.model_for(self._scope):
            HookState(self._book).clear_failure(MODEL_STEP)  # It was another model's.
        status = model_status(self._book)
        own_origin = "user" if self._target.user_wide else "user-for-book"
        if status.name and status.origin != own_origin:
            yield f"Here {status.name} comes first, as it is {ORIGINS[str(status.origin)]}."
        if status.problem:
            yield f"The model cannot be used yet: {status.problem}."


def _change(old: object, new: object, what: str) -> InstallChange:
    return InstallChange("keep" if old == new else "update", str(settings_file()), what)


def _terms(name: str, book: Path | None, daily_tokens: int) -> list[str]:
    """What is sent, what it costs, and how far the choice reaches."""
    spec = parse_spec(name)
    payer = f"your {PRESETS[spec.provider].program} login" if spec.is_agent else spec.label
    extra = _EXTRA_COSTS.get(spec.provider, "")
    reach = f"every agent that uses the book at {book}" if book else "all your projects"
    return [
        _WHAT_IS_SENT,
        "An average session takes 3,000 to 4,000 tokens, and a short second call if it holds a "
        f"lesson.{extra} That is charged to {payer}. Hooks stop at {daily_tokens:,} tokens a day "
        "(--daily-tokens), and `skillbook stats` shows what is spent.",
        f"This covers the sessions of {reach}. `--model none` turns it off.",
    ]


def _offer_own_model(host: Host, name: str, book: Path | None) -> bool:
    """`book` is None for all books. A refusal is kept too, so that it is asked only once."""
    warn(f"\nskillbook can use {host.title} itself to learn what you tell it in a session.")
    for paragraph in _terms(name, book, load_user_settings().daily_tokens):
        warn(paragraph)
    agreed = typer.confirm(f"Learn with your {host.title} login?", default=False, err=True)
    save_model(book, name if agreed else "none")
    if not agreed:
        warn(
            "No model is used, and nothing is sent. Start a prompt with `remember:` to keep a "
            f"rule. To change your mind, install again with `--model {name}`."
        )
    return agreed


def _offer_past_sessions(host: Host, book: Book) -> None:
    saved, status = (
        past_sessions(host.name, InstallTarget.project(Path.cwd()).top),
        model_status(book.path),
    )
    if not saved or status.problem:
        return None
    latest = saved[-_MOST_PAST_SESSIONS:]
    warn(f"\n{host.title} has saved {count(len(saved), 'session')} in this project.")
    if not typer.confirm(_question(len(latest), len(saved), status), default=True, err=True):
        return warn(f"`skillbook learn --from {host.name}` does it at any time.")
    report = book.learn(
        [file for transcript in latest for file in files_of(transcript)],
        captured=True,
        max_tokens=_TOKENS_FOR_PAST_SESSIONS,
        progress=ProgressBar("Learning", "file", delay=0).show,
    )
    note_model_health(HookState(book.path), report)
    _show_lessons(report)
    if report.stopped or report.failed or len(latest) < len(saved):
        warn(f"`skillbook learn --from {host.name}` reads the sessions that are left.")
    return None


def _question(chosen: int, saved: int, status: ModelStatus) -> str:
    which = f"the latest {chosen}" if chosen < saved else "them" if chosen > 1 else "it"
    if not status.name:
        return f"Learn from {which} now, on this machine and at no cost?"
    return (
        f"Send {which} to {status.name} now, for about {chosen * 4_000:,} tokens "
        f"(it stops at {_TOKENS_FOR_PAST_SESSIONS:,})?"
    )


def _show_lessons(report: LearnReport) -> None:
    labels = {"applied": "Learned", "held": "Waiting"}
    lessons = [
        f"{labels[result.outcome]}  {' '.join(operation['content'].split())}"
        for result, operation in zip(report.results, report.operations, strict=False)
        if result.outcome in labels and operation.get("content")
    ]
    for line in lessons:
        say(line)
    for reason in dict.fromkeys(i.reason for i in report.unlearned if i.outcome == "failed"):
        warn(f"error: {reason}")
    used = f" Used {report.usage}." if report.usage else ""
    say(f"Found {count(len(lessons), 'lesson')} in {count(report.learned, 'session')}.{used}")
    if lessons:
        say("`skillbook list` shows the book, and `skillbook review` what waits for you.")
