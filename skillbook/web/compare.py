"""Mark the words that differ between two texts, for showing side by side."""

import re
from difflib import SequenceMatcher

from markupsafe import Markup

from skillbook.web.untrusted import marked

_PIECE = re.compile(r"\S+\s*|\s+")
# Comparing is quadratic, so long texts are compared by line.
_MOST_WORDS = 1500
_ALIKE = 0.4


def compare(old: str, new: str) -> tuple[Markup, Markup]:
    """Texts that share little stay plain, since marking nearly every word would say nothing."""
    before, after = _PIECE.findall(old), _PIECE.findall(new)
    by_line = max(len(before), len(after)) > _MOST_WORDS
    if by_line:
        before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    keys = [[piece.rstrip(" \n") for piece in side] for side in (before, after)]
    matcher = SequenceMatcher(None, keys[0], keys[1], autojunk=by_line)
    changes = matcher.get_opcodes()
    if matcher.ratio() < _ALIKE and any(change[0] == "replace" for change in changes):
        return marked(old), marked(new)
    return (
        Markup().join(_span(before[i:j], "del", how) for how, i, j, _, _ in changes),
        Markup().join(_span(after[i:j], "ins", how) for how, _, _, i, j in changes),
    )


def _span(pieces: list[str], tag: str, how: str) -> Markup:
    text = "".join(pieces)
    words = text.rstrip(" \n")
    if how == "equal" or not words:
        return marked(text)
    return Markup("<{0}>{1}</{0}>{2}").format(tag, marked(words), text[len(words) :])
