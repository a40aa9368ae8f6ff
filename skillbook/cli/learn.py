"""The `learn` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from skillbook.cli import model_options as shared
from skillbook.cli.common import (
    AgentOption,
    BookOption,
    DryRunOption,
    JsonOption,
    NamespaceOption,
    count,
    open_book,
    say,
    say_json,
    say_results,
    warn,
    warn_if_shared,
)
from skillbook.errors import NotFoundError
from skillbook.progress_bar import ProgressBar

if TYPE_CHECKING:
    from skillbook.learning.report import LearnReport

Host = Literal["claude-code", "codex", "gemini", "copilot", "pi"]


def learn(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH...", help="Files and folders of runs or sessions."),
    ] = None,
    outcome: Annotated[
        Literal["success", "failed", "unknown"] | None,
        typer.Option(case_sensitive=False, help="The outcome of runs that do not state one."),
    ] = None,
    host: Annotated[
        Host | None,
        typer.Option(
            "--from", case_sensitive=False, help="Read this agent's saved sessions of the project."
        ),
    ] = None,
    queued: Annotated[
        bool, typer.Option("--queued", help="Read the sessions that the agents' hooks have queued.")
    ] = False,
    dry_run: DryRunOption = False,
    model: shared.ModelOption = None,
    reflector: shared.ReflectorOption = None,
    curator: shared.CuratorOption = None,
    judge: shared.JudgeOption = None,
    rounds: shared.RoundsOption = 3,
    jobs: shared.JobsOption = 4,
    timeout: shared.TimeoutOption = None,
    max_calls: shared.MaxCallsOption = None,
    max_tokens: shared.MaxTokensOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Learn lessons from sessions and runs that have already happened."""
    if sum(map(bool, (paths, host, queued))) != 1:
        raise typer.BadParameter(
            "name files or folders of runs, or give one of --from and --queued"
        )
    models = {"default": model, "reflector": reflector, "curator": curator, "judge": judge}
    if queued and any(given is not None for given in (*models.values(), max_calls, max_tokens)):
        raise typer.BadParameter(
            "--queued takes no model or budget options; it uses the model from SKILLBOOK_MODEL, "
            "`skillbook install --model` or skillbook.toml"
        )
    from skillbook.agents.hooks.queue import learn_queued, note_model_health
    from skillbook.agents.hooks.state import HookState

    opened = open_book(book, agent, namespace)
    warn_if_shared(book, opened)
    if queued:
        report = learn_queued(opened, outcome=outcome, dry_run=dry_run)
    else:
        report = opened.learn(
            _saved(host) if host else paths or [],
            outcome=outcome,
            dry_run=dry_run,
            progress=ProgressBar("Learning", "file", delay=0).show,
            captured=bool(host),
            model=models,
            rounds=rounds,
            jobs=jobs,
            timeout=timeout,
            max_calls=max_calls,
            max_tokens=max_tokens,
        )
        # A model that was named here need not be the one that the hooks use.
        if report.usage and not (dry_run or any(models.values())):
            note_model_health(HookState(opened.path), report)
    _warn_of_unlearned(report)
    if as_json:
        say_json(report.to_dict())
    else:
        _show(report, dry_run)
    if report.failed:
        raise typer.Exit(1)


def _saved(host: Host) -> list[Path]:
    from skillbook.git.repository import find_repository
    from skillbook.learning.traces.saved import saved_transcripts

    repository = find_repository(Path.cwd())
    project = repository.work_tree if repository else Path.cwd()
    if transcripts := saved_transcripts(host, project):
        return transcripts
    raise NotFoundError(f"{host} has saved no transcript for {project}; run this in the project")


def _warn_of_unlearned(report: "LearnReport") -> None:
    runs: dict[tuple[str, str], list[str | None]] = {}
    for item in report.unlearned:
        runs.setdefault((item.outcome, item.reason), []).append(item.run)
    for (outcome, reason), ids in runs.items():
        more = f" and {len(ids) - 3} more" if len(ids) > 3 else ""
        names = ", ".join(run or "?" for run in ids[:3]) + more
        if outcome == "skipped":
            warn(f"skipped {names}: {reason}")
        else:
            warn(f"error: {names}: {reason}" if any(ids) else f"error: {reason}")
    for lost in report.discarded:
        warn(f"discarded from {lost.run}: {lost.text} ({lost.reason})")
    if report.stopped:
        warn("Run the same command to go on from here; no reply is paid for twice.")


def _show(report: "LearnReport", dry_run: bool) -> None:
    for result, operation in zip(report.results, report.operations, strict=False):
        say_results([result])
        if result.outcome in ("applied", "held") and (text := operation.get("content")):
            say("\n".join(f"          {line}" for line in text.splitlines()))
    say(
        f"Read {count(report.read, 'run')}: {report.learned} analysed, {report.skipped} skipped, "
        f"{report.failed} failed."
        + (" No lesson was found." if report.learned and not report.results else "")
        + (f" The model used {report.usage}." if report.usage else "")
        + (" Nothing was written." if dry_run else "")
    )
