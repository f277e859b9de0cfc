"""Tells the cookies that carry a login from those that hold ordinary data, and keeps masks for the former."""

from __future__ import annotations

import re
from urllib.parse import parse_qsl, unquote, unquote_plus

from .jar import Cookie
from .masks import SHORTEST_MASKED, Mask, longest_first

KEPT_VALUES = 64  # So many values of one cookie are kept, since some sites renew it with every reply.

# These are matched against a name's words, in lower case and joined by hyphens.
_SESSION_NAME = re.compile(
    r"(sess|session|token|auth|authorization|jwt|secret|bearer|credentials?|password"
    r"|(^|-)(\w?\w?sid|api-?key|access-?key))(-?(id|key|cookie|v?-?\d+))*$"
)
# These may as well hold a user's name or a date.
_LOGIN_NAME = re.compile(r"sess|token|auth(?!or)|login|logged|remember|sso|identity")
# Forms and other sites need these as they are, and they let nobody in.
_FORM_NAME = re.compile(r"csrf|xsrf|forgery|verifi|nonce|(^|-)(state|form-key|(page|next|cursor)-?token)$")
_DATA_NAME = re.compile(
    r"(^|-)(last|recent|viewed|product|item|sku|order|invoice|cart|basket|store|category|article|slug"
    r"|search|query|url|path|page|return|redirect|next|ref|name|e?mail|ticket"
    r"|user|customer|account|org|tenant|team|project|workspace|company)(s|ly|id|name)?(-|$)|.-(uu|gu)?id$|^uid$"
)
_UUID = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_WORDS_AND_NUMBER = re.compile(r"((?:[A-Z]?[a-z]{2,}+)+|[A-Za-z]|[A-Z]+)?\d*")
_ORDINARY = re.compile(
    r"""[^\W\d_]{,7} | \d{,7} | [A-Z][a-z]{,14}([ +_-][A-Z][a-z]+)* | .*@.*\.[a-z]+
    | \d{1,4}[-/.]\d\d?[-/.]\d{1,4}([T ][\d:.+Z-]+)? | \d+\.\d{,4} | [a-z]{2}[-_][A-Z]{2}""",
    re.VERBOSE,
)
_FLAGS = ("true", "false", "null", "none", "deleted", "undefined")
_LONG = 24  # No word or product code has so many characters without a break.


def words_of(name: str) -> str:
    return "-".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+", name)).lower()


def _is_long(value: str) -> bool:
    return bool(re.search(f"[A-Za-z0-9]{{{_LONG}}}", value))


def _is_base64(value: str) -> bool:
    """Tells whether the value changes between capitals, small letters and digits more often than a name does."""
    if _WORDS_AND_NUMBER.fullmatch(value) or re.search(r"\b[A-Za-z][a-z]{4,}\b", value):
        return False
    has_both_cases = value not in (value.lower(), value.upper())
    pieces = re.findall(r"\b[A-Z][a-z]+|[A-Z][a-z]{3,}|[A-Z]+|[a-z]+|[0-9]+", value)
    return has_both_cases and bool(re.fullmatch(r"[\w+/=-]{10,}", value)) and len(pieces) > len(value) / 3


def looks_random(value: str) -> bool:
    runs = re.findall(r"[A-Za-z0-9]{12,}", value)
    is_mixed = not all(map(_WORDS_AND_NUMBER.fullmatch, runs))
    return is_mixed or _is_base64(value) or _is_long(value) or bool(_UUID.search(value))


def _parts(value: str) -> list[str]:
    """Returns the ids within a signed cookie, which a page may repeat. The head of a JWT is no such id."""
    parts = re.findall(r"[\w+/-]{20,}", value)
    return [
        part
        for part in parts
        if part != value and looks_random(part) and not (part.startswith("eyJ") or _UUID.fullmatch(part))
    ]


class LoginCookies:
    """Tracks the login cookies of one site in one jar, once a request has gone there with credentials."""

    def __init__(self) -> None:
        # They are kept by placeholder and value, the latest last.
        self._masks: dict[str, dict[str, Mask]] = {}
        self._latest: dict[str, tuple[str, str]] = {}  # It has the cookie's name and value, by placeholder.
        self._judged: dict[str, str] = {}  # It has the latest value under each name.
        self._typed: set[str] = set()  # These were typed into the login's form, as the user's name is.
        self.masks: list[Mask] = []

    def note_login(self, body: str) -> None:
        """Notes what was typed into a login. The body is a form or JSON, with placeholders for its secrets."""
        self._typed = {value for _, value in parse_qsl(body)} | set(re.findall(r'"([^"]*)"', body))

    def judge(self, cookie: Cookie, url: str, is_from_login: bool) -> None:
        """Masks the cookie if it carries a login. It came from `url`, and with credentials if `is_from_login`."""
        if self._judged.get(cookie.name) == cookie.value:
            return
        self._judged[cookie.name] = cookie.value
        value = unquote(cookie.value.strip('"'), errors="surrogateescape")
        words = words_of(cookie.name)
        name = f"cookie-{words}".removesuffix("-")
        if len(value) < SHORTEST_MASKED or value.lower() in _FLAGS or _FORM_NAME.search(words):
            return
        was_asked_for = value in unquote_plus(url)
        is_random = looks_random(value) and value not in self._typed
        is_data = bool(_DATA_NAME.search(words)) and not _is_token(words, value)
        if name in self._masks or _SESSION_NAME.search(words):
            carries_login = True
        elif _LOGIN_NAME.search(words):
            carries_login = is_random and not (is_data or was_asked_for)
        else:
            is_guarded = cookie.http_only or is_from_login or _is_long(value)
            carries_login = is_random and is_guarded and not (is_data or was_asked_for)
        if not carries_login:
            return
        is_ordinary = was_asked_for or value in self._typed or _ORDINARY.fullmatch(value)
        if is_random or not is_ordinary:
            self._keep(name, cookie, Mask(value, name))
            for number, part in enumerate(_parts(value), 1):
                self._keep(f"{name}-part-{number}", cookie, Mask(part, f"{name}-part-{number}"))
        elif not was_asked_for:
            self._keep(name, cookie, Mask(value, name, label=cookie.name))

    def _keep(self, name: str, cookie: Cookie, mask: Mask) -> None:
        kept = self._masks.setdefault(name, {})
        kept.pop(mask.value, None)
        kept[mask.value] = mask
        if len(kept) > KEPT_VALUES:
            del kept[next(iter(kept))]
        self._latest[name] = cookie.name, mask.value
        self.masks = longest_first(each for masks in self._masks.values() for each in masks.values())

    def values(self, names: set[str] | None = None) -> dict[str, str]:
        """Returns what the placeholders of all cookies, or of those named, stand for now."""
        latest = self._latest.items()
        return {name: value for name, (cookie, value) in latest if names is None or cookie in names}


def _is_token(words: str, value: str) -> bool:
    """Tells whether the value is too long for the id that its name suggests, and is no address or list."""
    if words in ("user", "account", "customer") and len(value) >= 32 and not _UUID.fullmatch(value):
        return looks_random(value)
    return len(value) > 36 and _is_long(value) and not re.match(r"https?:|/|\[", value)
