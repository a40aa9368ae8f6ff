"""The commands that start a server: `serve` for agents over MCP, and `ui` for the review page."""

import json
import os
import sys
import threading
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Annotated

import typer

from skillbook.cli.common import (
    AgentOption,
    BookOption,
    JsonOption,
    NamespaceOption,
    open_book,
    open_layers,
    say,
    say_json,
    warn,
)
from skillbook.errors import InvalidError, SkillbookError

if TYPE_CHECKING:
    from skillbook.server.app import BookServer


_HOST, _PORT = "127.0.0.1", 8765


def serve(
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Offer only the tools that read the book.")
    ] = False,
    http: Annotated[
        bool, typer.Option("--http", help="Serve over streamable HTTP instead of stdio.")
    ] = False,
    host: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help=f"Listen on this address instead of {_HOST}. Set SKILLBOOK_TOKEN if other "
            "machines can reach it.",
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65535, help=f"Listen on this port instead of {_PORT}. 0 picks a free port."
        ),
    ] = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="With --http, print the URL as JSON.")
    ] = False,
) -> None:
    """Serve the book to an agent over MCP."""
    if not http and (host is not None or port is not None):
        raise typer.BadParameter("--host and --port need --http")

    from skillbook.server.app import BookServer
    from skillbook.tools.toolbox import DEFAULT_AGENT

    name = (agent or "").strip() or DEFAULT_AGENT
    opened = cache(lambda: open_layers(book, name, namespace))
    try:
        opened()
    except (SkillbookError, OSError) as error:
        if http:
            raise
        # Hosts start the server in every folder and hide its stderr, so each tool says it too.
        warn(f"warning: {error}")
    server = BookServer(opened, read_only=read_only)
    with suppress(KeyboardInterrupt):
        if http:
            _over_http(server, host or _HOST, _PORT if port is None else port, as_json)
            return
        if sys.stdin.isatty():
            warn("Waiting for an MCP client on stdin. `skillbook install` sets one up.")
        server.run()


def _over_http(server: "BookServer", host: str, port: int, as_json: bool) -> None:
    from skillbook.server import http

    host = host.strip("[]")
    app = http.http_app(server, host, http.token_for(host))
    listener, url = http.listen(host, port)
    if as_json:
        say_json({"url": url})
    else:
        warn(f"Serving MCP at {url} (Ctrl-C stops it)")
    http.run(app, listener)


def ui(
    port: Annotated[
        int,
        typer.Option(
            min=0,
            max=65535,
            show_default=False,
            help="Listen on this port instead of any free one.",
        ),
    ] = 0,
    open_browser: Annotated[
        bool,
        typer.Option(
            "--open/--no-open", help="Open the page in your browser when run from a terminal."
        ),
    ] = True,
    book: BookOption = None,
    agent: AgentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Review and browse the book in your browser."""
    import webbrowser

    from skillbook.web import searching
    from skillbook.web.app import ReviewServer

    if agent:
        raise InvalidError(
            "the review page acts with a person's rights; leave out --agent and SKILLBOOK_AGENT"
        )
    server = ReviewServer(open_book(book), port)
    # One line, so that a program can read it while the server runs.
    say(json.dumps({"url": server.url}) if as_json else server.url)
    warn("Whoever has this link can change the book. Ctrl+C stops the page.")
    if open_browser and sys.stdout.isatty() and not as_json:
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    server.run()
    if searching.is_running():
        # onnxruntime aborts the process if Python shuts down around it. Only a cache is at stake.
        os._exit(0)
