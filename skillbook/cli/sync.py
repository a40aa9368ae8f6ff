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
    from skillbook.domain.result import MergeResult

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
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fetch the book from a git remote, merge it, and push the result."""
    result = open_book(book, agent).sync(remote, branch=branch, push=not no_push)
    done = [word for word, did in (("merged", result.commit), ("pushed", result.pushed)) if did]
    _report(result, as_json, " and ".join(done or ["nothing new"]).capitalize() + ".")


def merge_driver(base: Path, ours: Path, theirs: Path) -> None:
    """Git calls this for a SKILL.md that both sides changed."""
    from skillbook.store.merge.driver import run_driver

    if not run_driver(base, ours, theirs):
        warn("Both sides edited the same passage of a skill. Run `skillbook merge` to resolve it.")
        raise typer.Exit(1)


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
