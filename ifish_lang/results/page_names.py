"""Names the file of a page after its URL. Every name is valid on Linux, macOS and Windows."""

from __future__ import annotations

import re
import unicodedata
from urllib.parse import unquote

from ..core.values import digest

_LONGEST_PART = 100  # The name of one file or folder may have so many bytes.
_MOST_PATH_BYTES = 600
_URL = re.compile(r"(?:[^:/?#]+:)?(?://(?:[^/?#]*@)?([^/?#]*))?([^?]*)\??(.*)", re.S)
_UNSAFE = re.compile(r"[^\w.,=+@()-]|^[.-]|\.$")
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", re.I)
_PAGE_ENDING = re.compile(r"(?<=.)\.(?:x?html?|md)$", re.I)


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")


def _part(segment: str) -> str:
    name = unicodedata.normalize("NFC", unquote(segment))
    # Many scripts write their vowels as marks, which count as no letters.
    name = _UNSAFE.sub(lambda sign: sign[0] if unicodedata.category(sign[0])[0] == "M" else "_", name)
    name = _cut(name, _LONGEST_PART).rstrip(".")
    return f"_{name}" if _DEVICE.match(name) else name


def names_for(url: str) -> list[str]:
    """Returns the names that the page's file may have, the best first. Only that can be another page's too."""
    parts = _URL.fullmatch(url)
    assert parts  # Every part of the pattern is optional.
    host, path, query = parts.groups("")
    *segments, last = path.split("/")
    folders = [_part(segment) for segment in (host, *segments) if segment]
    folders = [f"{name}_" if name.lower().endswith(".md") else name for name in folders]
    stem = _PAGE_ENDING.sub("", last) or "index"
    stem = _part(f"{stem}_{query}" if query else stem)
    plain = "/".join([*folders, stem])
    mark = digest(url).hex()[:8]
    flat = f"{_cut('_'.join([*folders[:1], stem]), _LONGEST_PART)}~{mark}"
    if len(plain.encode()) > _MOST_PATH_BYTES:
        return [f"{flat}.md", f"{flat}~2.md"]
    return [f"{plain}.md", f"{plain}~{mark}.md", f"{flat}~2.md"]
