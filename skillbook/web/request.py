"""The request that a page's function receives, and the state kept between requests."""

import re
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from starlette.responses import HTMLResponse, RedirectResponse, Response

from skillbook.book import Book
from skillbook.curation.review.items import ReviewItem
from skillbook.domain.skill import PERSONAL, PROJECT
from skillbook.errors import SkillbookError
from skillbook.store.locate import existing_personal_book, personal_book
from skillbook.web.searching import BackgroundSearch
from skillbook.web.templating import TEMPLATES, url

_Item = TypeVar("_Item")
_OWN_PAGE = re.compile(r"(/[a-z]*)(\?[^#\s]*)?(#[\w-]*)?", re.ASCII)
_SKILL_ID = re.compile(r"(?<![\w-])\w+-[0-9a-z]{10}(?![\w-])")
_COUNT_LASTS_SECONDS = 20


@dataclass(frozen=True, slots=True)
class Notice:
    """What became of a form, shown on the page that follows it, also after a reload."""

    text: str
    ok: bool = True
    commit: str | None = None
    delta: str | None = None


@dataclass(frozen=True, slots=True)
class Page(Generic[_Item]):
    items: Sequence[_Item]
    number: int
    pages: int
    start: int
    total: int


@dataclass(slots=True)
class AppState:
    book: Book
    search: BackgroundSearch
    notices: dict[str, Notice] = field(default_factory=dict)
    _waiting: tuple[int, float] | None = None

    def waiting(self) -> int:
        """For the menu. Kept for a moment, so that paging does not preview the whole inbox."""
        known = self._waiting
        if known and time.monotonic() < known[1]:
            return known[0]
        try:
            return self.note_waiting(self.book.review())
        except (SkillbookError, OSError):
            return 0  # The page's own call meets the same fault, and reports it.

    def note_waiting(self, items: Sequence[ReviewItem]) -> int:
        """A lesson that waits for a second session needs no decision, and is not counted."""
        count = sum(not item.lapses for item in items)
        self._waiting = count, time.monotonic() + _COUNT_LASTS_SECONDS
        return count

    def left_out(self) -> list[str]:
        """The layers that agents should get, but that cannot be read."""
        try:
            read = self.book.layers
            included = self.book.include(dry_run=True).books if PROJECT in read else ()
        except (SkillbookError, OSError):
            return []
        wanted = [PERSONAL] * bool(existing_personal_book()) + [book.name for book in included]
        return [name for name in wanted if name not in read]

    def changed(self) -> None:
        self._waiting = None

    def forget_notices_of(self, delta: str) -> None:
        self.notices = {key: n for key, n in list(self.notices.items()) if n.delta != delta}


@dataclass(frozen=True, slots=True)
class PageRequest:
    app: AppState
    path: str
    fields: Mapping[str, str]
    """The query of a GET, or the form of a POST."""

    @property
    def book(self) -> Book:
        return self.app.book

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    def page_of(self, items: Sequence[_Item], size: int, key: str = "page") -> Page[_Item]:
        """A page past the end is the last one, as when its only entry has just been approved."""
        pages = max(-(-len(items) // size), 1)
        asked = int(self[key]) if re.fullmatch("[0-9]{1,9}", self[key]) else 1
        number = min(max(asked, 1), pages)
        start = (number - 1) * size
        return Page(items[start : start + size], number, pages, start, len(items))

    def render(self, template: str, http_status: int = 200, /, **context: Any) -> Response:
        query = {key: text for key, text in self.fields.items() if key not in ("token", "notice")}
        shared = {
            "book_name": self.book.path.name.replace(".skillbook", self.book.path.parent.name),
            "path": self.path,
            "query": query,
            "here": url(self.path, query),
            "waiting": self.app.waiting(),
            "left_out": self.app.left_out(),
            "can_move": personal_book() not in (None, self.book.path),
            "with_names": self.with_names,
            "notice": self.app.notices.get(self["notice"]),
        }
        return HTMLResponse(TEMPLATES.get_template(template).render(shared | context), http_status)

    def with_names(self, message: str) -> str:
        """A message of the book's, with each skill's name in place of its ID."""

        def name(found: re.Match[str]) -> str:
            try:
                return self.book.get(found[0], any_state=True).name
            except (SkillbookError, OSError):
                return found[0]

        return _SKILL_ID.sub(name, message)

    @property
    def back(self) -> str:
        """Where the form came from, and never another site."""
        return self["back"] if _OWN_PAGE.fullmatch(self["back"]) else "/"

    def go_back(self, notice: Notice) -> Response:
        self.app.changed()
        self.app.notices[key := secrets.token_hex(4)] = notice
        page, mark, anchor = self.back.partition("#")
        return RedirectResponse(
            f"{page}{'&' if '?' in page else '?'}notice={key}{mark}{anchor}", 303
        )
