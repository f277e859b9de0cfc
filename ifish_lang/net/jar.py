"""Keeps cookies by the rules of RFC 6265, as Chromium applies them. A value is never read or changed."""

from __future__ import annotations

import calendar
import math
import re
import time
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from ..content import urls
from . import guard

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

MAX_COOKIES = 180  # One site may have so many.
MAX_COOKIE_BYTES = 4096
_LONGEST_SECONDS = 400 * 86_400
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_BLANKS = " \t"

Key = tuple[str, str, str]


class Cookie(NamedTuple):
    name: str
    value: str
    domain: str  # It has a dot in front if it goes to subdomains too.
    path: str = "/"
    expires: float = math.inf
    secure: bool = False
    http_only: bool = False

    @property
    def key(self) -> Key:
        return self.name, self.domain, self.path

    @property
    def pair(self) -> str:
        return f"{self.name}={self.value}" if self.name else self.value


@cache
def _suffixes() -> PublicSuffixList:
    from publicsuffixlist import PublicSuffixList  # Most services set no cookie.

    return PublicSuffixList()


@lru_cache(1000)
def site_of(domain: str) -> str:
    """Returns the widest domain that this one may share cookies with."""
    host = domain.removeprefix(".")
    is_address = ":" in host or host.rpartition(".")[2].isdigit()
    return host if is_address else _suffixes().privatesuffix(host) or host


def host_of(url: str) -> str:
    return urls.hostname(urls.endpoint(url) or "")


def _path_of(url: str) -> str:
    return "/" + "".join(url.partition("?")[0].split("/", 3)[3:])


def _is_secure(url: str) -> bool:
    return url.startswith("https:") or guard.is_loopback(host_of(url))


def _covers(domain: str, host: str) -> bool:
    return f".{host}".endswith(domain) if domain.startswith(".") else host == domain


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.removesuffix("/") + "/")


def split_pair(pair: str) -> tuple[str, str]:
    """Returns a cookie's name and value. Without an equals sign, it is a value that has no name."""
    name, equals, value = pair.partition("=")
    return (name.strip(_BLANKS), value.strip(_BLANKS)) if equals else ("", name.strip(_BLANKS))


def _expiry(attributes: dict[str, str]) -> float:
    now = time.time()
    if re.fullmatch(r"[-+]?[0-9]+", attributes.get("max-age", "")):
        return now + min(float(attributes["max-age"]), _LONGEST_SECONDS)
    from email.utils import parsedate  # It is slow to import.

    try:
        date = parsedate(attributes.get("expires", "").strip('"'))
        return min(calendar.timegm(date), now + _LONGEST_SECONDS) if date else math.inf
    except (ValueError, OverflowError):
        return math.inf


def _domain(stated: str, host: str) -> str | None:
    """Returns the domain of a cookie, or None if the host may not set cookies there."""
    domain = stated.lower().removeprefix(".")
    if not domain or (domain == host and site_of(f"sub.{host}") != site_of(host)):
        return host  # An address or a public suffix has no subdomains to share with.
    return f".{domain}" if _covers(f".{domain}", host) and site_of(domain) == site_of(host) else None


def parse(header: str, url: str) -> Cookie | None:
    """Returns the cookie of a Set-Cookie header, unless a browser would refuse it."""
    pair, *rest = header.split(";")
    name, value = split_pair(pair)
    parts = (part.partition("=") for part in rest)
    attributes = {key.strip(_BLANKS).lower(): text.strip(_BLANKS) for key, _, text in parts}
    size = len((name + value).encode(errors="surrogateescape"))
    domain = _domain(attributes.get("domain", ""), host_of(url))
    if not (domain and 0 < size <= MAX_COOKIE_BYTES) or _CONTROL.search(name + value):
        return None
    path = attributes.get("path", "")
    if not path.startswith("/"):
        path = _path_of(url).rpartition("/")[0] or "/"
    secure = "secure" in attributes
    if not (_is_secure(url) if secure else not name.lower().startswith(("__secure-", "__host-"))):
        return None
    if name.lower().startswith("__host-") and (domain.startswith(".") or attributes.get("path") != "/"):
        return None
    return Cookie(name, value, domain, path, _expiry(attributes), secure, "httponly" in attributes)


class Jar:
    def __init__(self) -> None:
        self.sites: dict[str, dict[Key, Cookie]] = {}  # The oldest cookie comes first.

    def put(self, cookie: Cookie) -> None:
        """Keeps the cookie. One that has expired deletes the cookie of the same name."""
        held = self.sites.setdefault(site_of(cookie.domain), {})
        is_live = cookie.expires > time.time()
        if cookie.key in held and not (is_live and held[cookie.key].value == cookie.value):
            del held[cookie.key]
        if is_live:
            held[cookie.key] = cookie
        if len(held) > MAX_COOKIES:  # A login is most often HttpOnly, and so is the last to go.
            del held[min(held, key=lambda key: held[key].http_only)]

    def of_site(self, site: str) -> list[Cookie]:
        now = time.time()
        return [cookie for cookie in self.sites.get(site, {}).values() if cookie.expires > now]

    def for_url(self, url: str) -> list[Cookie]:
        """Returns the cookies for a URL, in the order in which they are sent."""
        host = host_of(url)
        path = _path_of(url)
        found = [
            cookie
            for cookie in self.of_site(site_of(host))
            if _covers(cookie.domain, host)
            and _is_within(path, cookie.path)
            and (not cookie.secure or _is_secure(url))
        ]
        return sorted(found, key=lambda cookie: -len(cookie.path))
