"""Implements the command that makes a spec of an OpenAPI document."""

from __future__ import annotations

import asyncio
import sys
from argparse import Namespace
from pathlib import Path

from ..authoring.sources.openapi.convert import convert
from ..authoring.sources.openapi.document import Document
from ..authoring.sources.openapi.reader import MAX_BYTES, read_document
from ..authoring.writer import save_spec
from ..content import urls
from ..core.errors import Failure, UsageError
from ..display import tables
from ..display.progress import say
from ..net.guard import Refused

_HEADERS = {"accept": "application/json, application/yaml;q=0.9, */*;q=0.5"}


def import_openapi(arguments: Namespace) -> None:
    content, location, content_type = _read(arguments.document)
    shown = "standard input" if arguments.document == "-" else arguments.document
    document = Document(read_document(content, shown, content_type))
    if arguments.list:
        listed = document.choose(arguments.operations) if arguments.operations else document.operations
        tables.print_table([{"operation": str(op), "id": op.id, "summary": op.summary} for op in listed])
        return
    imported = convert(document, arguments.operations, location, arguments.base)
    if arguments.output in (None, "-"):
        print(imported.text, end="")
    else:
        save_spec(Path(arguments.output), imported.text)
        say(f"Wrote {arguments.output}.")
    for note in imported.notes:
        say(note)


def _read(name: str) -> tuple[bytes, str | None, str]:
    """Returns the content, and the URL and the Content-Type that it came with."""
    if name == "-":
        return sys.stdin.buffer.read(MAX_BYTES + 1), None, ""
    try:
        if urls.is_web(name.lower()):
            from ..net.client import download

            response = asyncio.run(download(name, _HEADERS, MAX_BYTES))
            return response.content, response.url, response.headers.get("content-type", "")
        with Path(name).open("rb") as stream:
            return stream.read(MAX_BYTES + 1), None, ""
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}") from None
    except Refused:
        raise UsageError(
            f"{name} leads to a private address; download the document, and name the file"
        ) from None
    except Failure as error:
        raise UsageError(str(error)) from None
