"""Refuse requests from other sites or machines, and those without the launch token."""

import re
import secrets

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp

# Any port, so that an SSH tunnel works. It is the name that DNS rebinding cannot fake.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Under no-referrer a browser would send `Origin: null` with our own forms.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


class AccessGuard(BaseHTTPMiddleware):
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        super().__init__(app)
        self._token = token
        # Cookies ignore ports, so two books' pages would otherwise sign each other out.
        self._cookie = f"skillbook-{port}"

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        if refusal := self._refusal(request):
            response: Response = PlainTextResponse(f"skillbook: {refusal}\n", 403)
        else:
            response = await call_next(request)
            if "token" in request.query_params:
                response.set_cookie(self._cookie, self._token, httponly=True, samesite="strict")
        response.headers.update(_HEADERS)
        response.headers["Cache-Control"] = "no-cache" if "etag" in response.headers else "no-store"
        return response

    def _refusal(self, request: Request) -> str | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not _OWN_HOST.fullmatch(host):
            return "this page answers only as 127.0.0.1 or localhost."
        if origin != f"http://{host}" and (origin or request.method not in ("GET", "HEAD")):
            return "this request did not come from the review page itself."
        given = request.query_params.get("token", request.cookies.get(self._cookie, ""))
        if not secrets.compare_digest(given.encode(), self._token.encode()):
            return "this page needs its launch token. Open the link that `skillbook ui` printed."
        return None
