"""The note that a purge leaves, by which the gate and other clones know the text again.

It holds a salted scrypt hash, so each guess takes 64 MB and a good part of a second. That goes for
us too, and the note's other fields say which few passages of a file are worth the test.
"""

import hashlib
import json
import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import islice

from skillbook.store.layout import Layout
from skillbook.store.purging.files import notes_folder, strings_in
from skillbook.store.purging.spellings import Spellings
from skillbook.text.words import one_line

_CHARACTERS_BEFORE = 4
_SHORTEST_RARE_WORD = 12
_MOST_LOOKALIKES = 20
_OWN_ID = re.compile(r"[a-z]{3}-[0-9a-z]{10}|rec-[0-9a-z]{14}")


@dataclass(frozen=True, slots=True)
class PurgeNote:
    salt: str
    scrypt: str
    length: int
    shape: tuple[bool, bool, int, int]
    """Whether it has letters and digits, and how many spaces and other characters."""
    places: tuple[tuple[str, str], ...]
    """The few characters that stood before and after it. The book still shows them."""
    skills: tuple[str, ...]
    history: bool

    @classmethod
    def of(
        cls, text: str, found_in: Iterable[str], skills: Iterable[str], *, history: bool
    ) -> "PurgeNote":
        spellings, salt, text = Spellings(text), os.urandom(16).hex(), one_line(text)
        places = set()
        for passage in map(_padded, found_in):
            parts = spellings.pattern.split(passage)
            places |= {
                (parts[n][-_CHARACTERS_BEFORE:], parts[n + 1][:1]) for n in range(len(parts) - 1)
            }
        digest, ids = _scrypt(text.lower(), salt), tuple(sorted(skills))
        return cls(salt, digest, len(text), _shape(text), tuple(sorted(places)), ids, history)

    def to_json(self) -> bytes:
        return (json.dumps(asdict(self)) + "\n").encode()

    def is_about(self, text: str) -> bool:
        return _scrypt(one_line(text).lower(), self.salt) == self.scrypt

    def find_in(self, texts: Iterable[str]) -> str | None:
        """The purged text, if it stands where it stood before, or as a word of its own."""
        passages = list(dict.fromkeys(_padded(text) for text in texts if len(text) >= self.length))
        window = f"(.{{{self.length}}})"
        in_place = (f"(?<={re.escape(b)})(?={window}{re.escape(a)})" for b, a in self.places)
        candidates = list(self._candidates(in_place, passages))
        letters, digits, spaces, others = self.shape
        if not spaces and (digits or others or not letters or self.length >= _SHORTEST_RARE_WORD):
            as_word = self._candidates([rf"(?<![^\W_])(?={window}(?![^\W_]))"], passages)
            candidates += islice(as_word, _MOST_LOOKALIKES)
        return next(filter(self.is_about, candidates), None)

    def _candidates(self, patterns: Iterable[str], passages: list[str]) -> Iterator[str]:
        everything = "\n".join(passages)
        found = (text for pattern in patterns for text in re.findall(pattern, everything))
        for text in dict.fromkeys(found):
            if _shape(text) == self.shape and not _OWN_ID.fullmatch(text):
                yield text


def parse_notes(files: Mapping[str, bytes]) -> list[PurgeNote]:
    notes = []
    for path, data in files.items():
        from pydantic import TypeAdapter, ValidationError  # Most books have no note.

        try:
            notes.append(TypeAdapter(PurgeNote).validate_json(data))
        except ValidationError:
            logging.getLogger("skillbook").warning(
                "%s is not the note of a purge; restore it from git history, or delete it", path
            )
    return notes


def read_notes(layout: Layout) -> list[PurgeNote]:
    return parse_notes({p: layout.read(p) or b"" for p in layout.files_in(notes_folder(layout))})


def holds_purged_text(layout: Layout, *texts: object) -> bool:
    """Each of `texts` is a string, or bundled files by name."""
    return any(note.find_in(strings_in(list(texts))) for note in read_notes(layout))


def _padded(text: str) -> str:
    return f" {one_line(text)} "


def _shape(text: str) -> tuple[bool, bool, int, int]:
    others = sum(not (character.isalnum() or character == " ") for character in text)
    return any(map(str.isalpha, text)), any(map(str.isdigit, text)), text.count(" "), others


@lru_cache(maxsize=1024)
def _scrypt(text: str, salt: str) -> str:
    secret = text.encode(errors="replace")
    return hashlib.scrypt(
        secret, salt=salt.encode(), n=2**16, r=8, p=2, maxmem=2**27, dklen=16
    ).hex()
