"""The review page's server and routes, and the one place where errors become pages."""

import os
import secrets
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import parse_qsl

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from skillbook.book import Book
from skillbook.errors import NotFoundError, SkillbookError
from skillbook.web import actions, browsing, editing, inbox, reports
from skillbook.web.guard import AccessGuard
from skillbook.web.request import AppState, PageRequest
from skillbook.web.searching import BackgroundSearch

View = Callable[[PageRequest], Response]

_PAGES: dict[str, View] = {
    "/": inbox.show,
    "/new": inbox.new_lessons,
    "/skills": browsing.skills,
    "/skill": browsing.skill,
    "/file": browsing.file,
    "/tombstones": browsing.tombstones,
    "/edit": editing.editor,
    "/runs": reports.runs,
    "/sessions": reports.sessions,
    "/features": reports.features,
    "/stats": reports.stats,
    "/log": reports.log,
}
_FORMS: dict[str, View] = {"/act": actions.act, "/edit": editing.save}
_LOOPBACK = "127.0.0.1"


def _build_app(book: Book, token: str, port: int) -> Starlette:
    app = AppState(book, BackgroundSearch(book))
    routes = [
        Mount("/static", StaticFiles(packages=[("skillbook.web", "static")])),
        *(Route(path, _endpoint(app, view)) for path, view in _PAGES.items()),
        *(Route(path, _endpoint(app, view), methods=["POST"]) for path, view in _FORMS.items()),
        Route("/{unknown:path}", _endpoint(app, _no_such_page)),
    ]
    return Starlette(routes=routes, middleware=[Middleware(AccessGuard, token, port)])


def _endpoint(app: AppState, view: View) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(http: Request) -> Response:
        posted = http.method == "POST"
        encoded = await http.body() if posted else http.scope["query_string"]
        fields = dict(parse_qsl(encoded.decode(errors="replace"), keep_blank_values=True))
        return await run_in_threadpool(_answer, view, PageRequest(app, http.url.path, fields))

    return endpoint


def _answer(view: View, request: PageRequest) -> Response:
    try:
        return view(request)
    except (SkillbookError, OSError) as error:
        missing = isinstance(error, NotFoundError)
        return request.render("error.html", 404 if missing else 400, missing=missing, error=error)


def _no_such_page(request: PageRequest) -> Response:
    raise NotFoundError("there is no page at this address; choose one from the menu")


class ReviewServer:
    """It listens from the start, so `url` may be opened before `run` is called."""

    def __init__(self, book: Book, port: int = 0) -> None:
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            raise SkillbookError(
                f"cannot listen on port {port}: {os.strerror(error.errno or 0)}; "
                "choose another, or leave out --port"
            ) from None
        port, token = self._socket.getsockname()[1], secrets.token_urlsafe(32)
        self.url = f"http://{_LOOPBACK}:{port}/?token={token}"
        config = uvicorn.Config(
            _build_app(book, token, port),
            log_level="warning",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
        )
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        """Until Ctrl+C or `stop`. Requests that are under way are answered first."""
        with self._socket, suppress(KeyboardInterrupt):
            self._uvicorn.run([self._socket])

    def stop(self) -> None:
        self._uvicorn.should_exit = True
