"""Finds the keys in a request that other software has made, and puts placeholders in their place."""

from __future__ import annotations

import base64
import contextlib
import os
import re
from collections.abc import Callable
from urllib.parse import unquote_plus

from ..core.values import decode, digest
from .masks import PLACEHOLDER, in_json, in_url, stand_in
from .request import Request

_HEADER = re.compile(
    r"(?!.*(?:page|next|continuation|partition|routing))"
    r".*(?:auth|authorization|authentication|cookie|key|token|secret|password)"
)
_SCHEME = re.compile(r"(?:[A-Za-z-]+ +)?")  # An example is "Bearer ".
# A bare `key` or `token` is as often the thing that is looked up.
_FIELD = r"(?i:(?:api|access|auth|app|client|secret|subscription|refresh)[-_]?(?:key|token|secret)|password)"
_IN_QUERY = re.compile(rf"((?:^|[?&]){_FIELD}=)([^&]+)")
_IN_JSON = re.compile(rf'("{_FIELD}"\s*:\s*")((?:[^"\\]|\\.)+)')
_VARIABLE = re.compile(r"IFISH_SECRET_.*|.*(?:KEY|TOKEN|SECRET|PASSWORD)")
_SHORTEST_IN_ENVIRONMENT = 16


def conceal(request: Request) -> None:
    """Moves the request's keys into its options, from where only the step `Secrets` takes them."""
    _unpack_basic(request)
    keys = _Keys()
    for name, text in request.headers.items():
        request.headers[name] = keys.in_header(name, text)
    request.url = keys.in_query(request.url)
    kind = request.headers.get("content-type", "")
    if request.body and ("json" in kind or "urlencoded" in kind):
        with contextlib.suppress(ValueError):  # The body is not what its type says.
            text = request.body.decode()
            request.body = (keys.in_json(text) if "json" in kind else keys.in_query(text)).encode()
    request.secrets |= keys.found.keys()
    request.options = request.options._replace(keys=tuple(keys.found.items()))


def _unpack_basic(request: Request) -> None:
    """Undoes the encoding of a secret's placeholder, which could not be replaced otherwise."""
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    with contextlib.suppress(ValueError):
        if scheme.lower() == "basic" and PLACEHOLDER.search(pair := base64.b64decode(encoded).decode()):
            request.options = request.options._replace(basic=pair)
            del request.headers["authorization"]


class _Keys:
    def __init__(self) -> None:
        self.found: dict[str, str] = {}
        self._in_environment = [
            value
            for name, value in os.environ.items()
            if _VARIABLE.fullmatch(name) and len(value) >= _SHORTEST_IN_ENVIRONMENT and value.isascii()
        ]

    def in_header(self, name: str, text: str) -> str:
        if _HEADER.fullmatch(name) and not PLACEHOLDER.search(text):
            key = _SCHEME.sub("", text, count=1)
            return text.removesuffix(key) + self._placeholder(key)
        return self._anywhere(text, str)

    def in_query(self, text: str) -> str:
        text = _IN_QUERY.sub(lambda field: self._in_field(field, unquote_plus(field[2])), text)
        return self._anywhere(text, in_url)

    def in_json(self, text: str) -> str:
        text = _IN_JSON.sub(lambda field: self._in_field(field, decode(f'"{field[2]}"')), text)
        return self._anywhere(text, in_json)

    def _in_field(self, field: re.Match[str], key: str) -> str:
        return field[0] if PLACEHOLDER.search(key) else field[1] + self._placeholder(key)

    def _anywhere(self, text: str, spell: Callable[[str], str]) -> str:
        for key in self._in_environment:
            for spelling in (spell(key), key):
                if spelling in text:
                    text = text.replace(spelling, self._placeholder(key))
        return text

    def _placeholder(self, key: str) -> str:
        # The name depends on the key, so that one account never gets the stored replies of another.
        name = f"key-{digest(key).hex()[:8]}"
        self.found[name] = key
        return stand_in(name)
