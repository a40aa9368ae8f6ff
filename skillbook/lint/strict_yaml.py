"""Parse frontmatter as the Agent Skills reference validator does, in the StrictYAML subset."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

_MAX_DEPTH = 100
_TEXT_KEYS = ("description", "compatibility")
# Line breaks to PyYAML, but in the validator the text after them carries on in the same line.
_UNICODE_BREAK = re.compile("[\x85\u2028\u2029]")


@dataclass(slots=True)
class YamlNode:
    """Text, a mapping or a list. `line` is that of its key, if it has one."""

    value: "str | dict[str, YamlNode] | list[YamlNode]"
    line: int

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: child.plain() for key, child in self.value.items()}
        return self.value if isinstance(self.value, str) else [n.plain() for n in self.value]


@dataclass(slots=True)
class YamlDocument:
    root: YamlNode | None = None
    refusals: list[tuple[int, str]] = field(default_factory=list)
    """The line and cause of each construct that is YAML, but that the validator refuses."""
    repeated_keys: list[str] = field(default_factory=list)


@dataclass(slots=True)
class _OpenCollection:
    node: YamlNode
    key: YamlNode | None = None
    child_column: int | None = None


def read_strictly(source: str) -> YamlDocument:
    """Raises `yaml.YAMLError` for text that is no YAML at all."""
    source = source if source.isascii() else _UNICODE_BREAK.sub(" ", source)
    # libyaml is far faster, but it allows these two characters where the validator does not.
    loader = yaml.BaseLoader if "\t" in source or "\ufeff" in source else yaml.CBaseLoader
    document = YamlDocument()
    stack: list[_OpenCollection] = []
    for event in iter(loader(source).get_event, None):
        if isinstance(event, yaml.CollectionEndEvent):
            stack.pop()
        elif isinstance(event, yaml.NodeEvent):
            node = _node(event)
            cause = _banned_syntax(event)
            if stack:
                cause = _attach(node, event, stack[-1], document) or cause
            elif document.root is None:
                document.root = node
            if cause:
                document.refusals.append((node.line, cause))
            if isinstance(event, yaml.CollectionStartEvent):
                stack.append(_OpenCollection(node))
            if len(stack) > _MAX_DEPTH:
                raise yaml.YAMLError(f"it nests more than {_MAX_DEPTH} levels deep")
    return document


def _node(event: yaml.NodeEvent) -> YamlNode:
    line = event.start_mark.line + 1 if event.start_mark else 1
    if isinstance(event, yaml.ScalarEvent):
        return YamlNode(event.value, line)
    return YamlNode({} if isinstance(event, yaml.MappingStartEvent) else [], line)


def _banned_syntax(event: yaml.NodeEvent) -> str | None:
    if event.anchor is not None:
        return "a value that starts with & or * is an anchor or an alias; put it in quotes"
    if getattr(event, "tag", None) is not None:
        return "a value that starts with ! is a tag; put it in quotes"
    if getattr(event, "flow_style", False):
        return "[...] and {...} are not allowed; put the value in quotes, or one item on each line"
    return None


def _attach(
    node: YamlNode, event: yaml.NodeEvent, parent: _OpenCollection, document: YamlDocument
) -> str | None:
    """Add a node to the open list or mapping, and say why the validator refuses it there."""
    siblings = parent.node.value
    if isinstance(siblings, list):
        siblings.append(node)
        return None
    if parent.key is None:
        parent.key = node
        return None if isinstance(node.value, str) else "a key must be plain text; rename it"
    key, parent.key = parent.key, None
    assert isinstance(siblings, dict)
    name, node.line = str(key.value), key.line
    if name == "<<" and isinstance(node.value, str):
        return "the key << merges mappings; rename it"
    if name in _TEXT_KEYS and node.value in ("=", "<<") and not getattr(event, "style", None):
        return f"a bare {node.value} is not text; put it in quotes"
    if name in siblings:
        document.repeated_keys.append(name)
        return f"the key {name!r} appears twice; remove one"
    siblings[name] = node
    if isinstance(node.value, dict) and event.start_mark:
        if parent.child_column not in (None, event.start_mark.column):
            return f"{name!r} is indented unlike the mapping before it; indent them alike"
        parent.child_column = event.start_mark.column
    return None
