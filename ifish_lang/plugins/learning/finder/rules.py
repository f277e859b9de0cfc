"""Scores each page and its links for the pack `finder`, and retrains as the pages and the user's verdicts grow."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field

from ....plugin.learn import Array, Linear, Sparse, best_first, squash
from ....plugin.rules import (
    Failure,
    Infochunk,
    brief,
    chunks,
    counts,
    emit,
    fingerprint,
    set_interests,
    set_state,
    state,
    var,
)
from ..models.corpus import Corpus, View, Weighting
from ..models.linear import read_back, written
from ..models.links import LinkScorer
from ..models.relevance import Lessons, learn_relevance, ranking, relevance_of, with_verdicts
from ..study.memory import MOST_RATED, Study, current_study, report_dead_starts, said_of_pages
from ..study.reading import style_mark

_MODEL = "finder model"
_DRAWN = "finder keywords"
_HIGHEST = 0.94  # It is just under what an example's URL inherits.
_KEYWORD_INTEREST = 0.7
_PAGES_PER_KEYWORD = 25
_KEYWORDS_AT_REST = 3
_WORDS_IN_KEYWORD = 3
_PAGES_PER_QUESTION = 100
_EXAMPLES_COMPARED = 200


@dataclass
class Taste:
    """Holds a trained finder."""

    model: Linear
    weighting: Weighting
    scorer: LinkScorer
    pages: int  # The scorer has the links of the pages before this one.
    examples: list[int]
    example_features: Sparse


@dataclass
class Finder:
    taste: Taste | None = None
    example_urls: set[str] = field(default_factory=set)
    best: list[int] = field(default_factory=list)  # These are the pages that were last rated.
    training: threading.Lock = field(default_factory=threading.Lock)


def judge(profile: Infochunk) -> None:
    study = current_study()
    finder = study.model(Finder)
    number = study.number(profile)
    if number is None:
        return
    if finder.taste is None:
        with finder.training:
            if finder.taste is None:
                _train(study, finder, restoring=True)
    with study.lock:
        interest = 0.5
        note = None
        if taste := finder.taste:
            view = study.corpus.view(number, taste.weighting, number + 1)
            relevance = relevance_of(view, taste.model)
            interest = _HIGHEST * float(relevance[0])
            note = _reason(study.corpus, taste, view)
            if number == taste.pages == len(study.corpus.pages) - 1:
                _steer(study, finder, taste, taste.scorer.add(view, relevance))
                taste.pages += 1
            else:
                _score_new_pages(study, finder, taste)
    # The pages of the user's own seeds are no news to them.
    if profile.depth > 1 and profile.data["url"] not in finder.example_urls:
        emit("related", _page(study.corpus, number), note=note, interest=interest)


def _page(corpus: Corpus, number: int) -> dict[str, str | None]:
    return {"url": corpus.pages[number].url, "title": corpus.pages[number].title}


def _telling_words(corpus: Corpus, taste: Taste, terms: Sparse, most: int) -> list[str]:
    """Returns the words of a page that count most for its relevance."""
    shares = terms.data * taste.model.weights[terms.indices]
    return [corpus.word(terms.indices[i]) for i in best_first(shares)[:most] if shares[i] > 0]


def _reason(corpus: Corpus, taste: Taste, view: View) -> str:
    words = ", ".join(_telling_words(corpus, taste, view.terms, 5)) or "no word in its favour"
    if not taste.examples:
        return words
    nearest = corpus.pages[taste.examples[(taste.example_features @ view.features.T).toarray().argmax()]]
    return f"{words}; nearest to {brief(nearest.title or nearest.url, 60)}"


def _score_new_pages(study: Study, finder: Finder, taste: Taste) -> None:
    if taste.pages < len(study.corpus.pages):
        view = study.corpus.view(taste.pages, taste.weighting)
        _steer(study, finder, taste, taste.scorer.add(view, relevance_of(view, taste.model)))
        taste.pages += len(view)


def _steer(study: Study, finder: Finder, taste: Taste, addresses: Array, whole: bool = False) -> None:
    interests = _HIGHEST * squash(3 * (taste.scorer.scores(addresses) - 0.5))
    study.steer(addresses, interests, finder.example_urls, whole)


def _verdicts() -> dict[str, bool]:
    """Tells whether the user wants each URL. A like or dislike overrules an example, and so does an answer."""
    wanted = {example.data: True for example in chunks("example")}
    said = [(fact.id, url, kind == "like") for kind, url, fact in said_of_pages("like", "dislike")]
    said += [(fact.id, fact.data["url"], fact.data["wanted"]) for fact in chunks("verdict")]
    return wanted | {url: verdict for _, url, verdict in sorted(said)}


def _train(
    study: Study, finder: Finder, restoring: bool = False
) -> tuple[Taste, View, Array, Lessons] | None:
    """Trains the finder, and also returns each page's relevance. Returns None while there is nothing to learn from."""
    corpus = study.corpus
    verdicts = _verdicts()
    drawn = state(_DRAWN, {})
    keywords = [str(keyword.data) for keyword in chunks("keyword") if str(keyword.data) not in drawn]
    with study.lock:
        study.catch_up()
        finder.example_urls = {example.data for example in chunks("example")}
        if not corpus.page_at:
            return None
        view = corpus.view()
        judged = {
            page: wanted for url, wanted in verdicts.items() if (page := study.page_of(url)) is not None
        }
        lessons = Lessons(
            sorted(page for page, wanted in judged.items() if wanted),
            sorted(page for page, wanted in judged.items() if not wanted),
            [corpus.features_of(keyword, view.weighting) for keyword in keywords],
        )
    if not (lessons.wanted or lessons.described):
        return None
    taught = fingerprint([style_mark(corpus.style), verdicts, sorted(keywords), var("random-seed")])
    stored = state(_MODEL, {}) if restoring else {}
    if stored.get("taught") == taught:
        model = read_back(stored, corpus, view.weighting)
    else:
        model = learn_relevance(view, lessons, var("random-seed"))
        set_state(_MODEL, written(model, corpus, view.weighting) | {"taught": taught})
    relevance = with_verdicts(relevance_of(view, model), lessons)
    examples = lessons.wanted[-_EXAMPLES_COMPARED:]
    taste = Taste(
        model, view.weighting, LinkScorer(view, relevance), len(view), examples, view.features[examples]
    )
    with study.lock:
        finder.taste = taste
        _steer(study, finder, taste, taste.scorer.linked(), whole=True)
        _score_new_pages(study, finder, taste)
    return taste, view, relevance, lessons


def retrain(at_rest: bool, most_keywords: int, most_questions: int) -> None:
    study = current_study()
    finder = study.model(Finder)
    with finder.training:
        trained = _train(study, finder)
        if at_rest:
            report_dead_starts(study, "example")
        if trained is None:
            if at_rest:
                _require_a_start()
            return
        taste, view, relevance, lessons = trained
        scores = _HIGHEST * ranking(view, relevance, lessons)
        scores[lessons.wanted] = 1
        scores[lessons.unwanted] = 0.01
        order = [page for page in best_first(scores).tolist() if view.live[page]]
        rated = {*finder.best, *order[:MOST_RATED]}
        finder.best = order[:MOST_RATED]
        set_interests(
            "related", [(_page(study.corpus, page), round(scores[page], 4)) for page in sorted(rated)]
        )
        allowance = len(order) // _PAGES_PER_KEYWORD + (_KEYWORDS_AT_REST if at_rest else 0)
        _draw_keywords(
            study, taste, view, [p for p in order if relevance[p] > 0.5], min(most_keywords, allowance)
        )
        allowance = most_questions if at_rest else min(most_questions // 2, len(order) // _PAGES_PER_QUESTION)
        judged = {*lessons.wanted, *lessons.unwanted}
        doubtful = (page for page in best_first(-abs(relevance - 0.5)).tolist() if view.live[page])
        _ask_about(study, [page for page in doubtful if page not in judged], allowance)


def _require_a_start() -> None:
    known = counts()
    if known.get("keyword") and not known.get("url") and not known.get("example"):
        raise Failure(
            "no search service has found a page for the keywords; "
            "load one, such as wikipedia or searxng, or give an example URL"
        )


def _draw_keywords(study: Study, taste: Taste, view: View, good: list[int], allowance: int) -> None:
    """Draws a keyword from each of the best pages that has given none, while the words are new."""
    drawn: dict[str, str] = state(_DRAWN, {})
    known = [set(str(keyword.data).lower().split()) for keyword in chunks("keyword")]
    before = len(drawn)
    for page in good[:MOST_RATED]:
        if len(drawn) >= allowance:
            break
        words = _telling_words(study.corpus, taste, view.terms[page], _WORDS_IN_KEYWORD)
        url = study.corpus.pages[page].url
        if words and url not in drawn.values() and set(words) not in known:
            known.append(set(words))
            drawn[" ".join(words)] = url
            emit("keyword", " ".join(words), interest=_KEYWORD_INTEREST, source=study.profiles[page])
    if len(drawn) > before:
        set_state(_DRAWN, drawn)


def _ask_about(study: Study, doubtful: list[int], allowance: int) -> None:
    """Asks about doubtful pages. A question stays until it is answered, or its page is liked or disliked."""
    asked = {chunk.data["url"] for chunk in chunks("unsure-page")}
    fresh = [page for page in doubtful if study.corpus.pages[page].url not in asked]
    for page in fresh[: max(0, allowance - (len(doubtful) - len(fresh)))]:
        emit("unsure-page", _page(study.corpus, page), source=study.profiles[page])
