"""Builds what `topics` tells the user: the tree, each topic's features and examples, and the evidence for a page."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ....plugin.learn import best_first
from ....plugin.rules import Json
from ..models.corpus import Corpus, View
from .tree import NOWHERE, Classifier
from .tree_training import Promoted
from .wishes import APPROVED, Wishes

_FEATURES_SHOWN = 20
_WORDS_IN_EVIDENCE = 5


def page_record(corpus: Corpus, page: int, topic: str) -> dict[str, Json]:
    return {"url": corpus.pages[page].url, "title": corpus.pages[page].title, "topic": topic}


def review(
    wishes: Wishes, classifiers: dict[int, Classifier], promoted: Promoted, corpus: Corpus, terms: int
) -> Iterator[tuple[str, Json, float]]:
    """Gives the type, value and interest of each fact of the review. The first `terms` features are words."""
    topics = wishes.tree.topics
    for node, topic in enumerate(topics):
        name = topic.name
        parent = None if topic.parent == NOWHERE else topics[topic.parent].name
        said = {"examples": len(topic.examples), "unread": wishes.unread[node], "min-approved": topic.minimum}
        yield "topic-node", {"topic": name, "parent": parent, **said}, 1 - node / len(topics)
        for page in topic.examples:
            by = "like" if page in wishes.liked else "user"
            yield "topic-example", page_record(corpus, page, name) | {"by": by}, 1
        for page, by in promoted.get(node, {}).items():
            yield "topic-example", page_record(corpus, page, name) | {"by": by}, 0.5
        for word, status in wishes.reviewed.get(node, {}).items():
            yield "topic-feature", {"topic": name, "feature": word, "status": status}, int(status == APPROVED)
        if node in classifiers:
            weights = classifiers[node].linear.weights[:terms].copy()
            weights[[term for word in topic.approved for term in word]] = 0  # They are listed above.
            telling = np.flatnonzero(weights > 0)
            for term in telling[best_first(weights[telling])[:_FEATURES_SHOWN]]:
                record = {"topic": name, "feature": corpus.word(term), "status": None}
                yield "topic-feature", record, round(0.99 * float(weights[term] / weights.max()), 3)
    for url in wishes.junk_urls:
        title = corpus.pages[corpus.page_at[url]].title if url in corpus.page_at else None
        yield "junk-page", {"url": url, "title": title}, 1


def evidence(
    wishes: Wishes, classifiers: dict[int, Classifier], corpus: Corpus, view: View, node: int
) -> str:
    """Returns why the one page of the view is filed under this topic."""
    if view.first in wishes.tree.judged:
        return "you like it" if view.first in wishes.liked else "your example"
    steps = []
    for step in wishes.tree.path(node):
        topic = wishes.tree.topics[step]
        classifier = classifiers[step]
        shares = view.terms.data * classifier.linear.weights[view.terms.indices]
        best = best_first(shares)[:_WORDS_IN_EVIDENCE]
        words = ", ".join(corpus.word(view.terms.indices[i]) for i in best if shares[i] > 0)
        score = classifier.scores(topic, view.features)[0]
        steps.append(f"{topic.name.rpartition('/')[2]} {score:.2f}: {words or 'no word in its favour'}")
    return "; ".join(steps)
