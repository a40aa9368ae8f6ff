"""Serve MCP over streamable HTTP. Any address but loopback needs a bearer token."""

import hmac
import ipaddress
import os
import socket

import uvicorn
from mcp.server import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from skillbook.errors import InvalidError, SkillbookError

TOKEN_VARIABLE = "SKILLBOOK_TOKEN"
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")


def token_for(host: str) -> str | None:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not (token or _is_loopback(host)):
        raise InvalidError(
            f"--host {host} would let other machines use the book; set {TOKEN_VARIABLE} to a "
            "long random secret for clients to send as a bearer token, or drop --host"
        )
    return token or None


def http_app(server: MCPServer[None], host: str, token: str | None) -> ASGIApp:
    """A web page can reach a local port, so Host and Origin must be this machine's own.

    Elsewhere the server cannot know its public names, and the token keeps pages out instead.
    """
    local = _is_loopback(host)
    names = (*_LOOPBACK_NAMES, _in_url(host)) if local else ()
    hosts = [f"{name}{port}" for name in names for port in ("", ":*")]
    security = TransportSecuritySettings(
        allowed_hosts=hosts,
        allowed_origins=[f"http://{name}" for name in hosts],
        validate_host=local,
    )
    app = server.streamable_http_app(
        stateless_http=True, json_response=True, transport_security=security
    )
    return _requiring_token(token, app) if token else app


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """A listening socket and its URL. Port 0 takes a free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise SkillbookError(
            f"cannot listen on {_in_url(host)}:{port}: {error.strerror}; "
            "choose another --host or --port"
        ) from None
    return listener, f"http://{_in_url(host)}:{listener.getsockname()[1]}/mcp"


def run(app: ASGIApp, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=5
    )
    uvicorn.Server(config).run([listener])


def _requiring_token(token: str, app: ASGIApp) -> ASGIApp:
    refusal = PlainTextResponse(
        f"Send the server's {TOKEN_VARIABLE} in the header `Authorization: Bearer TOKEN`.\n",
        status_code=401,
        headers={"WWW-Authenticate": "Bearer"},
    )

    def bears_token(scope: Scope) -> bool:
        scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
        matches = hmac.compare_digest(given.strip().encode("latin-1"), os.fsencode(token))
        return scheme.lower() == "bearer" and matches

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        allowed = scope["type"] == "lifespan" or bears_token(scope)
        await (app if allowed else refusal)(scope, receive, send)

    return guarded


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
