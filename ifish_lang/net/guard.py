"""Keeps what the web says from steering requests into the user's own network."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

from ..content import urls
from ..core.errors import Failure, UsageError
from .own_links import OwnLinks

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_IPV4_COMPATIBLE = ipaddress.ip_network("::/96")
_METADATA_V6 = ipaddress.ip_address("fd00:ec2::254")  # It is what 169.254.169.254 is to IPv4.


class Reach(IntEnum):
    """Says how far in a request may go, and how far in an address lies."""

    PUBLIC = 0
    PRIVATE = 1
    LINK_LOCAL = 2


class Refused(Failure):
    def __init__(self, place: str, address: str, reach: Reach) -> None:
        kind = "link-local" if reach == Reach.LINK_LOCAL else "loopback or private"
        named = "is" if urls.hostname(place) == address else f"resolves to {address},"
        super().__init__(
            f"refused: {place} {named} a {kind} address; if you mean it, pass --allow-host {place}"
        )


@lru_cache(4096)
def classify(host: str) -> Reach | None:
    """Returns how far in an address lies, or None for a name, which has to be resolved first."""
    try:
        address = ipaddress.ip_address(host.partition("%")[0])
    except ValueError:
        return Reach.PRIVATE if is_loopback(host) else None
    if isinstance(address, ipaddress.IPv6Address):
        wraps = address in _NAT64 or (address in _IPV4_COMPATIBLE and int(address) > 1)
        inner = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if wraps else None
        address = address.ipv4_mapped or address.sixtofour or inner or address
    if address.is_link_local or address == _METADATA_V6:
        return Reach.LINK_LOCAL
    site_local = isinstance(address, ipaddress.IPv6Address) and address.is_site_local
    return Reach.PUBLIC if address.is_global and not (address.is_multicast or site_local) else Reach.PRIVATE


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"


def check(place: str, address: str, reach: Reach) -> None:
    if not may_connect(address, reach):
        raise Refused(place, address, classify(address) or Reach.PRIVATE)


def may_connect(address: str, reach: Reach) -> bool:
    return (classify(address) or Reach.PUBLIC) <= reach


def allowed_name(text: str) -> str:
    """Returns `host` or `host:port` in normal form, given either of them or a URL."""
    url = urls.resolve(text if "://" in text else f"http://{text}")
    place = url and urls.endpoint(url)
    if not place:
        raise UsageError(f"'{text}' is not a host; write HOST or HOST:PORT")
    has_port = "://" in text or text.rpartition(":")[2].isdigit()
    return place if has_port else urls.hostname(place)


class AddressGuard:
    def __init__(
        self, allowed: Iterable[str] = (), seeded: Iterable[str] = (), own_links: OwnLinks | None = None
    ) -> None:
        self.own_links = own_links
        self.allowed = set(allowed)
        self.seeded = {urls.endpoint(origin) for origin in seeded}

    def reach(self, place: str, named: Iterable[str]) -> Reach:
        if self.allowed and (place in self.allowed or urls.hostname(place) in self.allowed):
            return Reach.LINK_LOCAL
        if place in self.seeded or place in map(urls.endpoint, named):
            return Reach.PRIVATE
        return Reach.PUBLIC
