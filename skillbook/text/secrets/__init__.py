"""Find and redact credentials."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from skillbook.text.secrets.commands import in_commands
from skillbook.text.secrets.formats import in_known_formats
from skillbook.text.secrets.names import beside_names
from skillbook.text.secrets.sentences import in_sentences
from skillbook.text.secrets.values import Certainty, Span

PLACEHOLDER = "[REDACTED]"

_WORD = re.compile(rb"[A-Za-z0-9\x80-\xff]+")


@dataclass(frozen=True, slots=True)
class Secret:
    """Where a secret is. Its value is left out, so that no message can repeat it."""

    kind: str
    line: int


def find_secrets(text: str) -> list[Secret]:
    """The secrets that are likely enough to block a lesson, in order."""
    data = _encoded(text)
    return _located(data, _spans(data))


def find_secrets_in_file(data: bytes) -> list[Secret]:
    """The same for a file, which may be UTF-16 or no text at all."""
    if b"\0" not in data:
        return find_secrets(data.decode(errors="replace"))
    from charset_normalizer import from_bytes

    if text := from_bytes(data).best():
        return find_secrets(str(text))
    # Compressed bytes spell `pw=` now and then, so only a key's own format counts here.
    return _located(data, in_known_formats(data.replace(b"\0", b" ")))


def redact(text: str) -> str:
    """Replace every secret, and every value that may be one, with `PLACEHOLDER`."""
    return Redactor().redact(text)


class Redactor:
    """Redacts texts that belong together. Read them all first: a secret that one of them gives
    away is then also taken out of the others, where nothing may mark it."""

    def __init__(self) -> None:
        self._found: dict[str, list[Span]] = {}
        self._values: set[bytes] = set()
        # By the end of a value's longest word: how far the value reaches to each side of that.
        # One look-up a word keeps the search linear, however many values there are.
        self._reaches: dict[bytes, set[tuple[int, int]]] = {}

    def read(self, text: str, before: str = "", after: str = "") -> bool:
        """Note a text's secrets, as if it stood between the two others. True if it has any."""
        if before or text not in self._found:
            data, offset = _encoded(text), len(_encoded(before))
            found = self._found.setdefault(text, [])
            for span in _spans(_encoded(before + text + after)):
                start, end = max(span.start - offset, 0), min(span.end - offset, len(data))
                if start < end:
                    found.append(span._replace(start=start, end=end))
                    if span.certainty == Certainty.LIKELY:
                        self._remember(data[start:end])
        return bool(self._found[text])

    def redact(self, text: str) -> str:
        self.read(text)
        data, kept, position = _encoded(text), [], 0
        for span in _merged([*self._found[text], *self._repeats(data)]):
            kept.append(data[position : span.start])
            position = span.end
        if not kept:
            return text
        return PLACEHOLDER.encode().join([*kept, data[position:]]).decode("utf-8", "surrogatepass")

    def _remember(self, value: bytes) -> None:
        longest = max(_WORD.finditer(value), key=lambda word: len(word[0]), default=None)
        if longest and 6 <= len(value) <= 2000:
            self._values.add(value)
            reach = (longest.end(), len(value) - longest.end())
            self._reaches.setdefault(longest[0][-4:], set()).add(reach)

    def _repeats(self, data: bytes) -> Iterator[Span]:
        for word in _WORD.finditer(data) if self._values else ():
            for back, ahead in self._reaches.get(word[0][-4:], ()):
                start, end = word.end() - back, word.end() + ahead
                if start >= 0 and data[start:end] in self._values:
                    yield Span(start, end, "repeat", Certainty.LIKELY)


def _located(data: bytes, spans: Iterable[Span]) -> list[Secret]:
    likely = _merged(span for span in spans if span.certainty == Certainty.LIKELY)
    breaks = [match.start() for match in re.finditer(b"\n", data)] if likely else []
    return [Secret(span.kind, bisect_left(breaks, span.start) + 1) for span in likely]


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")  # JSON can hold half a surrogate pair


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged


def _spans(data: bytes) -> list[Span]:
    # JSON escapes glue a letter to the start of a key. Each stand-in keeps the offsets.
    data = data.replace(b"\\n", b" \n").replace(b"\\r", b"  ").replace(b"\\t", b"  ")
    data = data.replace(b"\0", b" ").replace(b"\xef\xbb\xbf", b"   ")
    lowered = data.lower()
    spans = [
        *in_known_formats(data),
        *beside_names(data, lowered),
        *in_commands(data, lowered),
        *in_sentences(data, lowered),
    ]
    return [span for span in spans if span.certainty]
