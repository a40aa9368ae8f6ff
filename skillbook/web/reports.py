"""The pages that list runs, sessions, features, statistics and commits."""

from datetime import datetime
from heapq import merge

from starlette.responses import Response

from skillbook.book import Book
from skillbook.domain.skill import PERSONAL
from skillbook.store.history import LogEntry
from skillbook.web.request import PageRequest
from skillbook.web.searching import Words

_ROWS_A_PAGE = 50
_MOST_COMMITS = 500
_RANKED_SKILLS = 8


def runs(request: PageRequest) -> Response:
    notes, words = request.book.runs(), Words(request["q"])
    found = [
        note
        for note in notes
        if request["outcome"] in ("", note.outcome)
        and (not request["taught"] or request["taught"] in map(_effect, note.results))
        and words.are_in(note.key, note.id, note.task, *(led["name"] for led in note.results))
    ]
    return request.render(
        "runs.html", page=request.page_of(found, _ROWS_A_PAGE), any_runs=bool(notes)
    )


def _effect(result: dict[str, str]) -> str:
    """As the filter names it, where `1` is a change. An approved proposal has become one."""
    approved = (result["outcome"], result["state"]) == ("held", "live")
    return "1" if result["outcome"] == "applied" or approved else result["outcome"]


def sessions(request: PageRequest) -> Response:
    page = request.page_of(request.book.sessions.list(), _ROWS_A_PAGE)
    return request.render("sessions.html", page=page, features=request.book.features.list())


def features(request: PageRequest) -> Response:
    found = request.book.features.list(session=request["session"] or None)
    return request.render("features.html", page=request.page_of(found, _ROWS_A_PAGE))


def stats(request: PageRequest) -> Response:
    figures = request.book.stats(top=_RANKED_SKILLS)
    disputed = sum(item.op == "dispute" for item in request.book.review())
    return request.render("stats.html", stats=figures, disputed=disputed)


def log(request: PageRequest) -> Response:
    book, ref = request.book, request["id"] or None
    own, folder = book.log(ref, _MOST_COMMITS), book.layers.get(PERSONAL, book.path)
    personal = [] if ref or folder == book.path else Book.open(folder).log(None, _MOST_COMMITS)
    both = merge(own, personal, key=lambda entry: datetime.fromisoformat(entry.at), reverse=True)
    commits = list(both)[:_MOST_COMMITS]
    # A commit gives only a name, which a skill may share with the tombstone of a change to it.
    skills = sorted(request.book.list(state="all"), key=lambda skill: skill.state == "live")
    return request.render(
        "log.html",
        skills={name: skill for skill in skills for name in (skill.name, skill.id)},
        deltas={entry.delta: entry for entry in commits if entry.delta},
        undone=_undone(own) | _undone(personal),
        personal={entry.commit for entry in personal},
        first={
            log[-1].commit for log in (own, personal) if 0 < len(log) < _MOST_COMMITS and not ref
        },
        page=request.page_of(commits, _ROWS_A_PAGE),
        skill=request.book.get(request["id"], any_state=True) if request["id"] else None,
        cut=len(commits) == _MOST_COMMITS,
    )


def _undone(newest_first: list[LogEntry]) -> set[str]:
    """Only an undo names a delta in its subject, and it may have been undone in turn."""
    undone: set[str] = set()
    for entry in newest_first:
        if entry.delta not in undone:
            undone.update(word for word in entry.subject.split() if word.startswith("dlt-"))
    return undone
