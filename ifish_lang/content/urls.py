"""Reads URLs as browsers read them."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

import ada_url

BUILT_IN_SCHEMES = ("http", "https", "file")
_ORIGIN = re.compile(r"(https?)://(?:[^/?#]*@)?([^/?#]+)")
# A browser changes nothing after the host of such a URL, unless a segment of its path begins with a dot.
_PLAIN = re.compile(r"(https?://[\w.:-]+/)([\w~./?&=+,:-]+)", re.ASCII)
_DEFAULT_PORTS = {"http": 80, "https": 443}


@lru_cache(10_000)
def resolve(reference: str, base: str | None = None) -> str | None:
    """Returns the absolute URL, or None if there is none."""
    if base is None and "/." not in reference and (plain := _PLAIN.fullmatch(reference)):
        root = resolve(plain[1])  # The URLs of a site share this, so it is parsed only once.
        return root and root + plain[2]
    try:
        return ada_url.join_url(base or reference, reference)
    except ValueError:
        return None


@lru_cache(20_000)
def resolve_link(reference: str, base: str | None) -> str | None:
    """Returns the absolute URL without its fragment, which names no other page."""
    url = resolve(reference, base)
    return url and url.partition("#")[0]


def link_resolver(base: str) -> Callable[[str], str | None]:
    """Returns `resolve_link` for one page. It uses no more of the base than it must, so that pages share the cache."""
    site = origin(base) if "@" not in base else None
    folder = base.partition("#")[0].partition("?")[0].rpartition("/")[0] + "/"

    def resolve_here(reference: str) -> str | None:
        first = reference[:1]
        if "#" in reference:  # The mark stays, as a space before it belongs to the path.
            reference = reference[: reference.index("#") + 1]
        if site and first == "/":
            return resolve_link(reference, site)
        # Without a path of its own (`?a`, `#a`, `http:`) a link needs the whole base.
        in_folder = (
            site and (first.isalnum() or first == ".") and (":" not in reference or "://" in reference)
        )
        return resolve_link(reference, folder if in_folder else base)

    return resolve_here


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def is_under(url: str, folder: str) -> bool:
    """Tells whether a resolved URL is a folder's own, or lies in it. The folder is a path, or a whole URL."""
    reference = folder if "://" in folder else "/" + folder.lstrip("/")
    start = resolve(reference, origin(url) or "file:///")
    return start is not None and f"{url.partition('?')[0]}/".startswith(start.rstrip("/") + "/")


@lru_cache(1000)
def origin(url: str) -> str | None:
    """Returns `scheme://host[:port]` of a resolved web URL."""
    match = _ORIGIN.match(url)
    return f"{match[1]}://{match[2]}" if match else None


@lru_cache(1000)
def endpoint(url: str) -> str | None:
    """Returns `host:port` of a resolved web URL: what politeness and the address guard go by."""
    match = _ORIGIN.match(url)
    if not match:
        return None
    host = match[2]
    return host if ":" in host and not host.endswith("]") else f"{host}:{_DEFAULT_PORTS[match[1]]}"


@lru_cache(1000)
def hostname(place: str) -> str:
    """Returns the host of an endpoint, without brackets."""
    return place.rpartition(":")[0].strip("[]")
