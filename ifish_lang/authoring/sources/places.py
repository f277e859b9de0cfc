"""Finds the place in a URL for a value that the fish supplies."""

from __future__ import annotations

import re
from urllib.parse import parse_qsl, quote, unquote, unquote_plus, urlsplit

_MARK = re.compile(r"\{\{?\s*[\w-]*\s*\}\}?|%7B[\w-]*%7D")
_SEARCH_PARAMETER = re.compile(r"(?i)_?(?:q|s|query|search|term|keywords?|text|find|who)")


def values_in(url: str) -> list[str]:
    """Returns the values of the URL's parameters and the segments of its path, the last first."""
    parts = urlsplit(url)
    segments = [re.sub(r"\.(?:html?|json|xml)$", "", segment) for segment in parts.path.split("/")]
    decoded = [decode(segment) for segment in segments for decode in (unquote_plus, unquote)]
    found = [*decoded, *(value for _, value in parse_qsl(parts.query))]
    return list(dict.fromkeys(filter(None, reversed(found))))


def with_value(url: str, kind: str, value: str) -> str | None:
    """Returns the URL with the value in place of a `{}`, or in the parameter that evidently takes it."""
    encoded = quote(value, "")
    if _MARK.search(url):
        return _MARK.sub(encoded, url, 1)
    start, _, query = url.partition("#")[0].partition("?")
    pairs = [pair.partition("=") for pair in query.split("&") if pair]
    named = [
        name for name, _, _ in pairs if kind.lower() in name.lower() or _SEARCH_PARAMETER.fullmatch(name)
    ]
    empty = [name for name, _, given in pairs if not given]
    chosen = [name for name in named if name in empty] or named or (empty if len(empty) == 1 else [])
    if not chosen:
        return None
    return f"{start}?" + "&".join(
        f"{pair[0]}={encoded}" if pair[0] == chosen[0] else "".join(pair) for pair in pairs
    )
