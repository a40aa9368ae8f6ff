"""Search for the review page: skills by name and meaning, and anything by its words."""

import re
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from typing import NamedTuple

from markupsafe import Markup

from skillbook.book import Book
from skillbook.domain.skill import Skill
from skillbook.web.excerpts import excerpt

_MOST_BY_MEANING = 50
_WAIT_SECONDS = 5
_ENDINGS = "(?:ation|ion|e?ment|ing|ure|er|e)s?|ie[sd]|ed|s|y"


class SearchAnswer(NamedTuple):
    skills: list[Skill]
    partial: bool = False
    """The search by meaning has not answered yet."""


class Words:
    """A query's words, which a text may have in any order and with other endings."""

    def __init__(self, query: str) -> None:
        self._patterns = [_pattern_for(word) for word in query.lower().split()]

    def are_in(self, *texts: str) -> bool:
        text = " ".join(texts)
        return all(pattern.search(text) for pattern in self._patterns)

    def first_in(self, text: str) -> tuple[int, int] | None:
        longest_first = sorted(self._patterns, key=lambda pattern: -len(pattern.pattern))
        matches = (pattern.search(text) for pattern in longest_first)
        return next((match.span() for match in matches if match), None)


def _pattern_for(word: str) -> re.Pattern[str]:
    # The search's own stems are for scoring: they keep "paying" and "payment" apart.
    root = re.sub(rf"(?<=[a-z]{{3}})(?:{_ENDINGS})$", "", word)
    if not (root.isascii() and root.isalpha() and root[2:]):
        return re.compile(re.escape(word), re.IGNORECASE)
    root = re.sub(r"(?<=..)(.)\1$", r"\1", root)
    forms = rf"(?<![a-z]){root}{root[-1]}?(?:{_ENDINGS})?(?![a-z])"
    return re.compile(f"{forms}|{re.escape(word)}", re.IGNORECASE)


def texts_of(skill: Skill) -> tuple[str, ...]:
    return skill.description, skill.body, skill.name, skill.id, skill.trigger_line, *skill.tags


def containing_words(query: str, skills: list[Skill]) -> list[Skill]:
    """First those that have the words in their name or description."""
    words = Words(query)
    found = (skill for skill in skills if words.are_in(*texts_of(skill)))
    return sorted(found, key=lambda skill: not words.are_in(skill.name, skill.description))


def why_found(query: str, texts: Iterable[str]) -> Markup | None:
    """An excerpt with one of the words, if the texts have them all."""
    words, texts = Words(query), list(texts)
    for text in texts if words.are_in(*texts) else ():
        if span := words.first_in(text := " ".join(text.split())):
            return excerpt(text, *span)
    return None


def is_running() -> bool:
    return any(thread.name == __name__ for thread in threading.enumerate())


class BackgroundSearch:
    """A large book's first search embeds every skill. That goes on behind the page."""

    def __init__(self, book: Book) -> None:
        self._book = book
        self._slow_search: Future[list[Skill]] | None = None

    def among(
        self, skills: list[Skill], query: str, section: str | None, tag: str | None
    ) -> SearchAnswer:
        """An ID or a name first, then what an agent's search finds, then the rest."""
        wanted, allowed = query.casefold(), {skill.path for skill in skills}
        named = [s for s in skills if wanted in (s.id.casefold(), s.name.casefold())]
        ranked = self._by_meaning(query, section, tag)
        found = [*named, *(ranked or ()), *containing_words(query, skills)]
        unique = {skill.path: skill for skill in found if skill.path in allowed}
        return SearchAnswer(list(unique.values()), partial=ranked is None)

    def _by_meaning(self, query: str, section: str | None, tag: str | None) -> list[Skill] | None:
        if self._slow_search and not self._slow_search.done():
            return None
        answer: Future[list[Skill]] = Future()

        def search() -> None:
            try:
                found = self._book.search(query, _MOST_BY_MEANING, section=section, tag=tag)
                answer.set_result(found)
            except Exception as error:
                answer.set_exception(error)

        # Not an executor's thread, which Ctrl+C would have to wait for.
        threading.Thread(target=search, name=__name__, daemon=True).start()
        try:
            return answer.result(_WAIT_SECONDS)
        except TimeoutError:
            self._slow_search = answer
            return None
