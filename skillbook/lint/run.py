"""Lint a path: choose what to check, apply the fixes, and put the findings in order."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from skillbook.errors import NotFoundError
from skillbook.files import write_atomically
from skillbook.lint.book import check_book, enclosing_book
from skillbook.lint.finding import Finding, Fix, check_rule_names, finding
from skillbook.lint.folder import check_folder
from skillbook.lint.skill_file import CheckedFiles, SkillFile
from skillbook.text.secrets import redact


@dataclass(frozen=True, slots=True)
class Report:
    findings: list[Finding]
    """What is still wrong, by path and line."""
    fixed: list[Finding]
    skills: int
    """How many live skills were checked."""

    @property
    def errors(self) -> int:
        return sum(finding.severity == "error" for finding in self.findings)


def lint(
    path: Path, *, fix: bool = False, base: str | None = None, disable: Iterable[str] = ()
) -> list[Finding]:
    """Every finding at or below `path`. With `fix`, those that are left."""
    return lint_report(path, fix=fix, base=base, disable=disable).findings


def lint_report(
    path: Path, *, fix: bool = False, base: str | None = None, disable: Iterable[str] = ()
) -> Report:
    disabled = frozenset(disable)
    check_rule_names(sorted(disabled))
    top = os.path.normpath(path)
    if not os.path.lexists(top):
        raise NotFoundError(f"{top} does not exist; name a book, a folder of skills or a SKILL.md")
    findings: list[Finding] = []
    fixed: list[Finding] = []
    skills = 0
    for part in _check(top, base):
        off = disabled.union(part.disabled)
        findings += part.findings if not off else (f for f in part.findings if f.rule not in off)
        for file in part.files:
            skills += file.state == "live"
            wanted = [f for f in file.fixes if f.finding.rule not in off] if fix else []
            done, failures = _apply_fixes(file, wanted, top) if wanted else ([], [])
            fixed += done
            findings += (f for f in file.findings if f.rule not in off and f not in done)
            findings += failures
    return Report(_sorted_and_redacted(findings), _sorted_and_redacted(fixed), skills)


def _check(top: str, base: str | None) -> list[CheckedFiles]:
    if root := enclosing_book(top):
        return [check_book(root, top, base)]
    loose, books = check_folder(top, base)
    return [loose, *(check_book(book, book, base) for book in books)]


def _sorted_and_redacted(findings: list[Finding]) -> list[Finding]:
    """A message may quote a name or a link, and must not carry a secret into a CI log."""
    ordered = sorted(set(findings), key=lambda f: (f.path, f.line, f.rule, f.message))
    with_secrets = {finding.path for finding in ordered if finding.rule == "secret"}
    return [replace(f, message=redact(f.message)) if f.path in with_secrets else f for f in ordered]


def _apply_fixes(
    file: SkillFile, fixes: list[Fix], top: str
) -> tuple[list[Finding], list[Finding]]:
    """The findings that are fixed, and a warning if the file could not be written."""
    text, fixed = file.source, []
    for fix in fixes:
        if (result := fix.apply(text)) is not None:
            text = result
            fixed.append(fix.finding)
    problem = _write(file, text, top) if fixed else "its frontmatter cannot be edited in place"
    if problem:
        message = f"--fix left this file alone, because {problem}; fix it by hand"
        return [], [finding("not-fixed", file.path, 1, message)]
    return fixed, []


def _write(file: SkillFile, text: str, top: str) -> str | None:
    target = Path(file.path).resolve()
    if not target.is_relative_to(Path(top).resolve()):
        return "a link leads out of the folder being linted"
    try:
        if target.read_bytes() != file.source.encode():
            return "it changed while lint was running"
        write_atomically(target, text.encode())
    except OSError as error:
        return f"it cannot be written ({error.strerror})"
    return None
