"""What rules that crawl need from the fish, beyond `fetch`."""

from __future__ import annotations

from collections.abc import Mapping

from ...content import media, urls
from ...content.page import Page
from ...content.response import Response
from ...core.context import current
from ...core.errors import InvalidValue
from ...core.infochunk import Infochunk
from ...core.values import Json
from ...net import files
from ...net.client import active_client
from .ambient import world


def read_page(subject: Response | Infochunk) -> Page | None:
    """The title, text, links and language of a response, or of the one that a chunk came from."""
    response = next(iter(subject.responses), None) if isinstance(subject, Infochunk) else subject
    return media.read(response, world().media) if response else None


async def read_ahead(response: Response) -> None:
    """Makes the next `read_page` quick, without holding up the loop."""
    await active_client.get().read_ahead.prepare(response, world().media)


def emit_urls(notes: Mapping[str, Json]) -> None:
    current().emit_noted("url", notes)


def seed_origins() -> frozenset[str]:
    """`scheme://host[:port]` of each seed that is a URL."""
    return world().seed_origins


def size_to_read(head: Response) -> int | None:
    """The size limit of the handler for a reply's media type; None if there is no handler."""
    handler = media.handler_for(head, world().media)
    return handler.max_size if handler else None


def has_own_handler(response: Response) -> bool:
    return media.handler_for(response, world().media) not in media.BUILT_IN.values()


def can_open(url: str) -> bool:
    if url.startswith("file:"):
        return files.is_inside(url, world().schemes.folders)
    return urls.is_web(url) or world().schemes.place(url) is not None


def is_named_file(url: str) -> bool:
    return url in world().named_files


def normal_url(text: Json) -> str:
    url = urls.resolve_link(text, None) if isinstance(text, str) else None
    # `localhost:8080/a` parses, with `localhost` for a scheme.
    if url is None or url.partition(":")[2].partition("/")[0].isdigit():
        raise InvalidValue("not an absolute URL such as https://example.org/ or file:///folder/")
    return url


async def sitemaps_of(url: str) -> list[str]:
    """Those that the origin's robots.txt names."""
    application, origin = current(), urls.origin(url) or ""
    with application:
        rules = await active_client.get().robots.of(origin, frozenset(), application)
    return [found for name in rules.sitemaps if (found := urls.resolve(name, origin))]
