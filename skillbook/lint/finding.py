"""The list of rules, the type for a finding, and its formats for a terminal and for GitHub."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Literal, NamedTuple

from skillbook.errors import InvalidError

Severity = Literal["error", "warning"]

_ERRORS = (
    *("spec-missing-file", "spec-encoding", "spec-bom", "spec-frontmatter", "spec-yaml"),
    *("spec-unquoted-colon", "spec-unknown-key", "spec-name", "spec-description"),
    *("spec-compatibility", "unreadable", "too-large", "conflict-marker", "secret"),
    *("duplicate-id", "counter-drift", "live-tombstone", "template", "invalid-skill"),
    *("invalid-record", "invalid-inbox", "invalid-config", "invalid-trigger"),
    *("lost-record", "missing-tombstone", "dropped-text"),
)
# A person may approve a lesson that trips the screen, so the screen's rules only warn.
_WARNINGS = (
    *("frontmatter-cut", "broken-link", "expired", "listing-budget", "not-fixed"),
    *("shell-on-load", "substitution", "file-attachment", "ultrathink", "hooks", "allowed-tools"),
    *("invisible-text", "instruction-override", "broad-trigger", "regex-trigger"),
    *("near-tombstone", "stale-reference"),
)
RULES: dict[str, Severity] = {
    **dict.fromkeys(_ERRORS, "error"),
    **dict.fromkeys(_WARNINGS, "warning"),
}
# Paths and messages come from the files under review: they may not start a line or an escape.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    severity: Severity
    path: str
    """Starts with the path that lint was given, so it opens from the same working folder."""
    line: int
    message: str

    def to_dict(self) -> dict[str, str | int]:
        return {field: getattr(self, field) for field in self.__slots__}


class Fix(NamedTuple):
    finding: Finding
    apply: Callable[[str], str | None]
    """From the file's text to the fixed text; None if it cannot be fixed after all."""


def finding(rule: str, path: str, line: int, message: str, *, warn: bool = False) -> Finding:
    """A finding with its rule's severity, or a warning where this case may be intended."""
    return Finding(rule, "warning" if warn else RULES[rule], path, line, message)


def check_rule_names(names: Iterable[str]) -> None:
    for name in names:
        if name not in RULES:
            close = get_close_matches(name, RULES, n=1)
            remedy = f"did you mean {close[0]!r}?" if close else f"use one of {', '.join(RULES)}"
            raise InvalidError(f"There is no lint rule {name!r}; {remedy}")


def as_text(finding: Finding, label: str | None = None) -> str:
    place = f"{finding.path}:{finding.line}"
    return _printable(f"{place}: {label or finding.severity} [{finding.rule}] {finding.message}")


def as_annotation(finding: Finding) -> str:
    """GitHub places an annotation only if its path starts at the top of the checkout."""
    checkout = Path(os.environ.get("GITHUB_WORKSPACE") or ".").resolve()
    path = Path(finding.path).resolve()
    shown = path.relative_to(checkout).as_posix() if path.is_relative_to(checkout) else finding.path
    file = _escaped(shown).replace(":", "%3A").replace(",", "%2C")
    properties = f"file={file},line={finding.line},title={finding.rule}"
    return _printable(f"::{finding.severity} {properties}::{_escaped(finding.message)}")


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
