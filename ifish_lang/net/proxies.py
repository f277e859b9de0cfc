"""Chooses the proxy that the environment names for a host."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address, ip_network

from ..content import urls


def _is_in_range(host: str, ranges: str) -> bool:
    """Tells whether an address is in a range of `no_proxy`. Python's own test knows names only."""
    for written in ranges.split(","):
        with suppress(ValueError):
            if ip_address(host) in ip_network(written.strip(), strict=False):
                return True
    return False


class Proxies:
    def __init__(self) -> None:
        self._named: dict[str, str] = {}
        self.choose = lru_cache(1000)(self._choose)
        if {"http_proxy", "https_proxy", "all_proxy"} & set(map(str.lower, os.environ)):
            from urllib.request import getproxies_environment  # It is slow to import.

            self._named = getproxies_environment()

    def _choose(self, scheme: str, place: str) -> str | None:
        proxy = self._named.get(scheme) or self._named.get("all")
        if not proxy:
            return None
        from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

        if proxy_bypass_environment(place, self._named):
            return None
        return None if _is_in_range(urls.hostname(place), self._named.get("no", "")) else proxy
