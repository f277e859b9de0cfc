"""Finds a login's fields and the signs that it has lapsed."""

from __future__ import annotations

import re
from urllib.parse import urlsplit

from ...content.forms.logins import LoginForm, is_login_page, login_form, was_sent_to_login
from ...content.response import Response
from ...core.errors import Failure, UsageError
from ...core.values import Json
from ...net.middleware.secrets import placeholder, variable_of
from .draft import ServiceDraft
from .fetcher import Fetcher, literal_text, literal_url
from .options import TeachOptions

_SECRET_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*")
_SURELY_A_NAME = re.compile(
    r"[a-z_-]{1,16}"
)  # Any other text may be the password itself, and is not repeated.
_PLAIN_PATH = re.compile(r"/[\w/.%~-]+")  # It can stand in a template as it is.


def login_access(options: TeachOptions, fetcher: Fetcher) -> dict[str, Json]:
    """Returns the `auth` for `--login`, after it has let one request in."""
    if not options.login:
        if options.user or options.password:
            raise UsageError("--user and --password need --login URL, the page that has the login form")
        return {}
    secret = _secret_named(options.password)
    url = literal_url(options.login)
    page = fetcher.last_reply(url)
    login = login_form(page)
    if not login:
        raise UsageError(
            f"{page.url} has no form with a password field (it answered {page.status}). Give the page that has "
            "one. If a script or another site does the login, log in with your browser and give a request with --curl"
        )
    if login.user and not options.user:
        raise UsageError(f"the login at {page.url} asks for a user; give --user NAME")
    fields = {login.user: literal_text(options.user or "")} if login.user else {}
    fields[login.password] = f"{{{{ secrets.{secret.replace('-', '_')} }}}}"
    keys: dict[str, Json] = {"url": url, "form": fields}
    return _with_expiry(keys, page, login, options.url and literal_url(options.url), fetcher)


def _secret_named(name: str | None) -> str:
    if name and _SECRET_NAME.fullmatch(name) and placeholder(name):
        return name
    if name and _SURELY_A_NAME.fullmatch(name):
        raise UsageError(f"--password takes the name of a secret; put the password into {variable_of(name)}")
    raise UsageError(
        "--password takes the name of a secret that is set, and not the password: "
        f"put the password into {variable_of('shop')}, and give --password shop"
    )


def _auth(keys: dict[str, Json], signs: list[str]) -> dict[str, Json]:
    expired = {"expired": f"{{{{ {' or '.join(signs)} }}}}"} if signs else {}
    return {"auth": {"login": keys | expired}}


def _with_expiry(
    keys: dict[str, Json], login_page: Response, login: LoginForm, url: str | None, fetcher: Fetcher
) -> dict[str, Json]:
    """Compares the page with and without the login, to learn how the site turns a visitor away."""
    marks = _marks(login_page, login)
    has_form = " and ".join(f"{mark!r} in body" for mark in marks)
    if not url:
        return _auth(keys, [])
    outside = fetcher.last_reply(url)
    signs = ["response.status == 403"] if outside.status == 403 else []
    inside = fetcher.fetch(ServiceDraft({"request": url, **_auth(keys, signs)}))[-1]
    if _wants_login(url, inside):
        raise Failure(
            f"{url} still asks for a login after the one at {keys['url']}; check the user and the password"
        )
    if _path(outside.url) != _path(inside.url) and not all(mark in outside.text for mark in marks):
        signs += _is_at(outside.url, inside.url)
    if not marks:
        return _auth(keys, signs)
    if all(mark in inside.text for mark in marks):  # The form is on every page, so it counts only on its own.
        form_signs = [f"{place} and {has_form}" for place in _is_at(login_page.url, inside.url)]
    else:
        form_signs = [has_form]
    try:
        fetcher.fetch(ServiceDraft({"request": url, **_auth(keys, signs + form_signs)}))
    except Failure:
        if not (outside.status in (401, 403) or _wants_login(url, outside)):
            raise Failure(
                f"the login at {keys['url']} shows its form again; check the user and the password"
            ) from None
        return _auth(keys, signs)  # The login has let a request in, although its answer has the form again.
    return _auth(keys, signs + form_signs)


def _marks(page: Response, login: LoginForm) -> list[str]:
    """Returns the `name` attributes of the login's fields, as the page spells them."""
    names = [name for name in (login.user, login.password) if name and re.fullmatch(r"[\w\[\]$:.-]+", name)]
    found = (re.search(rf"""(?i:name)=(["']?){re.escape(name)}\1(?=[\s/>])""", page.text) for name in names)
    return [match[0] for match in found if match]


def _path(url: str) -> str:
    return urlsplit(url).path


def _is_at(url: str, other: str) -> list[str]:
    """Returns a condition that is true of the URL's path and false of the other URL, if there is one."""
    path = _path(url)
    return [f"{path!r} in response.url"] if _PLAIN_PATH.fullmatch(path) and path not in other else []


def _wants_login(asked: str, page: Response) -> bool:
    return was_sent_to_login(asked, page) or is_login_page(page)
