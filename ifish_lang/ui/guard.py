"""Decides who may ask the server, and what a browser may do with its answers."""

from __future__ import annotations

import re
import secrets

from aiohttp import web

# Any port will do, for a tunnel's sake.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}
STATIC = "/static/"


def require_the_user(request: web.Request, token: str) -> None:
    """Refuses others' requests. The token is in no cookie, which a browser would send to every local server."""
    host = request.headers.get("Host", "").lower()
    if not _LOOPBACK.fullmatch(host):
        raise web.HTTPForbidden(text="This page answers only as 127.0.0.1 or localhost.")
    if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        raise web.HTTPForbidden(text="Other sites may not ask this page.")
    given = request.headers.get("Authorization", "").removeprefix("Bearer ") or request.query.get("token", "")
    is_ours = given.isascii() and secrets.compare_digest(given, token)
    if not (is_ours or request.path.startswith(STATIC)):
        raise web.HTTPUnauthorized(
            text="This page needs its token. Open the whole address that `ifish serve` printed.",
            headers={"WWW-Authenticate": "Bearer"},
        )


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
