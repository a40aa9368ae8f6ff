"""Check a folder of skills outside any book. Books share its rules on IDs and listing size."""

import os
from collections.abc import Iterable, Iterator

from skillbook.lint.content import check_bundled_file
from skillbook.lint.discovery import SKILL_FILE_NAMES, DiscoveredFiles, below, discover, misnamed
from skillbook.lint.finding import Finding, finding
from skillbook.lint.since_base import changes_in_folder
from skillbook.lint.skill_file import CheckedFiles, SkillFile, check_skill_file
from skillbook.lint.stale import stale_references
from skillbook.store.locate import CONFIG_FILE, HIDDEN_BOOK

# What Claude Code (at 200,000 tokens of context) and Codex set aside for names and descriptions.
LISTING_CHARACTERS = 8_000


def check_folder(top: str, base: str | None) -> tuple[CheckedFiles, list[str]]:
    """Also returns the books that it came across, which it leaves unchecked."""
    found = discover(top) if os.path.isdir(top) else _one_file(top)
    if not (found.skills or found.bundled or found.books or found.findings):
        if os.path.isfile(os.path.join(top, HIDDEN_BOOK, CONFIG_FILE)):
            return CheckedFiles(), [below(top, HIDDEN_BOOK)]
        message = "there is no SKILL.md here or below; add one, or name a folder of skills"
        found.findings.append(finding("spec-missing-file", top, 1, message))
    files = [check_skill_file(path, in_book=False) for path in sorted(found.skills)]
    findings = [*found.findings, *duplicate_ids(files), *listing_budget(top, files)]
    for path in found.bundled:
        findings += check_bundled_file(path)
    findings += stale_references(top, files, base, is_book=False)
    if base is not None and (files or not found.books):
        findings += changes_in_folder(top, base, files, found.books)
    return CheckedFiles(files, findings), found.books


def _one_file(path: str) -> DiscoveredFiles:
    if os.path.basename(path) in SKILL_FILE_NAMES:
        return DiscoveredFiles(skills=[path])
    folder = os.path.dirname(os.path.abspath(path))
    for home in (folder, os.path.dirname(folder)):
        if os.path.isfile(os.path.join(home, "SKILL.md")):
            return DiscoveredFiles(bundled=[path])
    return DiscoveredFiles(skills=[path], findings=[misnamed(path)])


def duplicate_ids(files: Iterable[SkillFile]) -> Iterator[Finding]:
    by_id: dict[str, list[SkillFile]] = {}
    for file in files:
        if file.skill and file.skill.id:
            by_id.setdefault(file.skill.id, []).append(file)
    for skill_id, copies in by_id.items():
        for file in copies if len(copies) > 1 else ():
            other = copies[file is copies[0]]
            both_live = file.state == other.state == "live"
            remedy = "delete `id` from the copy" if both_live else "run `skillbook merge`"
            message = f"{other.path} has the ID {skill_id} too; {remedy}"
            yield finding(
                "duplicate-id", file.path, file.line_of("id"), message, warn=not both_live
            )


def listing_budget(path: str, files: Iterable[SkillFile]) -> Iterator[Finding]:
    listed = [file.skill for file in files if file.skill]
    size = sum(len(skill.name) + len(skill.description) for skill in listed)
    if size > LISTING_CHARACTERS:
        message = (
            f"the names and descriptions of {len(listed):,} skills take {size:,} characters, and "
            f"agents cut their listing at about {LISTING_CHARACTERS:,}; shorten them, or let "
            "agents search with `skillbook serve`"
        )
        yield finding("listing-budget", path, 1, message)
