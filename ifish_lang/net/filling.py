"""Makes the request that a page's form sends once it is filled in. Services and logins share this."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from ..content import urls
from ..content.response import Response
from ..core.values import Json, as_text
from .masks import PLACEHOLDER
from .request import Filling, Request, pairs, with_query

if TYPE_CHECKING:
    from ..content.forms import Form


def filled_in(page: Response, asked: Request, filling: Filling) -> Request:
    """Returns a request like the one that was `asked`, which sends the form. Raises ValueError if it cannot."""
    from ..content.forms import Entry, form_with  # A replay parses no form.

    form = form_with(page, {name: _texts(value) for name, value in filling.fields.items()}, filling.anchor)
    submission = form.submit(_values(form, filling.fields))
    added = dict(pairs(filling.more_fields or {}))
    entries = [entry for entry in submission.entries if entry.name not in added]
    submission = submission._replace(entries=[*entries, *(Entry(*pair) for pair in added.items())])
    if submission.method == "GET" and _is_confidential(form, filling.fields):
        raise ValueError(
            'its form has no method="post", so the password would go into a URL, and from there into logs. '
            "A script usually sends such a form: give the address that it posts to as `url`, and the fields as `json`"
        )
    # The secrets stay named, so that one which may not go to the form's address is refused, and says so.
    request = replace(asked.moved_to(submission.url), secrets=asked.secrets)
    origin = urls.origin(page.url) or ""
    referer = page.url if urls.origin(request.url) == origin else f"{origin}/"
    own_headers = {"referer": referer} | ({"origin": origin} if submission.method == "POST" else {})
    request.headers = own_headers | request.headers
    request = request.submitting(submission)
    request.url = with_query(request.url, filling.more_query or {})
    return request


def _texts(value: Json) -> list[str]:
    return [text for _, text in pairs({"": value})]


def _values(form: Form, fields: Mapping[str, Json]) -> dict[str, list[str]]:
    """Returns the values that the fields are to have. Null leaves one as it is; true and false tick and clear a box."""
    boxes = {control.name: control for control in form.controls if control.kind == "checkbox"}
    values = {}
    for name, value in fields.items():
        switch = as_text(value).lower()
        if name in boxes and switch in ("true", "false") and switch not in _offered(form, name):
            values[name] = list(boxes[name].options) if switch == "true" else []
        elif value == "" and any(button.name == name for button in form.buttons):
            values[name] = [""]  # This presses a button that has no value.
        elif value is not None:
            values[name] = _texts(value)
    return values


def _offered(form: Form, name: str) -> list[str]:
    return [option for control in form.controls if control.name == name for option in control.options]


def _is_confidential(form: Form, fields: Mapping[str, Json]) -> bool:
    has_password = any(control.kind == "password" and control.name in fields for control in form.controls)
    return has_password or any(PLACEHOLDER.search(text) for _, text in pairs(fields))
