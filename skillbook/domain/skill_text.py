"""Read a SKILL.md without changing the meaning of any value in it."""

import re
from dataclasses import dataclass
from typing import Any

from skillbook.domain import limits
from skillbook.errors import InvalidError

_OPENING = re.compile(r"\ufeff?\s*?^---[ \t]*\r?\n|\ufeff---[ \t]*\r?\n", re.MULTILINE)
_CLOSING = re.compile(r"^---[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)
_QUOTED = r'"(?:[^"\\\n]++|\\["\\])*+"'
_OUR_OWN = re.compile(
    rf"name: ([a-z0-9][a-z0-9-]*)\ndescription: ({_QUOTED})\n"
    rf"metadata:\n((?:  [a-z][a-z-]{{,30}}: {_QUOTED}\n)+)"
)


class SkillTextError(InvalidError):
    """A SKILL.md cannot be parsed. The message leaves naming the file to the caller."""

    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True, slots=True)
class SkillText:
    source: str
    """The whole file, with its BOM and line endings."""
    front: dict[str, Any]
    """The frontmatter. Every scalar is a string, so `no` and `1.10` stay as written."""
    front_start: int
    front_end: int
    body_start: int

    @classmethod
    def parse(cls, data: bytes) -> "SkillText":
        if len(data) > limits.SKILL_FILE_BYTES:
            raise SkillTextError("is over the 1 MB limit; move detail into bundled files")
        try:
            source = data.decode()
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise SkillTextError("is not UTF-8; save it as UTF-8", line) from None
        opening = _OPENING.match(source)
        if not opening and re.match(r"\ufeff?\s*---[ \t]*\r", source):
            raise SkillTextError("ends its lines with CR alone; save it with LF or CRLF line ends")
        if not opening:
            raise SkillTextError(
                "does not start with frontmatter; put a `---` block with its name and "
                "description first, above any title"
            )
        closing = _CLOSING.search(source, opening.end())
        if not closing:
            raise SkillTextError("never closes its frontmatter; end that with a `---` line")
        yaml_text = source[opening.end() : closing.start()]
        if _CONFLICT.search(yaml_text):
            raise SkillTextError(
                "has the markers of a merge conflict in its frontmatter; keep one side and delete "
                "the markers"
            )
        front = _load(yaml_text, first_line=source.count("\n", 0, opening.end()) + 1)
        return cls(source, front, opening.end(), closing.start(), closing.end())

    @property
    def data(self) -> bytes:
        return self.source.encode()

    @property
    def for_agents(self) -> bytes:
        """Agents find the frontmatter only if it is the very first thing in the file."""
        return self.source[self.source.index("---") :].encode()

    @property
    def newline(self) -> str:
        return "\r\n" if self.source[: self.front_start].endswith("\r\n") else "\n"

    @property
    def body(self) -> str:
        return tidy(self.source[self.body_start :])

    @property
    def metadata(self) -> dict[str, Any]:
        metadata = self.front.get("metadata")
        return metadata if isinstance(metadata, dict) else {}


def tidy(text: str) -> str:
    """Unix line endings, with no BOM and no blank lines at either end."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").rstrip()
    first_word = len(text) - len(text.lstrip())
    return text[text.rfind("\n", 0, first_word) + 1 :]


def _load(yaml_text: str, first_line: int) -> dict[str, Any]:
    if len(yaml_text.encode()) > limits.FRONTMATTER_BYTES:
        raise SkillTextError("has frontmatter over the 64 KB limit; move detail into the body")
    return _load_our_own(yaml_text) or _load_yaml(yaml_text, first_line)


def _load_our_own(yaml_text: str) -> dict[str, Any] | None:
    """The layout that skillbook writes. Importing YAML for it would slow `get` by a fifth."""
    found = _OUR_OWN.fullmatch(yaml_text)
    if not found or not yaml_text.replace("\n", "").isprintable():
        return None
    pairs = (line[2:].split(": ", 1) for line in found[3].splitlines())
    metadata = {key: _unquoted(value) for key, value in pairs}
    return {"name": found[1], "description": _unquoted(found[2]), "metadata": metadata}


def _unquoted(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if "\\" in value else value[1:-1]


def _load_yaml(yaml_text: str, first_line: int) -> dict[str, Any]:
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    try:
        if "*" in yaml_text or sum(map(yaml_text.count, "[{-:?")) > 100:
            _refuse_bombs(yaml_text, first_line)
        front = YAMLHandler().load(yaml_text, Loader=yaml.CBaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise SkillTextError(
            f"has invalid YAML ({problem}); quote values that hold `: `, "
            "which `skillbook lint --fix` can do",
            first_line + (mark.line if mark else 0),
        ) from None
    if not isinstance(front, dict):
        raise SkillTextError("has no `key: value` lines in its frontmatter; add a name")
    return front


def _refuse_bombs(yaml_text: str, first_line: int) -> None:
    """Aliases multiply and deep nesting overflows the loader, so look before loading."""
    import yaml

    depth = 0
    for event in yaml.parse(yaml_text, Loader=yaml.CBaseLoader):
        line = first_line + (event.start_mark.line if event.start_mark else 0)
        if isinstance(event, yaml.AliasEvent):
            raise SkillTextError("uses a YAML alias, which is not allowed; write it out", line)
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.FRONTMATTER_DEPTH:
            raise SkillTextError("nests its frontmatter past the limit of 32; flatten it", line)
