"""Recognises a login page that has come in place of the page that was asked for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from urllib.parse import parse_qsl, urlsplit

from ...content.forms.logins import is_login_page
from ...content.html import visible_text
from ...content.response import Response
from ...core.errors import Failure
from ...core.values import brief

_LOGIN_WORDS = re.compile(
    r"(?i)(?<![a-z])(log[-_]?[io]n|sign[-_]?[io]n|sso|authorize|anmelden|connexion)(?![a-z])"
)
_SHORT_PAGE = 400  # A page with a password field and fewer characters than these has nothing else to offer.


def check_for_login(replies: Sequence[Response], has_logged_in: bool) -> None:
    """Raises Failure if the first of these replies has led to a login."""
    asked = replies[0].url
    page = replies[-1]
    if not was_sent_to_login(asked, page):
        return
    seen = f"{brief(asked, 200)} was redirected to a login, {brief(page.url, 200)}"
    if has_logged_in:
        raise Failure(
            f"{seen}, although the login was sent; check --user, and that this user may see the page"
        )
    raise Failure(f"{seen}. {how_to_log_in(page)}")


def how_to_log_in(page: Response | None = None) -> str:
    """Returns advice for a user who has met this login page."""
    url = page.url.partition("?")[0] if page else "URL"
    return (
        f"Put the password into IFISH_SECRET_SITE and add `--login {brief(url, 200)} --user NAME --password site`, "
        "or give a request from your browser with --curl."
    )


def is_only_a_login(page: Response) -> bool:
    """Tells whether a page has a password field and little else."""
    return _has_password(page) and (len(visible_text(page.html)) < _SHORT_PAGE or is_login_page(page))


def _has_password(page: Response) -> bool:
    return page.format == "html" and page.html.css_first("input[type=password i]") is not None


def was_sent_to_login(asked: str, page: Response) -> bool:
    """Many public pages have a box to log in, so that alone is not enough."""
    start = urlsplit(asked)
    end = urlsplit(page.url)
    path = start.path.rstrip("/")
    if (start.hostname, path) == (end.hostname, end.path.rstrip("/")) and start.query == end.query:
        return False
    if _LOGIN_WORDS.search(f"{end.hostname}{end.path}") and not _LOGIN_WORDS.search(asked):
        return page.format == "html"
    leads_back = bool(path) and any(path in value for _, value in parse_qsl(end.query))
    return _has_password(page) and leads_back
