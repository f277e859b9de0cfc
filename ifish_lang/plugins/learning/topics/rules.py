"""Files each page for the pack `topics` and rates its links. It retrains as the pages and the user's words grow."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ....plugin.learn import Array, Sparse
from ....plugin.rules import (
    DECAY,
    Failure,
    Infochunk,
    Json,
    chunks,
    emit,
    fingerprint,
    reapply,
    reject,
    set_interests,
    set_state,
    state,
)
from ..models.corpus import View, Weighting
from ..models.linear import read_back, written
from ..study.memory import MOST_RATED, Study, current_study
from ..study.reading import style_mark
from .review import evidence, page_record, review
from .shares import HIGHEST, Frontier
from .tree import NOWHERE, Classifier, Filing, descend
from .tree_training import Promoted, Settings, Trainer, Training
from .wishes import Wishes, gather_wishes

_MODEL = "topics model"
_REVIEW = "topics review"
_FROM_URL_TO_PROFILE = DECAY**3
_GROWTH = 0.25  # It is the same as that of the observer topics/learn.
# So many new pages are worth a retraining.
_FEWEST_NEW_PAGES = 12
_NEW_PAGES_PER_TOPIC = 4


class Options(NamedTuple):
    threshold: float
    most_promoted: int
    seed: int
    classifier: Callable[..., Any] | None
    even_share: float
    room: int


@dataclass
class Model:
    options: Options
    wishes: Wishes
    classifiers: dict[int, Classifier]
    weighting: Weighting
    frontier: Frontier
    trained_on: int  # It is a number of pages.
    pages: int  # The frontier has the links of the pages before this one.

    def file(self, view: View) -> Filing:
        return descend(self.wishes.tree, self.classifiers, view, self.options.threshold)


@dataclass
class Librarian:
    model: Model | None = None
    passed: set[int] = field(default_factory=set)  # These addresses have had a reserved place.
    training: threading.Lock = field(default_factory=threading.Lock)


def file_page(profile: Infochunk, options: Options) -> None:
    study = current_study()
    librarian = study.model(Librarian)
    number = study.number(profile)
    if number is None:
        return
    if librarian.model is None or librarian.model.options != options:
        with librarian.training:
            if librarian.model is None or librarian.model.options != options:
                _train(study, librarian, options, restoring=librarian.model is None)
    with study.lock:
        if not (model := librarian.model):
            return
        view = study.corpus.view(number, model.weighting, number + 1)
        filing = model.file(view)
        if number == model.pages == len(study.corpus.pages) - 1:
            _add_links(study, model, view, filing)
        else:
            _catch_up(study, model)
        if (node := int(filing.topic[0])) != NOWHERE:
            emit(
                "topic-page",
                page_record(study.corpus, number, model.wishes.tree.topics[node].name),
                note=evidence(model.wishes, model.classifiers, study.corpus, view, node),
                interest=_interest(filing.relevance[0]),
            )


def _interest(relevance: float) -> float:
    return 1 if relevance == 1 else round(HIGHEST * float(relevance), 4)


def _priorities(study: Study, view: View) -> Array:
    """Returns the priority that each page was fetched with."""
    profiles = study.profiles[view.first : view.first + len(view)]
    return np.array([profile.interest / _FROM_URL_TO_PROFILE for profile in profiles])


def _add_links(study: Study, model: Model, view: View, filing: Filing) -> None:
    study.steer(*model.frontier.add(view, filing, _priorities(study, view)), model.wishes.example_urls)
    model.pages += len(view)


def _catch_up(study: Study, model: Model) -> None:
    if model.pages < len(study.corpus.pages):
        view = study.corpus.view(model.pages, model.weighting)
        _add_links(study, model, view, model.file(view))


def _fewest_new_pages(classifiers: dict[int, Classifier]) -> int:
    return max(_FEWEST_NEW_PAGES, _NEW_PAGES_PER_TOPIC * len(classifiers))


def retrain(options: Options, occasion: str) -> None:
    """Trains the classifiers again. The occasion is `growth`, a `word` of the user's, or `rest`."""
    study = current_study()
    librarian = study.model(Librarian)
    with librarian.training:
        model = librarian.model
        due = model.trained_on + _fewest_new_pages(model.classifiers) if model else 0
        if occasion == "growth" and len(study.corpus.pages) < due:
            return
        wishes, view, filing = _train(study, librarian, options)
        if view and filing:
            _refile(study, wishes, view, filing)
    if occasion == "rest":
        _complain(wishes)


def _train(
    study: Study, librarian: Librarian, options: Options, restoring: bool = False
) -> tuple[Wishes, View | None, Filing | None]:
    corpus = study.corpus
    with study.lock:
        study.catch_up()
        view = corpus.view() if corpus.page_at else None
        wishes = gather_wishes(study, view)
    if view is None:
        _publish(list(review(wishes, {}, {}, corpus, 0)))
        return wishes, None, None
    stored = state(_MODEL, {}) if restoring else {}
    taught = _taught(study, wishes, options)
    if stored.get("taught") == taught:
        classifiers = {
            node: Classifier(read_back(kept, corpus, view.weighting), kept["mean"])
            for node, kept in stored["classifiers"]
        }
    else:
        settings = Settings(options.threshold, options.most_promoted, options.seed, _trainer(options))
        classifiers, promoted = Training(wishes.tree, view, settings).run()
        _keep(study, view, wishes, classifiers, promoted, None if options.classifier else taught)
    filing = descend(wishes.tree, classifiers, view, options.threshold)
    frontier = Frontier(view, filing, _priorities(study, view))
    period = max(_fewest_new_pages(classifiers), _GROWTH * len(view))
    if librarian.model and len(view) >= librarian.model.trained_on + period / 2:
        librarian.passed.update(librarian.model.frontier.front())
    addresses, interests = frontier.share_out(options.room, options.even_share * period, librarian.passed)
    with study.lock:
        librarian.model = Model(options, wishes, classifiers, view.weighting, frontier, len(view), len(view))
        study.steer(addresses, interests, wishes.example_urls, whole=True)
        _catch_up(study, librarian.model)
    return wishes, view, filing


def _taught(study: Study, wishes: Wishes, options: Options) -> str:
    """Stands for all that the user has a say in."""
    pages = study.corpus.pages
    tree = wishes.tree
    lessons = [
        [
            topic.name,
            sorted(pages[page].url for page in topic.examples),
            wishes.reviewed.get(node),
            topic.minimum,
        ]
        for node, topic in enumerate(tree.topics)
    ]
    settings = [style_mark(study.corpus.style), *options[:3], bool(options.classifier)]
    return fingerprint([settings, lessons, sorted(wishes.junk_urls)])


def _keep(
    study: Study,
    view: View,
    wishes: Wishes,
    classifiers: dict[int, Classifier],
    promoted: Promoted,
    taught: str | None,
) -> None:
    """Stores the model. A classifier of the user's own has no `taught`, and is trained again in each process."""
    kept = [
        (node, written(classifier.linear, study.corpus, view.weighting) | {"mean": classifier.mean})
        for node, classifier in classifiers.items()
        if taught
    ]
    set_state(_MODEL, {"taught": taught, "classifiers": kept})
    with study.lock:
        _publish(list(review(wishes, classifiers, promoted, study.corpus, len(view.weighting.terms) - 1)))


def _publish(facts: list[tuple[str, Json, float]]) -> None:
    """Publishes the review through one rule, whose findings replace each other whichever observer has trained."""
    set_state(_REVIEW, facts)
    reapply("topics/review")


def _trainer(options: Options) -> Trainer | None:
    """Returns the user's classifier, with its mistakes named."""
    if not (own := options.classifier):
        return None

    def train(features: Sparse, labels: Array, weights: Array) -> Callable[[Sparse], Array]:
        trained = own(features, labels, weights)
        if not callable(score := getattr(trained, "decision_function", trained)):
            raise Failure(
                "the classifier must give a function that scores, or a model with decision_function"
            )

        def checked(rows: Sparse) -> Array:
            scores = np.asarray(score(rows), float).ravel()
            if len(scores) != rows.shape[0] or not np.isfinite(scores).all():
                raise Failure("the classifier's function must give one number for each row")
            return scores

        return checked

    return train


def _refile(study: Study, wishes: Wishes, view: View, filing: Filing) -> None:
    """Has the pages filed again whose topic has changed, and ranks the others."""
    filed = {chunk.data["url"]: chunk for chunk in chunks("topic-page")}
    moved = []
    ratings = []
    for page in np.flatnonzero(view.live).tolist():
        node = filing.topic[page]
        chunk = filed.get(study.corpus.pages[page].url)
        name = None if node == NOWHERE else wishes.tree.topics[node].name
        if name != (chunk.data["topic"] if chunk else None):
            moved.append(study.profiles[page])
        if name:
            interest = _interest(filing.relevance[page])
            if change := abs(interest - (chunk.interest if chunk else 0)):
                ratings.append((change, page_record(study.corpus, page, name), interest))
    ratings.sort(key=lambda rating: -rating[0])
    set_interests("topic-page", [rating[1:] for rating in ratings[:MOST_RATED]])
    reapply("topics/file", moved)


def _complain(wishes: Wishes) -> None:
    tree = wishes.tree
    if not tree.topics:
        raise Failure(
            "there is no topic; give one as in --seed 'topic=Birds: URL URL' or --seeds topic=bookmarks.html"
        )
    for complaint in wishes.complaints:
        reject(*complaint)
    for node, topic in enumerate(tree.topics):
        if not tree.children[node] and not topic.examples:
            why = "none of its examples has given a page" if wishes.unread[node] else "it has no examples"
            reject("topic", topic.name, why)
