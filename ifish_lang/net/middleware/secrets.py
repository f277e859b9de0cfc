"""Puts secrets on the wire in place of their placeholders, and masks them in replies. Nothing else sees them."""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Callable
from urllib.parse import quote_plus

from ...content import urls
from ...content.response import Response
from ...core.context import RuleContext
from ...core.errors import Failure
from ..masks import (
    PLACEHOLDER,
    SHORTEST_MASKED,
    Mask,
    in_json,
    in_url,
    longest_first,
    mask_response,
    masked_text,
    stand_in,
)
from ..request import Request, Send, Wire
from .cookies import Cookies

# A server that needs no key is often given a word for one, which its replies may well use.
_REAL_KEY = re.compile(r"(?=.*\d).{8}|.{16}")


def variable_of(name: str) -> str:
    return "IFISH_SECRET_" + name.upper().replace("-", "_")


def _value(name: str) -> str:
    return os.environ.get(variable_of(name), "").strip()


def placeholder(name: str) -> str | None:
    """Returns what stands for the secret, or None if it is not set."""
    return stand_in(name) if _value(name) else None


class Secrets:
    """Keeps each secret to one origin, and masks it only in replies from there. Elsewhere it is a coincidence."""

    def __init__(
        self, send: Send, cookies: Cookies, pins: dict[str, str], on_pin: Callable[[dict[str, str]], None]
    ) -> None:
        self._send = send
        self.pins = pins
        self._on_pin = on_pin
        self._cookies = cookies
        # They are kept by origin and value, and all of them under None.
        self._masks: dict[str | None, dict[str, Mask]] = {}
        for name, origin in pins.items():
            self.hide(_value(name), name, origin)

    async def send(self, request: Request, context: RuleContext) -> Response:
        concealed = request.wire
        request.wire = self._reveal(request, request.wire.headers)
        try:
            response = await self._send(request, context)
        except Failure as error:
            error.args = (self.masked(str(error)),)
            raise
        finally:
            request.wire = concealed
        self.mask(response, request.url)
        return response

    def mask(self, response: Response, url: str) -> None:
        """Masks the secrets of the URL's origin in a reply from there."""
        if masks := self._masks_at(url):
            mask_response(response, masks)

    def masked(self, message: str) -> str:
        return masked_text(message, self._masks_at(None))

    def _masks_at(self, url: str | None) -> list[Mask]:
        masks = self._cookies.masks(url)
        if self._masks:
            origin = None if url is None else urls.origin(url) or ""
            masks = [*self._masks.get(origin, {}).values(), *masks]
        return masks and longest_first(masks)

    def hide(self, value: str, name: str, url: str) -> None:
        """Masks the value from now on in replies from the URL's origin, which has received or issued it."""
        origin = urls.origin(url) or ""
        if len(value) >= SHORTEST_MASKED and value not in self._masks.get(origin, ()):
            mask = Mask(value, name)
            for owner in (origin, None):
                self._masks.setdefault(owner, {})[value] = mask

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
        if not (request.secrets or request.options.basic):
            return Wire(request.url, headers, request.body)
        keys = dict(request.options.keys)
        for name, key in keys.items():
            if _REAL_KEY.match(key):
                self.hide(key, name, request.url)

        def fill(text: str, spell: Callable[[str], str] = str) -> str:
            def replace(match: re.Match[str]) -> str:
                if match[1] not in request.secrets:
                    return match[0]
                if match[1] in keys:
                    return spell(keys[match[1]])
                value = _value(match[1])
                if not value.isprintable() and spell is str:
                    raise Failure(f"{variable_of(match[1])} holds a line break or another control character")
                self.pin(match[1], request)
                self.hide(value, match[1], request.url)
                return spell(value)

            return PLACEHOLDER.sub(replace, text)

        filled = {name: fill(value) for name, value in headers.items()}
        if request.options.basic:
            written = fill(request.options.basic)
            if (
                request.options.encodes_basic
            ):  # A user's name may hold colons where the password is a placeholder.
                parts = (
                    request.options.basic.rsplit(":", 1)
                    if request.options.basic.endswith("__")
                    else request.options.basic.split(":", 1)
                )
                written = ":".join(quote_plus(fill(part)) for part in parts)
            pair = base64.b64encode(written.encode()).decode()
            self.hide(pair, "basic-auth", request.url)
            filled["authorization"] = f"Basic {pair}"
        kind = headers.get("content-type", "")
        body = request.body
        if body and b"__secret_" in body:
            is_json = "json" in kind or body.startswith(
                b'{"'
            )  # Unless told otherwise, curl labels JSON as a form.
            body = fill(
                body.decode(), in_json if is_json else in_url if "urlencoded" in kind else str
            ).encode()
        return Wire(fill(request.url, in_url), filled, body)
