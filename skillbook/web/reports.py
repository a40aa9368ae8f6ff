"""The pages that list runs, sessions, features, statistics and commits."""

from starlette.responses import Response

from skillbook.web.request import PageRequest

_ROWS_A_PAGE = 50
_MOST_COMMITS = 500
_RANKED_SKILLS = 8


def runs(request: PageRequest) -> Response:
    notes, wanted = request.book.runs(), request["q"].strip().casefold()
    found = [
        note
        for note in notes
        if request["outcome"] in ("", note.outcome)
        and (note.results or not request["taught"])
        and wanted in f"{note.key} {note.id} {note.task}".casefold()
    ]
    return request.render(
        "runs.html", page=request.page_of(found, _ROWS_A_PAGE), any_runs=bool(notes)
    )


def sessions(request: PageRequest) -> Response:
    found = request.book.sessions.list()
    return request.render("sessions.html", page=request.page_of(found, _ROWS_A_PAGE))


def features(request: PageRequest) -> Response:
    found = request.book.features.list()
    return request.render("features.html", page=request.page_of(found, _ROWS_A_PAGE))


def stats(request: PageRequest) -> Response:
    return request.render("stats.html", stats=request.book.stats(top=_RANKED_SKILLS))


def log(request: PageRequest) -> Response:
    commits = request.book.log(request["id"] or None, _MOST_COMMITS)
    return request.render(
        "log.html",
        page=request.page_of(commits, _ROWS_A_PAGE),
        skill=request.book.get(request["id"], any_state=True) if request["id"] else None,
        cut=len(commits) == _MOST_COMMITS,
    )
