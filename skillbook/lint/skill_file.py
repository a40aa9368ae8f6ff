"""Read one SKILL.md, and apply the rules that need no other skill."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from skillbook.curation.gate.screen import screen_frontmatter, screen_text
from skillbook.domain import limits
from skillbook.domain.dates import today
from skillbook.domain.fields import skill_fields
from skillbook.domain.skill import Skill, State
from skillbook.domain.skill_text import SkillText, SkillTextError
from skillbook.lint.content import check_content, read_file
from skillbook.lint.finding import Finding, Fix, finding
from skillbook.lint.markdown import broken_links
from skillbook.lint.spec import SpecCheck, check_spec
from skillbook.triggers.faults import faults_of, why_unusable


@dataclass(slots=True)
class SkillFile:
    path: str
    state: State = "live"
    findings: list[Finding] = field(default_factory=list)
    fixes: list[Fix] = field(default_factory=list)
    source: str = ""
    text: SkillText | None = None
    skill: Skill | None = None
    """As the file states it once its fixable faults are fixed. None if it cannot be parsed."""

    def report(self, rule: str, line: int, message: str, *, warn: bool = False) -> None:
        self.findings.append(finding(rule, self.path, line, message, warn=warn))

    def line_of(self, key: str) -> int:
        """The line of a key under `metadata`."""
        entry = re.search(rf"(?m)^[ \t]+[\"']?{key}[\"']?[ \t]*:", self.source)
        return self.source.count("\n", 0, entry.start()) + 1 if entry else 1


@dataclass(slots=True)
class CheckedFiles:
    """One book, or the skills in a folder that belong to none."""

    files: list[SkillFile] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    """Those that `files` do not hold."""
    disabled: tuple[str, ...] = ()


def check_skill_file(
    path: str, state: State = "live", *, in_book: bool, parse_only: bool = False
) -> SkillFile:
    """`parse_only` just parses a skill that the others are compared with."""
    file = SkillFile(path, state)
    data = read_file(path, limits.SKILL_FILE_BYTES)
    if isinstance(data, Finding):
        file.findings.append(data)
        return file
    try:
        file.source = data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        file.report("spec-encoding", line, "the file is not UTF-8; save it as UTF-8")
        file.findings += check_content(path, data.decode(errors="replace"))
        return file
    if not parse_only:
        file.findings += check_content(path, file.source)
    if state == "live" and not parse_only:
        _check_live(file, check_spec(path, file.source), in_book)
    else:
        # No agent reads an archived or rejected skill, which may well be malformed.
        _parse(file, file.source, warn=True)
    return file


def _check_live(file: SkillFile, spec: SpecCheck, in_book: bool) -> None:
    file.findings += spec.findings
    file.fixes += spec.fixes
    already_explained = not spec.fields and spec.findings
    file.text = _already_parsed(spec)
    _parse(file, spec.fixed, warn=not in_book, quiet=bool(already_explained))
    file.findings += _screen_findings(spec)
    start = file.text.body_start if file.text else 0
    file.findings += broken_links(
        file.path, spec.fixed[start:], first_line=spec.fixed.count("\n", 0, start) + 1
    )
    if file.skill and (end := file.skill.valid_until) and end < today().isoformat():
        message = f"the skill expired after {end}; archive it, or move `valid-until`"
        file.report("expired", file.line_of("valid[-_]until"), message)
    if file.skill and file.text:
        _check_triggers(file, file.skill, is_ours="helpful" in file.text.metadata)


def _check_triggers(file: SkillFile, skill: Skill, *, is_ours: bool) -> None:
    if is_ours and (fault := why_unusable(skill)):
        file.report("invalid-trigger", file.line_of("(?:when|stop)"), fault)
    for trigger in skill.when:
        for rule, message in faults_of(trigger).items():
            file.report(rule, file.line_of("when"), message)


def _already_parsed(spec: SpecCheck) -> SkillText | None:
    """Short, faultless ASCII frontmatter reads the same to every parser, so once is enough."""
    source, end = spec.fixed, spec.fixed.find("\n---\n") + 1
    is_simple = 0 < end < 1000 and source.startswith("---\n") and source[:end].isascii()
    if spec.findings or not is_simple or source.find("---", 3) != end:
        return None
    front = {key: node.plain() for key, node in spec.fields.items()}
    return SkillText(source, front, front_start=4, front_end=end, body_start=end + 4)


def _parse(file: SkillFile, source: str, *, warn: bool, quiet: bool = False) -> None:
    try:
        file.text = file.text or SkillText.parse(source.encode())
        fields = skill_fields(file.text, os.path.basename(os.path.dirname(file.path)))
        file.skill = Skill(**fields, path=file.path, state=file.state)
    except SkillTextError as error:
        if not quiet:
            message = f"skillbook cannot use this file: it {error}"
            file.report("invalid-skill", error.line, message, warn=warn)


def _screen_findings(spec: SpecCheck) -> Iterator[Finding]:
    for concern in screen_text(spec.fixed):
        yield finding(concern.rule, spec.path, concern.line, concern.message)
    for concern in screen_frontmatter(spec.fields):
        yield finding(concern.rule, spec.path, spec.fields[concern.rule].line, concern.message)
