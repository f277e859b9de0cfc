"""Reads openSearch descriptions, in which a site says how to search it."""

from __future__ import annotations

import re

from ..core.values import Json
from . import urls
from .documents import xml_of
from .feeds import linked_documents, root_of
from .response import Response

_RESULT_TYPES = {
    "application/rss+xml": "rss",
    "application/atom+xml": "atom",
    "text/html": "html",
}  # The best comes first.
_REQUIRED = {"count": "20", "language": "*", "inputEncoding": "UTF-8", "outputEncoding": "UTF-8"}
_TERMS = "ifish-search-terms"


def descriptions_linked_by(response: Response) -> list[str]:
    return linked_documents(response, "search", ("application/opensearchdescription+xml",))


def search_engine_in(response: Response) -> dict[str, Json] | None:
    """Returns the search that a reply describes.

    Its `template` is a web URL with only `{searchTerms}` left in braces.
    """
    if root_of(response) != "OpenSearchDescription":
        return None
    root = xml_of(response).root
    offers = [
        url
        for url in root.xpath("*[local-name() = 'Url'][@template]")
        if url.get("method", "get").lower() == "get"
    ]
    for media_type, results in _RESULT_TYPES.items():
        for offer in offers:
            if offer.get("type") == media_type and (template := _filled(offer, response.url)):
                name = root.xpath("normalize-space(*[local-name() = 'ShortName'])")
                return {"name": name or None, "template": template, "results": results}
    return None


def _filled(offer: Json, base: str) -> str | None:
    values = _REQUIRED | {
        "startIndex": offer.get("indexOffset", "1"),
        "startPage": offer.get("pageOffset", "1"),
    }
    values["searchTerms"] = _TERMS
    template = offer.get("template")
    for parameter in offer.xpath("*[local-name() = 'Param'][@name]"):  # Firefox's descriptions have these.
        template += f"{'&' if '?' in template else '?'}{parameter.get('name')}={parameter.get('value', '')}"
    url = urls.resolve_link(
        re.sub(r"\{([\w:]+)\??\}", lambda match: values.get(match[1], ""), template), base
    )
    if not url or _TERMS not in url or _TERMS in (urls.origin(url) or _TERMS):
        return None
    return url.replace("{", "%7B").replace("}", "%7D").replace(_TERMS, "{searchTerms}")
