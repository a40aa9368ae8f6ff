"""The pages of lessons to review: those that wait, those that are new, and those seen once."""

from contextlib import suppress

from starlette.responses import Response

from skillbook.book import Book
from skillbook.curation.review.items import ReviewItem
from skillbook.errors import SkillbookError
from skillbook.web.browsing import story_of
from skillbook.web.request import PageRequest

_ENTRIES_A_PAGE = 20


def show(request: PageRequest) -> Response:
    items, seen_once = request.book.review(), bool(request["unconfirmed"])
    waiting = request.app.note_waiting(items)
    page = request.page_of([i for i in items if bool(i.lapses) == seen_once], _ENTRIES_A_PAGE)
    return request.render(
        "inbox.html",
        page=page,
        unconfirmed=len(items) - waiting,
        old_files={item.id: _files_now(request.book, item) for item in page.items},
    )


def new_lessons(request: PageRequest) -> Response:
    book = request.book
    in_inbox = {item.proposed.id for item in book.review() if item.queued and item.proposed}
    page = request.page_of([s for s in book.unreviewed() if s.id not in in_inbox], _ENTRIES_A_PAGE)
    stories = [story_of(book, skill.id) for skill in page.items]
    return request.render("new.html", page=page, stories=stories)


def _files_now(book: Book, item: ReviewItem) -> dict[str, str]:
    """What the book has in place of a held folder's files."""
    files = {}
    for name in item.files if item.skill else ():
        with suppress(SkillbookError):
            data = book.get_file(item.skill.id if item.skill else "", name, any_state=True)
            files[name] = data.decode(errors="replace")
    return files
