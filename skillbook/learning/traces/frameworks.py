"""The messages of Python agent frameworks, as JSON, put into the form of chat messages.

The OpenAI Agents SDK needs nothing here: its items are those of OpenAI's responses.
"""

import re
from collections.abc import Iterator
from typing import Any

from skillbook.learning.traces.text import Record, label, mapping, mappings

_LANGCHAIN_ROLES = {"human": "user", "ai": "assistant", "tool": "tool", "system": "system"}
_LANGGRAPH_ERROR = re.compile(
    r"(?:Error (?:executing|invoking) tool .*? with error:\s*|Error: )"
    r"(?:\w+\((['\"])(?P<quoted>.*)\1\)|(?P<plain>.*?))\s*Please fix [\w ]+\.",
    re.S,
)
_CLAUDE_NOTICES = ("subtype", "event", "rate_limit_info", "new_conversation_id")


def as_chat(message: Record) -> list[Record] | None:
    """None if no framework's message has this shape, and empty if it carries no step."""
    if message.get("kind") in ("request", "response") and "parts" in message:
        return [chat for part in mappings(message["parts"]) for chat in _pydantic_ai(part)]
    if (fields := _langchain_fields(message)) is not None:
        return [_langchain(fields)]
    if "role" not in message and _is_claude(message):
        return _claude(message)
    return None


def validation_errors(content: Any) -> Any:
    """Pydantic's list of errors as a sentence. Anything else stays as it is."""
    errors = [error for error in mappings(content) if {"loc", "msg"} <= error.keys()]
    named = (f"{'.'.join(map(str, _items(error['loc'])))}: {error['msg']}" for error in errors)
    return "; ".join(named) or content


def langchain_error(content: Any) -> Any:
    """A tool's error without LangGraph's words around it, which repeat the arguments."""
    found = _LANGGRAPH_ERROR.fullmatch(content.strip()) if isinstance(content, str) else None
    return found["quoted"] or found["plain"] if found else content


def _pydantic_ai(part: Record) -> Iterator[Record]:
    kind, content = label(part.get("part_kind")), part.get("content")
    if kind in ("user-prompt", "text"):
        yield {"role": "assistant" if kind == "text" else "user", "content": _texts(content)}
    elif kind.endswith("tool-call"):
        call = {"id": part.get("tool_call_id"), "name": part.get("tool_name")}
        yield {"role": "assistant", "tool_calls": [{**call, "args": part.get("args")}]}
    elif kind.endswith("tool-return") or (kind == "retry-prompt" and part.get("tool_name")):
        # A call that was denied, skipped or interrupted has no result to learn from.
        if kind == "retry-prompt" or part.get("outcome") in ("failed", "retried"):
            yield _result(part.get("tool_call_id"), validation_errors(content), failed=True)
        elif part.get("outcome") in (None, "success"):
            yield _result(part.get("tool_call_id"), content, failed=False)


def _langchain_fields(message: Record) -> Record | None:
    """From `model_dump`, `messages_to_dict` or `dumpd`."""
    fields = mapping(message.get("kwargs") if "lc" in message else message.get("data")) or message
    kind = label(fields.get("type") or message.get("type")).removesuffix("messagechunk")
    if kind in _LANGCHAIN_ROLES and "content" in fields and "role" not in fields:
        return {**fields, "role": _LANGCHAIN_ROLES[kind]}
    return fields if kind == "chat" and "role" in fields else None


def _langchain(fields: Record) -> Record:
    content = fields.get("content")
    if fields["role"] == "tool":
        failed = fields.get("status") == "error"
        output = langchain_error(content) if failed else content
        return _result(fields.get("tool_call_id"), output, failed=failed)
    # Only the text: a provider's own blocks repeat the calls.
    calls = [*mappings(fields.get("tool_calls")), *mappings(fields.get("invalid_tool_calls"))]
    return {"role": fields["role"], "content": _texts(content), "tool_calls": calls}


def _is_claude(message: Record) -> bool:
    if message.get("type") in ("user", "assistant") and "message" in message:
        return True
    if "content" in message:
        return "type" not in message and ("parent_tool_use_id" in message or "model" in message)
    is_notice = not message.keys().isdisjoint(_CLAUDE_NOTICES)
    return is_notice and ("session_id" in message or {"subtype", "data"} <= message.keys())


def _claude(message: Record) -> list[Record]:
    """The SDK's classes have no field that names them, so their other fields tell."""
    content = mapping(message.get("message", message)).get("content")
    if not content or message.get("parent_tool_use_id") or message.get("error"):
        return []  # A notice, a subagent's step, or a fault of the API.
    role = message.get("type") or ("assistant" if "model" in message else "user")
    return [{"role": role, "content": list(map(_claude_block, _items(content)))}]


def _claude_block(block: Any) -> Any:
    if "tool_use_id" in mapping(block):
        return {"type": "tool_result", **block}
    return {"type": "tool_use", **block} if "input" in mapping(block) else block


def _result(call_id: Any, content: Any, *, failed: bool) -> Record:
    # A tool that raised nothing may still have returned an error, so its text decides.
    return {"role": "tool", "tool_call_id": call_id, "content": content, "error": failed}


def _texts(content: Any) -> list[str]:
    texts = (
        part if isinstance(part, str) else mapping(part).get("text") for part in _items(content)
    )
    return [text for text in texts if isinstance(text, str)]


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
