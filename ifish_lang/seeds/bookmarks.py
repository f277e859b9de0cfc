"""Reads seeds from OPML and from bookmarks: the HTML export, Chrome's `Bookmarks` or Firefox's JSON backup."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from html.parser import HTMLParser

from ..content import urls
from ..core.errors import UsageError
from ..core.values import Json

Bookmark = tuple[tuple[str, ...], str]  # It has its folders, outermost first, and its URL.

_EXPORT = re.compile(r"\s*<(?:!doctype\s+netscape-bookmark|.{0,2000}?<dt>\s*<(?:a|h3)\b)", re.I | re.S)
_BACKUP = re.compile(r'\s*\{.*?"(?:roots"\s*:|text/x-moz-place)', re.S)
_ROOT_MARKS = {"personal_toolbar_folder", "unfiled_bookmarks_folder"}
# Safari marks none of its own folders, and the others not all.
_ROOT_NAMES = re.compile(
    r"""(?ix) favou?rites(\ bar)? | bookmarks\ ?(bar|menu|toolbar)? | (other|mobile|unsorted)\ (bookmarks|favou?rites)
    | unlabell?ed | reading\ list | tab\ group\ favou?rites
    | favoris | favoriten(leiste)? | favoritos | preferiti | favorieten | favoritt?er | suosikit | ulubione | oblíbené
    | избранное | お気に入り | 个人收藏 | 喜好項目 | 즐겨찾기 | ブックマークメニュー | 书签菜单 | меню\ закладок
    | (men[uú]|barr[ae]|autres|otros|outros|altri)\ (des?\ |dei\ )?
      (signets|favoris|marque-pages|marcadores|favoritos|segnalibri|preferiti)
    | (weitere\ |mobile\ )?lesezeichen(-?men[üu]|leiste|-symbolleiste)? | bladwijzer(menu|balk)"""
)
_OPML = re.compile(r"\s*(?:<[?!][^>]*>\s*)*<opml\b", re.I)
# Browsers escape only these, so `&copy=2` in an address is just that.
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-f]+);)", re.I)
# A title or description may mention a tag, such as <script>, that would hide all that follows it.
_FOREIGN_TAG = re.compile(
    r"(^[ \t]*<!--(?:(?!<!--).)*?-->)|<(?!/?(?:d[ltd]|h3|outline)[\s>]|a\s|/a>)", re.I | re.M | re.S
)
_DESCRIPTION = re.compile(
    r"<dd>.*?(?=<dt>\s*<(?:a|h3)\b|</?dl>\s*(?:<p>|</?d[lt]>|$)|\Z)", re.I | re.M | re.S
)


def is_bookmark_file(text: str) -> bool:
    return bool(_EXPORT.match(text) or _BACKUP.match(text) or _OPML.match(text))


def web_bookmarks(text: str, file: str) -> list[Bookmark]:
    """Returns each bookmark of a web address, as its folders and its URL."""
    found = [
        (folders, url)
        for folders, address in _bookmarks(text, file)
        if (url := urls.resolve(address.strip())) and urls.is_web(url)
    ]
    if not found:
        raise UsageError(f"{file} holds no {'feeds' if _OPML.match(text) else 'bookmarks of web pages'}")
    return found


def _bookmarks(text: str, file: str) -> list[Bookmark]:
    if not _BACKUP.match(text):
        export = _Subscriptions() if _OPML.match(text) else _Export()
        text = _FOREIGN_TAG.sub(
            lambda found: "" if found[1] else "&lt;",
            _DESCRIPTION.sub("", text) if isinstance(export, _Export) else text,
        )
        export.feed(
            re.sub(
                r"""=\s*(?:"https?:[^"]*"|'https?:[^']*')""",
                lambda url: _BARE_AMPERSAND.sub("&amp;", url[0]),
                text,
            )
        )
        return export.bookmarks
    try:
        backup = json.loads(text)
        roots = backup["roots"].values() if "roots" in backup else backup["children"]
        return [
            bookmark
            for root in roots
            if isinstance(root, dict) and root.get("root") != "tagsFolder"
            for bookmark in _within(root, ())
        ]
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError) as error:
        raise UsageError(f"{file} is not a whole bookmark file ({error}); export it again") from None


def _within(folder: Json, path: tuple[str, ...]) -> Iterator[Bookmark]:
    for entry in folder.get("children", ()):
        if address := entry.get("url") or entry.get("uri"):
            yield path, str(address)
        else:
            yield from _within(entry, (*path, str(entry.get("name") or entry.get("title") or "")))


class _Export(HTMLParser):
    """Reads the HTML export, where a folder is a heading and the list after it. Few tags close, so a tree misleads."""

    def __init__(self) -> None:
        super().__init__()
        self.bookmarks: list[Bookmark] = []
        self._open: list[str] = []  # It has a name for each list, empty for the browser's own.
        self._heading = ""
        self._in_heading = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if tag == "h3":
            self._heading = ""
            self._in_heading = not (_ROOT_MARKS & given.keys() or given.get("id") == "com.apple.ReadingList")
        elif tag == "dl":
            is_root = not any(self._open) and _ROOT_NAMES.fullmatch(self._heading.strip())
            self._open.append("" if is_root else self._heading)
            self._heading = ""
        elif tag == "a" and (address := given.get("href")):
            self.bookmarks.append((tuple(self._open), address))

    def handle_endtag(self, tag: str) -> None:
        self._in_heading &= tag != "h3"
        if tag == "dl":
            del self._open[-1:]

    def handle_data(self, data: str) -> None:
        if self._in_heading:
            self._heading += data


class _Subscriptions(HTMLParser):
    """Reads OPML, which feed readers often write with flaws that an XML parser would refuse."""

    def __init__(self) -> None:
        super().__init__()
        self.bookmarks: list[Bookmark] = []
        self._open: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if tag == "outline":
            if address := given.get("xmlurl"):
                self.bookmarks.append(
                    (
                        tuple(self._open),
                        re.sub(
                            r"^feed:(?=http)|^feed(?=://)",
                            lambda old: "http" if old[0] == "feed" else "",
                            address,
                        ),
                    )
                )
            self._open.append("" if address else given.get("text") or given.get("title") or "")

    def handle_endtag(self, tag: str) -> None:
        if tag == "outline":
            del self._open[-1:]
