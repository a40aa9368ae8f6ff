"""Find a known wording inside a longer text: a paragraph, a comment, a quoted string.

It counts only from the start of one clause to the end of another, and not after a negation. So
"Never X" and "X only in staging", which correct X, do not contain it.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any
from zlib import crc32

from skillbook.domain.lesson import Lesson
from skillbook.domain.skill_text import SkillText
from skillbook.domain.wording import content_words

# Inline code comes first, so that nothing inside it ends a clause.
_CODE_OR_BREAK = re.compile(
    r"""`[^`\n]+`|(
        \n (?: [^\S\n] | [#>] | (?:[-*+/;%\u2022]+|\d+[.)]|\[[ xX]\]|`{3,}\w*)(?!\S) )*
      | [.!?:;]+[*_]*(?=[\s"'<)\]]|\\n|$)
      | ["\u201c\u201d\u3002\uff01\uff1f\uff1a] | (?<!\w)'|'(?!\w)
      | \s(?:\#|//|--|\||\u2014)(?=\s|$) | \\n(?![a-z]) | </?[a-z]\w*>|<!--|-->|/\*|\*/ | \*\*
    )""",
    re.VERBOSE,
)
_CODE_BLOCK = re.compile(r"(?ms)^[ \t]*```[^\n]*\n(.*?)^[ \t]*```")
_NEGATIONS = frozenset(("not", "never", "avoid"))
# Fewer words than this turn up by chance, so such a wording must be the whole text.
_FEWEST_WORDS = 3
_OPENING_WORDS = 10
_LONG_TEXT = 5000


class Clauses:
    """A text's content words, and the places among them where a clause starts or ends."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.words: list[str] = []
        self.breaks = {0}
        text, start = f"\n{text.lstrip(chr(0xFEFF))}\n", 0
        for found in _CODE_OR_BREAK.finditer(text):
            if found[1]:
                if clause := text[start : found.start()].strip():
                    self.words += content_words(clause)
                    self.breaks.add(len(self.words))
                start = found.end()

    @property
    def opening(self) -> int:
        """One of the `openings` of any text that contains this one."""
        is_long = len(self.words) >= _OPENING_WORDS
        return _checksum(self.words[: _OPENING_WORDS if is_long else _FEWEST_WORDS])

    def openings(self) -> set[int]:
        """Checksums of the first words of each clause, small enough to cache for every skill."""
        starts = (at for at in self.breaks if not at or len(self.words) - at >= _FEWEST_WORDS)
        lengths = (_FEWEST_WORDS, _OPENING_WORDS)
        return {_checksum(self.words[at : at + length]) for at in starts for length in lengths}

    def contains(self, other: "Clauses") -> bool:
        words, length = self.words, len(other.words)
        if length < _FEWEST_WORDS:
            return bool(length) and words == other.words
        # In a code block, a quotation mark can be the whole correction.
        code = (line for block in _CODE_BLOCK.findall(other.text) for line in block.splitlines())
        return all(line.strip() in self.text for line in code) and any(
            at + length in self.breaks
            and words[at : at + length] == other.words
            and not (at and words[at - 1] in _NEGATIONS)
            for at in self.breaks
        )


class WordingIndex:
    """Wordings by the ID of their skill. None is split into words until a text may contain it."""

    def __init__(self) -> None:
        self._by_opening: dict[int, list[_Wording]] = {}

    def __bool__(self) -> bool:
        return bool(self._by_opening)

    def add(self, skill_id: str, text: str, opening: int | None = None) -> None:
        wording = _Wording(skill_id, text)
        opening = wording.clauses.opening if opening is None else opening
        self._by_opening.setdefault(opening, []).append(wording)

    def may_be_among(self, openings: Iterable[int]) -> bool:
        return not self._by_opening.keys().isdisjoint(openings)

    def found_in(self, texts: Iterable[str]) -> list[str]:
        found = set()
        for text in texts if self else ():
            if len(text) < _LONG_TEXT or self._has_the_words_of_one(text):
                clauses = Clauses(text)
                for opening in self._by_opening.keys() & clauses.openings():
                    wordings = self._by_opening[opening]
                    found |= {w.skill_id for w in wordings if clauses.contains(w.clauses)}
        return sorted(found)

    def _has_the_words_of_one(self, text: str) -> bool:
        """Much quicker than splitting a long file into clauses."""
        vocabulary = " ".join(set(unicodedata.normalize("NFC", text).lower().split()))
        wordings = (wording for some in self._by_opening.values() for wording in some)
        return any(all(stem in vocabulary for stem in wording.stems) for wording in wordings)


class _Wording:
    def __init__(self, skill_id: str, text: str) -> None:
        self.skill_id, self._text = skill_id, text

    @cached_property
    def clauses(self) -> Clauses:
        return Clauses(self._text)

    @cached_property
    def stems(self) -> list[str]:
        """Less its last letter, a long word is spelled the same in every form that counts."""
        words = (word for word in self.clauses.words if word.isalpha())
        return [w[:-1].lower() if w.isascii() else w.lower() for w in words if _is_telling(w)]


def wordings_of(lesson: Lesson, description: str = "") -> list[str]:
    """What a tombstone keeps out. A skill with no body says everything in its description."""
    return list(filter(None, dict.fromkeys((lesson.text or description, lesson.content))))


def texts_in(text: SkillText) -> list[str]:
    """All of a SKILL.md that could hold a lesson: its body, its values and its comments."""
    front = text.source[text.front_start : text.front_end]
    comments = "\n".join(re.findall(r"(?<!\S)#.*", front)) if "#" in front else ""
    values = (value for value in strings_in(text.front) if " " in value or not value.isascii())
    # Triggers are stored with a shell's quoting.
    unquoted = (value.replace("'\"'\"'", "'") for value in values)
    return list(filter(None, (Lesson.from_body(text.body).text, comments, *unquoted)))


def texts_in_file(data: bytes) -> list[str]:
    """Each text that the bytes may be, since a short file seldom shows which encoding it has."""
    if (
        b"\0" not in data
        and b"\x1b" not in data
        and (text := data.decode(errors="ignore")).encode() == data
    ):
        return [text]
    from charset_normalizer import from_bytes

    return [str(match) for match in from_bytes(data)]


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def _is_telling(word: str) -> bool:
    return len(word) > 4 or (len(word) == 1 and not word.isascii())


def _checksum(words: list[str]) -> int:
    return crc32(" ".join(words).encode(errors="replace"))
