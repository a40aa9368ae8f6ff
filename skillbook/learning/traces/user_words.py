"""Tell what a person typed from what an agent's harness sends in their name."""

import re
from collections.abc import Iterable
from typing import Any

from skillbook.domain.contained_wording import strings_in
from skillbook.learning.traces.text import Record, cleaned, mappings

_OPENING_TAG = re.compile(r"\s*<([A-Za-z][\w:-]*)(?:\s[^<>]{0,500})?>")
# The harness follows these with a sentence of its own, outside the tag.
_NOTICE = re.compile(r"\s*<[\w-]+[-_]notification[\s>]")
# What `skillbook context` prints: headings, and entries whose further lines are indented.
_PLAYBOOK_ENTRY = re.compile(
    r"^(?:## .*\n+)?\[[^\]\n]+\] helpful=\d+ harmful=\d+ (?:\w+ )?:: .*(?:\n+  .*)*\n*", re.M
)


def texts_in(content: Any) -> list[str]:
    """The texts of a message, which is one string or a list of parts."""
    parts = [{"text": content}] if isinstance(content, str) else mappings(content)
    return [part["text"] for part in parts if isinstance(part.get("text"), str)]


def typed_text(texts: Iterable[str]) -> str:
    """The parts of a message as one text, without notices, injected blocks and the playbook."""
    parts = (cleaned(text) for text in texts if not _NOTICE.match(text))
    parts = (_PLAYBOOK_ENTRY.sub("", part).strip() for part in parts)
    return "\n".join(part for part in parts if not _is_only_tags(part))


def own_answers(answers: Any, call_arguments: Record) -> str:
    """What the person typed in reply to a question tool, without the choices that it offered."""
    offered = [
        str(option.get("label"))
        for question in mappings(call_arguments.get("questions"))
        for option in mappings(question.get("options"))
    ]
    return typed_text(text for text in strings_in(answers) if not _is_picked(text, offered))


def _is_picked(answer: str, offered: list[str]) -> bool:
    """Whether an answer is nothing but offered choices, joined by commas."""
    for choice in sorted(offered, key=len, reverse=True):
        answer = answer.replace(choice, "")
    return not answer.strip(', "')


def _is_only_tags(text: str) -> bool:
    """Harnesses wrap what they add in tags, and each version brings new ones."""
    position = 0
    while opening := _OPENING_TAG.match(text, position):
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        if end < 0 or opening[1].startswith("paste"):
            return False
        position = end + len(closing)
    return position == len(text)
