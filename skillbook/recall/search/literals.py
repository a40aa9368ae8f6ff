"""Pick out the parts of a query that are worth matching exactly, and find skills that have them."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skillbook.text.words import subject_words

_MAX_NEEDLES = 12
_MAX_CHARACTERS = 300

_TOKEN = re.compile(r"-{0,2}[A-Za-z0-9_](?:[A-Za-z0-9_.:/=@-]*[A-Za-z0-9_])?")
_IDENTIFIER = re.compile(r"^--|\w[_.:=]+\w|[a-z][A-Z]|[A-Za-z]-?\d|\d[A-Za-z]{2}|^[A-Z]{4,}$")
_ERROR_NAME = re.compile(r"[A-Z]\w*(?:Error|Exception|Warning)|E[A-Z]{5,}|[A-Z]+[_-]?\d{3,}|0x\w+")
_FILE_NAME = re.compile(r"[\w./-]+\.(?:[a-z]{1,3}|json|yaml|toml|html|java)")
_QUOTED = re.compile(r"`([^`\n]+)`|\"([^\"\n]+)\"|(?<!\w)'([^'\n]+)'(?!\w)")
_MESSAGE_BREAK = re.compile(r"\n|: ")

Document = tuple[str, ...]
Rows = NDArray[np.intp]

_FILTER_BITS = 1 << 13
_MAX_HITS = 25
_ONLY_WORDS = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256))
_GAP = rb"[\s`'\"*]+"


class LiteralKind(Enum):
    QUERY = "the whole query, which is one identifier or a long phrase"
    DISTINCTIVE = "an error, a message or a long identifier, unlikely to be shared by chance"
    COMMON = "a short identifier or a file name, which unrelated work also mentions"


class QueryLiteral(NamedTuple):
    text: str
    kind: LiteralKind


def literals_in(query: str) -> list[QueryLiteral]:
    kinds: dict[str, LiteralKind] = {}
    for token in _TOKEN.findall(query):
        if _IDENTIFIER.search(token):
            kinds[token] = _kind_of_identifier(token)
            # A traceback writes "sqlite3.OperationalError" where a skill has the last part.
            if _ERROR_NAME.fullmatch(last := token.rpartition(".")[2]):
                kinds[last] = LiteralKind.DISTINCTIVE
    quoted = ["".join(groups) for groups in _QUOTED.findall(query)]
    for phrase in map(_trimmed, quoted):
        if subject_words(phrase):
            kinds.setdefault(
                phrase, LiteralKind.DISTINCTIVE if _is_message(phrase) else LiteralKind.COMMON
            )
    for phrase in map(_trimmed, _MESSAGE_BREAK.split(query)):
        if _is_message(phrase):
            kinds[phrase] = LiteralKind.DISTINCTIVE
    whole = _trimmed(query)
    subject = subject_words(whole)
    if len(subject) >= 3 or (whole in kinds and " " not in whole):
        kinds[whole] = LiteralKind.QUERY
    elif len(subject) == 2 or (subject and " " not in whole):
        kinds[whole] = LiteralKind.DISTINCTIVE
    needles = [
        QueryLiteral(text, kind) for text, kind in kinds.items() if len(text) <= _MAX_CHARACTERS
    ]
    needles.sort(key=lambda needle: (list(LiteralKind).index(needle.kind), " " in needle.text))
    return needles[:_MAX_NEEDLES]


def _kind_of_identifier(token: str) -> LiteralKind:
    # Short capitalised words are mostly products and acronyms, such as JavaScript and README.
    is_name = token.isalpha() and token[0].isupper()
    is_long = len(token) >= (12 if is_name else 8) and not _FILE_NAME.fullmatch(token)
    return (
        LiteralKind.DISTINCTIVE if is_long or _ERROR_NAME.fullmatch(token) else LiteralKind.COMMON
    )


def _is_message(phrase: str) -> bool:
    return len(phrase.split()) >= 3 and len(subject_words(phrase)) >= 2


def _trimmed(phrase: str) -> str:
    return phrase.strip().strip("`\"'").rstrip(".?!:")


class LiteralIndex:
    """Documents, each a few strings. Case, spacing and quotation marks between words are ignored.

    A prompt hook searches once, and for that a scan is cheapest. From the second search on, a Bloom
    filter of each document's words rules out nearly all of them unread.
    """

    def __init__(
        self, documents: Sequence[Document], previous: "LiteralIndex | None" = None
    ) -> None:
        self._documents = documents
        self._has_searched: bool = previous is not None and previous._has_searched
        self._known_filters: dict[Document, bytes] = previous._known_filters if previous else {}
        self._filters: NDArray[np.uint8] | None = None

    def find(self, needles: Sequence[str], order: Rows) -> list[list[int]]:
        """For each needle, the first rows in `order` that hold it, up to 25."""
        if not needles:
            return []
        patterns = [_Pattern(needle) for needle in needles]
        if self._has_searched:
            return [list(islice(self._filtered(each, order), _MAX_HITS)) for each in patterns]
        self._has_searched = True
        hits: list[list[int]] = [[] for _ in patterns]
        for row in order.tolist():
            text = _folded(*self._documents[row])
            for pattern, rows in zip(patterns, hits, strict=True):
                if len(rows) < _MAX_HITS and pattern.is_in(text):
                    rows.append(row)
        return hits

    def _filtered(self, pattern: "_Pattern", order: Rows) -> Iterator[int]:
        filters = self._built_filters()
        for bit in _bits(pattern.folded).tolist():
            order = order[filters[order, bit // 8] & (0x80 >> bit % 8) != 0]
        return (row for row in order.tolist() if pattern.is_in(_folded(*self._documents[row])))

    def _built_filters(self) -> NDArray[np.uint8]:
        if self._filters is None:
            known = self._known_filters
            rows = [known.get(document) or _filter(document) for document in self._documents]
            self._known_filters = dict(zip(self._documents, rows, strict=True))
            self._filters = np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)
        return self._filters


class _Pattern:
    def __init__(self, needle: str) -> None:
        self.folded = _folded(needle)
        parts = [part for part in re.split(_GAP, self.folded) if part] or [self.folded]
        self._longest_part = max(parts, key=len)
        ending = rb"(?![a-z0-9_])" if parts[-1][-1:].isalnum() else b""
        self._expression = re.compile(_GAP.join(map(re.escape, parts)) + ending)

    def is_in(self, text: bytes) -> bool:
        # A look-behind for the word's start would stop `re` from skipping to its first letters.
        return self._longest_part in text and any(
            not (text[match.start() - 1 : match.start()].isalnum() and match[0][:1].isalnum())
            for match in self._expression.finditer(text)
        )


def _folded(*texts: str) -> bytes:
    return "\0".join(texts).encode(errors="replace").lower()


def _bits(folded: bytes) -> NDArray[np.int64]:
    """Two bit positions for each word."""
    hashes = np.fromiter(map(hash, set(folded.translate(_ONLY_WORDS).split())), np.int64)
    return np.concatenate((hashes, hashes >> 16)) % _FILTER_BITS


def _filter(document: Document) -> bytes:
    bits = np.zeros(_FILTER_BITS, np.bool_)
    bits[_bits(_folded(*document))] = True
    return np.packbits(bits).tobytes()
