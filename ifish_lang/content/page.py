"""Describes what a media handler makes of a response."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ..core.errors import Failure
from . import urls


class Anchor(NamedTuple):
    url: str
    text: str = ""
    near: str = ""  # These are the words around it.
    follow: bool = True


class Page:
    """Holds a page. Most in a crawl are never asked for their text or every link, so these are read on demand."""

    def __init__(
        self,
        title: str | None = None,
        read_text: Callable[[], str] = str,
        links: Sequence[Anchor] | Callable[[], Sequence[Anchor]] = (),
        language: str | None = None,
        invalid_links: Sequence[str] = (),
        refresh: tuple[float, str] | None = None,  # It has the delay and target of a meta refresh.
    ) -> None:
        self.title = title
        self.read_text = read_text
        self._links = links
        self.language = language
        self.invalid_links = invalid_links
        self.refresh = refresh

    @cached_property
    def text(self) -> str:
        return self.read_text()

    @cached_property
    def links(self) -> Sequence[Anchor]:
        return self._links() if callable(self._links) else self._links

    @cached_property
    def targets(self) -> Sequence[Anchor]:
        """Returns one link for each URL that may be followed, which is the first that has a text."""
        found: dict[str, Anchor] = {}
        for anchor in self.links:
            if anchor.follow and not (anchor.url in found and found[anchor.url].text):
                found[anchor.url] = anchor
        return list(found.values())


def page_from(found: Mapping[str, Any], url: str) -> Page:
    """Makes a page of what a user's handler gives: title, text, language, and links as URLs or {url, text}."""
    fields = {getattr(key, "name", key): value for key, value in found.items()}
    if unknown := fields.keys() - {"title", "text", "links", "language"}:
        raise Failure(f"a media handler gives title, text, links and language, not {min(unknown)!r}")
    links = []
    invalid = []
    for link in fields.get("links") or ():
        reference, text = (link, "") if isinstance(link, str) else (link["url"], link.get("text", ""))
        if target := urls.resolve_link(reference, url):
            links.append(Anchor(target, text))
        else:
            invalid.append(reference)
    return Page(
        fields.get("title"), lambda: str(fields.get("text") or ""), links, fields.get("language"), invalid
    )
