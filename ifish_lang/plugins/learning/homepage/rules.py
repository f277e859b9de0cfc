"""Outlines each page for the pack `homepage`, ranks the candidates, and lets out a few leads at a time."""

from __future__ import annotations

import re
import threading
from collections import Counter
from dataclasses import dataclass, field

from ....plugin.rules import (
    Failure,
    Infochunk,
    InvalidValue,
    Json,
    as_text,
    chunks,
    emit,
    find_chunk,
    fingerprint,
    memory,
    read_page,
    seed_origins,
    set_interests,
    set_state,
    state,
    urls,
    var,
)
from .evidence import url_fit
from .names import parse_name
from .outline import Outline, Pointer, outline_of
from .search import CONVINCING, Lead, Search, Survey, site_of

_LONGEST_NAME = 200
_MOST_AT_ONCE = 4  # So many leads may be under way on one host, but each person has one.
_MOST_LISTED = 10  # One person has at most so many candidates.
_LEADS_BEFORE_SEARCH = 15
_MOST_HOPS = 45


@dataclass
class Hunt:
    """Holds a search in memory only, since it can be made anew from the stored outlines and leads."""

    origins: frozenset[str]
    survey: Survey
    outlines: dict[str, Infochunk] = field(default_factory=dict)
    searches: dict[str, Search] = field(default_factory=dict)
    settled: set[str] = field(default_factory=set)  # URLs whose request has ended


_planning = threading.Lock()


def normal_name(value: Json) -> str:
    text = " ".join(as_text(value).split())
    if len(text) > _LONGEST_NAME or "://" in text or not parse_name(text):
        raise InvalidValue(f"not a name such as Jane Doe, of at most {_LONGEST_NAME} characters")
    return text


def write_outline(chunk: Infochunk) -> None:
    if page := read_page(chunk):
        outline = outline_of(chunk.responses[0], page)
        set_state(f"outline {outline.url}", outline)
        emit("outline", {"url": outline.url, "version": fingerprint(outline)})


def plan(patience: int, at_rest: bool) -> None:
    with _planning:
        hunt = _current_hunt()
        people = sorted(chunks("person"), key=lambda person: person.id)
        for person in people:
            if person.data not in hunt.searches and (name := parse_name(person.data)):
                hunt.searches[person.data] = Search(name, hunt.survey)
        known = chunks("url")
        if at_rest:
            _require_a_start(people, known)
        taken = [lead.data for lead in chunks("lead")]
        tried = {url.data for url in known} | {lead["url"] for lead in taken}
        waiting = _waiting(hunt, tried)
        _rank(hunt, people)
        _order_hits(hunt, waiting - {lead["url"] for lead in taken}, known)
        _follow_leads(hunt, people, taken, tried, waiting, patience)


def _require_a_start(people: list[Infochunk], known: list[Infochunk]) -> None:
    if known and not people:
        raise Failure('there is nobody to look for; add --seed person="Jane Doe"')
    if people and not known:
        raise Failure(
            "there is nowhere to start: add --seed url=URL, "
            "or load a search service that finds the name, such as searxng"
        )


def _current_hunt() -> Hunt:
    outlines = {chunk.data["url"]: chunk for chunk in sorted(chunks("outline"), key=lambda chunk: chunk.id)}
    hunt: Hunt | None = memory().get("homepage")
    origins = seed_origins()
    if (
        hunt is None
        or hunt.origins != origins
        or any(url not in outlines or outlines[url].id != old.id for url, old in hunt.outlines.items())
    ):
        hunt = memory()["homepage"] = Hunt(origins, Survey(origins))
    for url, chunk in outlines.items():
        if url not in hunt.outlines:
            if chunk.depth <= 1 and origins:  # A seed may redirect to another host.
                hunt.survey.include(url)
            _, title, headings, text, links = state(f"outline {url}")
            hunt.survey.add(Outline(url, title, headings, text, [Pointer(*link) for link in links]))
            hunt.outlines[url] = chunk
    return hunt


def _waiting(hunt: Hunt, tried: set[str]) -> set[str]:
    """Returns the URLs that are still to be fetched. On the way it notes where the others redirect to."""
    waiting = set()
    for url in tried - hunt.settled:
        chunk = find_chunk("url", url)
        for _ in range(_MOST_HOPS):
            if chunk is None or not {"web/fetch", "web/head"} & chunk.applied.keys():
                waiting.add(url)
                break
            onward = [link.target for link in chunk.links_out if link.rule in ("web/fetch", "web/head")]
            if not onward or any(target.type == "response" for target in onward):
                hunt.survey.landings[url] = chunk.data
                hunt.settled.add(url)
                break
            chunk = onward[0]
    return waiting


def _rank(hunt: Hunt, people: list[Infochunk]) -> None:
    before: dict[str, list[Json]] = state("homepage ranks", {})
    ranks: dict[str, list[Json]] = {}
    for person in people:
        for place, found in enumerate(hunt.searches[person.data].candidates()[:_MOST_LISTED]):
            # One person's second best stands under another's best.
            interest = round(found.belief * (0.5 if place else 1), 4)
            ranks.setdefault(found.url, []).append([interest, person.data, found.reason])
    for url in (ranks.keys() | before.keys()) & hunt.outlines.keys():
        page = {"url": url, "title": hunt.survey.pages[url].title}
        own = ranks.get(url, [])
        if own == before.get(url) and find_chunk("home-page", page):
            continue
        source = hunt.outlines[url]
        interests = {name: 0.01 for _, name, _ in before.get(url, [])}
        for interest, name, reason in own:
            emit("person-page", page | {"person": name}, note=reason, source=source)
            interests[name] = interest
        if own:
            emit("home-page", page, note="{1}: {2}".format(*max(own)), source=source)
        set_interests("person-page", [(page | {"person": name}, value) for name, value in interests.items()])
        set_interests("home-page", [(page, max(interests.values()))])
    if ranks != before:
        set_state("homepage ranks", ranks)


def _order_hits(hunt: Hunt, waiting: set[str], known: list[Infochunk]) -> None:
    """Has a search service's hits wait behind the leads, those with a name in the URL first."""
    hits = [url.data for url in known if url.data in waiting and url.depth > 0 and not url.lookups]
    names = [search.name for search in hunt.searches.values()]
    fits = ((url, max((max(url_fit(name, url)) for name in names), default=0)) for url in hits)
    set_interests("url", [(url, 0.5 + 0.4 * fit) for url, fit in fits])


def _follow_leads(
    hunt: Hunt, people: list[Infochunk], taken: list[Json], tried: set[str], waiting: set[str], patience: int
) -> None:
    spent = Counter(lead["person"] for lead in taken)
    under_way = {(lead["person"], urls.origin(lead["url"])) for lead in taken if lead["url"] in waiting}
    offers: list[tuple[Lead, str]] = []
    for person in people:
        search = hunt.searches[person.data]
        leads = (
            [lead for lead in search.leads(tried) if _is_allowed(hunt, lead.url)]
            if spent[person.data] < patience
            else []
        )
        found = any(candidate.belief >= CONVINCING for candidate in search.candidates())
        stuck = spent[person.data] >= _LEADS_BEFORE_SEARCH or not (leads or waiting or not hunt.outlines)
        if (not hunt.origins or (stuck and not found)) and not find_chunk("keyword", person.data):
            emit("keyword", person.data, source=person)
        # While a better lead is under way on another host, only a strong one is worth a request.
        busy = any(name == person.data for name, _ in under_way)
        offers += [(lead, person.data) for lead in leads[:1] if not busy or lead.weight >= 0.5]
    for lead, name in sorted(offers, key=lambda offer: -offer[0].weight):
        origin = urls.origin(lead.url)
        crowded = sum(origin == other for _, other in under_way) >= _MOST_AT_ONCE
        if not crowded and (name, origin) not in under_way and lead.url not in tried:
            under_way.add((name, origin))
            tried.add(lead.url)
            emit(
                "lead",
                {"url": lead.url, "person": name},
                note=lead.reason,
                interest=round(0.5 + lead.weight / 2, 4),
                source=hunt.outlines[lead.source],
            )


def _is_allowed(hunt: Hunt, url: str) -> bool:
    """Tells whether the crawl may fetch the URL. It would leave any other waiting for ever."""
    scope = var("scope").lower()
    site = site_of(url)
    seeded = any(
        site == own or (scope == "domain" and site.endswith(f".{own}")) for own in map(site_of, hunt.origins)
    )
    excluded = var("exclude") and re.search(var("exclude"), url)
    return bool((scope == "any" or seeded) and re.search(var("include"), url) and not excluded)
