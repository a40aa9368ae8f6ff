"""Search skills for the review page, by name, by meaning and by exact words."""

import threading
from concurrent.futures import Future
from typing import NamedTuple

from skillbook.book import Book
from skillbook.domain.skill import Skill

_MOST_BY_MEANING = 50
_WAIT_SECONDS = 5


class SearchAnswer(NamedTuple):
    skills: list[Skill]
    partial: bool = False
    """The search by meaning has not answered yet."""


def containing_words(query: str, skills: list[Skill]) -> list[Skill]:
    words = query.casefold().split()
    texts = (" ".join((s.id, s.name, s.description, s.body, *s.tags)).casefold() for s in skills)
    return [s for s, text in zip(skills, texts, strict=True) if all(w in text for w in words)]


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
