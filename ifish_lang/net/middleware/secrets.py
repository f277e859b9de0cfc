"""Secrets. Everything else in ifish sees only a placeholder, which is replaced on the wire and put back in replies."""

from __future__ import annotations

import base64
import html
import json
import os
import re
from collections.abc import Callable, Mapping
from urllib.parse import quote, quote_plus

from ...content import urls
from ...content.response import Response
from ...core.context import RuleContext
from ...core.errors import Failure
from ..request import Request, Send, Wire

PLACEHOLDER = re.compile(r"__secret_([\w-]+?)__")
_SHORTEST_MASKED = 4  # anything shorter turns up by chance


def variable_of(name: str) -> str:
    return "IFISH_SECRET_" + name.upper().replace("-", "_")


def _value(name: str) -> str:
    return os.environ.get(variable_of(name), "").strip()


def stand_in(name: str) -> str:
    return f"__secret_{name}__"


def placeholder(name: str) -> str | None:
    """Null if the secret is not set."""
    return stand_in(name) if _value(name) else None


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


Masks = Mapping[str, tuple[re.Pattern[bytes], bytes]]  # by value, the longest first


def _masked(content: bytes, masks: Masks) -> bytes:
    for pattern, mask in masks.values():
        content = pattern.sub(mask, content)
    return content


def _masked_text(text: str, masks: Masks) -> str:
    return _masked(text.encode(errors="replace"), masks).decode(errors="replace")


class Secrets:
    """A secret belongs to one origin, and is masked only in replies from there. Elsewhere it is a coincidence."""

    def __init__(self, send: Send, pins: dict[str, str], on_pin: Callable[[dict[str, str]], None]) -> None:
        self._send, self.pins, self._on_pin = send, pins, on_pin
        self._masks: dict[str | None, Masks] = {}  # by origin; under None are all
        for name, origin in pins.items():
            self.hide(_value(name), name, origin)

    async def send(self, request: Request, context: RuleContext) -> Response:
        concealed, request.wire = request.wire, self._reveal(request, request.wire.headers)
        try:
            response = await self._send(request, context)
        except Failure as error:
            error.args = (_masked_text(str(error), self._masks.get(None, {})),)
            raise
        finally:
            request.wire = concealed
        if masks := self._masks and self._masks.get(urls.origin(request.url) or ""):
            response.headers.update(
                {name: _masked_text(value, masks) for name, value in response.headers.items()}
            )
            response.content = _masked(response.content, masks)
        return response

    def hide(self, value: str, name: str, url: str) -> None:
        """The URL's origin has received or issued the value."""
        origin = urls.origin(url) or ""
        if len(value) >= _SHORTEST_MASKED and value not in self._masks.get(origin, ()):
            pattern = "".join(map(_spellings, value))
            if value.isdigit():  # not inside another number, nor a bare one, which would break JSON
                pattern = rf"""(?<=["'=/>]){pattern}(?!\d)"""
            for owner in (origin, None):
                masks = {
                    **self._masks.get(owner, {}),
                    value: (re.compile(pattern.encode()), f"__secret_{name}__".encode()),
                }
                self._masks[owner] = dict(sorted(masks.items(), key=lambda pair: -len(pair[0])))

    def has_masks(self, origin: str) -> bool:
        return origin in self._masks

    def pin(self, name: str, request: Request) -> None:
        origin = urls.origin(request.url) or ""
        if origin not in request.named:
            raise Failure(
                f"the secret '{name}' goes only to an origin that its service names, not to {origin}"
            )
        if name not in self.pins:
            self.pins[name] = origin
            self._on_pin(self.pins)
        if self.pins[name] != origin:
            raise Failure(
                f"the secret '{name}' is pinned to {self.pins[name]}, and is not sent to {origin}; "
                f"if the service has moved, run with --unpin {name}"
            )

    def _reveal(self, request: Request, headers: dict[str, str]) -> Wire:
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
                self.hide(value, match[1], request.url)
                return spell(value)

            return PLACEHOLDER.sub(replace, text)

        filled = {name: fill(value) for name, value in headers.items()}
        if request.basic:
            written = fill(request.basic)
            if request.encodes_basic:  # a user's name may hold colons where the password is a placeholder
                parts = (
                    request.basic.rsplit(":", 1)
                    if request.basic.endswith("__")
                    else request.basic.split(":", 1)
                )
                written = ":".join(quote_plus(fill(part)) for part in parts)
            pair = base64.b64encode(written.encode()).decode()
            self.hide(pair, "basic-auth", request.url)
            filled["authorization"] = f"Basic {pair}"
        kind, body = headers.get("content-type", ""), request.body
        if body and b"__secret_" in body:
            body = fill(
                body.decode(), _in_json if "json" in kind else _in_url if "urlencoded" in kind else str
            ).encode()
        return Wire(fill(request.url, _in_url), filled, body)
