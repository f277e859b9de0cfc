"""Turns a filled-in form into the bytes that are sent for it."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote_plus

from .. import urls
from .charsets import encoded

URL_ENCODED = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
PLAIN = "text/plain"
_FILE_HEADERS = b'; filename=""\r\nContent-Type: application/octet-stream'


class Entry(NamedTuple):
    name: str
    value: str
    is_file: bool = False  # It is a file input, in which no file is chosen.


class Submission(NamedTuple):
    method: str  # GET or POST
    action: str
    enctype: str
    charset: str  # It is spelt as Python names it.
    entries: Sequence[Entry]
    is_plain: bool = False  # Chromium decides on plain text by the form's method, and not the button's

    @property
    def url(self) -> str:
        if self.method == "POST":
            return self.action
        query = self._text().decode("latin-1").replace("#", "%23")
        return urls.resolve_link(f"?{query}#", self.action) or self.action

    @property
    def content_type(self) -> str | None:
        if self.method != "POST":
            return None
        return f"{MULTIPART}; boundary={self._boundary()}" if self.enctype == MULTIPART else self.enctype

    @property
    def body(self) -> bytes | None:
        if self.method != "POST":
            return None
        return self._parts() if self.enctype == MULTIPART else self._text()

    def _text(self) -> bytes:
        if self.is_plain:
            return b"".join(self._bytes(f"{name}={value}") + b"\r\n" for name, value, _ in self.entries)
        return self._query().encode()

    def _bytes(self, text: str) -> bytes:
        return encoded(re.sub(r"\r\n?|\n", "\r\n", text), self.charset)

    def _query(self) -> str:
        def escaped(text: str) -> str:
            return quote_plus(self._bytes(text), safe="*").replace("~", "%7E")

        return "&".join(f"{escaped(name)}={escaped(value)}" for name, value, _ in self.entries)

    def _boundary(self) -> str:
        """Makes a boundary from the entries, so that equal submissions are equal requests, and no value can hold it."""
        return "----FormBoundary" + hashlib.blake2b(ascii(self.entries).encode(), digest_size=12).hexdigest()

    def _parts(self) -> bytes:
        boundary = self._boundary().encode()
        parts = []
        for entry in self.entries:
            name = self._bytes(entry.name).replace(b"\r\n", b"%0D%0A").replace(b'"', b"%22")
            headers = b'Content-Disposition: form-data; name="%s"' % name
            if entry.is_file:
                headers += _FILE_HEADERS
            parts.append(b"--%s\r\n%s\r\n\r\n%s\r\n" % (boundary, headers, self._bytes(entry.value)))
        return b"".join(parts) + b"--%s--\r\n" % boundary
