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
    from skillbook.model.result import MergeResult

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
            metavar="[REF]", help="A branch or commit. Without it, settle what git merged."
        ),
    ] = None,
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Merge by meaning, settle git's conflicts, and fold votes in."""
    result = open_book(book, agent).merge(ref)
    done = f"Now at {result.commit[:8]}." if result.commit else "Nothing to merge or settle."
    _report(result, as_json, done)


def sync(
    remote: Annotated[
        str | None, typer.Argument(metavar="[REMOTE]", help="A remote's name or a URL.")
    ] = None,
    branch: Annotated[str | None, typer.Option(help="The remote's branch.")] = None,
    no_push: Annotated[bool, typer.Option("--no-push", help="Only fetch and merge.")] = False,
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fetch, merge and push the book."""
    result = open_book(book, agent).sync(remote, branch=branch, push=not no_push)
    done = [word for word, did in (("merged", result.commit), ("pushed", result.pushed)) if did]
    _report(result, as_json, " and ".join(done or ["nothing new"]).capitalize() + ".")


def merge_driver(base: Path, ours: Path, theirs: Path) -> None:
    """Git calls this for a SKILL.md that both sides changed."""
    from skillbook.store.merge.driver import run_driver

    if not run_driver(base, ours, theirs):
        warn("Both sides edited one passage of a skill; `skillbook merge` settles it.")
        raise typer.Exit(1)


def _report(result: "MergeResult", as_json: bool, done: str) -> None:
    if as_json:
        say_json(result.to_dict())
    else:
        say_results(result.results)
        say("The book's files are settled and staged." if result.unfinished else done)
    step = _NEXT_STEP.get(result.unfinished or "")
    if result.conflicts:
        warn(f"Git's conflicts outside the book remain: {', '.join(result.conflicts)}")
        warn("Resolve them and `git add` them" + (f", then run `{step}`." if step else "."))
        raise typer.Exit(1)
    if step:
        warn(f"Next: `{step}`.")
