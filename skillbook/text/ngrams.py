"""Cut words into character n-grams, which match across endings and compounds in any language."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from skillbook.text.languages import FUNCTION_WORDS, UNSPACED_FUNCTION_WORDS, is_english
from skillbook.text.words import STOP_WORDS

_SYLLABLES = "\u3400-\u9fff\uac00-\ud7af"
_KATAKANA = "\u30a1-\u30fa\u30fc"
_VOWEL_SIGNS = "\u0900-\u0963\u0970-\u0e4e"  # In Indic scripts and Thai, `\w` leaves these out.
_WORD = re.compile(
    f"[{_SYLLABLES}]+|[{_KATAKANA}]+|(?:[^\\W_\u3040-\u30ff{_SYLLABLES}]|[{_VOWEL_SIGNS}])+"
)
_IS_SYLLABIC = re.compile(f"[{_SYLLABLES}]").match
_ACCENT = re.compile("[\u0300-\u036f]")
_LETTERS = 4

Ngrams = tuple[str, ...]


def ngrams_by_word(text: str) -> list[Ngrams]:
    """For each different word that names a subject. Two Chinese characters stand for a word."""
    ignored = STOP_WORDS if is_english(text) else _ALL_STOP_WORDS
    found = _WORD.findall(UNSPACED_FUNCTION_WORDS.sub(" ", _lowered(text)))
    return list(dict.fromkeys(grams for w in found if w not in ignored for grams in _cut(w)))


def searchable(text: str) -> str:
    """The text in a form that contains the n-grams of its words."""
    if text.isascii():
        return f" {text.lower().translate(_ASCII_BREAKS)} "
    return f" {_unaccented(' '.join(_WORD.findall(_lowered(text))))} "


_ALL_STOP_WORDS = STOP_WORDS | FUNCTION_WORDS
_ASCII_BREAKS = {code: " " for code in range(128) if not chr(code).isalnum()}


@lru_cache(maxsize=1 << 14)
def _cut(word: str) -> tuple[Ngrams, ...]:
    return tuple(_pairs(word)) if _IS_SYLLABIC(word) else (_runs(f" {_unaccented(word)}"),)


def _pairs(run: str) -> Iterator[Ngrams]:
    if len(run) == 1:
        yield (run,)
    for start in range(len(run) - 1):
        yield (run[start], run[start + 1], run[start : start + 2])


def _runs(word: str) -> Ngrams:
    """Only a short word's end counts, as a longer one's is mostly grammar."""
    if len(word) < _LETTERS:
        return (f"{word} ",)
    return tuple(word[start : start + _LETTERS] for start in range(len(word) - _LETTERS + 1))


def _lowered(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def _unaccented(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))
