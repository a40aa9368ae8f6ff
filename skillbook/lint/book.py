"""Check a book, or the part of one that a path names."""

import os
from collections.abc import Iterator
from pathlib import Path

from skillbook.errors import InvalidError
from skillbook.lint.book_rules import BookRules
from skillbook.lint.content import check_bundled_file, unreadable
from skillbook.lint.data_files import CheckedLedger, check_data_files
from skillbook.lint.discovery import SKILL_FILE_NAMES, below, bundled_files, misnamed
from skillbook.lint.finding import Finding, check_rule_names, finding
from skillbook.lint.folder import check_folder, duplicate_ids, listing_budget
from skillbook.lint.since_base import changes_in_book
from skillbook.lint.skill_file import CheckedFiles, SkillFile, check_skill_file
from skillbook.lint.stale import STALE_RULE, stale_references
from skillbook.store.config import ConfigError
from skillbook.store.layout import Layout, is_within
from skillbook.store.locate import CONFIG_FILE


def enclosing_book(path: str) -> str | None:
    """The book that `path` is, or is part of. A project's other folders are no part of its book."""
    absolute = Path(os.path.abspath(path))
    for root in (absolute, *absolute.parents):
        if os.path.isfile(root / CONFIG_FILE):
            shown = str(root) if os.path.isabs(path) else os.path.relpath(root)
            inner = absolute.relative_to(root).as_posix()
            try:
                layout = Layout.load(root) if inner != "." else None
            except (InvalidError, OSError):
                return shown
            is_part = not layout or layout.owns(inner)
            holds_part = layout and any(is_within(own, inner) for own in layout.own_paths)
            return shown if is_part or holds_part else None
    return None


def check_book(root: str, top: str, base: str | None) -> CheckedFiles:
    config_path = below(root, CONFIG_FILE)
    try:
        layout = Layout.load(Path(root))
    except (InvalidError, OSError) as error:
        # Without its settings the book's own rules cannot run, but those for any skill can.
        has_skills = os.path.isdir(top) or os.path.basename(top) in SKILL_FILE_NAMES
        checked = check_folder(top, None)[0] if has_skills else CheckedFiles()
        checked.findings.append(_config_finding(config_path, error))
        return checked
    chosen = _SelectedPath(root, top)
    ledger = CheckedLedger(layout)
    findings = [*ledger.findings, *check_data_files(layout)]
    inner: list[SkillFile] = []
    files = list(_skill_files(layout, chosen, findings, inner))
    rules = BookRules(layout, ledger, files)
    live = [file for file in files if file.state == "live"]
    for file in live:
        if file.path in chosen:
            rules.check(file)
    private = below(root, layout.folder("private")) + "/"
    findings += duplicate_ids(files)
    findings += listing_budget(config_path, (f for f in live if not f.path.startswith(private)))
    if base is not None:
        findings += changes_in_book(layout, base, files, ledger, rules.rejected)
    if STALE_RULE not in layout.config.lint_disable:
        findings += stale_references(
            root, [f for f in live if f.path in chosen], base, is_book=True
        )
    findings = [found for found in findings if found.path in chosen]
    try:
        check_rule_names(layout.config.lint_disable)
    except InvalidError as error:
        findings.append(_config_finding(config_path, error))
    checked_files = [file for file in (*files, *inner) if file.path in chosen]
    return CheckedFiles(checked_files, findings, layout.config.lint_disable)


class _SelectedPath:
    def __init__(self, root: str, top: str) -> None:
        self._top = None if os.path.abspath(root) == os.path.abspath(top) else os.path.abspath(top)

    def __contains__(self, path: str) -> bool:
        return not self._top or (os.path.abspath(path) + os.sep).startswith(self._top + os.sep)

    def touches(self, folder: str) -> bool:
        inside = os.path.abspath(folder) + os.sep if self._top else ""
        return not self._top or folder in self or self._top.startswith(inside)


def _skill_files(
    layout: Layout, chosen: _SelectedPath, findings: list[Finding], inner: list[SkillFile]
) -> Iterator[SkillFile]:
    """A SKILL.md inside a live skill goes to `inner`: it is bundled, yet agents may load it."""
    root = str(layout.root)
    try:
        for main, state in layout.main_files():
            path = below(root, main)
            folder, name = os.path.split(path)
            yield check_skill_file(path, state, in_book=True, parse_only=path not in chosen)
            if state == "live" and name not in SKILL_FILE_NAMES:
                findings.append(misnamed(path))
            if os.path.islink(path):
                message = "skillbook does not follow links; put the file itself in the book"
                findings.append(finding("invalid-skill", path, 1, message))
            if chosen.touches(folder):
                bundled, faults = bundled_files(folder)
                findings += faults
                for other in (other for other in bundled if other != path):
                    if state == "live" and os.path.basename(other) == "SKILL.md":
                        inner.append(check_skill_file(other, in_book=False))
                    else:
                        findings += check_bundled_file(other)
    except OSError as error:
        findings.append(unreadable(os.path.normpath(error.filename), error))


def _config_finding(path: str, error: Exception) -> Finding:
    if isinstance(error, ConfigError):
        return finding("invalid-config", path, error.line, f"this file {error.fault}")
    return finding("invalid-config", path, 1, str(error).removeprefix(path).lstrip(": "))
