"""Write a SKILL.md, or change part of one and leave every other byte where it is."""

import re
from collections.abc import Mapping

import yaml

from skillbook.domain.skill_text import SkillText, SkillTextError

# These close the metadata in this order, so that a vote never touches a line next to an edit.
CLOSING_KEYS = ("id", "status", "helpful", "harmful")

_NEEDS_ESCAPE = re.compile(
    r'["\\\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]'
    r"|(?<=--)-"  # the reference parser ends the frontmatter at any `---`
)
_BARE_NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)+")

_Entry = tuple[yaml.Node, yaml.Node]


def render(name: str, description: str, metadata: Mapping[str, str], body: str) -> SkillText:
    keys = sorted(metadata, key=_closing_rank)
    lines = [
        "---",
        f"name: {_scalar('name', name)}",
        f"description: {quote(description)}",
        "metadata:",
        *(f"  {key}: {quote(metadata[key])}" for key in keys),
        "---",
        body,
    ]
    return SkillText.parse("\n".join(lines).encode() + b"\n")


def quote(value: str) -> str:
    def escape(match: re.Match[str]) -> str:
        return "\\" + match[0] if match[0] in '"\\' else f"\\u{ord(match[0]):04x}"

    return f'"{_NEEDS_ESCAPE.sub(escape, value)}"'


def with_body(text: SkillText, body: str) -> SkillText:
    if body == text.body:
        return text
    head, old = text.source[: text.body_start], text.source[text.body_start :]
    if not head.endswith("\n"):
        head += text.newline
    gap = old[: len(old) - len(old.lstrip("\r\n"))]
    return SkillText.parse((head + gap + (body + "\n").replace("\n", text.newline)).encode())


def with_field(text: SkillText, key: str, value: str) -> SkillText:
    """Set a top-level value, such as the description."""
    if text.front.get(key) == value:
        return text
    source, root = _compose(text)
    edited = _put(source, root, key, _scalar(key, value), text.newline, before=("metadata",))
    return _checked(text, edited, {**text.front, key: value})


def with_metadata(text: SkillText, values: Mapping[str, str | None]) -> SkillText:
    """Set values under `metadata`. None removes a key."""
    for key in sorted(values, key=_closing_rank):
        if text.metadata.get(key) != values[key]:
            text = _with_one(text, key, values[key])
    return text


def _with_one(text: SkillText, key: str, value: str | None) -> SkillText:
    source, root = _compose(text)
    found = _entry(root, "metadata")
    if found and isinstance(mapping := found[1], yaml.MappingNode):
        if value is None:
            edited = _without(source, mapping, key)
        else:
            later = CLOSING_KEYS[_closing_rank(key) + 1 :]
            edited = _put(source, mapping, key, quote(value), text.newline, before=later)
    else:
        margin = " " * root.start_mark.column
        line = f"{margin}  {key}: {quote(value or '')}{text.newline}"
        if found:
            at = _end_of_line(source, found[0].end_mark.index)
            edited = source[:at] + line + source[at:]
        else:
            edited = f"{source}{margin}metadata:{text.newline}{line}"
    metadata = {k: v for k, v in {**text.metadata, key: value}.items() if v is not None}
    return _checked(text, edited, {**text.front, "metadata": metadata or ""})


def _put(
    source: str,
    mapping: yaml.MappingNode,
    key: str,
    scalar: str,
    newline: str,
    before: tuple[str, ...],
) -> str:
    if found := _entry(mapping, key):
        start, end = found[1].start_mark.index, _end_of_value(source, found[1])
        return source[:start] + (" " if start == end else "") + scalar + source[end:]
    if mapping.flow_style:
        at = mapping.value[-1][1].end_mark.index if mapping.value else mapping.end_mark.index - 1
        return f"{source[:at]}{', ' if mapping.value else ''}{quote(key)}: {scalar}{source[at:]}"
    following = [name for name, _ in mapping.value if name.value in before]
    if following:
        at = following[0].start_mark.index - following[0].start_mark.column
    else:
        at = _end_of_line(source, _end_of_value(source, mapping))
    margin = " " * mapping.value[0][0].start_mark.column
    return f"{source[:at]}{margin}{key}: {scalar}{newline}{source[at:]}"


def _without(source: str, mapping: yaml.MappingNode, key: str) -> str:
    found = _entry(mapping, key)
    assert found
    start, end = found[0].start_mark.index, _end_of_value(source, found[1])
    if mapping.flow_style:
        return source[:start] + re.sub(r"\A\s*,\s*", "", source[end:])
    return source[: start - found[0].start_mark.column] + source[_end_of_line(source, end) :]


def _end_of_value(source: str, node: yaml.Node) -> int:
    """A block's end mark lies past the blank lines and comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    start: int = node.start_mark.index
    return start + len(source[start : node.end_mark.index].rstrip(" \t\r\n"))


def _end_of_line(source: str, index: int) -> int:
    return source.index("\n", index) + 1


def _entry(mapping: yaml.MappingNode, key: str) -> _Entry | None:
    # Of repeated keys, the last is the one that counts.
    return next((pair for pair in reversed(mapping.value) if pair[0].value == key), None)


def _compose(text: SkillText) -> tuple[str, yaml.MappingNode]:
    source = text.source[text.front_start : text.front_end]
    root = yaml.compose(source, Loader=yaml.CBaseLoader)
    assert isinstance(root, yaml.MappingNode)
    return source, root


def _checked(text: SkillText, yaml_text: str, expected: dict[str, object]) -> SkillText:
    source = text.source[: text.front_start] + yaml_text + text.source[text.front_end :]
    problem = "has frontmatter that cannot be edited in place; write it as `key: value` lines"
    try:
        edited = SkillText.parse(source.encode())
    except SkillTextError:
        raise SkillTextError(problem) from None
    if {**edited.front, "metadata": edited.metadata} != {
        **expected,
        "metadata": expected.get("metadata") or {},
    }:
        raise SkillTextError(problem)
    return edited


def _scalar(key: str, value: str) -> str:
    return value if key == "name" and _BARE_NAME.fullmatch(value) else quote(value)


def _closing_rank(key: str) -> int:
    return CLOSING_KEYS.index(key) if key in CLOSING_KEYS else -1
