"""Check a SKILL.md against the Agent Skills specification, as `skills-ref validate` does."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import yaml

from skillbook.domain import limits
from skillbook.lint.finding import Finding, Fix, finding
from skillbook.lint.strict_yaml import YamlDocument, YamlNode, read_strictly

SPEC_KEYS = ("name", "description", "license", "compatibility", "allowed-tools", "metadata")
MAX_LENGTHS = {
    "name": limits.NAME_CHARACTERS,
    "description": limits.DESCRIPTION_CHARACTERS,
    "compatibility": 500,
}
_MAX_COLON_FIXES = 20  # each one parses the frontmatter again
# A value that starts with one of these characters is not plain text, and may mean something else.
_PLAIN_ENTRY = re.compile(r"( *)[\w.-]+: +(?=[^\s\"'\[{|>&*!#])")
_KEY_OR_ITEM = re.compile(r"\s*(?:[\w.-]+:|-)(?:\s|$)")


@dataclass(slots=True)
class SpecCheck:
    path: str
    fixed: str
    """The text, with the faults fixed that have one right answer. Its lines keep their numbers."""
    fields: dict[str, YamlNode] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    fixes: list[Fix] = field(default_factory=list)
    repeated_keys: list[str] = field(default_factory=list)

    def report(self, rule: str, line: int, message: str) -> None:
        self.findings.append(finding(rule, self.path, line, message))

    def fix(self, rule: str, line: int, message: str, how: Callable[[str], str | None]) -> None:
        self.report(rule, line, f"{message} (--fix does this)")
        self.fixes.append(Fix(self.findings[-1], how))
        self.fixed = how(self.fixed) or ""


def check_spec(path: str, text: str) -> SpecCheck:
    """Check one SKILL.md. Faults are fixed in memory so that those behind them show too."""
    check = SpecCheck(path, text)
    if text.startswith("\ufeff"):
        message = "a byte order mark hides the frontmatter from agents; remove it"
        check.fix("spec-bom", 1, message, lambda text: text.removeprefix("\ufeff"))
    if not check.fixed.startswith("---"):
        message = "the file must start with frontmatter; add ---, a name, a description and ---"
        check.report("spec-frontmatter", 1, message)
    elif (end := check.fixed.find("---", 3)) < 0:
        check.report("spec-frontmatter", 1, "the frontmatter never ends; close it with a --- line")
    elif end > limits.FRONTMATTER_BYTES:
        message = "the frontmatter is over 64 KB and is not checked; move detail into the body"
        check.report("too-large", 1, message)
    else:
        if check.fixed[end - 1] not in "\r\n":
            message = "the reference parser ends the frontmatter at this ---; reword the line"
            check.report("frontmatter-cut", check.fixed.count("\n", 0, end) + 1, message)
        _check_frontmatter(check)
    return check


def _check_frontmatter(check: SpecCheck) -> None:
    document = _parse(check)
    if document is None:
        return
    check.repeated_keys = document.repeated_keys
    for line, cause in document.refusals:
        check.report("spec-yaml", line, cause)
    if document.root is None or not isinstance(document.root.value, dict):
        check.report("spec-frontmatter", 1, "the frontmatter has no keys; write `key: value` lines")
        return
    check.fields = document.root.value
    for key, node in check.fields.items():
        if key not in SPEC_KEYS:
            message = f"{key!r} is not a key of the specification; move it under `metadata`"
            check.report("spec-unknown-key", node.line, message)
    for key in MAX_LENGTHS:
        line = check.fields[key].line if key in check.fields else 1
        for problem in _field_problems(key, check.fields.get(key), check.path):
            check.report(f"spec-{key}", line, problem)


def _parse(check: SpecCheck) -> YamlDocument | None:
    while True:
        # The validator ends the frontmatter at the next "---", wherever on a line it is.
        source = check.fixed[3 : check.fixed.index("---", 3)]
        try:
            return read_strictly(source.replace("\r\n", "\n").replace("\r", "\n"))
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            cause = " ".join(filter(None, (error.problem, error.context)))
        except (yaml.YAMLError, ValueError, OverflowError) as error:  # the last two: a bad escape
            line, cause = 1, str(error).splitlines()[0]
        if not cause.startswith("mapping values are not allowed"):
            message = f"the frontmatter is not YAML: {cause}; check its quotes, tabs and indents"
            check.report("spec-yaml", line, message)
            return None
        message = "a colon in this value reads as another key; put the value in quotes"
        if _quote_value(check.fixed, line) is None or len(check.fixes) >= _MAX_COLON_FIXES:
            check.report("spec-unquoted-colon", line, message + ", or fix the line's indent")
            return None
        check.fix("spec-unquoted-colon", line, message, partial(_quote_value, line=line))


def _field_problems(key: str, node: YamlNode | None, path: str) -> Iterator[str]:
    is_required = key != "compatibility"
    if node is None:
        if is_required:
            yield f"`{key}` is missing; add it to the frontmatter"
    elif not isinstance(node.value, str):
        yield f"`{key}` is a list or a mapping; write it as text"
    elif is_required and not node.value.strip():
        yield f"`{key}` is empty; fill it in"
    else:
        value = unicodedata.normalize("NFKC", node.value.strip()) if key == "name" else node.value
        if len(value) > MAX_LENGTHS[key]:
            yield f"`{key}` has {len(value)} characters; shorten it to {MAX_LENGTHS[key]}"
        if key == "name":
            yield from _name_problems(value, path)


def _name_problems(name: str, path: str) -> Iterator[str]:
    if name != name.lower() or not all(word.isalnum() for word in name.split("-")):
        yield f"the name {name!r} must be lowercase letters and digits with single hyphens between"
    folder = os.path.basename(os.path.dirname(os.path.abspath(path)))
    if unicodedata.normalize("NFKC", folder) != name:
        yield f"the name {name!r} differs from its folder, {folder!r}; rename one of them"


def _quote_value(text: str, line: int) -> str | None:
    """Put quotes round the value that spans `line`; None where its extent is open to doubt."""
    lines = text.split("\n")
    first = min(line, len(lines)) - 1
    while first > 0 and not _KEY_OR_ITEM.match(lines[first]):
        first -= 1
    entry = _PLAIN_ENTRY.match(lines[first])
    if not entry:
        return None
    last = first
    for number in range(first + 1, len(lines)):
        if not lines[number].strip():
            continue
        if not lines[number].startswith(entry[1] + " "):
            break
        if _KEY_OR_ITEM.match(lines[number]):
            return None  # more of the text, or a key that is indented by mistake
        last = number
    whole = "\n".join(lines[first : last + 1])
    value = whole[entry.end() :].rstrip()
    if re.search(r"\s#", value) or not re.search(r":(?:\s|$)", value):
        return None  # what follows a "#" may be text or a comment
    fixed = entry[0] + _quoted(value) + whole[entry.end() + len(value) :]
    return "\n".join([*lines[:first], fixed, *lines[last + 1 :]])


def _quoted(value: str) -> str:
    """Whichever quotes need the fewest changes to the text between them."""
    if '"' in value or "\\" in value:
        return "'" + value.replace("'", "''") + "'"
    return f'"{value}"'
