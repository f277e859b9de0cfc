"""Secrets. Everything else in ifish sees only a stand-in, which is replaced on the wire and put back in replies."""

from __future__ import annotations

import base64
import html
import json
import os
import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, quote_plus

from ...content import urls
from ...content.response import Response
from ...core.errors import Failure
from ..request import Request

PLACEHOLDER = re.compile(r"__secret_([\w-]+?)__")
_SHORTEST_MASKED = 4  # anything shorter turns up by chance


class Wire(NamedTuple):
    url: str
    headers: dict[str, str]
    body: bytes | None


def variable_of(name: str) -> str:
    return "IFISH_SECRET_" + name.upper().replace("-", "_")


def _value(name: str) -> str:
    return os.environ.get(variable_of(name), "").strip()


def placeholder(name: str) -> str | None:
    """Null if the secret is not set."""
    return f"__secret_{name}__" if _value(name) else None


def _in_url(value: str) -> str:
    return quote(value, safe="")


def _in_json(value: str) -> str:
    return json.dumps(value)[1:-1]


def _spellings(character: str) -> str:
    """A pattern for it as it is, or escaped for a URL, JSON or HTML. Servers mix these within one value."""
    if character.isascii() and character.isalnum():
        return character
    code, percent = ord(character), "".join(f"%{byte:02x}" for byte in character.encode())
    written = {
        character,
        _in_json(character),
        f"\\{character}",
        html.escape(character),
        quote_plus(character),
    }
    written |= {percent, percent.replace("%", "%25"), f"\\u{code:04x}", f"&#{code};", f"&#x{code:x};"}
    return f"(?i:{'|'.join(map(re.escape, sorted(written, key=len, reverse=True)))})"


class Secrets:
    def __init__(self, pins: dict[str, str] | None = None, on_pin: Callable[[], None] = lambda: None) -> None:
        self.pins, self._on_pin = pins if pins is not None else {}, on_pin
        self._masks: dict[str, tuple[re.Pattern[bytes], bytes]] = {}  # by value, the longest first
        for name in self.pins:
            self.hide(_value(name), name)

    def hide(self, value: str, name: str) -> None:
        if len(value) >= _SHORTEST_MASKED and value not in self._masks:
            pattern = "".join(map(_spellings, value))
            if value.isdigit():  # not inside another number, nor a bare one, which would break JSON
                pattern = rf"""(?<=["'=/>]){pattern}(?!\d)"""
            masks = self._masks | {value: (re.compile(pattern.encode()), f"__secret_{name}__".encode())}
            self._masks = dict(sorted(masks.items(), key=lambda pair: -len(pair[0])))

    def pin(self, name: str, request: Request) -> None:
        origin = urls.origin(request.url) or ""
        if origin not in request.named:
            raise Failure(
                f"the secret '{name}' goes only to an origin that its service names, not to {origin}"
            )
        if name not in self.pins:
            self.pins[name] = origin
            self._on_pin()
        if self.pins[name] != origin:
            raise Failure(
                f"the secret '{name}' is pinned to {self.pins[name]}, and is not sent to {origin}; "
                f"if the service has moved, run with --unpin {name}"
            )

    def reveal(self, request: Request, headers: dict[str, str]) -> Wire:
        if not (request.secrets or request.basic):
            return Wire(request.url, headers, request.body)

        def fill(text: str, spell: Callable[[str], str] = str) -> str:
            def replace(match: re.Match[str]) -> str:
                if match[1] not in request.secrets:
                    return match[0]
                value = _value(match[1])
                if not value.isprintable() and spell is str:
                    raise Failure(f"{variable_of(match[1])} holds a line break or another control character")
                self.pin(match[1], request)
                self.hide(value, match[1])
                return spell(value)

            return PLACEHOLDER.sub(replace, text)

        filled = {name: fill(value) for name, value in headers.items()}
        if request.basic:
            pair = base64.b64encode(fill(request.basic).encode()).decode()
            self.hide(pair, "basic-auth")
            filled["authorization"] = f"Basic {pair}"
        kind, body = headers.get("content-type", ""), request.body
        if body and b"__secret_" in body:
            body = fill(
                body.decode(), _in_json if "json" in kind else _in_url if "urlencoded" in kind else str
            ).encode()
        return Wire(fill(request.url, _in_url), filled, body)

    def _masked_bytes(self, content: bytes) -> bytes:
        for pattern, mask in self._masks.values():
            content = pattern.sub(mask, content)
        return content

    def masked(self, text: str) -> str:
        return self._masked_bytes(text.encode(errors="replace")).decode(errors="replace")

    def mask(self, response: Response) -> None:
        if self._masks:
            response.headers.update({name: self.masked(value) for name, value in response.headers.items()})
            response.content = self._masked_bytes(response.content)
