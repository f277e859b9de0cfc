"""Makes one exchange on the wire, by libcurl, with a deadline and a limit on decoded bytes."""

from __future__ import annotations

import asyncio
import os
import re
import socket
import ssl
from functools import partial
from typing import Any

import pycurl

from ..content import urls
from ..content.response import Response
from ..core.errors import Failure, Retry
from . import guard
from .guard import Reach
from .proxies import Proxies
from .replies import Receiver
from .request import Request, SizeFor, Wire
from .transfers import Transfers

_IDLE_SECONDS = 15  # After so long, a connection is not used again.
_WITH_BODY = ("POST", "PUT", "PATCH")
# pycurl has no names for these codes of libcurl.
_E_PROXY = 97
_E_TOO_LARGE = 100
_NO_CONNECTION = (pycurl.E_COULDNT_CONNECT, pycurl.E_COULDNT_RESOLVE_HOST, pycurl.E_COULDNT_RESOLVE_PROXY)
_NOT_TRUSTED = (pycurl.E_PEER_FAILED_VERIFICATION, pycurl.E_SSL_CACERT_BADFILE)
_UNANNOUNCED_END = re.compile("unexpected (TLS )?EOF", re.I)  # Libcurl gives a reset the same code.
_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_Settings = tuple[dict[str, str], float]


class Unreached(Retry):
    """The server could not be reached, so nothing was sent."""


def _certificates() -> dict[int, str | None]:
    """Returns the certificates that the environment names, or else Python's. Without any, pycurl finds some."""
    found = ssl.get_default_verify_paths()
    named = [path for name in _CERTIFICATE_VARIABLES if (path := os.environ.get(name))]
    file = next(filter(os.path.isfile, named), found.cafile)
    # The usual folder holds the same as the file, and with it libcurl reads the file again for each connection.
    needs_folder = not file or named or "SSL_CERT_DIR" in os.environ
    folder = next(filter(os.path.isdir, named), found.capath) if needs_folder else None
    options: dict[int, str | None] = {}
    if file:
        options |= {pycurl.CAINFO: file, pycurl.PROXY_CAINFO: file}
    if file or folder:
        options |= {pycurl.CAPATH: folder, pycurl.PROXY_CAPATH: folder}
    return options


class _Pool:
    """Holds the connections of one reach, so that one which a service was allowed is no use to another."""

    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self.transfers = Transfers()
        # These were last used for a plain GET. Each comes with the headers and the timeout that it is set to.
        self.idle: list[tuple[pycurl.Curl, _Settings | None]] = []
        self.vetoed: dict[pycurl.Curl, str] = {}
        self._certificates = _certificates()

    def new_handle(self) -> pycurl.Curl:
        handle = pycurl.Curl()
        options: dict[int, Any] = {
            pycurl.OPENSOCKETFUNCTION: partial(self._open_socket, handle),
            pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
            pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_1_1,
            pycurl.HTTP_CONTENT_DECODING: 0,
            pycurl.PATH_AS_IS: 1,
            pycurl.NOSIGNAL: 1,
            pycurl.PROXY: "",
            pycurl.NOPROXY: "",
            pycurl.MAXAGE_CONN: _IDLE_SECONDS,
            pycurl.BUFFERSIZE: 2**18,
            **self._certificates,
        }
        for option, value in options.items():
            handle.setopt(option, value)
        return handle

    def _open_socket(self, handle: pycurl.Curl, _purpose: int, target: Any) -> Any:
        """Sees the very address that is about to be connected to, so DNS cannot answer differently later."""
        if not guard.may_connect(target.addr[0], self._reach):
            self.vetoed[handle] = target.addr[0]
            return pycurl.SOCKET_BAD
        try:
            opened = socket.socket(target.family, target.socktype, target.protocol)
        except OSError:  # A machine may have no IPv6.
            return pycurl.SOCKET_BAD
        asyncio.get_running_loop().call_soon(opened.close)  # Libcurl gets a duplicate.
        return opened


class HttpTransport:
    def __init__(self, proxies: bool = True) -> None:
        self._pools: dict[Reach, _Pool] = {}
        self._proxies = Proxies() if proxies else None

    def proxy(self, url: str, place: str) -> str | None:
        return self._proxies.choose(url.partition(":")[0], place) if self._proxies else None

    async def send(self, request: Request, timeout: float, size_for: SizeFor) -> Response:
        wire = request.outgoing()
        receiver = Receiver(request, size_for)
        if proxy := self.proxy(request.url, request.endpoint):
            await _check_target(request.endpoint, request.reach)
        reach = Reach.LINK_LOCAL if proxy else request.reach
        pool = self._pools.get(reach) or self._pools.setdefault(reach, _Pool(reach))
        is_plain = request.method == "GET" and wire.body is None and not proxy
        handle, settings = pool.idle.pop() if is_plain and pool.idle else (pool.new_handle(), None)
        if settings != (wire.headers, timeout):
            settings = (dict(wire.headers), timeout)
            handle.setopt(pycurl.HTTPHEADER, _header_lines(wire.headers, is_plain))
            handle.setopt(pycurl.TIMEOUT_MS, max(1, int(min(timeout * 1000, 2**31 - 1))))
        if not is_plain:
            _prepare(handle, request, wire, proxy)
            receiver.is_asked = False
            handle.setopt(pycurl.PREREQFUNCTION, receiver.on_asking)
        handle.setopt(pycurl.URL, wire.url.encode())
        # A body that is not wanted may be slow to begin, so such a request looks at its headers at once.
        looks_first = request.checks.size_for or not is_plain
        handle.setopt(pycurl.HEADERFUNCTION, receiver.on_line if looks_first else receiver.lines.append)
        handle.setopt(pycurl.WRITEFUNCTION, receiver.on_data)
        try:
            await pool.transfers.start(handle)
            receiver.read_head()
        except pycurl.error as error:
            receiver.read_head()
            is_stopped = receiver.error or (receiver.response and receiver.response.dropped)
            if not (is_stopped or _is_whole(error, receiver, handle)):
                raise _explained(error, request, timeout, receiver, handle, pool, proxy) from None
        finally:
            pool.transfers.abandon(handle)
            pool.vetoed.pop(handle, None)
        if is_plain:
            pool.idle.append((handle, settings))
        else:
            handle.close()
        if receiver.error:
            raise receiver.error
        return receiver.finish()

    async def close(self) -> None:
        while self._pools:
            _, pool = self._pools.popitem()
            pool.transfers.close()


def _header_lines(headers: dict[str, str], is_plain: bool) -> list[bytes]:
    lines = [f"{name}: {text}".encode(errors="surrogateescape") for name, text in headers.items()]
    if not is_plain:  # An empty header keeps libcurl from adding its own.
        lines += [f"{name}:".encode() for name in ("expect", "content-type") if name not in headers]
    return lines


def _prepare(handle: pycurl.Curl, request: Request, wire: Wire, proxy: str | None) -> None:
    """Sets up a new handle for anything but a plain GET."""
    handle.setopt(pycurl.PROXY, proxy or "")
    handle.setopt(pycurl.NOBODY, request.method == "HEAD")
    handle.setopt(pycurl.CUSTOMREQUEST, request.method)
    # When a connection that was kept open closes without a reply, libcurl sends the request once more.
    handle.setopt(pycurl.FRESH_CONNECT, not request.is_repeatable)
    if request.method != "HEAD" and (wire.body is not None or request.method in _WITH_BODY):
        handle.setopt(pycurl.POSTFIELDS, wire.body or b"")


def _is_whole(error: pycurl.error, receiver: Receiver, handle: pycurl.Curl) -> bool:
    """Tells whether the error only marks the end of a reply without a length, whose server did not tell TLS."""
    code, message = error.args
    if code != pycurl.E_RECV_ERROR or not _UNANNOUNCED_END.search(message) or not receiver.response:
        return False
    headers = receiver.response.headers
    if "content-length" in headers or "chunked" in headers.get("transfer-encoding", "").lower():
        return False
    # The inflater finds a compressed body that was cut, unless none of it has come.
    return "content-encoding" not in headers or handle.getinfo(pycurl.SIZE_DOWNLOAD_T) > 0


def _explained(
    error: pycurl.error,
    request: Request,
    timeout: float,
    receiver: Receiver,
    handle: pycurl.Curl,
    pool: _Pool,
    proxy: str | None,
) -> Failure:
    (code, message) = error.args
    place = request.endpoint
    message = message.replace(proxy, "…") if proxy else message  # It may hold a password.
    if code == pycurl.E_COULDNT_CONNECT and (address := pool.vetoed.get(handle)):
        return guard.Refused(place, address, guard.classify(address) or Reach.PRIVATE)
    if code in _NO_CONNECTION:
        number = handle.getinfo(pycurl.OS_ERRNO) if code == pycurl.E_COULDNT_CONNECT else 0
        reason = os.strerror(number) if number else message
        target = f"the proxy for {place}" if proxy else place
        return Unreached(f"cannot connect to {target}: {reason}")
    if code == pycurl.E_OPERATION_TIMEDOUT:
        return request.broken_off(f"{request.url} did not finish within {timeout:g} s (timeout)", 2)
    if code == pycurl.E_SSL_CONNECT_ERROR:  # The handshake may have been dropped.
        return Unreached(f"no secure connection to {place}: {message}")
    if code in _NOT_TRUSTED:
        return Failure(
            f"no secure connection to {place}: {message}. "
            "To trust a certificate of your own, name its file in SSL_CERT_FILE"
        )
    if code == _E_PROXY:
        return Failure(
            f"the SOCKS proxy of http_proxy, https_proxy or all_proxy did not connect to {place}: {message}"
        )
    if code == _E_TOO_LARGE or "Too large response headers" in message:
        return receiver.too_much_header()
    if code in (pycurl.E_URL_MALFORMAT, pycurl.E_BAD_FUNCTION_ARGUMENT):
        return Failure(f"{request.url} cannot be requested: it, or the proxy's URL, is not valid")
    is_garbled = code in (pycurl.E_FTP_WEIRD_SERVER_REPLY, pycurl.E_UNSUPPORTED_PROTOCOL)
    return request.broken_off(
        f"{request.url} {'gave no valid reply' if is_garbled else 'broke off'}: {message}"
    )


async def _check_target(place: str, reach: Reach) -> None:
    """Resolves and checks the target's name, since the guard cannot see what a proxy connects to."""
    host = urls.hostname(place)
    if guard.classify(host) is None:
        try:
            found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        except OSError:
            return  # On such networks often only the proxy can resolve.
        for *_, address in found:
            guard.check(place, str(address[0]), reach)
