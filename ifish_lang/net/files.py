"""Reads the `file:` scheme, inside the folders that the user named."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import quote, unquote

from ..content.media import type_by_ending
from ..content.response import Response
from ..core.errors import Failure


def path_of(url: str) -> Path:
    if not url.startswith("file:///") or "%00" in url:
        raise Failure(f"{url} is not on this machine; write file:///path")
    return Path(unquote(url.removeprefix("file://").partition("?")[0], errors="surrogateescape")).resolve()


def folder_named_by(url: str) -> str:
    path = path_of(url)
    return str(path if path.is_dir() else path.parent)


def is_inside(url: str, folders: Iterable[str]) -> bool:
    """Tells whether the file is in one of the folders. A symbolic link that leads outside does not count."""
    try:
        return any(map(path_of(url).is_relative_to, folders))
    except (Failure, OSError, RuntimeError):
        return False


def read_file(url: str, folders: Iterable[str], size_for: Callable[[Response], int | None]) -> Response:
    if not is_inside(url, folders):
        raise Failure(f"refused: {url} is outside the folders that were given as seeds on the command line")
    path = path_of(url)
    try:
        if path.is_dir():
            return (
                _listing(url, path) if url.endswith("/") else Response(url, 301, {"location": f"{url}/"}, b"")
            )
        if not path.is_file():
            return Response(url, 404, {}, b"")
        headers = {"content-type": type_by_ending(path.name) or _other_type(path)}
        head = Response(url, 200, headers, b"")
        limit = size_for(head)
        if limit is None:
            head.dropped = True
            return head
        if path.stat().st_size > limit:
            raise Failure(f"{url} is larger than the limit of {limit:,} bytes")
        return Response(url, 200, headers, path.read_bytes())
    except OSError as error:
        raise Failure(f"cannot read {url}: {error.strerror}") from None


def _other_type(path: Path) -> str:
    return "text/plain" if path.suffix.lower() in (".md", ".rst", ".org") else "application/octet-stream"


def _listing(url: str, folder: Path) -> Response:
    entries = (entry for entry in folder.iterdir() if not entry.name.startswith("."))
    names = sorted(f"{entry.name}/" if entry.is_dir() else entry.name for entry in entries)
    # A browser leaves these as they are, so a page's link to the file is then the same URL.
    safe = "/!$&'()*+,;=@~[]"
    items = (
        f'<li><a href="{html.escape(quote(n, safe, errors="surrogateescape"))}">{html.escape(n)}</a>'
        for n in names
    )
    page = f"<title>{html.escape(folder.name)}/</title><ul>{''.join(items)}</ul>"
    return Response(url, 200, {"content-type": "text/html; charset=utf-8"}, page.encode(errors="replace"))
