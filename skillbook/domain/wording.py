"""Decide whether two texts say the same thing in the same words.

An equal key blocks a lesson or drops it as a duplicate, so every doubt counts as a difference: a
rewording that gets a new key still meets the resemblance check, but a lost correction is gone.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from skillbook.text.words import singular

_ARTICLES = frozenset(("a", "an", "the"))
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_SPELLINGS = {
    **{word: (str(value),) for value, word in enumerate(_NUMBER_WORDS.split())},
    **dict.fromkeys(("cannot", "can't"), ("can", "not")),
    "won't": ("will", "not"),
    "dont": ("do", "not"),
}

_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2212\u2013", "''\"\"--")
_FENCE = re.compile(r"\s*(`{3,}+|~{3,}+)[^`]*")
_INLINE_CODE = re.compile(r"(?<!`)`++([^`]++)`+")
_LINE_MARKER = re.compile(r"\s*(?:[-*+\u2022]|#{1,6})\s+(?!\d)")
_EMPHASIS = re.compile(r"(?<![\w*/.])(\*{1,3})(\w(?:[^*]*[\w.:!])?)\1(?![\w*/])")
_OPERATOR = re.compile(r"\s(?:[+*/^=<>\u00d7\u00f7]|[<>=!]=|&&|\|\||AND|OR)\s|[\d)]\s-\s|\s-\s\(")
# A Chinese or Japanese character stands alone, since those scripts put no space between words.
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_SEPARATORS = "\\s\u2014\u2026\u3001\u3002\u300c-\u300f\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f"
_CHUNK = re.compile(f"[{_IDEOGRAPHS}]|[^{_IDEOGRAPHS}{_SEPARATORS}]+")
_OPENERS = "\"'(\u00ab\u00bb\u201e\u00bf\u00a1"
_CLOSERS = "\"').,;:!?\u00ab\u00bb\u060c\u061f\u0964"
_LEADING_PUNCTUATION = re.compile(f"^[{_CLOSERS}]+(?!\\S)")  # As after a piece of code.
_QUOTED_WORD = re.compile(r"""(["'])\w*\1\W*""")
_CODE_LIKE = re.compile(r"^[-/~.$%@]|[_=\\(\[{<]|[a-z][A-Z]|[A-Za-z]\.[A-Za-z]{2}|/.*/")
_QUANTITY = re.compile(r"([-+]?\d[\d.,]*)-?([A-Za-z]+|%)")
_CASED_UNIT = re.compile(r"[kmgt]?i?b(?:ps|it)?|m[wv]?", re.IGNORECASE)
_HYPHEN_IN_WORD = re.compile(r"(?<=[^\W\d]{2})-(?=[^\W\d]{2})")


def wording_key(text: str) -> str:
    """A key that two texts share only when their content words agree, in order."""
    return " ".join(content_words(text)) or text.strip()


def content_words(text: str) -> list[str]:
    """The words that count: prose in a plain spelling, and code exactly as it is written."""
    words: list[str] = []
    prose: list[str] = []
    open_fence = ""
    for line in unicodedata.normalize("NFC", text).lstrip("\ufeff").splitlines():
        fence = _FENCE.fullmatch(line)
        if fence and fence[1].startswith(open_fence):
            open_fence = "" if open_fence else fence[1]
        elif not open_fence:
            marker = _LINE_MARKER.match(line)
            prose.append(line[marker.end() :] if marker else line)
        elif line.strip():
            words.extend(_paragraph_words(" ".join(prose)))
            prose.clear()
            # Indentation and line breaks are part of what code means.
            words.extend(("\n" + line[: len(line) - len(line.lstrip())], *line.split()))
    words.extend(_paragraph_words(" ".join(prose)))
    return words


def _paragraph_words(paragraph: str) -> Iterator[str]:
    *parts, rest = _INLINE_CODE.split(paragraph)
    for prose, code in zip(parts[::2], parts[1::2], strict=True):
        yield from _prose_words(prose.rstrip(_OPENERS))
        yield from code.split()
    yield from _prose_words(rest)


def _prose_words(prose: str) -> list[str]:
    prose = _LEADING_PUNCTUATION.sub("", prose)
    if not prose.isascii():
        prose = prose.translate(_TYPOGRAPHY)
    if "*" in prose:
        prose = _EMPHASIS.sub(r"\2", prose)
    in_formula = _OPERATOR.search(prose) is not None
    return [word for chunk in _CHUNK.findall(prose) for word in _chunk_words(chunk, in_formula)]


@lru_cache(maxsize=1 << 16)
def _chunk_words(chunk: str, in_formula: bool) -> tuple[str, ...]:
    """The words in a run of characters that has no space in it."""
    word = chunk.lstrip(_OPENERS).rstrip(_CLOSERS)
    if not word or (in_formula and chunk in ("-", "a", "A")):
        return (chunk,)  # "git add .", "split at ;" and "a * b"
    if _QUOTED_WORD.fullmatch(chunk):
        return (word,)
    words = _spelled_plainly(word) if word != "-" else ()
    if chunk.lower().endswith(("no,", "not,")):
        return (*words, ",")  # "If not, retry" is no negation of "retry".
    if in_formula:
        return (*"(" * chunk.count("("), *words, *")" * chunk.count(")"))
    return words


def _spelled_plainly(word: str) -> tuple[str, ...]:
    if quantity := _QUANTITY.fullmatch(word):
        return (quantity[1], *_spelled_plainly(quantity[2]))
    if _CODE_LIKE.search(word) or _CASED_UNIT.fullmatch(word):
        return (word,)
    word = word.lower()
    if word in _ARTICLES:
        return ()
    if word in _SPELLINGS:
        return _SPELLINGS[word]
    if word.endswith("n't"):
        return (singular(word[:-3]), "not")
    return tuple(singular(part) for part in _HYPHEN_IN_WORD.split(word.removesuffix("'s")))
