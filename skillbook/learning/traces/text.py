"""Turn a trace's loosely typed content into clean text of a bounded size."""

import ast
import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

Record = Mapping[str, Any]

_INJECTED_TAGS = (
    "skillbook|system-reminder|user-prompt-submit-hook|session-start-hook|task-notification"
    "|local-command-(?:stdout|stderr|caveat)|command-(?:message|contents)|ide_opened_file"
    "|ide_selection|environment_context|user_instructions|permissions instructions|turn_context"
    "|turn_aborted|subagent_notification|EXTRA_INFO|REPOSITORY_INFO|RUNTIME_INFORMATION"
    "|hook_context|session_context"
)
_OPENING_TAG = re.compile(rf"<({_INJECTED_TAGS})(?: [^<>\n]{{0,200}})?>")
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_BETWEEN_FIELDS = re.compile(r"""('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")|(?<!,) (?=\w+=)""")
_LONGEST_PRINTED = 4_000
_GAP = "\n[...]\n"


class Streamed:
    """A list that is too long to hold, and is read from its file each time it is walked."""

    def __init__(self, read: Callable[[], Iterator[Any]]) -> None:
        self._read = read

    def __iter__(self) -> Iterator[Any]:
        return self._read()


def mapping(value: Any) -> Record:
    return value if isinstance(value, Mapping) else {}


def mappings(value: Any) -> list[Record]:
    """The objects in a list. Unstable formats hold stray values, which carry no step."""
    items = value if isinstance(value, list | tuple | Streamed) else ()
    return [item for item in items if isinstance(item, Mapping)]


def label(value: Any) -> str:
    """A role or a type, however it is capitalised or padded."""
    return str(value or "").strip().casefold()


def decoded(value: Any) -> Any:
    """The object or list inside a JSON string, and any other value as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def printed_fields(text: str) -> Record:
    """The fields of a dict, a dataclass or a Pydantic model that Python's `str` has printed."""
    if len(text) > _LONGEST_PRINTED or not re.match(r"\{'|(?:\w+\()?\w+=", text):
        return {}
    if re.match(r"\w+=", text):  # Pydantic puts only spaces between a model's fields.
        text = f"Model({_BETWEEN_FIELDS.sub(lambda found: found[1] or ', ', text)})"
    try:
        return mapping(_printed_value(ast.parse(text, mode="eval").body))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}


def _printed_value(node: ast.expr | None) -> Any:
    match node:
        case ast.Call(keywords=keywords):
            return {keyword.arg: _printed_value(keyword.value) for keyword in keywords}
        case ast.Dict(keys=keys, values=values):
            pairs = zip(keys, values, strict=True)
            return {str(_printed_value(key)): _printed_value(value) for key, value in pairs}
        case ast.List(elts=items):
            return list(map(_printed_value, items))
    return node.value if isinstance(node, ast.Constant) else None


def text_of(content: Any) -> str:
    """The text of a string, a list of content parts, or a structured result."""
    if content is None:
        return ""
    if isinstance(content, str):
        return content
    if isinstance(content, list | tuple) and all(map(_is_part, content)):
        texts = (part if isinstance(part, str) else part.get("text") for part in content)
        return "\n".join(text for text in texts if isinstance(text, str))
    return json.dumps(content, ensure_ascii=False, default=str)


def cleaned(text: str) -> str:
    """Text without injected blocks, colour codes, carriage returns or lone surrogates."""
    text = _TERMINAL_CODES.sub("", _without_injected(text)).replace("\r\n", "\n")
    return text.encode(errors="replace").decode().strip()


def clipped(text: str, limit: int) -> str:
    """Head and tail, cut between words so that half a secret does not escape redaction."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 2], text[-limit // 2 :]
    head = head[: max(head.rfind(" "), head.rfind("\n"), 0)]
    return head + _GAP + re.sub(r"\A\S+", "", tail).lstrip()


def _is_part(part: Any) -> bool:
    kind = str(mapping(part).get("type", ""))
    return isinstance(part, str) or kind.endswith(("text", "image", "image_url", "document"))


def _without_injected(text: str) -> str:
    kept, position = [], 0
    unclosed: set[str] = set()
    while opening := _OPENING_TAG.search(text, position):
        closing = f"</{opening[1]}>"
        end = -1 if closing in unclosed else text.find(closing, opening.end())
        if end >= 0:
            kept.append(text[position : opening.start()])
            position = end + len(closing)
        elif not text[: opening.start()].strip():
            return ""  # The host cut the injected block short.
        else:
            unclosed.add(closing)
            kept.append(text[position : opening.end()])
            position = opening.end()
    return "".join(kept) + text[position:]
