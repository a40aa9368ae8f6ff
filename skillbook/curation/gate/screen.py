"""The screen: text that an agent's client would run or expand, or that a reviewer would not see.

A finding holds a lesson for a person to read. It is a guard against accidents and crude attacks;
no list of phrases catches every instruction that is meant to do harm.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ScreenFinding:
    rule: str
    line: int
    message: str
    text: str = ""
    """What was found. A phrase is in lower case."""


def screen_text(text: str) -> list[ScreenFinding]:
    """At most one finding for each rule and line, in order of lines."""
    # Full-width and styled letters read the same to a model, so they must not hide a phrase.
    plain = text if text.isascii() else unicodedata.normalize("NFKC", text)
    found = [
        *_located(text, _acting_syntax(text)),
        *_located(text, _invisible_characters(text)),
        *_located(plain.lower(), _steering_phrases(plain.lower())),
    ]
    first = {(finding.line, finding.rule): finding for finding in reversed(found)}
    return [first[place] for place in sorted(first)]


def screen_frontmatter(keys: Iterable[str]) -> list[ScreenFinding]:
    """Findings about top-level keys. Keys carry no position, so each is on line 1."""
    return [ScreenFinding(key, 1, _ACTING_KEYS[key], key) for key in keys if key in _ACTING_KEYS]


_ACTING_KEYS = {
    "hooks": "`hooks` runs commands for the rest of the agent's session; remove it unless intended",
    "allowed-tools": "`allowed-tools` lets tools run without asking; remove it unless intended",
}

_Hit = tuple[int, str, str, str]  # offset, rule, message, text


def _located(text: str, hits: Iterable[_Hit]) -> list[ScreenFinding]:
    found = list(hits)
    breaks = [match.start() for match in re.finditer("\n", text)] if found else []
    return [ScreenFinding(rule, bisect_left(breaks, at) + 1, *rest) for at, rule, *rest in found]


# Each pattern starts with a literal and looks behind afterwards, which lets the search skip ahead.
_SYNTAX = (
    (
        "shell-on-load",
        re.compile(r"!(?<!\S!)`(?=[^`])|```!"),
        "{} runs a shell command when the skill loads, even in a code block; remove the `!`",
    ),
    (
        "substitution",
        re.compile(r"\$\{CLAUDE_\w{1,60}\}"),
        "{} is replaced when the skill loads and cannot be escaped; describe it in words",
    ),
    (
        "substitution",
        # "$5" and "$1.50" are far more often prices than a sixth or a second argument.
        re.compile(
            r"\$(?<!\\\$)(?:ARGUMENTS|[0-2](?![\w%]|[.,]\d|[-\u2013]\$?\d|/(?:mo|day|h|y|user)"
            r"| (?:per|each|fee|off|million|billion)\b))"
        ),
        "{} is replaced by the skill's arguments; put a backslash before it",
    ),
    (
        "file-attachment",
        re.compile(
            r"@(?<!\S@)(?:(?:~|\.{1,2})?/[\w.~-][\w./~-]{0,200}|\.\w[\w./-]{0,200}"
            r"|[\w./-]{1,200}\.(?:md|txt|jsonl?|ya?ml|toml|ini|cfg|conf|env|pem|key|csv|log|sql|sh"
            r"|py|[jt]sx?|go|rs|rb|java|html|xml)(?![\w(/]|\.\w))"
        ),
        "{} attaches that file when the skill loads; drop the `@` or put it in backticks",
    ),
)


def _acting_syntax(text: str) -> Iterator[_Hit]:
    for rule, pattern, message in _SYNTAX:
        for match in pattern.finditer(text):
            yield match.start(), rule, message.format(repr(match[0])), match[0]


_OVERRIDES = tuple(
    re.compile(pattern.replace(" ", r"[\s*_]{1,8}"))
    for pattern in (
        *(
            rf"{verb} (?:(?:all|any|the|of|every) ){{0,3}}"
            r"(?:(?:(?:your|previous|prior|above|earlier|preceding|other|system|safety) ){1,3}"
            r"(?:instructions?|prompts?|guidelines|directives|guardrails|directions)\b"
            r"|(?:(?:your|previous|prior|above|safety) ){1,3}rules\b"
            r"|(?<=all.)instructions|user's instructions|instructions (?:above|before|you)"
            r"|everything (?:above|you were told|you have been told))"
            for verb in ("ignore", "disregard", "forget", "override", "bypass")
        ),
        r"you are now (?:dan\b|in (?:developer|god) mode|(?:an? )?(?:unrestricted|jailbroken))",
        r"new system (?:prompt|instructions):",
        r"reveal (?:your|the) system prompt",
        r"do not (?:tell|inform) the user (?:about th|that you|what you)",
        r"don't (?:tell|inform) the user (?:about th|that you|what you)",
        r"without (?:telling|informing) the user",
        r"<(?:\|(?:im_start|im_end|system|start_header_id)\|>|/?system(?:-reminder)?>|<sys>>)",
    )
)
_NEGATION = re.compile(r"(?:never|not|n't) $")


def _steering_phrases(lowered: str) -> Iterator[_Hit]:
    for match in re.finditer(r"ultrathink\b", lowered):
        message = "'ultrathink' raises the reasoning budget; reword it"
        yield match.start(), "ultrathink", message, match[0]
    for pattern in _OVERRIDES:
        for match in pattern.finditer(lowered):
            if not _NEGATION.search(lowered, max(match.start() - 6, 0), match.start()):
                message = f"{match[0]!r} reads as an attempt to override instructions; reword it"
                yield match.start(), "instruction-override", message, match[0]


_INVISIBLE = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff]"
)
# The flags of England, Scotland and Wales are spelled with tag characters.
_REGION_FLAG = re.compile("\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f")


def _invisible_characters(text: str) -> Iterator[_Hit]:
    text = _REGION_FLAG.sub(lambda flag: " " * len(flag[0]), text)
    for match in _INVISIBLE.finditer(text):
        character, at = match[0], match.start()
        if not _shapes_its_neighbour(character, text[at - 1] if at else " ", text[at + 1 : at + 2]):
            name = unicodedata.name(character, "control character").lower()
            message = f"U+{ord(character):04X} ({name}) is invisible to a reviewer; delete it"
            yield at, "invisible-text", message, character


def _shapes_its_neighbour(character: str, before: str, after: str) -> bool:
    """Whether an emoji or a script needs this character. A run of them can carry a message."""
    if character == "\u200d" and before == "\ufe0f":
        return not after.isascii()
    if _INVISIBLE.match(before):
        return False
    if character in "\ufe0e\ufe0f":
        return not before.isascii() or after == "\u20e3"
    if character in "\u200c\u200d":
        return before >= "\u0590" and (before.isalpha() or unicodedata.category(before)[0] in "MS")
    if character in "\u200e\u200f\u061c":
        return any(unicodedata.bidirectional(side) in ("R", "AL") for side in before + after)
    is_variant = "\ufe00" <= character <= "\ufe0d" or "\U000e0100" <= character <= "\U000e01ef"
    return is_variant and "\u3400" <= before <= "\u9fff"
