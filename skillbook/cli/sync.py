"""The commands that bring branches and clones together: merge and sync."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillbook.cli.common import (
    AgentOption,
    BookOption,
    JsonOption,
    open_book,
    say,
    say_json,
    say_results,
    warn,
)

if TYPE_CHECKING:
    from skillbook.domain.result import MergeResult, RequestResult

_NEXT_STEP = {
    "merge": "skillbook merge",
    "squash": "git commit",
    "rebase": "git rebase --continue",
    "cherry-pick": "git cherry-pick --continue",
    "revert": "git revert --continue",
}


def merge(
    ref: Annotated[
        str | None,
        typer.Argument(
            metavar="[REF]",
            help="The branch or commit to merge. Without it, finish a merge that git started.",
        ),
    ] = None,
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Merge another git branch of the book, and resolve its conflicts.

    Votes and edits from both sides are kept, and the counters are brought up to date. To combine
    duplicate skills within one book, use `skillbook refine`.
    """
    result = open_book(book, agent).merge(ref)
    done = f"Now at {result.commit[:8]}." if result.commit else "There is nothing to merge."
    _report(result, as_json, done)


def sync(
    remote: Annotated[
        str | None, typer.Argument(metavar="[REMOTE]", help="A remote's name or a URL.")
    ] = None,
    branch: Annotated[str | None, typer.Option(help="Use this branch of the remote.")] = None,
    no_push: Annotated[
        bool, typer.Option("--no-push", help="Fetch and merge, but do not push.")
    ] = False,
    request: Annotated[
        bool,
        typer.Option(
            "--request",
            help="Push this clone's lessons to a branch, and open or update a pull request.",
        ),
    ] = False,
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fetch the book from a git remote, merge it, and push the result."""
    if request and no_push:
        raise typer.BadParameter("a request needs a push; give one of --request and --no-push")
    opened = open_book(book, agent)
    if request and opened.in_tree:
        from skillbook.agents.hooks.queue import learn_due

        learn_due(opened)  # A worker may still be at the session that has just ended.
    result = opened.sync(remote, branch=branch, push=not no_push, request=request)
    if request:
        _report(result, as_json, _request_line(result.request))
        return
    done = [word for word, did in (("merged", result.commit), ("pushed", result.pushed)) if did]
    _report(result, as_json, " and ".join(done or ["nothing new"]).capitalize() + ".")


def merge_driver(base: Path, ours: Path, theirs: Path) -> None:
    """Git calls this for a SKILL.md that both sides changed."""
    from skillbook.store.merge.driver import run_driver

    if not run_driver(base, ours, theirs):
        warn("Both sides edited the same passage of a skill. Run `skillbook merge` to resolve it.")
        raise typer.Exit(1)


def _request_line(request: "RequestResult | None") -> str:
    if not request:
        return "This clone has nothing new to propose."
    if request.status == "opened":
        return f"Opened {request.url}"
    if request.status == "updated":
        return f"Updated {request.url}" if request.pushed else f"Nothing is new in {request.url}"
    done = "Pushed the branch" if request.pushed else "Nothing is new for the branch"
    where = f"at {request.url}" if request.url else "on your git host."
    return f"{done} {request.branch}. Open a pull request for it, if it has none, {where}"


def _report(result: "MergeResult", as_json: bool, done: str) -> None:
    if as_json:
        say_json(result.to_dict())
    else:
        say_results(result.results)
        say("The book's files are resolved and staged." if result.unfinished else done)
    step = _NEXT_STEP.get(result.unfinished or "")
    if result.conflicts:
        warn(f"Git's conflicts outside the book remain: {', '.join(result.conflicts)}")
        warn("Resolve them and `git add` them" + (f", then run `{step}`." if step else "."))
        raise typer.Exit(1)
    if step:
        warn(f"Next: `{step}`.")
