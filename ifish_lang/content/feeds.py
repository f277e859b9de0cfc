"""Sitemaps, RSS and Atom."""

from __future__ import annotations

import io
import re

from ..core.values import Json
from . import urls
from .dates import read_date
from .documents import SITEMAP_ROOTS, xml_of
from .markup import base_url, fold, parse_html
from .response import Response

_OPENING = re.compile(rb"\s*(?:<\?[^>]*>\s*|<!--.*?-->\s*|<!DOCTYPE[^>]*>\s*)*+<(?:[\w.-]+:)?(\w+)", re.S)
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")


def root_name(response: Response) -> str:
    """Servers label these files in every way, so their first element decides."""
    if response.content.startswith(b"\x1f\x8b"):
        return str(xml_of(response).root.tag).rpartition("}")[2]
    match = _OPENING.match(response.content[:8192].removeprefix(b"\xef\xbb\xbf"))
    return match[1].decode() if match else ""


def sitemap_entries(response: Response) -> list[tuple[str, str]]:
    """(`url` or `sitemap`, its address) for each entry of a sitemap or an index."""
    if root_name(response) not in SITEMAP_ROOTS:
        return []
    places = xml_of(response).root.xpath("/*/*/*[local-name() = 'loc']")
    return [
        (
            "sitemap" if place.getparent().tag.endswith("sitemap") else "url",
            urls.resolve(text, response.url) or text,
        )
        for place in places
        if (text := (place.text or "").strip())
    ]


def _moment(written: str) -> str | None:
    """A feed's time without a zone is taken as UTC."""
    try:
        return (read_date(written).removesuffix("Z") + "T00:00:00")[:19] + "Z"
    except ValueError:
        return None


def feed_items(response: Response) -> list[dict[str, Json]]:
    if root_name(response) not in ("rss", "feed", "RDF"):
        return []
    import feedparser

    headers = {"content-location": response.url, "content-type": response.headers.get("content-type", "")}
    items = []
    for entry in feedparser.parse(io.BytesIO(response.content), response_headers=headers).entries:
        title = entry.get("title", "")
        if "html" in entry.get("title_detail", {}).get("type", ""):
            title = parse_html(title).text()
        if url := entry.get("link") and urls.resolve(entry["link"], response.url):
            published = _moment(entry.get("published") or dict.get(entry, "updated") or "")
            items.append({"url": url, "title": fold(title) or None, "published": published})
    return items


def advertised_feeds(response: Response) -> list[str]:
    return linked_documents(response, "alternate", _FEED_TYPES)


def linked_documents(response: Response, relation: str, media_types: tuple[str, ...]) -> list[str]:
    if response.format != "html":
        return []
    base = base_url(response.html, response.url)
    links = (node.attributes for node in response.html.css(f"link[rel~={relation} i][href]"))
    found = (
        urls.resolve(link["href"] or "", base)
        for link in links
        if (link.get("type") or "").lower() in media_types
    )
    return [url for url in found if url and urls.is_web(url)]
