"""Holds a request that a browser or curl has made."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ...core.errors import UsageError
from .fetcher import literal_url

FORM_TYPE = "application/x-www-form-urlencoded"


@dataclass
class Captured:
    """Holds a request with its real credentials. `secrets` are those that have a name already."""

    method: str
    url: str = field(repr=False)
    headers: list[tuple[str, str]] = field(default_factory=list, repr=False)
    body: str | None = field(default=None, repr=False)
    user: str | None = field(default=None, repr=False)  # It is written as user:password.
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    ids: frozenset[str] = frozenset()  # These values look like tokens, but the rows have them.
    credentials: frozenset[str] = frozenset()  # The server refuses the request without these headers.
    notes: list[str] = field(default_factory=list)

    def header(self, name: str) -> str:
        values = [value for key, value in self.headers if key.lower() == name and value]
        return ("; " if name == "cookie" else ", ").join(values)

    def add_default(self, name: str, value: str) -> None:
        if all(key.lower() != name.lower() for key, _ in self.headers):
            self.headers.append((name, value))

    def address(self) -> str:
        """Returns the URL in normal form, without any user's name and password."""
        try:
            url = literal_url(re.sub(r"(?<=://)[^/?#]*@", "", self.url, count=1))
        except UsageError:  # Its message would quote the URL, which may hold a token.
            raise UsageError(
                "the request's URL is no web address; it must start with http:// or https://"
            ) from None
        return url.partition("#")[0]
