"""Find the person's words in Claude Code's prompts, tool rejections and answered questions."""

import re
from collections.abc import Iterator

from skillbook.learning.traces.text import Record, mapping, mappings
from skillbook.learning.traces.user_words import own_answers, texts_in, typed_text

INTERRUPTED = "[Request interrupted"

_HARNESS_FLAGS = ("isMeta", "isCompactSummary", "isApiErrorMessage", "isSynthetic", "hookText")
# Older versions mark these with no flag and no tag.
_UNMARKED = re.compile(
    r"Caveat: The messages below|\[Request interrupted|This session is being continued from"
    r"|Operation stopped by hook|\w+ hook (?:feedback|error|success|additional context):"
    r"|Base directory for this skill:|Unknown (?:slash command|skill):|\[Image: [^\n]*\]\Z"
)
_PLAN = "Implement the following plan:\n"
_PLAN_FEEDBACK = "\nUser feedback on this plan: "
_COMMAND = re.compile(r"\s*<command-(name|message)>")
_REJECTION = re.compile(
    r"((?:The user doesn't want to|Permission for this tool use was denied)[^\n]*?"
    r"(?:[Tt]he user said|reason for the rejection):)\s*(.*?)"
    r"(?:\n\nNote: The user's next message.*)?",
    re.S,
)
_CLARIFYING = "The user wants to clarify these questions."
_CLARIFIED_ANSWER = re.compile(
    r'^  (?:Answer|User notes): (.*?)(?=\n- "|\n  User notes: |\Z)', re.M | re.S
)
_ANSWERS_END = re.compile(r"\. (?:You can now continue|Read the answers)[^\n]*\Z")


def is_from_harness(record: Record) -> bool:
    """Whether the line's own fields say that no person wrote it."""
    origin = mapping(record.get("origin")).get("kind") or "human"
    mode = record.get("commandMode") or "prompt"
    return any(map(record.get, _HARNESS_FLAGS)) or (origin, mode) != ("human", "prompt")


def prompt_words(content: object) -> str:
    return typed_text(map(_as_typed, texts_in(content)))


def split_rejection(result: str, arguments: Record) -> tuple[str, str]:
    """A failed call's result without the words that the person typed to refuse it, and those."""
    if not (found := _REJECTION.fullmatch(result)):
        return result, ""
    if found[2].startswith(_CLARIFYING):
        return found[1], own_answers(_CLARIFIED_ANSWER.findall(found[2]), arguments)
    return found[1], typed_text([found[2]])


def answer_words(result: str, details: Record, arguments: Record) -> str:
    """What the person typed in reply to a question tool: answers of their own, and notes."""
    if "answers" not in details:
        return own_answers(list(_answers_in(result, arguments)), arguments)
    notes = [mapping(each).get("notes") for each in mapping(details.get("annotations")).values()]
    return own_answers([details["answers"], notes, details.get("response")], arguments)


def _answers_in(result: str, arguments: Record) -> Iterator[str]:
    """The result reads `"question"="answer" user notes: text, "question"="answer". ...`."""
    questions = [re.escape(str(q.get("question"))) for q in mappings(arguments.get("questions"))]
    for reply in re.split(f'(?:, )?"(?:{"|".join(questions)})"=', _ANSWERS_END.sub("", result))[1:]:
        answer, _, notes = reply.partition(" user notes: ")
        yield answer.partition(" selected preview:")[0].removeprefix('"').removesuffix('"')
        yield notes


def _as_typed(text: str) -> str:
    if command := _COMMAND.match(text):
        name, arguments = _inside("command-name", text), _inside("command-args", text)
        # A command that only works the program, such as /clear, is written with its name first.
        return f"{name} {arguments}" if arguments or command[1] == "message" else ""
    if text.startswith(_PLAN):
        return text.partition(_PLAN_FEEDBACK)[2]
    return "" if _UNMARKED.match(text) else text


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()
