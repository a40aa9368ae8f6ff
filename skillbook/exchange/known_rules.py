"""Tell which lessons some rules files state already, so that nobody is given them twice."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from skillbook.domain.skill import Skill
from skillbook.domain.wording import wording_key
from skillbook.exchange.rule_paths import included_names, with_paths_from_top, without_definitions

MOST_BYTES = 200_000
DEEPEST_INCLUDE = 5

_COMMENT = re.compile(r"(?s)<!--.*?-->")
# An imported rule opens with its headings, as in `**Tests > Naming:**`.
_SENTENCE_END = re.compile(
    r"(?m)(?<=[.!?:])[*_]*\s+| > |\n\s*\n|^[ \t]*(?:[-*+]|\d+[.)]|#+)[ \t]+(?:\[[ xX]\] )?"
    r"|(?<=\n)(?=[ \t]*```)"
)
_HEADING = re.compile(r"(?m)^(?:#+ .*|[=-]{3,})$")
_ADDED_BY_IMPORT = re.compile(r"\n\nApplies to(?: files (?:under|that match) `|: ).*\Z")


class KnownRules:
    """Compares whole sentences, because "Never use npm" holds the words of "Use npm".

    A stale lesson is never known: the rules file lacks the mark that says so.
    """

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._sentences = {key for text in texts for key in _sentence_keys(text)}

    def __contains__(self, skill: object) -> bool:
        return isinstance(skill, Skill) and not skill.stale and self.states(skill.lesson.text)

    def states(self, text: str) -> bool:
        keys = _sentence_keys(_ADDED_BY_IMPORT.sub("", text)) if self._sentences else []
        return bool(keys) and self._sentences.issuperset(keys)


def known_from(texts: dict[Path, str], top: Path, depth: int, most: int = MOST_BYTES) -> KnownRules:
    """From these files and those that they include, both as written and as `import` writes them."""
    read: dict[Path, str] = {}
    for _ in range(depth + 1):
        found = {f.resolve(): _COMMENT.sub("\n", text[:most]) for f, text in texts.items()}
        read |= found
        named = (f.parent / os.path.expanduser(n) for f in found for n in included_names(found[f]))
        texts = {f: text_of(f) for f in named if os.path.isfile(f) and f.resolve() not in read}
    imported = (_as_imported(file, text, top.resolve()) for file, text in read.items())
    return KnownRules({*read.values(), *imported})


def text_of(file: Path, most: int | None = MOST_BYTES) -> str:
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as opened:
            return opened.read(most)
    except OSError:
        return ""  # Then an agent cannot read it either.


def _as_imported(file: Path, text: str, top: Path) -> str:
    folder = file.parent.relative_to(top).as_posix() if file.is_relative_to(top) else ""
    text, targets = without_definitions(text)
    return with_paths_from_top(text, folder, targets, lambda n: os.path.isfile(file.parent / n))


def _sentence_keys(text: str) -> list[str]:
    unindented = "\n".join(line.strip() for line in text.splitlines())
    sentences = _SENTENCE_END.split(_HEADING.sub(lambda h: f"{h[0].strip('=-')}\n", unindented))
    plain = (one.replace("**", "").strip("*_ \n") for one in sentences if re.search(r"\w", one))
    return list(map(wording_key, plain))
