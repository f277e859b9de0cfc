"""Keeps the folder for files that can be made again."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from ..version import VERSION
from .files import write_file
from .values import digest_of


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "ifish")


def _digest(*texts: str) -> bytes:
    return digest_of("\0".join(texts).encode(errors="surrogatepass"))


def read_cached(name: str, basis: Sequence[str]) -> bytes | None:
    """Returns what was last written under the name, if it was made from the same texts."""
    key = _digest(VERSION, *basis)
    try:
        content = (cache_folder() / _digest(name).hex()).read_bytes()
    except OSError:
        return None
    return content.removeprefix(key) if content.startswith(key) else None


def write_cached(name: str, basis: Sequence[str], content: bytes) -> None:
    """Keeps the content, if the folder can be written. Only digests are kept of the name and the basis."""
    with contextlib.suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
        write_file(cache_folder() / _digest(name).hex(), _digest(VERSION, *basis) + content)
