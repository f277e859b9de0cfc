"""The command that makes a spec of an OpenAPI document."""

from __future__ import annotations

import asyncio
import sys
from argparse import Namespace
from pathlib import Path

from ..authoring.openapi.convert import convert
from ..authoring.openapi.document import Document
from ..authoring.openapi.reader import MAX_BYTES, read_document
from ..content import urls
from ..content.response import Response
from ..core.errors import Failure, UsageError
from ..core.files import write_file
from ..core.limits import Limits
from ..display import tables
from ..display.progress import say
from ..net import guard
from ..net.middleware.redirects import MAX_REDIRECTS
from ..net.middleware.robots import AGENT
from ..net.request import Wire, build
from ..version import VERSION

_HEADERS = {
    "user-agent": f"{AGENT}/{VERSION}",
    "accept": "application/json, application/yaml;q=0.9, */*;q=0.5",
    "accept-encoding": "gzip",
}


def import_openapi(arguments: Namespace) -> None:
    content, location = _read(arguments.document)
    shown = "standard input" if arguments.document == "-" else arguments.document
    document = Document(read_document(content, shown))
    if arguments.list:
        listed = document.choose(arguments.operations) if arguments.operations else document.operations
        tables.print_table([{"operation": str(op), "id": op.id, "summary": op.summary} for op in listed])
        return
    imported = convert(document, arguments.operations, location, arguments.base)
    if arguments.output in (None, "-"):
        print(imported.text, end="")
    else:
        _write(arguments.output, imported.text)
    for note in imported.notes:
        say(note)


def _read(name: str) -> tuple[bytes, str | None]:
    """The content, and the URL that it came from."""
    if name == "-":
        return sys.stdin.buffer.read(MAX_BYTES + 1), None
    try:
        if urls.is_web(name.lower()):
            response = asyncio.run(_fetch(name))
            return response.content, response.url
        with Path(name).open("rb") as stream:
            return stream.read(MAX_BYTES + 1), None
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}") from None
    except guard.Refused:
        raise UsageError(
            f"{name} leads to a private address; download the document, and name the file"
        ) from None
    except Failure as error:
        raise UsageError(str(error)) from None


async def _fetch(url: str) -> Response:
    """There is no fish here, so it goes to the transport itself. Only the host that was typed may be private."""
    from ..net.middleware.cookies import Cookies
    from ..net.transport import HttpTransport

    request, transport, cookies = build(url), HttpTransport(), Cookies()
    typed = urls.endpoint(request.url)
    try:
        for _ in range(MAX_REDIRECTS + 1):
            request.endpoint = place = urls.endpoint(request.url) or ""
            request.reach = guard.Reach.PRIVATE if place == typed else guard.Reach.PUBLIC
            request.wire = Wire(request.url, _HEADERS, None)
            guard.check(place, urls.hostname(place), request.reach)
            cookies.add_to(request)
            response = await transport.send(request, Limits().timeout, lambda _: MAX_BYTES)
            cookies.take_from(response, request)
            if response.location and urls.is_web(response.location):
                request = request.moved_to(response.location)
            elif response.status == 200:
                return response
            else:
                raise Failure(response.summary())
    finally:
        await transport.close()
    raise Failure(f"{url} redirects more than {MAX_REDIRECTS} times")


def _write(name: str, text: str) -> None:
    try:
        write_file(Path(name), text, must_be_new=True)
    except FileExistsError:
        raise UsageError(f"{name} exists; remove it, or name another file") from None
    except OSError as error:
        raise UsageError(f"cannot write {name}: {error.strerror}") from None
    say(f"Wrote {name}.")
