"""Edit JSON with comments by splicing, so that every other byte stays as its owner wrote it."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

Keys = tuple[str | int, ...]

_TOKEN = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:[^"\\]|\\.)*+"|[^\s{}\[\],:"/]+|\S', re.S)


@dataclass(slots=True)
class _Node:
    """Where a value stands in the text."""

    member_start: int
    """The start of its key, or in a list its own start."""
    start: int
    end: int
    comma: int | None = None
    key: str | int = 0
    children: list["_Node"] = field(default_factory=list)


class JsonDocument:
    def __init__(self, text: str) -> None:
        """Raises ValueError, with the line, if the text is not JSON."""
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._load(text if _tokens(text) else self._after_comments(text))

    def set(self, keys: Keys, value: Any) -> None:
        """The parent must exist. In a list, the index after the last appends."""
        parent = self._find(keys[:-1])
        if node := _child(parent, keys[-1]):
            rendered = self._rendered(value, self._margin(node.member_start), self._spread(parent))
            self._splice((node.start, node.end, rendered))
        else:
            self._append(parent, keys[-1], value)

    def remove(self, keys: Keys) -> None:
        parent, node, text = self._find(keys[:-1]), self._find(keys), self.text
        start = len(text[: node.member_start].rstrip())
        last = node.end if node.comma is None else node.comma + 1
        if "//" in text[text.rfind("\n", 0, start) + 1 : start] and text[last] not in "\r\n":
            start = node.member_start  # Else what follows could end up inside a comment.
        cuts = [(start, node.end, "")]
        if node.comma is not None:
            cuts.append((node.comma, node.comma + 1, ""))
        elif len(parent.children) > 1 and (comma := parent.children[-2].comma) is not None:
            cuts.insert(0, (comma, comma + 1, ""))
        if not (text[parent.start + 1 : start] + text[last : parent.end - 1]).strip():
            cuts = [(parent.start + 1, parent.end - 1, "")]
        self._splice(*cuts)

    def _append(self, parent: _Node, key: str | int, value: Any) -> None:
        last = parent.children[-1] if parent.children else None
        spread, outer = self._spread(parent), self._margin(parent.start)
        margin = self._margin(last.member_start) if last else outer + self._indent
        label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
        member = label + self._rendered(value, margin, spread)
        member = self._newline + margin + member if spread else " " + member
        closer = parent.end - 1
        place = len(self.text[:closer].rstrip())  # After any comment on the last member.
        if last is None:
            self._splice((place, closer, member + self._newline + outer))
        elif last.comma is None:
            self._splice((last.end, last.end, ","), (place, place, member))
        else:
            self._splice((place, place, member + ","))

    def _after_comments(self, text: str) -> str:
        return (text.rstrip() + self._newline).lstrip() + "{}" + self._newline

    def _load(self, text: str) -> None:
        tokens = _tokens(text)
        # Spaces in place of comments and trailing commas keep the lines of json's own errors.
        plain, position = [], 0
        words = ["", *(token[0] for token in tokens), ""]
        for before, token, after in zip(words, tokens, words[2:], strict=False):
            if not (token[0] == "," and after in ("]", "}") and before not in ("[", "{")):
                plain += [re.sub(r"[^\n]", " ", text[position : token.start()]), token[0]]
                position = token.end()
        self.data: Any = json.loads("".join(plain))
        self.text, self._root = text, _tree(tokens)
        first = self._root.children[0].member_start if self._root.children else 0
        self._indent = self._margin(first) or "  "

    def _find(self, keys: Keys) -> _Node:
        node: _Node | None = self._root
        for key in keys:
            node = node and _child(node, key)
        if node is None:
            raise KeyError(keys)
        return node

    def _margin(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _spread(self, parent: _Node) -> bool:
        return not parent.children or "\n" in self.text[parent.start : parent.end]

    def _rendered(self, value: Any, margin: str, spread: bool) -> str:
        text = json.dumps(value, indent=self._indent if spread else None, ensure_ascii=False)
        return text.replace("\n", self._newline + margin)

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        """The edits come in the order of the text."""
        text = self.text
        for start, end, new in reversed(edits):
            text = text[:start] + new + text[end:]
        self._load(text)


def _tokens(text: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(text) if not token[0].startswith(("//", "/*"))]


def _tree(tokens: list[re.Match[str]]) -> _Node:
    """The tokens are known to be valid JSON."""
    open_nodes = [_Node(0, 0, 0)]
    for index, token in enumerate(tokens):
        parent = open_nodes[-1]
        if token[0] in ("}", "]"):
            open_nodes.pop().end = token.end()
        elif token[0] == ",":
            if parent.children:
                parent.children[-1].comma = token.start()
        elif token[0] != ":" and not (index + 1 < len(tokens) and tokens[index + 1][0] == ":"):
            node = _Node(token.start(), token.start(), token.end(), key=len(parent.children))
            if index > 1 and tokens[index - 1][0] == ":":
                name = tokens[index - 2]
                node.key, node.member_start = json.loads(name[0]), name.start()
            parent.children.append(node)
            if token[0] in ("{", "["):
                open_nodes.append(node)
    return open_nodes[0].children[0]


def _child(parent: _Node, key: str | int) -> _Node | None:
    """Of repeated keys the last counts, as it does for the agents."""
    return next((node for node in reversed(parent.children) if node.key == key), None)
