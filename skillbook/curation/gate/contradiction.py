"""Spot a lesson that says the opposite of another in nearly the same words.

Each lesson is reduced to claims: a subject, and a stance on it, such as a negation or an amount.
A dictionary then finds opposed stances on one subject without comparing pairs.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from skillbook.domain.wording import content_words
from skillbook.text.words import STOP_WORDS, singular

_OPPOSITE_PAIRS = """
    after:before disable:enable disabled:enabled off:on false:true outside:inside exclude:include
    deny:allow forbid:allow reject:accept lower:raise decrease:increase private:public last:first
    optional:required unsafe:safe insufficient:sufficient invalid:valid unnecessary:necessary
    descending:ascending below:above
"""
_OPPOSITES = {pair.split(":")[0]: pair.split(":")[1] for pair in _OPPOSITE_PAIRS.split()}
_IGNORED = (STOP_WORDS | {"longer", "immer", "siempre", "всегда", "никогда", "要"}) - {"before"}
_NUMBER = re.compile(r"[-+$\u20ac\u00a3]?\d[\d.,]*")
_SETTING = re.compile(r"((?:(?!id=)[^=])+)=(true|false|\d[\d.]*)", re.IGNORECASE)
_CLAUSE_END = re.compile(
    r"[.,;:!?]\s+|\n\s*\n|\s(?=(?:because|since|so|even|although|though)\s)", re.IGNORECASE
)
_VERB_ENDING = re.compile(r"(?<=[a-z]{3})(?:(?<=([a-z]))\1?ing|e)$")

# A word in lower case and its number. A product's name has a capital, and its number is a version.
_LABEL = re.compile(
    r"(?:^([A-Z][a-z]+)|\b([a-z]+))(?: #?|[-_]|(?<=id)=)?(\d+)\b(?![.,]\d) ?(\w*%?)"
)
_BEFORE_VERSION = re.compile(
    r"(?i)\b(?:uses?|prefer|on|with|to|as|is|pin|target|requires?|needs?) $"
)

_MAX_CHARACTERS = 1000
_MAX_CLAUSES = 8
_MIN_SUBJECT_WORDS = 2

_LOOKUPS_BEFORE_FULL_INDEX = 16


def _words(text: str) -> frozenset[str]:
    return frozenset(content_words(text))


NEGATIONS = _words("""
    not no never avoid stop without unless except nicht nie niemals kein keine keinen nunca jamás
    не нельзя 不 别 勿
""")
CONDITIONS = _words("if when whenever unless while after before once in on for to with")
_PIVOTS = _words("instead rather before after then not")
# These mark a number as an amount. Any other number names something, as in "service 12".
_BEFORE_AMOUNT = _words("is are be than under over above below within exceeds least most port")
_AFTER_AMOUNT = _words("""
    % percent ms s sec seconds m min minutes h hours d days weeks months years times retries
    attempts per bytes kb KB mb MB gb GB px rows items characters tokens threads workers connections
    requests requests/second
""")


class _Claim(NamedTuple):
    subject: Hashable
    stance: Hashable
    rival_subject: Hashable
    """The subject under which a claim that could oppose this one is filed."""


class _WordsAroundPivot(NamedTuple):
    """The words on each side of a word such as "before" or "instead"."""

    left: frozenset[str]
    right: frozenset[str]


def _are_opposed(one: Hashable, other: Hashable) -> bool:
    if isinstance(one, _WordsAroundPivot) and isinstance(other, _WordsAroundPivot):
        # Words that cross one way are a moved phrase; words that cross both ways are a reversal.
        return bool((one.left - other.left) & other.right and (other.left - one.left) & one.right)
    return one != other


@lru_cache(maxsize=2048)
def _claims_of(text: str) -> tuple[_Claim, ...]:
    """Claims for the text up to the end of each clause, since a correction adds its own reasons."""
    clauses = clauses_of(text)
    is_complete = len(text) <= _MAX_CHARACTERS and len(clauses) <= _MAX_CLAUSES
    claims: list[_Claim] = []
    words: list[str] = []
    for number, clause in enumerate(clauses[:_MAX_CLAUSES], 1):
        words += clause
        is_whole = is_complete and number == len(clauses)
        if is_whole or clause[0] not in CONDITIONS:
            claims += _claims_up_to(words, is_whole=is_whole)
    return tuple(claims)


def _claims_up_to(words: list[str], *, is_whole: bool) -> Iterator[_Claim]:
    subject, amounts, is_negated = _parse(words)
    if len(subject) < _MIN_SUBJECT_WORDS:
        return
    yield _Claim(("polarity", subject, amounts), is_negated, ("polarity", subject, amounts))
    if amounts and not is_negated:
        # If both texts go on, they may name different cases for their amounts.
        opening, whole = ("opening", subject), ("whole", subject)
        yield _Claim(opening, amounts, whole)
        if is_whole:
            yield _Claim(whole, amounts, opening)
    pivot = next((at for at, word in enumerate(words) if at and word in _PIVOTS), 0)
    if pivot and is_whole:
        order = ("order", words[pivot], tuple(sorted(subject)), amounts, is_negated)
        sides = (frozenset(_parse(side)[0]) for side in (words[:pivot], words[pivot:]))
        yield _Claim(order, _WordsAroundPivot(*sides), order)


def _parse(words: list[str]) -> tuple[tuple[str, ...], tuple[str, ...], bool]:
    """What the words are about, the amounts that they give, and whether they are negated."""
    subject: list[str] = []
    amounts: list[str] = []
    is_negated = False
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        is_negated ^= word in NEGATIONS or word in _OPPOSITES
        if setting := _SETTING.fullmatch(word):
            subject.append(setting[1])
            amounts.append(setting[2].lower())
        elif _NUMBER.fullmatch(word) and (before in _BEFORE_AMOUNT or after in _AFTER_AMOUNT):
            amounts.append(word)
        elif word not in NEGATIONS and (word := _OPPOSITES.get(word, word)) not in _IGNORED:
            subject.append(_VERB_ENDING.sub("", word))
    return tuple(subject), tuple(amounts), is_negated


def name_different_things(one: str, other: str) -> bool:
    """As "service 12" and "service 13" do, however alike the rest is."""
    ours, theirs = _labels(one), _labels(other)
    return any(ours[word].isdisjoint(theirs[word]) for word in ours.keys() & theirs.keys())


@lru_cache(maxsize=2048)
def _labels(text: str) -> dict[str, set[str]]:
    labels: dict[str, set[str]] = {}
    for found in _LABEL.finditer(text[:_MAX_CHARACTERS]):
        word, number, after = (found[1] or found[2]).lower(), found[3], found[4]
        is_amount = word in STOP_WORDS | _BEFORE_AMOUNT or singular(after) in _AFTER_AMOUNT
        if not (is_amount or _BEFORE_VERSION.search(text, 0, found.start())):
            labels.setdefault(word, set()).add(number)
    return labels


def clauses_of(text: str) -> list[list[str]]:
    parts = _CLAUSE_END.split(text[:_MAX_CHARACTERS], maxsplit=_MAX_CLAUSES)
    return [words for part in parts if (words := content_words(part))]


def _fragments_of(text: str) -> list[str]:
    """Runs of letters that any text with the same opening subject must have."""
    first_clause = next(iter(clauses_of(text)), [])
    plain = [word for word in first_clause if word not in {*_OPPOSITES, *_OPPOSITES.values()}]
    stems = [word.lower() for word in _parse(plain)[0] if word.isascii() and word.isalpha()]
    return [stem[:-1] for stem in stems]


class ClaimIndex:
    """The claims of the live skills. A skill is only parsed once a text might concern it."""

    def __init__(self, live: Mapping[str, str]) -> None:
        self._unread = dict(live)
        self._read: dict[str, str] = {}
        self._ids: defaultdict[Hashable, dict[Hashable, dict[str, None]]] = defaultdict(dict)
        self._lookups = 0

    def add(self, skill_id: str, text: str) -> None:
        self.remove(skill_id)
        self._unread[skill_id] = text

    def remove(self, skill_id: str) -> None:
        self._unread.pop(skill_id, None)
        for claim in _claims_of(self._read.pop(skill_id, "")):
            self._ids[claim.subject][claim.stance].pop(skill_id, None)

    def opposed_to(self, text: str, *, ignoring: str | None) -> str | None:
        self._read_those_like(text)
        for claim in _claims_of(text):
            for stance, ids in self._ids.get(claim.rival_subject, {}).items():
                if _are_opposed(claim.stance, stance):
                    for skill_id in ids:
                        if skill_id != ignoring:
                            return skill_id
        return None

    def _read_those_like(self, text: str) -> None:
        self._lookups += 1
        fragments = _fragments_of(text) if self._lookups < _LOOKUPS_BEFORE_FULL_INDEX else []
        unread, self._unread = self._unread, {}
        for skill_id, other in unread.items():
            if not all(map(other[:_MAX_CHARACTERS].lower().__contains__, fragments)):
                self._unread[skill_id] = other
                continue
            self._read[skill_id] = other
            for claim in _claims_of(other):
                self._ids[claim.subject].setdefault(claim.stance, {})[skill_id] = None
