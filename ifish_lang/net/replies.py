"""Makes a response of the lines and pieces that arrive for one request."""

from __future__ import annotations

import contextvars
from functools import lru_cache
from urllib.parse import quote_from_bytes

from ..content.response import Headers, Response
from ..core.errors import Failure
from .inflater import Inflater
from .request import Request, SizeFor

MAX_HEADERS = 128
MAX_HEADER_BYTES = 65_536
_ASCII = bytes(range(32, 127))
_SINGLE = ("content-type", "location")  # Of several, the last counts.
_BLANK = frozenset([b"\r\n", b"\n"])
# So many bytes of an unwanted body are read, since breaking off would cost the connection.
_WORTH_READING = 16_384
_STOP = 0  # A callback returns this to stop libcurl.


@lru_cache(256)
def _header_in(line: bytes) -> tuple[str, str]:
    """Returns a header's name and value, or no name if the line is none. A server repeats most of its lines."""
    written, colon, value = line.partition(b":")
    name = written.decode(errors="replace").rstrip().lower() if colon else ""
    if name == "set-cookie":
        return name, value.strip().decode(errors="surrogateescape")
    if name == "location":
        return name, quote_from_bytes(value.strip(), _ASCII)
    return name, value.decode(errors="replace").strip()


def _headers_in(lines: list[bytes]) -> tuple[dict[str, str], list[str]]:
    """Returns the headers and, apart from them, the cookies. These are credentials, and have no place in the store."""
    headers = dict(map(_header_in, lines))
    if len(headers) == len(lines) and "set-cookie" not in headers and "" not in headers:
        return headers, []
    headers = {}
    cookies = []
    for name, text in map(_header_in, lines):
        if name == "set-cookie":
            cookies.append(text)
        elif name in headers and name not in _SINGLE:
            headers[name] += f", {text}"
        elif name:
            headers[name] = text
    return headers, cookies


class Receiver:
    """Takes a reply from libcurl. `on_line` and `on_data` cannot raise, so they keep the `error` and stop the transfer.

    libcurl may instead add to `lines` itself. The headers are then read with the first data, or after the end.
    """

    response: Response | None = None
    error: BaseException | None = None
    is_asked = True  # Until then, what arrives is a proxy's answer to CONNECT.
    _inflater: Inflater | None = None

    def __init__(self, request: Request, size_for: SizeFor) -> None:
        self._request = request
        self._size_for = size_for
        self._context = contextvars.copy_context()  # `size_for` is the rule's own code
        self.lines: list[bytes] = []

    def on_asking(self, *_ends: object) -> int:
        self.is_asked = True
        self.lines.clear()
        return 0

    def on_line(self, line: bytes) -> int | None:
        self.lines.append(line)
        return self.read_head() if line in _BLANK else None

    def read_head(self) -> int | None:
        """Makes the response once its header lines are all there. Those of an interim reply are passed over."""
        try:
            while not (self.response or self.error) and (blanks := _BLANK.intersection(self.lines)):
                end = min(map(self.lines.index, blanks))
                head = self.lines[:end]
                del self.lines[: end + 1]
                status = int(head[0].split(None, 2)[1]) if head and self.is_asked else 0
                if status >= 200 and not self._begin(status, head[1:]):
                    return _STOP
        except BaseException as error:
            self.error = error
            return _STOP
        return None

    def too_much_header(self) -> Failure:
        return Failure(f"{self._request.url} passes the limit of {MAX_HEADERS} headers, of 64 KB each")

    def _begin(self, status: int, lines: list[bytes]) -> bool:
        """Makes the response of its header lines, and returns whether to read the body."""
        if len(lines) > MAX_HEADERS or max(map(len, lines), default=0) > MAX_HEADER_BYTES:
            raise self.too_much_header()
        request = self._request
        headers, cookies = _headers_in(lines)
        has_body = request.method != "HEAD" and status not in (204, 304)
        stated = headers.get("content-length", "") if has_body else "0"
        length = int(stated[:30]) if stated.isdecimal() else None
        response = Response(request.url, status, Headers(headers), b"", request.method)
        self.response = response
        response.sets_cookie = bool(cookies)
        response.new_cookies = cookies
        if (limit := self._context.run(self._size_for, response)) is None:
            response.dropped = True
            return length is not None and length <= _WORTH_READING
        self._inflater = Inflater(headers.get("content-encoding", "").lower(), limit, request.url)
        if (length or 0) > limit:
            raise self._inflater.too_large()
        return True

    def on_data(self, data: bytes) -> int | None:
        if self.response is None and self.read_head() == _STOP:
            return _STOP
        try:
            if self._inflater:
                self._inflater.feed(data)
        except BaseException as error:
            self.error = error
            return _STOP
        return None

    def finish(self) -> Response:
        if self.response is None:
            raise self._request.broken_off(f"{self._request.url} broke off within its headers")
        if self._inflater:
            self.response.content = self._inflater.finish()
        return self.response
