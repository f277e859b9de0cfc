"""Runs the turns of the pack `advisors`, which review the collection when that is due, and move the ferrets."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field

import numpy as np

from ....plugin.learn import Array, Linear, squash
from ....plugin.rules import Infochunk, emit, set_state, state, var
from ..models.corpus import Weighting
from ..models.links import LinkScorer
from ..models.relevance import Lessons, learn_relevance, relevance_of, with_verdicts
from ..study.memory import Study, current_study, report_dead_starts
from ..study.reading import PROFILE
from .collection import Collection
from .ferrets import Hunt, Pool
from .filters import GROWTH, Filters
from .fingerprints import Traits

_TURN = "advisors turn"
_SERVED = "advisors served"
_RESTS = "advisors rests"
_SAMPLE_NEEDED = 10
_RESURVEYED = 1.25  # A new survey is due when the corpus has grown by this factor.
_ROUNDS_AT_REST = 50
_QUIET_ROUNDS = 3
# Together these are just under what a bookmark's URL inherits.
_UNASKED = 0.7
_ASKED = 0.24


@dataclass
class Survey:
    """Learns from the whole corpus which links lead to pages like those that the user cares for."""

    model: Linear
    weighting: Weighting
    scorer: LinkScorer
    traits: Traits


@dataclass
class Memory:
    """Holds what is kept between turns. All of it can be made again from the fish."""

    turn: int | None = None
    survey: Survey | None = None
    hunt: Hunt | None = None
    pages: int = 0  # There were so many at the last survey, or attempt at one.
    cared_for: int = 0
    heard: float = 0  # It counts the visits and bookmarks since the last review.
    at_rest: bool = False
    noticing: threading.Lock = field(default_factory=threading.Lock)
    tending: threading.Lock = field(default_factory=threading.Lock)


def notice(fact: Infochunk) -> None:
    study = current_study()
    memory = study.model(Memory)
    if fact.type == PROFILE:
        study.number(fact)
    if fact.type != PROFILE or fact.depth <= 1:
        with memory.noticing:
            memory.heard += np.inf if fact.type in ("like", "dislike") else 1


def come_to_rest() -> int:
    """Gives a number that it has not given before."""
    memory = current_study().model(Memory)
    rests = int(state(_RESTS, 0)) + 1
    with memory.noticing:
        memory.at_rest = True
    set_state(_RESTS, rests)
    current_study().catch_up()
    report_dead_starts(current_study(), "bookmark")
    return rests


def tend(ferrets: int, most_uses: int) -> None:
    study = current_study()
    memory = study.model(Memory)
    with memory.tending:
        kept = state(_TURN, {"turn": 0, "pool": {}, "tallies": {}, "reviews": 0})
        if memory.turn != kept["turn"]:  # A new process, or the last turn did not commit.
            memory.survey = memory.hunt = None
            memory.pages = 0
        memory.turn = None
        with memory.noticing:
            at_rest = memory.at_rest
            memory.at_rest = False
        pool = memory.hunt.pool if memory.hunt else Pool(kept["pool"])
        tallies = memory.hunt.filters.tallies if memory.hunt else kept["tallies"]
        asked = pool.asked()
        due = at_rest or _review_is_due(study, memory)
        reviewed = due and _review(study, memory, pool, tallies, at_rest)
        kept["reviews"] += reviewed
        if hunt := memory.hunt:
            with study.lock:
                _hunt(study, memory, hunt, ferrets, most_uses, at_rest, asked)
            hunt.show()
            if reviewed:  # It grows with the collection, and so is not stored at every turn.
                set_state(_SERVED, hunt.served)
            built = {"built-for": hunt.filters.built_for, "builds": hunt.filters.builds}
            emit("advice", {"reviews": kept["reviews"]} | built)
        set_state(_TURN, kept | {"turn": kept["turn"] + 1, "pool": pool.stored(), "tallies": tallies})
        memory.turn = kept["turn"] + 1


def _review_is_due(study: Study, memory: Memory) -> bool:
    filters = memory.hunt.filters if memory.hunt else None
    return (
        len(study.corpus.pages) >= _RESURVEYED * memory.pages
        or memory.heard >= max(1, (GROWTH - 1) * memory.cared_for)
        or bool(filters and (filters.outgrown() or any(map(filters.rejects_everything, filters.filters))))
    )


def _review(study: Study, memory: Memory, pool: Pool, tallies: dict[str, list[int]], at_rest: bool) -> bool:
    """Reviews the collection, and returns False while there is nothing to advise on."""
    with memory.noticing:
        heard = memory.heard
        memory.heard = 0
    with study.lock:
        survey = memory.survey
        stale = not survey or heard or len(study.corpus.pages) >= _RESURVEYED * memory.pages
        if stale:
            study.catch_up()
            memory.pages = len(study.corpus.pages)
        collection = Collection(study)
        memory.cared_for = len(collection.cared_for())
        # With the first few pages nothing can be told apart, unless no more are coming.
        too_few = len(study.corpus.page_at) - memory.cared_for < _SAMPLE_NEEDED
        if not collection.hittage or (too_few and not (at_rest or pool.draws)):
            memory.survey = memory.hunt = None
            return False
        view = study.corpus.view() if stale else None
        if survey and not stale:
            _take_in_new_pages(study, survey, collection, pool)
    if view:
        lessons = Lessons(
            collection.cared_for() or sorted(collection.hittage), sorted(collection.disliked), []
        )
        model = learn_relevance(view, lessons, var("random-seed"))
        scorer = LinkScorer(view, with_verdicts(relevance_of(view, model), lessons))
        survey = Survey(model, view.weighting, scorer, Traits(study.corpus, view))
        with study.lock:
            _steer(study, survey, collection, pool, scorer.linked(), whole=True)
    assert survey
    with study.lock:
        sample = collection.sample(survey.traits)
    served = memory.hunt.served if memory.hunt else state(_SERVED, {})
    filters = Filters(collection, sample, tallies)
    judged = memory.hunt.judged if memory.hunt and not filters.changed else set()
    memory.survey = survey
    memory.hunt = Hunt(pool, filters, survey.scorer, served, judged)
    return True


def _take_in_new_pages(study: Study, survey: Survey, collection: Collection, pool: Pool) -> None:
    if len(survey.traits.links) < len(study.corpus.pages):
        view = study.corpus.view(len(survey.traits.links), survey.weighting)
        survey.traits.add(view)
        _steer(study, survey, collection, pool, survey.scorer.add(view, relevance_of(view, survey.model)))


def _hunt(
    study: Study, memory: Memory, hunt: Hunt, ferrets: int, most_uses: int, at_rest: bool, asked: set[str]
) -> None:
    assert memory.survey
    collection = hunt.filters.collection
    quiet = 0
    _take_in_new_pages(study, memory.survey, collection, hunt.pool)
    for _ in range(_ROUNDS_AT_REST if at_rest else 1):
        size = len(collection.hittage)
        hunt.turn(ferrets, most_uses, var("random-seed"), at_rest)
        quiet = quiet + 1 if len(collection.hittage) == size else 0
        if quiet == _QUIET_ROUNDS:
            break
    addresses = study.corpus.addresses
    changed = [addresses[url] for url in sorted(asked ^ hunt.pool.asked()) if url in addresses]
    _steer(
        study,
        memory.survey,
        collection,
        hunt.pool,
        np.intersect1d(changed, memory.survey.scorer.linked()).astype(int),
    )


def _steer(
    study: Study, survey: Survey, collection: Collection, pool: Pool, addresses: Array, whole: bool = False
) -> None:
    """Puts first what a ferret has asked for. The rest is fetched in its gaps, and fills the store for later trips."""
    asked = np.isin(addresses, [study.corpus.addresses.get(url, -1) for url in pool.asked()])
    promise = squash(3 * (survey.scorer.scores(addresses) - 0.5))
    study.steer(addresses, _UNASKED * promise + _ASKED * asked, collection.bookmarks, whole)
