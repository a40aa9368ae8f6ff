"""Skills as earlier commits have them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from skillbook.domain.skill import Skill
from skillbook.domain.skill_text import SkillText, SkillTextError
from skillbook.git.runner import Git
from skillbook.store.catalog import Catalog


class SkillVersion(NamedTuple):
    text: SkillText
    skill: Skill


class CommitFiles(NamedTuple):
    """One commit, and the files of interest that it changes."""

    parent: str
    author: str
    subject: str
    paths: tuple[str, ...]


def parse_version(catalog: Catalog, data: bytes | None, path: str) -> SkillVersion | None:
    """None for a file that never was a usable skill."""
    with suppress(SkillTextError):
        text = SkillText.parse(data or b"")
        return SkillVersion(
            text, catalog.skill_from(text, path, catalog.layout.state_of(path) or "live")
        )
    return None


def versions_at(
    catalog: Catalog, git: Git, places: Iterable[tuple[str | None, str]]
) -> dict[str, SkillVersion]:
    """By path, for pairs of a commit and a path."""
    names = {path: f"{commit}:./{path}" for commit, path in places if commit}
    blobs = git.blobs(names.values())
    parsed = {path: parse_version(catalog, blobs.get(name), path) for path, name in names.items()}
    return {path: version for path, version in parsed.items() if version}


def lost_ids(catalog: Catalog, git: Git, paths: Sequence[str]) -> dict[str, SkillVersion]:
    """What these files were before a commit overwrote their IDs, as a vendor's update does."""
    if not (paths and catalog.layout.names_in(catalog.layout.folder("evidence"))):
        return {}
    options = ("--diff-filter=M", "-G^[[:space:]]+id:")
    latest_last = reversed(list(commits_changing(git, "HEAD", catalog.layout.live_roots, *options)))
    wanted = set(paths)
    places = [(t.parent, path) for t in latest_last for path in t.paths if path in wanted]
    return {
        path: version
        for path, version in versions_at(catalog, git, places).items()
        if version.skill.id not in catalog.copies
        and catalog.ledger.derived_state(version.skill.id).has_origin
    }


def first_added(git: Git, paths: Sequence[str]) -> str:
    added = list(commits_changing(git, "HEAD", paths, "--diff-filter=A"))
    return added[-1].paths[0] if added else paths[0]


def commits_changing(
    git: Git, span: str, paths: Sequence[str], *filters: str
) -> Iterator[CommitFiles]:
    """The latest first. A merge is compared with its first parent."""
    options = ("-z", "--name-only", "--relative", "--no-renames", "--no-show-signature", "--root")
    history = ("--full-history", "--diff-merges=first-parent", "--format=%x00%x01%P%x00%an%x00%s")
    log = git.text("log", *options, *history, *filters, span, "--", *paths)
    for commit in log.split("\0\x01")[1:]:
        parents, author, subject, *names = commit.split("\0")
        if changed := tuple(filter(None, (name.lstrip("\n") for name in names))):
            yield CommitFiles(parents.partition(" ")[0], author, subject, changed)
