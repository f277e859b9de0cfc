"""Keeps text that a server has written from calling up a secret.

A secret's stand-in is filled in wherever a request has it. A page could write one into a link, and a service that
hands its input on, such as a proxy, would then deliver the secret to that page's owner.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from urllib.parse import parse_qsl, urlsplit

from ...content import urls
from ...core.context import current
from ...core.infochunk import Infochunk
from ...core.values import Json
from ...net.masks import PLACEHOLDER, names_a_secret

_COOKIE = re.compile(
    r"__secret_cookie-[\w-]+?__"
)  # The client fills these in only where the cookie goes anyway.


def disarm(chunk: Infochunk, origins: Collection[str]) -> None:
    """Makes plain text of the stand-ins in a service's input and joins, except in links that its own server gave."""
    context = current()
    chunk.data = _disarmed(chunk.data, origins)
    context.joined = context.joined and _disarmed(context.joined, origins)


def _disarmed(value: Json, origins: Collection[str]) -> Json:
    if isinstance(value, dict):
        return {_disarmed(name, ()): _disarmed(item, origins) for name, item in value.items()}
    if isinstance(value, list):
        return [_disarmed(item, origins) for item in value]
    if not isinstance(value, str) or not _has_stand_in(value) or _is_own_link(value, origins):
        return value
    masked = re.sub(r"(?i)(?<=__)secret(?=_(?!cookie-))", "masked", value)
    # What is still there is encoded in some way, which only a text that is made to deceive would be.
    return "" if _has_stand_in(masked) else masked


def _has_stand_in(text: str) -> bool:
    return names_a_secret(_COOKIE.sub("", text))


def _is_own_link(text: str, origins: Collection[str]) -> bool:
    """Tells whether the text is a URL at one of the origins, in which each stand-in is a whole parameter or step."""
    url = urls.resolve(text)
    if not url or urls.origin(url) not in origins:
        return False
    parts = urlsplit(url)
    pairs = parse_qsl(parts.query, keep_blank_values=True)
    pieces = [*parts.path.split("/"), *(piece for pair in pairs for piece in pair), parts.fragment]
    return all(PLACEHOLDER.fullmatch(piece) or not _has_stand_in(piece) for piece in pieces)
