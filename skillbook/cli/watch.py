"""The `watch` command."""

import json
import signal
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from skillbook.cli.common import (
    AgentOption,
    BookOption,
    JsonOption,
    count,
    open_book,
    say,
    say_results,
    warn,
)
from skillbook.domain.result import DeltaResult
from skillbook.errors import SkillbookError
from skillbook.learning.report import LearnReport

if TYPE_CHECKING:
    from skillbook.watching import WatchEvent


def watch(
    runs: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also learn from run files saved in this folder."),
    ] = None,
    outcome: Annotated[
        Literal["success", "failed"] | None,
        typer.Option(case_sensitive=False, help="Use this outcome for runs that do not state one."),
    ] = None,
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Commit and lint your edits as you save them."""
    from skillbook.watching import Watcher

    opened = open_book(book, agent)
    watcher = Watcher(opened, runs, outcome)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    report = _say_json if as_json else _say
    with suppress(KeyboardInterrupt):
        warn(f"Watching {opened.path}{f' and {runs}' if runs else ''}. Press Ctrl-C to stop.")
        for event in watcher.follow():
            report(event)


def _say_json(event: "WatchEvent") -> None:
    """One object a line, each as the command of that name prints it."""
    line: dict[str, object]
    if isinstance(event, SkillbookError):
        line = {"event": "error", "error": str(event)}
    elif isinstance(event, DeltaResult):
        line = {"event": "commit", **event.to_dict()}
    else:
        line = {"event": "learn" if isinstance(event, LearnReport) else "lint", **event.to_dict()}
    print(json.dumps(line, default=str), flush=True)


def _say(event: "WatchEvent") -> None:
    from skillbook.lint.finding import as_text

    if isinstance(event, SkillbookError):
        warn(f"error: {event}")
    elif isinstance(event, DeltaResult):
        say_results(event.results)
    elif isinstance(event, LearnReport):
        say_results(event.results)
        for item in event.unlearned:
            warn(f"{item.outcome}{f' {item.run}' if item.run else ''}: {item.reason}")
        say(f"Learned from {count(event.learned, 'run')}.")
    else:
        say(as_text(event))
