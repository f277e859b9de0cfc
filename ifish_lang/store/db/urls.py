"""Recognises connection strings, and keeps their passwords out of messages. It needs no plug-in for that."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ...core.plugins import provided, switched_off

_SCHEME = re.compile(r"\s*([\w.-]+)(?:\+\w+)?:")  # A driver's name may follow a plus sign.
_CONNECTION_STRING = re.compile(
    r"""\s*(?:
        [\w+:.-]+://                      # any URL
        | [\w+.-]+:/?[^:/]*:.*@           # a URL that lacks a slash, with a password before its host
        | [\w+.-]+:.*[?&]password=        # the same with a password among its parameters
        | (?:\w+=\S*\s+)*password=        # pairs of names and values
    )""",
    re.I | re.X,
)
_PASSWORD_PARAMETER = re.compile(r"\?(?:.*?&)??(\w*password=.*)", re.I | re.S)
_PORT_AND_QUERY = re.compile(r"\d+/[^?]*\?\w+=")


def scheme_of(text: str) -> str | None:
    """Returns the scheme of a URL in lower case, or None if the text is no URL."""
    found = _SCHEME.match(text)
    return found[1].lower() if found and text.startswith("//", found.end()) else None


def is_connection_string(text: str) -> bool:
    """Tells whether the text even resembles a connection string, and so must not become a file's name."""
    if _CONNECTION_STRING.match(text):
        return True
    found = _SCHEME.match(text)
    return found is not None and found[1].lower() in provided("databases")


def is_fish_url(word: str) -> bool:
    """Tells whether a word of a command is the URL of a fish."""
    scheme = scheme_of(word)
    if scheme in (None, "http", "https"):
        return False
    # While a plug-in is off, its scheme is unknown, and a password is the only sign.
    return scheme in provided("databases") or bool(switched_off() and _passwords_in(word))


def _passwords_in(url: str) -> dict[str, str]:
    """Returns each part of the URL that may hold a password, with the text to show in its place.

    It takes too much rather than too little, since people leave `@`, `/`, `?` and `&` in a password.
    """
    parts = {}
    rest = url.partition("://")[2]
    if parameter := _PASSWORD_PARAMETER.search(rest):
        parts[parameter[1]] = "password=…"
        rest = rest[: parameter.start(1)]
    login = rest.rpartition("@")[0]
    password = login.partition(":")[2]
    if password and not _PORT_AND_QUERY.match(password):
        parts[f":{password}@"] = "@"
    return parts


def without_passwords(message: str, words: Iterable[str]) -> str:
    """Returns a message, which may quote the words of a command, without the passwords of their URLs."""
    for word in words:
        for secret, placeholder in _passwords_in(word).items():
            spellings = f"{re.escape(secret)}|{re.escape(repr(secret)[1:-1])}"
            message = re.sub(spellings, placeholder, message, flags=re.I)  # Some flags fold the case.
    return message
