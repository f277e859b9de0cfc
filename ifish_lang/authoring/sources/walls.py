"""Tells the user what to do when a login has come in place of the page that was asked for."""

from __future__ import annotations

from collections.abc import Sequence

from ...content.forms.logins import was_sent_to_login
from ...content.response import Response
from ...core.errors import Failure
from ...core.values import brief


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
