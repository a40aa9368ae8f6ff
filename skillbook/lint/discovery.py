"""Find the skills, their bundled files and the books below a folder."""

import os
from dataclasses import dataclass, field

from skillbook.lint.content import unreadable
from skillbook.lint.finding import Finding, finding
from skillbook.store.layout import NEVER_SKILLS
from skillbook.store.locate import CONFIG_FILE

SKILL_FILE_NAMES = ("SKILL.md", "skill.md")


@dataclass(slots=True)
class DiscoveredFiles:
    skills: list[str] = field(default_factory=list)
    bundled: list[str] = field(default_factory=list)
    books: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def below(folder: str, name: str) -> str:
    return name if folder == "." else os.path.join(folder, name)


def discover(top: str) -> DiscoveredFiles:
    """A linked skill folder is followed, as agents do, unless the walk reaches it anyway."""
    found = DiscoveredFiles()
    links = _walk(top, found)
    seen = {os.path.realpath(os.path.dirname(path)) for path in found.skills} if links else set()
    for link in links:
        is_skill = any(os.path.lexists(below(link, name)) for name in SKILL_FILE_NAMES)
        if is_skill and (target := os.path.realpath(link)) not in seen:
            seen.add(target)
            _walk(link, found)
    return found


def bundled_files(skill_folder: str) -> tuple[list[str], list[Finding]]:
    """In a book, all that lies inside a skill is its own, even another SKILL.md."""
    found = DiscoveredFiles()
    _walk(skill_folder, found, in_skill=True)
    return found.bundled + found.skills, found.findings


def misnamed(path: str) -> Finding:
    message = "agents do not find a skill under this file name; rename it to SKILL.md"
    return finding("spec-missing-file", path, 1, message)


def _walk(top: str, found: DiscoveredFiles, in_skill: bool = False) -> list[str]:
    """Fill in `found`, and return the links to folders that were passed over."""
    links: list[str] = []
    pending = [(top, in_skill)]
    while pending:
        folder, in_skill = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing if entry.name not in NEVER_SKILLS}
        except OSError as error:
            found.findings.append(unreadable(folder, error))
            continue
        if CONFIG_FILE in entries and not in_skill and folder != top:
            found.books.append(folder)
            continue
        main = next((name for name in SKILL_FILE_NAMES if name in entries), None)
        for name, entry in entries.items():
            path = below(folder, name)
            if name == main:
                found.skills.append(path)
            elif entry.is_symlink():
                links.append(path)
            elif entry.is_dir():
                pending.append((path, in_skill or main is not None))
            elif in_skill or main:
                found.bundled.append(path)
            elif name.lower() == "skill.md":
                found.findings.append(misnamed(path))
    return links
