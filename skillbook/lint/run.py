"""Lint a path: choose what to check, apply the fixes, and put the findings in order."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from skillbook.errors import NotFoundError
from skillbook.lint.book import check_book, enclosing_book
from skillbook.lint.finding import Finding, check_rule_names
from skillbook.lint.fixing import apply_fixes
from skillbook.lint.folder import check_folder
from skillbook.lint.skill_file import Checked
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
            mended, failures = apply_fixes(file, wanted, top) if wanted else ([], [])
            fixed += mended
            findings += (f for f in file.findings if f.rule not in off and f not in mended)
            findings += failures
    return Report(_presentable(findings), _presentable(fixed), skills)


def _check(top: str, base: str | None) -> list[Checked]:
    if root := enclosing_book(top):
        return [check_book(root, top, base)]
    loose, books = check_folder(top, base)
    return [loose, *(check_book(book, book, base) for book in books)]


def _presentable(findings: list[Finding]) -> list[Finding]:
    """A message may quote a name or a link, and must not carry a secret into a CI log."""
    ordered = sorted(set(findings), key=lambda f: (f.path, f.line, f.rule, f.message))
    with_secrets = {finding.path for finding in ordered if finding.rule == "secret"}
    return [replace(f, message=redact(f.message)) if f.path in with_secrets else f for f in ordered]
