"""Finds a login's form and its fields, and tells a login page from one that only has a login at its side."""

from __future__ import annotations

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from ..markup import parse_html
from ..response import Response
from .controls import Control
from .form import Form, forms_of
from .labels import form_named
from .words import LOGIN, LOGOUT, spaced

_PASSWORD_INPUT = re.compile(r"""type\s*=\s*["']?password""", re.I)
_USER = re.compile(r"user|login|mail|account|benutzer|usuario|identif")
_AT_THE_SIDE = "form, script, style, noscript, template, nav, header, footer, aside"
# A login page has at most so many characters of other text, if it is titled as one and if it is not.
_TEXT_IF_TITLED = 1500
_TEXT_IF_UNTITLED = 80
_FEW_ITEMS = 2


class LoginForm(NamedTuple):
    form: Form
    user: str | None  # These are the fields' names. Some sites ask only for a password.
    password: str


def login_form(page: Response) -> LoginForm | None:
    """Returns the form that asks for one password. Of several, it is the one named so, or else the smallest."""
    if page.format != "html" or not _PASSWORD_INPUT.search(page.text):
        return None

    def rank(login: LoginForm) -> tuple[bool, int]:
        words = f"{form_named(login.form)} {spaced(login.form.attributes.get('action', ''))}"
        return not LOGIN.search(words), sum(control.kind != "hidden" for control in login.form.controls)

    return min(filter(None, map(_as_login, forms_of(page))), key=rank, default=None)


def _as_login(form: Form) -> LoginForm | None:
    controls = [control for control in form.controls if control.name]
    passwords = [control for control in controls if control.kind == "password"]
    if len(passwords) != 1 or passwords[0].attributes.get("autocomplete") == "new-password":
        return None
    before = controls[: controls.index(passwords[0])]
    typed = [control for control in reversed(before) if control.kind in ("text", "email", "tel", "number")]
    user = max(typed, key=_is_for_a_user, default=None)
    return LoginForm(form, user.name if user else None, passwords[0].name)


def _is_for_a_user(control: Control) -> tuple[bool, bool, bool]:
    is_declared = "username" in control.attributes.get("autocomplete", "")
    return control.is_in_sight, is_declared, bool(_USER.search(control.name.lower()))


def is_login_page(page: Response) -> bool:
    """Tells whether the page has a login and little else."""
    if not login_form(page):
        return False
    tree = parse_html(page.text)
    headings = " ".join(spaced(node.text()) for node in tree.css("title, h1"))
    is_titled = bool(LOGIN.search(headings)) or leads_to_login(page.url)
    for node in reversed(tree.css(_AT_THE_SIDE)):
        if not (node.tag == "form" and len(node.css("tr, li")) > 4 * _FEW_ITEMS):  # It holds the whole page.
            node.decompose()
    length = len(" ".join(tree.body.text(separator=" ").split())) if tree.body else 0
    if is_titled:
        return length <= _TEXT_IF_TITLED
    return length <= _TEXT_IF_UNTITLED and len(tree.css("li, tr, a, img")) < _FEW_ITEMS


def was_sent_to_login(asked: str, page: Response) -> bool:
    """Tells whether a redirect has led to a login. Many public pages have a box for one, so that is not enough."""
    start = urlsplit(asked)
    end = urlsplit(page.url)
    path = start.path.rstrip("/")
    if (start.hostname, path, start.query) == (end.hostname, end.path.rstrip("/"), end.query):
        return False
    if _names_a_login(page.url) and not _names_a_login(asked):
        return page.format == "html"
    leads_back = bool(path) and any(path in value for _, value in parse_qsl(end.query))
    return leads_back and login_form(page) is not None


def _names_a_login(url: str) -> bool:
    """Tells whether the URL is that of a login. Another site's may be named by its host, or by any part of its path."""
    parts = urlsplit(url)
    names = re.split("[/.]", f"{parts.hostname}{parts.path}")
    return leads_to_login(url) or any(name == "authorize" or LOGIN.fullmatch(spaced(name)) for name in names)


def leads_to_login(url: str) -> bool:
    return any(LOGIN.fullmatch(words) for words in _last_names(url))


def leads_to_logout(url: str) -> bool:
    """Tells whether the URL logs out. The word may also be in the query, as in `?action=logout`."""
    in_query = map(spaced, re.split("[&=]", urlsplit(url).query))
    return any(LOGOUT.search(words) and len(words.split()) <= 3 for words in [*_last_names(url), *in_query])


def _last_names(url: str) -> list[str]:
    """Returns the last two segments of the path, without an ending such as `.php` or a prefix such as `wp-`."""
    segments = urlsplit(url).path.strip("/").split("/")[-2:]
    return [spaced(re.sub(r"^wp-|\.\w+$", "", segment)) for segment in segments]
