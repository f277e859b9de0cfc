"""Decodes a compressed body as it arrives, within a limit on its size."""

from __future__ import annotations

import zlib
from functools import lru_cache

from ..core.errors import Failure, Retry

_READ = ("gzip", "x-gzip", "deflate")
_NOT_READ = ("br", "zstd", "compress", "x-compress", "bzip2", "xz")


@lru_cache(64)
def _codings(encoding: str) -> list[str]:
    """Returns the compressions that a header names. As in a browser, a label such as utf-8 names none."""
    return [name for name in map(str.strip, encoding.split(",")) if name in (*_READ, *_NOT_READ)]


class Inflater:
    """Collects a body, and refuses it as soon as its decoded size passes the limit."""

    def __init__(self, encoding: str, limit: int, url: str) -> None:
        codings = _codings(encoding)
        if codings[1:] or (codings and codings[0] in _NOT_READ):
            raise Failure(f"{url} came in the encoding '{encoding}', which was not asked for")
        self._packed = bool(codings)
        self._may_be_raw = codings == ["deflate"]
        self._stream: zlib._Decompress | None = None
        self._limit = limit
        self._url = url
        self._parts: list[bytes] = []
        self._size = 0
        self._received = 0

    def too_large(self) -> Failure:
        return Failure(f"{self._url} is larger than the limit of {self._limit:,} bytes")

    def _is_raw(self, opening: bytes) -> bool:
        """Tells whether this is deflate without its zlib header, as some servers send it."""
        has_header = opening[0] & 15 == 8 and (len(opening) < 2 or int.from_bytes(opening[:2]) % 31 == 0)
        return self._may_be_raw and not (has_header or opening[0] == 0x1F)

    def feed(self, data: bytes) -> None:
        self._received += len(data)
        while data:
            part = data
            data = b""
            if self._packed:
                if self._stream is None or self._stream.eof:  # Gzip may come in several members.
                    if self._stream and not part.startswith(b"\x1f"):
                        break  # Padding follows the last member.
                    self._stream = zlib.decompressobj(
                        -zlib.MAX_WBITS if self._is_raw(part) else 32 + zlib.MAX_WBITS
                    )
                try:
                    part = self._stream.decompress(part, self._limit - self._size + 1)
                except zlib.error as error:
                    raise Failure(f"{self._url} has a damaged compressed body ({error})") from None
                data = self._stream.unused_data
            self._size += len(part)
            self._parts.append(part)
            if self._size > self._limit:
                raise self.too_large()
        if self._received > 2 * self._limit + 1024:
            raise self.too_large()

    def finish(self) -> bytes:
        if self._stream and not self._stream.eof:
            raise Retry(f"{self._url} has a compressed body that was cut short", attempts=2)
        return b"".join(self._parts)
