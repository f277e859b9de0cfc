"""Gathers what the user has said to `topics` into a tree. On each matter, the latest word wins."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ....plugin.learn import terms_in, unit
from ....plugin.rules import Failure, Infochunk, Json, chunks, did_you_mean, set_state, state
from ..models.corpus import Corpus, View
from ..study.memory import Study, said_of_pages
from .seeds import topics_in
from .tree import NOWHERE, Topic, Tree

MAX_TOPICS = 1000
BANNED = "banned"
APPROVED = "approved"
_ORDER = "topics order"
_OPINIONS = "topics opinions"
_STATUS = {"ban-feature": BANNED, "approve-feature": APPROVED, "reset-feature": None}


@dataclass
class Wishes:
    tree: Tree
    example_urls: set[str] = field(default_factory=set)
    # It has each topic's examples that gave no page.
    unread: dict[int, list[str]] = field(default_factory=dict)
    liked: set[int] = field(default_factory=set)
    junk_urls: list[str] = field(default_factory=list)
    # It has the status of each word of each topic.
    reviewed: dict[int, dict[str, str]] = field(default_factory=dict)
    # Each has a type, a value and a reason.
    complaints: list[tuple[str, Json, str]] = field(default_factory=list)


def gather_wishes(study: Study, view: View | None) -> Wishes:
    """Gathers what the user has said about topics. There is no view until a page has been read."""
    given = _given_topics()
    number = {name: node for node, name in enumerate(given)}
    topics = [Topic(name, number.get(name.rpartition("/")[0], NOWHERE)) for name in given]
    wishes = Wishes(Tree(topics, []), {url for held in given.values() for url in held})
    for node, held in enumerate(given.values()):
        pages = {url: study.page_of(url) for url in held}
        topics[node].examples = sorted({page for page in pages.values() if page is not None})
        wishes.unread[node] = [url for url, page in pages.items() if page is None]
    words = _in_order("junk", "not-junk", "min-approved", *_STATUS)
    _review(wishes, [fact for _, fact in words if isinstance(fact.data, dict)], study.corpus)
    verdicts = [(at, fact.data, fact.type, None) for at, fact in words if isinstance(fact.data, str)]
    junk = _judge(wishes, sorted(verdicts + _opinions(), key=lambda verdict: verdict[0]), study, view)
    wishes.tree = Tree(topics, junk, view, study.terms_of)
    return wishes


def _given_topics() -> dict[str, list[str]]:
    """Returns the examples of each topic by its name, with parents before their children."""
    given: dict[tuple[str, ...], list[str]] = {}
    for topic in (topic for seed in chunks("topic") for topic in topics_in(seed.data)):
        path = tuple(topic["name"].split("/"))
        for length in range(1, len(path) + 1):
            given.setdefault(path[:length], [])
        given[path] += topic["examples"]
    if len(given) > MAX_TOPICS:
        raise Failure(f"a tree may have {MAX_TOPICS:,} topics at most, and this has {len(given):,}")
    return {"/".join(path): sorted(set(given[path])) for path in sorted(given)}


def _in_order(*kinds: str) -> list[tuple[float, Infochunk]]:
    """Pairs each with the time when it was last said. Seeds that were added anew, all at once, keep their order."""
    before = {(kind, number): place for place, (kind, number) in enumerate(state(_ORDER, []))}
    # Loading a spec again does not say its seeds again.
    said = [
        (max((link.last if link.rule == "seed" else link.first for link in fact.links_in), default=0), fact)
        for kind in kinds
        for fact in chunks(kind)
    ]
    said.sort(key=lambda pair: (pair[0], before.get((pair[1].type, pair[1].id), len(before)), pair[1].id))
    if (order := [(fact.type, fact.id) for _, fact in said]) != list(before):
        set_state(_ORDER, order)
    return said


def _opinions() -> list[tuple[float, str, str, str | None]]:
    """Gives each opinion's time, URL, kind and topic.

    They are kept in the state, as a like is retired with its fact.
    """
    kept = state(_OPINIONS, {})
    known = dict(kept)
    for kind, url, fact in said_of_pages("like", "dislike"):
        at = min((link.first for link in fact.links_in), default=0)
        value = fact.data["value"]
        topic = value.get("topic") if isinstance(value, dict) else None
        last_at, last_kind, last_topic = known.get(url, (0, None, None))
        if at > last_at:
            known[url] = [at, kind, topic or (last_topic if kind == last_kind else None)]
    if known != kept:
        set_state(_OPINIONS, known)
    return [(at, url, kind, topic) for url, (at, kind, topic) in known.items()]


def _judge(
    wishes: Wishes, verdicts: list[tuple[float, str, str, str | None]], study: Study, view: View | None
) -> list[int]:
    """Makes examples of the liked pages, and gives the junk."""
    topics = wishes.tree.topics
    latest = {}
    for _, url, kind, name in verdicts:
        page = study.page_of(url)
        latest[url if page is None else study.corpus.pages[page].url] = (page, kind, name)
    wishes.junk_urls = [url for url, (_, kind, _) in latest.items() if kind in ("junk", "dislike")]
    junk = {page for url in wishes.junk_urls if (page := latest[url][0]) is not None}
    for topic in topics:
        topic.examples = [page for page in topic.examples if page not in junk]
    given = {page for topic in topics for page in topic.examples}
    for page, kind, name in latest.values():
        if kind == "like" and page is not None and page not in given and view:
            home = next((topic for topic in topics if topic.name == name), None) or _nearest(
                topics, view, page
            )
            if home:
                home.examples.append(page)
                wishes.liked.add(page)
    return sorted(junk)


def _nearest(topics: Sequence[Topic], view: View, page: int) -> Topic | None:
    def likeness(topic: Topic) -> float:
        centre = unit(view.features[topic.examples].T @ np.ones(len(topic.examples)))
        return float((view.features[page] @ centre)[0])

    return max((topic for topic in topics if topic.examples), key=likeness, default=None)


def _review(wishes: Wishes, words: list[Infochunk], corpus: Corpus) -> None:
    topics = wishes.tree.topics
    languages = {page.language for page in corpus.pages} or {"en"}
    marks: dict[int, dict[frozenset[str], tuple[str, str | None]]] = {}
    for fact in words:
        nodes = _named(wishes, fact)
        if fact.type == "min-approved":
            for node in nodes:
                topics[node].minimum = fact.data["minimum"]
            continue
        for word in fact.data["feature"].split():
            terms = frozenset(term for code in languages for term in terms_in(word, code, corpus.style))
            if not terms:
                wishes.complaints.append((fact.type, word, "it is a stop word, or too short to be a feature"))
            for node in nodes if terms else ():
                others = {key: mark for key, mark in marks.get(node, {}).items() if not key & terms}
                marks[node] = others | {terms: (word, _STATUS[fact.type])}
    for node, marked in marks.items():
        wishes.reviewed[node] = {word: status for word, status in marked.values() if status}
        for terms, (_, status) in marked.items():
            numbers = sorted(corpus.terms[term] for term in terms if term in corpus.terms)
            if status == BANNED:
                topics[node].banned += numbers
            elif status == APPROVED:
                topics[node].approved.append(numbers)
                topics[node].approved_names.append(terms)


def _named(wishes: Wishes, fact: Infochunk) -> list[int]:
    """Returns the topics that a word is about: by their whole path or its end, in any case."""
    name = fact.data["topic"]
    names = [topic.name for topic in wishes.tree.topics]
    if name in names:
        return [names.index(name)]
    ending = f"/{name}".casefold() if name else ""
    nodes = [node for node, path in enumerate(names) if f"/{path}".casefold().endswith(ending)]
    if name and not nodes:
        hint = did_you_mean(name, names) or "see `ifish show topic-node`"
        wishes.complaints.append((fact.type, fact.data, f"there is no topic '{name}'; {hint}"))
    return nodes
