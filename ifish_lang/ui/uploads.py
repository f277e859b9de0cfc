"""Receives the file that is the body of a request."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from aiohttp import web

from ..core.errors import UsageError

MAX_UPLOAD_BYTES = 256 * 2**20


@contextlib.asynccontextmanager
async def received(request: web.Request) -> AsyncIterator[Path]:
    """Yields a temporary file with the body. One that is too large is refused before it is read, if it says so."""
    _check_size(request.content_length or 0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "content")
        with path.open("wb") as stream:
            async for chunk in request.content.iter_any():
                stream.write(chunk)
                _check_size(stream.tell())
        yield path


def _check_size(size: int) -> None:
    if size > MAX_UPLOAD_BYTES:
        raise UsageError(f"the file is larger than {MAX_UPLOAD_BYTES // 2**20} MB; split it")
