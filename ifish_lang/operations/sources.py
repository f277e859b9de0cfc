"""Says briefly where rows have come from: by which rule, from which URL, and when."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import islice
from typing import NotRequired, TypedDict

from ..core.values import Json
from ..fish import Fish

_MOST_SOURCES = 5  # A row names so many. `why` has the others.
_ROWS_READ = 1000  # The rules of a type are looked for in so many rows.


class Source(TypedDict):
    rule: str
    url: str | None  # It is None for what no reply has led to, such as a seed.
    time: str  # The rule last found the row then.
    type: NotRequired[str]


def sources_of_row(fish: Fish, id: int, types: Collection[str], inputs: Collection[int] = ()) -> list[Source]:
    """Returns a row's sources. Given the `inputs` of an answer, it leaves out what other questions have found."""
    explanation = fish._why_for(id, inputs)
    links_into = defaultdict(list)
    for link in explanation.links:
        if "with" not in link:
            links_into[link["target"]].append(link)
    of_types = {fact["fact"] for fact in explanation.facts if fact["type"] in types}
    subjects = [fact for fact in explanation.subjects if fact in of_types] or explanation.subjects
    found: dict[tuple[str, str | None], Source] = {}
    for link in (link for fact in subjects for link in links_into[fact]):
        url = _nearest_url(link, links_into)
        found.setdefault((link["rule"], url), Source(rule=link["rule"], url=url, time=link["last_seen"]))
    return list(found.values())[:_MOST_SOURCES]


def _nearest_url(link: Json, links_into: dict[int, list[Json]]) -> str | None:
    """Returns the link's URL. A local rule has none, so its input's is taken."""
    seen = set()
    while not link["url"] and link["source"] not in seen and links_into.get(link["source"]):
        seen.add(link["source"])
        link = links_into[link["source"]][0]
    url: str | None = link["url"]
    return url or None


def sources_of_types(fish: Fish, types: Iterable[str]) -> list[Source]:
    """Returns the rules that have given each type, each with the source of its most interesting row."""
    found: dict[tuple[str, str], Source] = {}
    for kind in types:
        for row in islice(fish.show(kind, raw=True), _ROWS_READ):
            if any((kind, rule) not in found for rule in row.sources):
                for source in sources_of_row(fish, row.id, row.types):
                    found.setdefault((kind, source["rule"]), {**source, "type": kind})
    return list(found.values())
