"""The commands that set up a coding agent to use a book."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from skillbook.agents.hosts import HOSTS
from skillbook.agents.install.target import InstallTarget
from skillbook.book import Book
from skillbook.cli.common import (
    BookOption,
    DryRunOption,
    JsonOption,
    NamespaceOption,
    count,
    say,
    say_json,
    warn,
)
from skillbook.cli.model_status import model_lines

if TYPE_CHECKING:
    from skillbook.agents.install.agent_setup import InstallReport
    from skillbook.agents.install.doctor import DoctorReport, InstalledAgent

AgentArgument = Annotated[
    Literal["claude-code", "codex", "cursor", "gemini", "copilot", "opencode"],
    typer.Argument(metavar="AGENT", case_sensitive=False, help=f"One of {', '.join(HOSTS)}."),
]
UserOption = Annotated[
    bool,
    typer.Option(
        "--user/--project", help="Change the settings for all your projects, or only for this one."
    ),
]
OwnModelOption = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="MODEL",
        help="Learn from sessions with this model, such as claude, codex or gemini, or with none. "
        "It is kept in your own settings.",
    ),
]
DailyTokensOption = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=0, help="Let hooks spend at most N tokens a day. The default is 200,000."
    ),
]
_QUEUE_WORDS = {
    "waiting": "waiting",
    "failed": "failed",
    "no_transcript": "with no transcript",
    "reports": "reported through MCP",
    "lessons": "learned and not committed",
}


def install(
    agent: AgentArgument,
    user: UserOption = False,
    model: OwnModelOption = None,
    daily_tokens: DailyTokensOption = None,
    dry_run: DryRunOption = False,
    book: BookOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Set up a coding agent to use the book: its MCP server, hooks, skills and model."""
    from skillbook.agents.hooks.worker import embed
    from skillbook.agents.install.installer import install
    from skillbook.cli.install_learning import LearningSetup

    host, target = HOSTS[agent], _target(user)
    learning = LearningSetup(target, host, model, daily_tokens)
    report = install(target, host, book, namespace, dry_run=dry_run)
    learning.apply_options(report)
    may_ask = _person_is_present() and not (dry_run or as_json)
    if not may_ask:
        report.notes += learning.hint()
    _show(report, as_json)
    if report.book and not dry_run:
        embed(Book.open(report.book))  # Now, with a progress bar, since no hook waits for it.
    if may_ask:
        learning.make_offers()
    if not (dry_run or as_json):
        uses = f"the book at {report.book}" if report.book else "the nearest book"
        warn(f"{host.title} uses {uses}. Restart it; {host.next_step}.")


def uninstall(
    agent: AgentArgument,
    user: UserOption = False,
    dry_run: DryRunOption = False,
    book: Annotated[Path | None, typer.Option(hidden=True)] = None,  # Taken, as by every command.
    as_json: JsonOption = False,
) -> None:
    """Remove what `install` added to an agent. The book is kept."""
    from skillbook.agents.install.uninstaller import uninstall

    report = uninstall(_target(user), HOSTS[agent], dry_run=dry_run)
    if not report.changes:
        report.notes.append(
            f"{agent} is not set up for all your projects. For this project, leave out --user."
            if user
            else f"{agent} is not set up in this project. If it is set up for all, add --user."
        )
    _show(report, as_json)


def doctor(book: BookOption = None, as_json: JsonOption = False) -> None:
    """Check the installed agents, the queue and the model, and say how to fix any problem."""
    from skillbook.agents.install.doctor import examine

    checkup = examine(Path.cwd(), book)
    if as_json:
        say_json(checkup.to_dict())
    else:
        _show_checkup(checkup)
    if checkup.problems:
        raise typer.Exit(1)


def _person_is_present() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty() and not os.environ.get("SKILLBOOK_AGENT")


def _target(user: bool) -> InstallTarget:
    return InstallTarget.user() if user else InstallTarget.project(Path.cwd())


def _show(report: "InstallReport", as_json: bool) -> None:
    if as_json:
        return say_json(report.to_dict())
    for change in report.changes:
        say(f"{change.action:<7} {change.path}  ({change.what})")
    for note in (*report.notes, *["Nothing was written."] * report.dry_run):
        warn(note)
    return None


def _show_checkup(checkup: "DoctorReport") -> None:
    say(f"Book          {checkup.book or 'none; `skillbook init` makes one'}")
    for installed in checkup.agents:
        say(f"Installed     {installed.agent} ({installed.scope}): {_parts(installed)}")
    if checkup.model:
        say("\n".join(model_lines(checkup.model, label_width=14)))
    queued = [f"{n} {_QUEUE_WORDS[state]}" for state, n in checkup.queue.items() if n]
    say(f"Queued        {', '.join(queued) or 'nothing'}")
    failure = checkup.last_failure
    say(f"Last failure  {'{at}, {step}: {error}'.format(**failure) if failure else 'none'}")
    for note in checkup.notes:
        say(f"Note          {note}")
    for problem in checkup.problems:
        say(f"Problem       {problem.problem}\n  To fix:     {problem.remedy}")


def _parts(installed: "InstalledAgent") -> str:
    ran = f" (last run {installed.last_hook})" if installed.last_hook else ""
    parts = [
        "MCP server" * installed.server,
        f"{count(len(installed.hooks), 'hook')}{ran}" * bool(installed.hooks),
        "gateway skill" * installed.gateway,
        count(len(installed.links), "link"),
    ]
    return ", ".join(filter(None, parts))
