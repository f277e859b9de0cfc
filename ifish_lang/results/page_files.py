"""Keeps a folder with a file for each page. A ledger in it says which files an export wrote, and with what."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from ..core.errors import FishError, UsageError
from ..core.files import write_file
from ..core.values import Json, digest
from ..store.db.places import Place
from .page_names import names_for
from .shapes import FolderReport

LEDGER = ".ifish-export.json"


class Entry(NamedTuple):
    url: str
    checksum: str
    source: str  # It stands for the fish and the type, since several may share a folder.


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _quoted(value: Json) -> str:
    """Returns a YAML text that stays text also for a reader of Markdown that knows no front matter."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(f"\\u{ord(sign):04x}" if sign in "<[" or _is_unprintable(sign) else sign for sign in text)


def _is_unprintable(sign: str) -> bool:
    return not sign.isprintable() and ord(sign) <= 0xFFFF


def _content(page: dict[str, Json]) -> bytes:
    title = f"title: {_quoted(str(page['title']))}\n" if page.get("title") else ""
    text = f"---\nurl: {_quoted(page['url'])}\n{title}---\n\n{page.get('text') or ''}\n"
    return text.encode(errors="replace")


class Folder:
    def __init__(self, path: Path, source: str) -> None:
        self._path = Path(os.path.realpath(path))
        self._source = source
        self._entries = self._read_ledger()
        self._names = {entry.url: name for name, entry in self._entries.items()}
        # Some file systems do not tell upper from lower case.
        self._taken = {name.casefold() for name in self._entries}
        self.report = FolderReport(files=0, written=0, removed=0, left_alone=[])

    def _read_ledger(self) -> dict[str, Entry]:
        file = self._path / LEDGER
        if not os.path.lexists(file):
            return {}
        with contextlib.suppress(ValueError, TypeError, AttributeError):
            if not file.is_symlink():
                return {name: Entry(*map(str, row)) for name, row in json.loads(file.read_bytes()).items()}
        raise FishError(f"{file} is damaged; delete it, and the export will keep all files that it finds")

    def write_ledger(self) -> None:
        write_file(self._path / LEDGER, json.dumps(self._entries, indent=0, sort_keys=True))

    def own_names(self) -> dict[str, str]:
        """Returns the name of each page that an earlier export from the same source wrote, by its URL."""
        return {entry.url: name for name, entry in self._entries.items() if entry.source == self._source}

    def _checksum_at(self, name: str) -> str | None:
        """Returns None where there is room for a file, and an empty text where something else is in the way."""
        file = self._path / name
        if os.path.realpath(file) != str(file) or self._path not in file.parents:
            return ""  # A symbolic link may lead out of the folder.
        try:
            return _checksum(file.read_bytes()) if stat.S_ISREG(file.lstat().st_mode) else ""
        except FileNotFoundError:
            return None
        except NotADirectoryError:
            return ""

    def _free_names(self, url: str) -> Iterator[str]:
        names = names_for(url)
        numbered = (names[-1].replace("~2.md", f"~{number}.md") for number in count(3))
        return (name for name in chain(names, numbered) if name.casefold() not in self._taken)

    def reserve_names(self, urls: Iterable[str]) -> None:
        for url in urls:
            if url not in self._names:
                self._names[url] = next(self._free_names(url))
                self._taken.add(self._names[url].casefold())

    def put(self, url: str, content: bytes) -> None:
        checksum = _checksum(content)
        for name in chain([self._names.pop(url)], self._free_names(url)):
            entry = self._entries.pop(name, None)
            found = self._checksum_at(name)
            if found in (None, checksum) or (entry and found == entry.checksum):
                break
            self.report["left_alone"].append(name)
        self._entries[name] = Entry(url, found or checksum, self._source)
        self._taken.add(name.casefold())
        self.report["files"] += 1
        if found != checksum:
            (self._path / name).parent.mkdir(parents=True, exist_ok=True)
            write_file(self._path / name, content)
            self._entries[name] = Entry(url, checksum, self._source)
            self.report["written"] += 1

    def remove(self, name: str) -> None:
        found = self._checksum_at(name)
        if found and found == self._entries[name].checksum:
            (self._path / name).unlink()
            self.report["removed"] += 1
            with contextlib.suppress(OSError):  # A folder goes only if it is empty.
                for folder in Path(name).parents[:-1]:
                    (self._path / folder).rmdir()
        elif found is not None:
            self.report["left_alone"].append(name)
        del self._entries[name]
        self._taken.discard(name.casefold())


def _url_of(page: Json, type_name: str) -> str:
    if not (
        isinstance(page, dict) and isinstance(page.get("url"), str) and isinstance(page.get("text"), str)
    ):
        raise UsageError(
            f"a folder holds rows that have a url and a text, as markdown has, and {type_name} does not; "
            "for a table, name a FILE such as rows.csv"
        )
    return str(page["url"])


def write_pages(
    path: Path, type_name: str, pages: Callable[[], Iterable[Json]], place: Place
) -> FolderReport:
    """Brings the folder up to date. It reads the pages twice, so that it never holds all their texts."""
    # Where two pages would have one name, the shorter URL gets it, in whatever order they were found.
    urls = sorted((_url_of(page, type_name) for page in pages()), key=lambda url: (len(url), url))
    if len(set(urls)) < len(urls):
        raise UsageError(
            f"several rows of {type_name} have one url, and so one file; give the type `key: url`"
        )
    source = digest([str(place.resolve() if isinstance(place, Path) else place), type_name]).hex()[:16]
    try:
        folder = Folder(path, source)
        earlier = folder.own_names()
        if not (urls or earlier):
            advice = "; `ifish run --var markdown=true` makes it" if type_name == "markdown" else ""
            raise UsageError(f"there is no {type_name} to export{advice}")
        path.mkdir(parents=True, exist_ok=True)
        try:
            for url in sorted(earlier.keys() - urls):
                folder.remove(earlier[url])
            folder.reserve_names(urls)
            for page in pages():
                folder.put(page["url"], _content(page))
        finally:
            folder.write_ledger()
    except OSError as error:
        raise FishError(f"cannot write {error.filename or path}: {error.strerror or error}") from None
    return folder.report
