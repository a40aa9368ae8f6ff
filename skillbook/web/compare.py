"""Mark the words that differ between two texts, and find the passages that have them."""

import re
from difflib import SequenceMatcher

from markupsafe import Markup

from skillbook.web.untrusted import marked

_PIECE = re.compile(r"\S+\s*|\s+")
# Comparing is quadratic, so long texts are compared by line.
_MOST_WORDS = 1500
_ALIKE = 0.4
_WORDS_AROUND = 16


def compare(old: str, new: str, *, brief: bool = False) -> tuple[Markup, Markup]:
    """Texts that share little stay plain, since marking nearly every word would say nothing.

    `brief` always marks, and leaves out the middle of a long stretch that they share.
    """
    before, after = _PIECE.findall(old), _PIECE.findall(new)
    by_line = max(len(before), len(after)) > _MOST_WORDS
    if by_line:
        before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    keys = [[piece.rstrip(" \n") for piece in side] for side in (before, after)]
    matcher = SequenceMatcher(None, keys[0], keys[1], autojunk=by_line)
    changes = matcher.get_opcodes()
    if not brief and matcher.ratio() < _ALIKE and any(change[0] == "replace" for change in changes):
        return marked(old), marked(new)
    return (
        Markup().join(_span(before[i:j], "del", how, brief) for how, i, j, _, _ in changes),
        Markup().join(_span(after[i:j], "ins", how, brief) for how, _, _, i, j in changes),
    )


def passages(old: str, new: str) -> list[tuple[int, Markup, Markup]]:
    """Each changed passage with the lines around it: its first line, as it was, and as it is."""
    before, after = (text.replace("\r\n", "\n").split("\n") for text in (old, new))
    found = []
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes(1):
        (_, old_start, _, start, _), (_, _, old_end, _, end) = group[0], group[-1]
        if group[0][0] == "equal" and not after[start].strip():
            old_start, start = old_start + 1, start + 1
        sides = "\n".join(before[old_start:old_end]), "\n".join(after[start:end])
        found.append((start + 1, *compare(*sides, brief=True)))
    return found


def _span(pieces: list[str], tag: str, how: str, brief: bool) -> Markup:
    if brief and how == "equal" and len(pieces) > 3 * _WORDS_AROUND:
        pieces = [*pieces[:_WORDS_AROUND], "… ", *pieces[-_WORDS_AROUND:]]
    text = "".join(pieces)
    words = text.rstrip(" \n")
    if how == "equal" or not words:
        return marked(text)
    return Markup("<{0}>{1}</{0}>{2}").format(tag, marked(words), text[len(words) :])
