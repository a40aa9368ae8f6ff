"""Find the messages in what a Python agent framework returns, without importing the framework."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from skillbook.domain.run import Run
from skillbook.errors import InvalidError
from skillbook.learning.traces.frameworks import as_chat
from skillbook.learning.traces.messages import has_known_role
from skillbook.learning.traces.text import Record, mapping, text_of

ACCEPTED = (
    "Give the result or the list of messages of Pydantic AI, LangChain, LangGraph, the OpenAI "
    "Agents SDK or the Claude Agent SDK, or chat messages in the style of OpenAI or Anthropic, "
    "as objects or as JSON"
)


def messages_in(given: object) -> list[Any]:
    """A new list. It only glances at each message, so it is quick enough for an event loop."""
    if (messages := _unwrapped(given)) is None:
        raise InvalidError(f"This {type(given).__name__} holds no list of messages. {ACCEPTED}.")
    for number, message in enumerate(messages, 1):
        if not _is_message(message):
            kind = type(message).__name__
            raise InvalidError(f"Message {number} ({kind}) is in no known form. {ACCEPTED}.")
    return list(messages)


def is_one_run(given: object) -> bool:
    """As against several runs, files or folders."""
    if isinstance(given, str | bytes | os.PathLike | Run | Mapping):
        return True
    if not isinstance(given, Iterable) or hasattr(given, "_fields") or _is_message(given):
        return True
    return isinstance(given, list | tuple) and bool(given) and _is_message(given[0])


def is_json_text(given: object) -> bool:
    return isinstance(given, str) and isinstance(_decoded(given), list | dict)


def as_json(message: Any) -> Any:
    from pydantic_core import to_jsonable_python

    if _is_pair(message):
        return {"role": message[0], "content": message[1]}
    if _is_plain(message):
        return message
    if hasattr(message, "to_input_item"):  # An item of the OpenAI Agents SDK.
        message = getattr(message, "raw_item", message)
    try:
        return to_jsonable_python(message, bytes_mode="base64", fallback=str)
    except ValueError as error:
        raise InvalidError(f"a message cannot be put into JSON ({error}). {ACCEPTED}") from None


def result_text(result: object) -> str:
    """Whatever a tool returned. An iterator is left unread, since the framework needs it."""
    with suppress(InvalidError, RecursionError):
        if not isinstance(result, Iterator):
            return text_of(as_json(result))
    return str(result)


def _unwrapped(given: object) -> list[Any] | tuple[Any, ...] | None:
    given = _decoded(given)
    for method in ("all_messages", "to_input_list"):
        if callable(found := getattr(given, method, None)):
            return list(found())
    # LangGraph's state, alone or in an output or a snapshot.
    for holder in (given, getattr(given, "value", None), getattr(given, "values", None)):
        messages = mapping(holder).get("messages", getattr(holder, "messages", None))
        if isinstance(messages, list | tuple):
            return messages
    return given if isinstance(given, list | tuple) else None


def _decoded(given: object) -> object:
    if isinstance(given, str | bytes):
        with suppress(ValueError, RecursionError):
            return json.loads(given.removeprefix("\ufeff") if isinstance(given, str) else given)
    return given


def _is_message(given: object) -> bool:
    if _is_pair(given) or hasattr(given, "to_input_item"):
        return True
    fields: Record = mapping(given) or getattr(given, "__dict__", {})
    return "messages" not in fields and (has_known_role(fields) or as_chat(fields) is not None)


def _is_pair(given: object) -> bool:
    """LangChain's `("user", "Hello")`."""
    return isinstance(given, tuple) and len(given) == 2 and has_known_role({"role": given[0]})


def _is_plain(value: object) -> bool:
    if isinstance(value, Mapping):
        return all(map(_is_plain, value.values()))
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float | None)
