"""Lets a link in a service's reply lead back to that service, though its address is private."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice

from ..content import urls
from ..core.context import RuleContext
from ..core.infochunk import Infochunk
from ..core.values import Json, leaves

_MOST_SOURCES = 20  # So many facts are searched for the reply that an input came from.


class OwnLinks:
    """Holds the `origins` that services name themselves. Only the `rules` may follow links there.

    No other origin is opened, since a public name could later resolve to a private address.
    A link that an `untrusted` rule gives may be made up, and so does not count as one in a reply.
    """

    def __init__(
        self, origins: Iterable[str] = (), rules: Iterable[str] = (), untrusted: Iterable[str] = ()
    ) -> None:
        self._untrusted = frozenset(untrusted)
        self.origins = frozenset(origins)
        self._endpoints = set(map(urls.endpoint, self.origins))
        self._rules = frozenset(rules)

    def opens(self, endpoint: str, context: RuleContext) -> bool:
        """Tells whether the rule is following a link that it has from a reply of the same origin."""
        if endpoint not in self._endpoints or context.rule.name not in self._rules:
            return False
        # A redirect from elsewhere is no such link.
        if urls.endpoint(context.asked_url) != endpoint:
            return False
        origin = urls.origin(context.asked_url)
        return origin in origins_in(context.chunk.data) and origin in _reply_origins(
            context.chunk, self._untrusted
        )


def origins_in(value: Json) -> set[str]:
    """Returns the origins of the texts in a value that are web addresses."""
    texts = (leaf for leaf in leaves(value) if isinstance(leaf, str) and leaf[:4].lower() == "http")
    return {origin for text in texts if (origin := urls.origin(urls.resolve(text) or ""))}


def _reply_origins(chunk: Infochunk, untrusted: frozenset[str]) -> Iterator[str | None]:
    """Yields the origins of the replies that the fact was read from, also by way of local rules."""
    chunks = [chunk]
    for each in islice(chunks, _MOST_SOURCES):
        if untrusted and all(link.rule in untrusted for link in each.links_in):
            continue
        if responses := each.responses:
            yield from (urls.origin(response.url) for response in responses)
        else:
            chunks += [link.source for link in each.links_in if link.source and link.rule not in untrusted]
