"""Sitemaps and feeds. Servers label these files in every way, so their content says what they are."""

from __future__ import annotations

import contextlib
import io
import json
import re
from collections import Counter
from typing import Any, NamedTuple

from ..core.errors import Failure
from ..core.values import Json, as_text, digest
from . import urls
from .dates import read_date
from .documents import SITEMAP_ROOTS, unpacked, xml_of
from .flawed_xml import mended_xml, opening_of, root_name
from .markup import base_url, fold
from .response import Response
from .tags import strip_tags

_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml", "application/feed+json")
_MARKUP = re.compile(r"</\w+>|&#?\w+;")
_END_OF_ITEM = re.compile(rb"</(\w+:)?(item|entry)\s*>")
_OPENING_CHARACTERS = 20_000


class _Entry(NamedTuple):
    guid: str
    link: str
    title: str
    published: str
    description: str
    content: str


def _opening(response: Response) -> bytes:
    if response.dropped:
        return b""
    return opening_of(unpacked(response).text[:_OPENING_CHARACTERS].encode())


def root_of(response: Response) -> str:
    """Returns the name of the reply's first element, without a prefix."""
    return root_name(_opening(response)).rpartition(":")[2]


def form_of(response: Response) -> str | None:
    """Returns `feed`, `json-feed`, `sitemap`, `text-sitemap`, or None."""
    opening = _opening(response)
    root = root_of(response)
    if root:
        return "sitemap" if root in SITEMAP_ROOTS else "feed" if root in ("rss", "feed", "RDF") else None
    if opening.startswith(b"{"):
        return "json-feed" if re.search(r"jsonfeed\.org\\?/version", unpacked(response).text) else None
    lines = opening.split()[:20]
    return "text-sitemap" if lines and all(re.match(rb"https?://", line) for line in lines) else None


def sitemap_entries(response: Response) -> list[tuple[str, str]]:
    """Returns `url` or `sitemap`, and the address, for each entry of a sitemap or an index."""
    form = form_of(response)
    places = []
    if form == "text-sitemap":
        places = [("url", line) for line in unpacked(response).text.splitlines()]
    elif form == "sitemap":
        for place in xml_of(response).root.xpath("/*/*/*[local-name() = 'loc']"):
            places.append(
                ("sitemap" if place.getparent().tag.endswith("sitemap") else "url", place.text or "")
            )
    found = (
        (kind, urls.resolve(text.strip(), response.url) or text) for kind, text in places if text.strip()
    )
    return [(kind, url) for kind, url in found if may_lead(response, url)]


def may_lead(response: Response, url: str) -> bool:
    """Tells whether the link may be followed. Nothing on the web leads to a file, a script or a mail address."""
    return urls.is_web(url) or ":" not in url or url.partition(":")[0] == response.url.partition(":")[0]


def _moment(written: str) -> str | None:
    """Returns a feed's time in ISO form. One without a zone is taken as UTC."""
    try:
        return (read_date(written).removesuffix("Z") + "T00:00:00")[:19] + "Z"
    except ValueError:
        return None


def _is_cut_short(response: Response) -> bool:
    return not re.search(r"</(\w+:)?(rss|feed|RDF|channel)\s*>", unpacked(response).text)


def _xml_entries(response: Response) -> list[_Entry]:
    import feedparser

    def text(detail: Any) -> str:
        value = str((detail or {}).get("value", ""))
        kind = (detail or {}).get("type", "")
        # Only Atom says whether a text is HTML.
        is_html = "html" in kind or (not feed.get("version", "").startswith("atom") and _MARKUP.search(value))
        return strip_tags(value) if is_html else fold(value)

    content = mended_xml(unpacked(response).text.encode())
    if _is_cut_short(response):  # Half an item would later seem to have changed.
        content = content[: max((end.end() for end in _END_OF_ITEM.finditer(content)), default=0) or None]
    # The text is decoded already, and this header outranks the encoding that it declares.
    headers = {"content-location": response.url, "content-type": "application/xml; charset=utf-8"}
    feed = feedparser.parse(
        io.BytesIO(content), response_headers=headers, sanitize_html=False, resolve_relative_uris=False
    )
    if not feed.entries and isinstance(feed.get("bozo_exception"), feedparser.api.xml.sax.SAXException):
        raise Failure(f"{response.url} is a feed that cannot be read: {feed.bozo_exception}")
    entries = []
    for entry in feed.entries:
        # Where an item has no link, feedparser offers its id, which need be no address.
        links = [link for link in entry.get("links", ()) if link.get("href")]
        own = [
            link["href"] for kind in ("alternate", "enclosure") for link in links if link.get("rel") == kind
        ]
        guid = entry.get("id", "")
        is_address = guid.startswith("http") and guid.encode().partition(b"&")[0] in content
        entries.append(
            _Entry(
                guid,
                entry.get("link", "")
                if own and links[0].get("rel") == "alternate"
                else guid
                if is_address
                else "".join(own[:1]),
                text(entry.get("title_detail")),
                entry.get("published") or dict.get(entry, "updated") or "",
                text(entry.get("summary_detail")),
                " ".join(map(text, entry.get("content", ()))),
            )
        )
    return entries


def _json_entries(response: Response) -> list[_Entry]:
    try:
        items = json.loads(unpacked(response).text).get("items")
    except (ValueError, RecursionError) as error:
        raise response.unreadable("a JSON Feed", error) from None

    def first(item: Json, *names: str) -> str:
        return next((as_text(item[name]) for name in names if item.get(name) not in (None, "")), "")

    return [
        _Entry(
            first(item, "id"),
            first(item, "url", "external_url"),
            fold(first(item, "title")),
            first(item, "date_published", "date_modified"),
            fold(first(item, "summary")),
            fold(first(item, "content_text")) or strip_tags(first(item, "content_html")),
        )
        for item in (items if isinstance(items, list) else ())
        if isinstance(item, dict)
    ]


def feed_items(response: Response) -> list[dict[str, Json]]:
    form = form_of(response) if response.stored_body else None  # Its items are kept, though its body was not.
    found = (
        _xml_entries(response) if form == "feed" else _json_entries(response) if form == "json-feed" else []
    )
    entries = [entry for entry in dict.fromkeys(found) if any(entry)]
    guids = Counter(entry.guid for entry in entries)
    links = Counter(entry.link for entry in entries)
    items = []
    for entry in entries:
        url = urls.resolve(entry.link.strip(), response.url) if entry.link.strip() else None
        url = url if url and may_lead(response, url) else None
        # An item is known by its own id, or else by a link that no other has, or else by what it says.
        if entry.guid and guids[entry.guid] == 1:
            identity = (
                entry.guid if re.match(r"https?://|urn:|tag:", entry.guid) else f"{response.url}#{entry.guid}"
            )
        elif url and links[entry.link] == 1 and url != urls.resolve("/", url):
            identity = url
        else:
            words = [entry.link, entry.published, entry.title or entry.description or entry.content]
            identity = f"{response.url}#{digest(words).hex()[:16]}"
        texts = {name: getattr(entry, name) or None for name in ("description", "content")}
        known = {"url": url, "title": entry.title or None, "published": _moment(entry.published)}
        items.append(known | texts | {"id": identity})
    return items


def validate_feed(response: Response) -> str | None:
    """Says what came in place of a feed or sitemap.

    What cannot be read at all is reported by the rule that reads it.
    """
    if response.dropped or not response.stored_body:
        return None
    with contextlib.suppress(Failure):
        if form_of(response) == "feed" and _is_cut_short(response) and feed_items(response):
            return f"{response.url} is cut short; only the items before the cut were read"
        if not (feed_items(response) or sitemap_entries(response) or advertised_feeds(response)):
            if form := form_of(response):
                return f"{response.url} is a {form.rpartition('-')[2]} that lists nothing"
            return f"expected a feed or sitemap, but {response.summary()}"
    return None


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
