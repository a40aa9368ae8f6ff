"""Version 1 of a mistake's signature, which the tombstones of older books hold.

The patterns here are frozen: with any change, a lesson that a person rejected can come back.
"""

import re
from collections.abc import Collection

from skillbook.learning.builtin.errors import Grammar, classify
from skillbook.learning.builtin.failures import TriedCall
from skillbook.learning.builtin.invocation import Invocation
from skillbook.learning.builtin.masking import masked_command_error
from skillbook.learning.builtin.messages import HEADLINES, extract_message
from skillbook.learning.builtin.retries import named_or_last
from skillbook.learning.builtin.signatures import hashed, identifying_words
from skillbook.text.shell import Command

_BREAKS = "on|in|for|to|at|of|from|with|by|and|or|but|is|are|was|were|has|have|does|not|left"
_WORD = rf"(?!(?:{_BREAKS})\b)[a-z]+"
_THING = rf"(?P<subject>{_WORD}(?: {_WORD}){{0,3}})"
_LEAD = r"(?:^|: )(?:(?:the|a|an|some|this|that|your) )?"
_IS = r"(?: (?:is|are|was|were))?"
_REST = r"(?P<detail>(?: [a-z]+){0,7})"

_TOOL_GRAMMAR: Grammar = (
    ("shortage", rf"(?:not (?:have )?enough|insufficient) (?!perm|priv|scope|arg|value){_THING}"),
    ("shortage", rf"{_LEAD}{_THING}{_IS} (?:not enough|insufficient|too low)"),
    ("state", rf"{_LEAD}non-(?P<detail>[a-z]+) {_THING} can ?not be"),
    ("state", rf"{_LEAD}only (?P<detail>[a-z]+ed|[a-z]+ing|open|active) {_THING}s (?:can|may) be"),
    ("mismatch", rf"{_LEAD}{_THING} (?:do|does) not (?:add|sum) up"),
    ("forbidden", rf"{_LEAD}{_THING} can ?not be used{_REST}"),
    ("unavailable", rf"{_LEAD}{_THING}{_IS} (?:not (?:found or )?available|unavailable){_REST}"),
    ("not-found", rf"{_LEAD}(?:{_THING}{_IS} )?(?:not found|does not exist)\W*$"),
    ("not-found", rf"{_LEAD}(?:no such|unknown) {_THING}\W*$"),
    ("not-found", rf"{_LEAD}no {_THING} (?:found|exists|with)\b"),
)
_SHELL_GRAMMAR: Grammar = (
    ("no-program", r"command not found: (?P<subject>[\w.+-]+)"),
    ("no-program", r"(?P<subject>[\w.+-]+):? (?:command not found|is not recognized as an int)"),
    ("no-program", r"^(?P<subject>[\w.+-]+): not found$"),
)
_LAUNCHER = re.compile(
    r"(?:(?:uv|poetry|pipenv|pdm|hatch) run|bundle exec|(?:pnpm|npm|yarn) exec|npx|uvx|sudo"
    r"|\S*python[\d.]* -m|(?:\S*python[\d.]*|node|(?:ba)?sh)(?= \S+\.(?:py|m?js|sh)\b)) (?=[^-])"
)
_EXCEPTION = re.compile(r"[\w.]*(?:Error|Exception)\b|(?:[A-Z][a-z]+){2,}: ")


def first_call_signature(message: str, tool: str, parameter: str = "", form: str = "") -> str:
    error = classify(message, () if tool == "reply" else _TOOL_GRAMMAR)
    return hashed(["", error.kind, *identifying_words(error, tool, parameter, form)])


def first_command_signatures(
    refused: TriedCall, culprit: Command, names: Collection[str], cure: str
) -> tuple[str, ...]:
    """The signature that version 1 gives this output, and the one for the same in bash's words."""
    then = named_or_last(refused)
    launcher = found[0].split() if (found := _LAUNCHER.match(then.line)) else []
    readings = (
        (
            Invocation.split(" ".join(launcher), then.words[len(launcher) :], then.env),
            extract_message(refused.step.result or "", HEADLINES),
        ),
        (Invocation.of(culprit), refused.message),
    )
    signatures = set()
    for invocation, message in readings:
        outline = masked_command_error(message, invocation, refused.commands, names)[0]
        error = classify(outline, _SHELL_GRAMMAR)
        program = invocation.name.partition(".")[0]
        if invocation.is_own_script or outline == "<path>: Permission denied":
            owner, words = "", identifying_words(error, "script")
        elif invocation.is_familiar or error.kind == "no-program" or _EXCEPTION.match(outline):
            owner, words = "", identifying_words(error, program)
        else:
            owner, words = program, identifying_words(error, program, cure)
        signatures.add(hashed([owner, error.kind, *words]))
    return tuple(sorted(signatures))
