"""The rule `stale-reference`: a skill names a path or a script that its project no longer has."""

from collections.abc import Iterator
from pathlib import Path

from skillbook.domain.stale import StaleReference
from skillbook.errors import GitError
from skillbook.git.repository import find_repository
from skillbook.lint.finding import Finding, finding
from skillbook.lint.skill_file import SkillFile
from skillbook.stale.checkout import ProjectCheckout, checkout_for
from skillbook.stale.history import ProjectHistory, read_history
from skillbook.stale.mentions import mentions_in, place_of
from skillbook.store.store import Store

STALE_RULE = "stale-reference"


def stale_references(
    folder: str, files: list[SkillFile], base: str | None, *, is_book: bool
) -> Iterator[Finding]:
    """What has gone since `base` is an error, so that the change which removes it is told."""
    live = [(file, file.skill) for file in files if file.skill and file.state == "live"]
    naming = [(file, skill) for file, skill in live if any(mentions_in(skill.body))]
    checkout = _checkout(Path(folder).resolve(), is_book) if naming else None
    if not checkout:
        return
    try:
        checkout.history = history = read_history(checkout.repository, ProjectHistory(), base)
    except GitError as error:
        yield finding(
            STALE_RULE, naming[0][0].path, 1, f"the project's history cannot be read: {error}"
        )
        return
    for file, skill in naming:
        start = file.text.body_start if file.text else 0
        for stale in checkout.stale_in(skill):
            place = start + (place_of(file.source[start:], stale) or 0)
            remedy = "write the new name" if stale.new_name else "correct or archive the skill"
            yield Finding(
                STALE_RULE,
                "error" if base and _is_recent(history, stale) else "warning",
                file.path,
                file.source.count("\n", 0, place) + 1,
                f"{stale}; {remedy}" + ", as `skillbook refine` proposes" * is_book,
            )
    if history.shallow or history.lacks_files:
        kind = "shallow" if history.shallow else "partial"
        message = (
            f"the project is a {kind} clone, so paths and scripts that it no longer has may be "
            "missed; clone it whole (`fetch-depth: 0` in GitHub Actions, `GIT_DEPTH: 0` in GitLab)"
        )
        yield finding(STALE_RULE, naming[0][0].path, 1, message)


def _checkout(folder: Path, is_book: bool) -> ProjectCheckout | None:
    """It is given no books, because the paths of linted skills start at the working folder."""
    if is_book:
        return checkout_for(Store(folder), books={})
    repository = find_repository(folder)
    return ProjectCheckout(repository, repository.work_tree, {}) if repository else None


def _is_recent(history: ProjectHistory, stale: StaleReference) -> bool:
    if stale.kind == "path":
        return any(f"{path}/".startswith(f"{stale.file}/") for path in history.recent)
    names = (key.partition("\0") for key in history.recent)
    return any(file == stale.file and name.split()[-1:] == [stale.name] for file, _, name in names)
