"""Makes a request of a URL, in which the input's value may stand."""

from __future__ import annotations

import re
from urllib.parse import quote, quote_plus

from ...content import urls
from ...core.values import Json
from .draft import ServiceDraft
from .fetcher import Fetcher, literal_url
from .options import TeachOptions

# A value is looked for as a whole segment or parameter first, then as a word, and last as other digits.
_EDGES = (r"(?<=[/=])(?:%s)(?=$|[/?&])", r"(?<![^\W_])(?:%s)(?![^\W_])", r"(?<!\d)(?:%s)(?!\d)")


def from_page(options: TeachOptions, fetcher: Fetcher) -> ServiceDraft | None:
    """Returns a draft that gets the URL, or None if there is an input whose value is not in it."""
    if options.url is None:
        return None
    url = literal_url(options.url)
    keys: dict[str, Json] = {"request": url}
    if options.input_type:
        template = with_input(url, options.input_value or "")
        if template is None:
            return None
        keys = {"input": options.input_type, "request": template}
    if options.render:
        keys["render"] = True
    return ServiceDraft(keys, options.input_value)


def with_input(url: str, value: str) -> str | None:
    """Returns a literal URL with the input in the place of the value, or None if the value is not there."""
    if not value:
        return None
    if urls.resolve_link(value, None) == url:
        return "{{ input }}"
    start = url.index("/", url.index("//") + 2)
    spellings = "|".join(map(re.escape, {value, quote(value), quote(value, ""), quote_plus(value)}))
    for edge in _EDGES:
        if found := list(re.compile(edge % spellings).finditer(url, start)):
            last = found[-1]
            inserted = "{{ input | path }}" if "/" in last[0] else "{{ input }}"
            return url[: last.start()] + inserted + url[last.end() :]
    return None
