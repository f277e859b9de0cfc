"""Gives rules that crawl what they need from the fish, beyond `fetch`."""

from __future__ import annotations

from collections.abc import Mapping

from ...content import media, urls
from ...content.documents import MAX_INFLATED_XML
from ...content.page import Page
from ...content.response import Response
from ...core.context import CHECKING, HANDLERS, SEEDS, active, current
from ...core.errors import Failure, InvalidValue, Skip
from ...core.infochunk import Infochunk
from ...core.values import Json
from ...net import files
from ...net.middleware.redirects import MAX_REDIRECTS
from .rules import environment, fetch, login_at, var


def read_page(subject: Response | Infochunk) -> Page | None:
    """Returns the title, text, links and language of a response, or of the one that a chunk came from."""
    response = next(iter(subject.responses), None) if isinstance(subject, Infochunk) else subject
    return media.read(response, environment(HANDLERS).media) if response else None


def read_page_untracked(response: Response) -> Page | None:
    """Reads a response as `read_page` does, but the rule does not run again when a media handler changes."""
    return media.read(response, environment().media)


def markdown_of(response: Response) -> str:
    """Returns the main content of a page as Markdown."""
    from ...content.markdown.pages import page_as_markdown

    return page_as_markdown(response, environment(HANDLERS).media)


async def read_ahead(response: Response) -> None:
    """Makes the next `read_page` quick, without holding up the loop."""
    await environment().read_ahead(response)


def keep_if_unchanged(response: Response) -> bool:
    """Lets what the rule found last time stand if that came from this same page, and tells whether it does."""
    context = current()
    last = context.last_result
    return bool(last and not (last.reason or response.location) and context.keep_last_result(response.id))


def emit_urls(notes: Mapping[str, Json]) -> None:
    current().emit_noted("url", notes)


def seed_origins(asked: bool = True) -> frozenset[str]:
    """Returns `scheme://host[:port]` of each seed that is a URL. Without `asked`, the URLs of `get` do not count."""
    fish = environment(SEEDS)
    return fish.seed_origins if asked or not fish.asked_origins else fish.seed_origins - fish.asked_origins


def size_to_read(head: Response) -> int | None:
    """Returns the size limit of the handler for a reply's media type, or None if there is no handler."""
    if (context := active.get()) and context.fact.type == "feed":  # Feeds come under any media type.
        return media.BUILT_IN["text/xml"].max_size
    handler = media.handler_for(head, environment(HANDLERS).media)
    return handler.max_size if handler else None


def has_own_handler(response: Response) -> bool:
    return media.handler_for(response, environment(HANDLERS).media) not in media.BUILT_IN.values()


def can_open(url: str) -> bool:
    if url.startswith("file:"):
        # A body does not depend on the seeds, or each new one would run a whole crawl again.
        checking = (context := active.get()) and context.phase == CHECKING
        return files.is_inside(url, environment(SEEDS if checking else None).schemes.folders)
    return urls.is_web(url) or environment(HANDLERS).schemes.endpoint(url) is not None


def is_named_file(url: str) -> bool:
    return url in environment().named_files


def changes_login(url: str) -> bool:
    """Tells whether the crawl has a login that the page would begin or end, going by its address."""
    if not login_at(url):
        return False
    from ...content.forms.logins import leads_to_login, leads_to_logout

    return leads_to_login(url) or leads_to_logout(url)


def normal_url(text: Json) -> str:
    url = urls.resolve_link(text, None) if isinstance(text, str) else None
    # `localhost:8080/a` parses, with `localhost` for a scheme.
    if url is None or url.partition(":")[2].partition("/")[0].isdigit():
        raise InvalidValue("not an absolute URL such as https://example.org/ or file:///folder/")
    return url


async def sitemaps_of(url: str) -> list[str]:
    """Returns the sitemaps that the origin's robots.txt names."""
    context = current()
    origin = urls.origin(url) or ""
    names = await context.wait_for(environment().sitemaps(origin, context))
    return [found for name in names if (found := urls.resolve(name, origin))]


async def require_reply(url: str) -> None:
    """Fails unless the crawl can get a body at the URL."""

    def size(head: Response) -> int | None:
        return (
            None if head.id or head.location else MAX_INFLATED_XML
        )  # What is stored will do, even without a body.

    sites = {_site(origin) for origin in environment().seed_origins}
    for _ in range(MAX_REDIRECTS):
        try:
            options = {"keep_body": var("bodies"), "render": bool(var("render")), "size_for": size}
            response = await fetch(url, follow=False, robots=True, login=True, **options)
        except Skip as reason:
            raise Failure(str(reason).removeprefix("skipped: ")) from None
        except Failure:
            return  # The crawl reports that.
        if response.status == 204:
            raise Failure(f"{url} answered 204, with no content")
        if not (response.location and urls.is_web(response.location)) or response.location == url:
            return
        if var("scope").lower() == "origin" and _site(response.location) not in sites:
            raise Failure(f"{url} has moved to {response.location}, which is out of scope; seed that address")
        url = response.location


def _site(url: str) -> str:
    return (urls.origin(url) or "").partition("://")[2].removeprefix("www.")
