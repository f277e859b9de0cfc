"""One exchange on the wire, with a deadline and a limit on decoded bytes."""

from __future__ import annotations

import asyncio
import os
import socket
import ssl
import zlib
from functools import partial
from urllib.parse import quote_from_bytes
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp
from aiohttp.abc import AbstractCookieJar
from yarl import URL

from ..content import urls
from ..content.response import Headers, Response
from ..core.errors import Failure, Retry
from . import guard
from .guard import Reach
from .request import Request, SizeFor

_ASCII = bytes(range(32, 127))
_READ, _NOT_READ = ("gzip", "x-gzip", "deflate"), ("br", "zstd", "compress", "x-compress", "bzip2", "xz")
_HEADER_BYTES = 65_536


class Inflater:
    """Collects a body, and refuses it as soon as its decoded size passes the limit."""

    def __init__(self, encoding: str, limit: int, url: str) -> None:
        # As in a browser, a label that names no compression, such as utf-8, means none.
        codings = [name for name in map(str.strip, encoding.split(",")) if name in (*_READ, *_NOT_READ)]
        if codings[1:] or (codings and codings[0] in _NOT_READ):
            raise Failure(f"{url} came in the encoding '{encoding}', which was not asked for")
        self._packed, self._may_be_raw = bool(codings), codings == ["deflate"]
        self._stream: zlib._Decompress | None = None
        self._limit, self._url = limit, url
        self._parts: list[bytes] = []
        self._size = self._received = 0

    def too_large(self) -> Failure:
        return Failure(f"{self._url} is larger than the limit of {self._limit:,} bytes")

    def _is_raw(self, opening: bytes) -> bool:
        """Some servers send deflate without its zlib header."""
        has_header = opening[0] & 15 == 8 and (len(opening) < 2 or int.from_bytes(opening[:2]) % 31 == 0)
        return self._may_be_raw and not (has_header or opening[0] == 0x1F)

    def feed(self, data: bytes) -> None:
        self._received += len(data)
        while data:
            part, data = data, b""
            if self._packed:
                if self._stream is None or self._stream.eof:  # gzip may come in several members
                    if self._stream and not part.startswith(b"\x1f"):
                        break  # padding after the last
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


class HttpTransport:
    def __init__(self, cookies: AbstractCookieJar | None = None, proxies: bool = True) -> None:
        # A pool for each reach, so that a connection which one service was allowed is no use to another.
        self._sessions: dict[tuple[Reach, str], aiohttp.ClientSession] = {}
        self.cookies = aiohttp.CookieJar(unsafe=True, quote_cookie=False) if cookies is None else cookies
        self.jars = {"": self.cookies}
        self._proxies = getproxies_environment() if proxies else {}

    def _session(self, reach: Reach, jar: str) -> aiohttp.ClientSession:
        if (reach, jar) not in self._sessions:
            if jar not in self.jars:
                self.jars[jar] = aiohttp.CookieJar(unsafe=True, quote_cookie=False)
            self._sessions[reach, jar] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, socket_factory=partial(guard.open_socket, reach)),
                cookie_jar=self.jars[jar],
                auto_decompress=False,
                timeout=aiohttp.ClientTimeout(),
                max_line_size=_HEADER_BYTES,
                max_field_size=_HEADER_BYTES,
            )
        return self._sessions[reach, jar]

    def proxy(self, url: str, place: str) -> str | None:
        kind = scheme if (scheme := url.partition(":")[0]) in self._proxies else "all"
        proxy = self._proxies.get(kind)
        if not proxy or proxy_bypass_environment(place, self._proxies):
            return None
        if proxy.lower().startswith("socks"):
            raise Failure(
                f"{kind}_proxy names a SOCKS proxy, which ifish cannot use; set {scheme}_proxy to an HTTP proxy, "
                f"or name {urls.hostname(place)} in no_proxy"
            )
        return str(proxy if "://" in proxy else f"http://{proxy}")

    async def send(self, request: Request, timeout: float, size_for: SizeFor) -> Response:
        place, wire, reach = request.endpoint, request.wire, request.reach
        try:
            async with asyncio.timeout(timeout):
                proxy = self.proxy(request.url, place) if self._proxies else None
                if proxy:
                    await _check_target(place, reach)
                async with self._session(Reach.LINK_LOCAL if proxy else reach, request.jar).request(
                    request.method,
                    URL(wire.url, encoded=True),
                    headers=wire.headers,
                    data=wire.body,
                    allow_redirects=False,
                    proxy=proxy,
                ) as reply:
                    return await _read(request, reply, size_for)
        except guard.Vetoed as veto:
            raise guard.Refused(place, veto.address, guard.classify(veto.address) or Reach.PRIVATE) from None
        except TimeoutError:
            raise request.broken_off(
                f"{request.url} did not finish within {timeout:g} s (timeout)", 2
            ) from None
        except (aiohttp.ClientSSLError, ssl.SSLCertVerificationError) as error:
            raise Failure(f"no secure connection to {place}: {error}") from None
        except aiohttp.ClientConnectorError as error:
            cause = error.os_error
            reason = os.strerror(cause.errno) if cause.errno and cause.errno > 0 else cause.strerror or cause
            through = "the proxy for " if isinstance(error, aiohttp.ClientProxyConnectionError) else ""
            raise Retry(f"cannot connect to {through}{place}: {reason}") from None
        except aiohttp.ClientResponseError as error:  # its own text would show a proxy's password
            if error.message.startswith(("Got more than", "Too many headers")):
                raise Failure(f"{request.url} passes the limit of 128 headers, of 64 KB each") from None
            raise request.broken_off(
                f"{request.url} gave no valid reply: {' '.join(error.message.split())}"
            ) from None
        except (aiohttp.InvalidURL, aiohttp.NonHttpUrlClientError):
            raise Failure(
                f"{request.url} cannot be requested: it, or the proxy's URL, is not valid"
            ) from None
        except (aiohttp.ClientError, OSError) as error:
            raise request.broken_off(f"{request.url} broke off: {error or type(error).__name__}") from None

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()


async def _check_target(place: str, reach: Reach) -> None:
    """A proxy connects for us, so the best we can do is to resolve the name as well."""
    host = urls.hostname(place)
    if guard.classify(host) is None:
        try:
            found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        except OSError:
            return  # on such networks often only the proxy can resolve
        for *_, address in found:
            guard.check(place, str(address[0]), reach)


async def _read(request: Request, reply: aiohttp.ClientResponse, size_for: SizeFor) -> Response:
    headers: dict[str, str] = {}
    for raw_name, raw in reply.raw_headers:
        name = raw_name.decode(errors="replace").lower()
        if name == "location":
            headers[name] = quote_from_bytes(raw, _ASCII)
        elif name == "content-type" or name not in headers:
            headers[name] = raw.decode(errors="replace")
        else:
            headers[name] += ", " + raw.decode(errors="replace")
    cookie = headers.pop("set-cookie", None)  # a credential, which has no place in the store
    response = Response(request.url, reply.status, Headers(headers), b"", request.method)
    response.sets_cookie = cookie is not None
    limit = size_for(response)
    if limit is None:
        response.dropped = True
        return response
    inflater = Inflater(headers.get("content-encoding", "").strip().lower(), limit, request.url)
    if request.method != "HEAD" and (reply.content_length or 0) > limit:
        raise inflater.too_large()
    while data := await reply.content.readany():
        inflater.feed(data)
    response.content = inflater.finish()
    return response
