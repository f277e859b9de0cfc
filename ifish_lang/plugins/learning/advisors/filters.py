"""Implements the filter advisor. Each lighthouse has a filter, which admits catches to the collection."""

from __future__ import annotations

import json
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from ....plugin.learn import best_first
from ....plugin.rules import Json, emit, set_state, state, var
from ..study.reading import style_mark
from .collection import Collection
from .fingerprints import Feature, Sample, Sieve, mean_row
from .lighthouses import choose_lighthouses, nearest, say_of

GROWTH = 1.1
_FILTERS = "advisors filters"
_SHOWN = "advisors lighthouses"
_REJECTS_ALL = 12  # So many catches show that a filter rejects all.
# A filter is judged after so many admitted pages.
_PASSED_OVER = 4
_UNOPENED = 30
_RELIABLE = 0.2
_STRICTEST = 3
_LAXEST = -2
_STEP = 1.2  # One degree of strictness moves the bar by this factor.
_NEIGHBOURS = 20
_BAR = 0.34  # The bar lies so far on the way from an ordinary page's fit to a member's.
_FEATURES_SHOWN = 12


@dataclass
class Filter:
    features: list[Feature] = field(default_factory=list)
    bar: float = 0
    strictness: int = 0
    redone: int = 0
    since: int = 0  # It answers for the admissions after this one.


class Filters:
    """Holds the filters.

    Their `tallies` of admissions and rejections change at every turn, so the caller keeps them.
    """

    def __init__(self, collection: Collection, sample: Sample, tallies: dict[str, list[int]]) -> None:
        self.collection = collection
        self.sample = sample
        self.traits = sample.traits
        self.tallies = tallies
        stored = json.loads(state(_FILTERS, "{}"))
        page_at = collection.corpus.page_at
        self.built_for: int = stored.get("built-for", 0)
        self.builds: int = stored.get("builds", 0)
        self.filters = {
            page_at[url]: Filter(**kept | {"features": [Feature(*feature) for feature in kept["features"]]})
            for url, kept in stored.get("filters", {}).items()
            if page_at.get(url) in collection.hittage
        }
        self.changed = False
        self._sieves: dict[int, Sieve] = {}
        self._pages = sorted(collection.hittage)
        self._terms = self.traits.rows(self._pages, terms_only=True)
        self._cared = collection.cared_for()
        self._cared_terms = self.traits.rows(self._cared, terms_only=True)
        self._mark = style_mark(collection.corpus.style)
        intact = stored.get("style") == self._mark and len(self.filters) == len(stored["filters"])
        # Early filters know little of what is ordinary.
        self.sampled: int = stored.get("sampled", 0)
        if not intact or self.outgrown() or sample.rows.shape[0] >= 2 * self.sampled + 1:
            self._rebuild()
        else:
            self._group()
        self._redo_the_unreliable()
        self._keep()

    def outgrown(self) -> bool:
        return len(self.collection.hittage) >= round(GROWTH * self.built_for, 6)

    def _group(self) -> None:
        self._lighthouses = list(self.filters)
        self._beacons = self.traits.rows(self._lighthouses, terms_only=True)
        self.members: dict[int, list[int]] = {lighthouse: [] for lighthouse in self.filters}
        for page, row in zip(self._pages, nearest(self._terms, self._beacons), strict=True):
            self.members[page if page in self.filters else self._lighthouses[row]].append(page)

    def _rebuild(self) -> None:
        before = self.filters
        incumbent = np.isin(self._pages, list(self.filters))
        rows = choose_lighthouses(
            self._terms, self.collection.hittages(self._pages), incumbent, var("random-seed")
        )
        self.filters = {self._pages[row]: before.get(self._pages[row], Filter()) for row in rows}
        self._group()
        for url in self.tallies.keys() - set(map(self.collection.url, self.filters)):
            del self.tallies[url]
        for lighthouse in self.filters:
            self._make(lighthouse)
        self.built_for = len(self._pages)
        self.builds = self.builds + 1
        self.sampled = self.sample.rows.shape[0]

    def _make(self, lighthouse: int) -> None:
        """Makes a filter from its members and the cared-for pages nearest to it, as one page does not show its
        subject.
        """
        collection = self.collection
        made = self.filters[lighthouse]
        members = self.members[lighthouse]
        likeness = self._cared_terms @ mean_row(self.traits.rows([lighthouse], terms_only=True))
        say = {self._cared[i]: min(0.7, 6 * likeness[i]) for i in best_first(likeness)[:_NEIGHBOURS]}
        say |= dict.fromkeys(members, 1.0)
        weights = np.array(list(say.values())) * say_of(collection.hittages(list(say)))
        ignored = list(filter(collection.is_passed_over, members))
        shunned = mean_row(
            self.traits.rows([*ignored, *sorted(collection.disliked)[-_NEIGHBOURS:]], terms_only=True)
        )
        rows = self.traits.rows(list(say))
        made.features = self.sample.of_group(rows, weights, shunned / 4)
        sieve = self._sieves[lighthouse] = Sieve(self.traits, made.features)
        self.changed = True
        own = float(np.average(sieve.fits(rows), weights=weights))
        others = sieve.fits(self.sample.rows)
        ordinary = float(np.quantile(others, 0.3)) if len(others) else 0
        # Few pages fit their own filter far better than any newcomer will.
        pages = weights.sum() ** 2 / (weights @ weights)
        margin = _BAR * (own - ordinary) * float(pages / (pages + 1))
        made.bar = round(max(ordinary + margin * _STEP**made.strictness, 0.01), 4)

    def _records(self) -> dict[int, tuple[int, int, int]]:
        """Counts for each filter how many of its admissions were opened, were passed over, and are there in all."""
        outcomes = defaultdict(list)
        for page, admission in self.collection.admissions.items():
            outcomes[admission.filter].append((admission, bool(self.collection.hittage.get(page))))
        records = {}
        for lighthouse, kept in self.filters.items():
            own = [pair for pair in outcomes[self.collection.url(lighthouse)] if pair[0].number > kept.since]
            records[lighthouse] = (
                sum(opened for _, opened in own),
                sum(a.passed_over for a, _ in own),
                len(own),
            )
        return records

    def _reliability(self, lighthouse: int, opened: int, passed_over: int, admitted: int) -> float:
        let_in, rejected = self.tallies.get(self.collection.url(lighthouse), (0, 0))
        if not let_in:
            return 0.5 / (1 + rejected / _REJECTS_ALL)
        unopened = admitted - opened if admitted >= _UNOPENED and not opened else passed_over
        return (opened + 1) / (opened + unopened + 2)

    def rejects_everything(self, lighthouse: int) -> bool:
        admitted, rejected = self.tallies.get(self.collection.url(lighthouse), (0, 0))
        return not admitted and rejected >= _REJECTS_ALL and self.filters[lighthouse].strictness > _LAXEST

    def _redo_the_unreliable(self) -> None:
        latest = max((admission.number for admission in self.collection.admissions.values()), default=0)
        for lighthouse, record in self._records().items():
            kept = self.filters[lighthouse]
            lax = record[2] >= _PASSED_OVER
            if self.rejects_everything(lighthouse):
                kept.strictness -= 1
            elif lax and self._reliability(lighthouse, *record) < _RELIABLE:
                kept.strictness = min(kept.strictness + 1, _STRICTEST)
            else:
                continue
            kept.since = latest
            kept.redone = kept.redone + 1
            self.tallies.pop(self.collection.url(lighthouse), None)
            self._make(lighthouse)

    def judge(self, page: int, seed: int, feature: str) -> None:
        """Judges a page by the filter of its nearest lighthouse."""
        values = self.traits.values(page)
        lighthouse = self._lighthouses[(self._beacons @ values).argmax()]
        kept = self.filters[lighthouse]
        if lighthouse not in self._sieves:
            self._sieves[lighthouse] = Sieve(self.traits, kept.features)
        score = self._sieves[lighthouse].fit(values)
        self.tallies.setdefault(self.collection.url(lighthouse), [0, 0])[score < kept.bar] += 1
        if score >= kept.bar:
            self.collection.admit(page, seed, feature, lighthouse, score)
            self.members[lighthouse].append(page)

    def _keep(self) -> None:
        filters = {self.collection.url(lighthouse): vars(kept) for lighthouse, kept in self.filters.items()}
        built = {
            "built-for": self.built_for,
            "builds": self.builds,
            "sampled": self.sampled,
            "style": self._mark,
        }
        if self.changed:  # It is stored as text, which is not checked value by value.
            set_state(_FILTERS, json.dumps(built | {"filters": filters}))
        set_state(_SHOWN, [self._shown(lighthouse, record) for lighthouse, record in self._records().items()])

    def _shown(self, lighthouse: int, record: tuple[int, int, int]) -> Json:
        collection = self.collection
        kept = self.filters[lighthouse]
        members = {
            collection.url(page): round(collection.hittage[page], 2) for page in self.members[lighthouse]
        }
        admitted, rejected = self.tallies.get(collection.url(lighthouse), (0, 0))
        features = [
            {"feature": self.traits.spelt(feature), "threshold": feature.threshold, "weight": feature.weight}
            for feature in kept.features[:_FEATURES_SHOWN]
            + [f for f in kept.features[_FEATURES_SHOWN:] if not f.name.startswith("term:")]
        ]
        return (
            collection.described(lighthouse)
            | {"pages": len(members), "hittage": round(sum(members.values()), 2), "members": members},
            {
                "lighthouse": collection.url(lighthouse),
                "reliability": round(self._reliability(lighthouse, *record), 2),
                "admitted": admitted,
                "rejected": rejected,
                "opened": record[0],
                "redone": kept.redone,
                "bar": kept.bar,
                "features": features,
            },
        )


def publish() -> None:
    for lighthouse, shown in state(_SHOWN, []):
        emit("lighthouse", lighthouse, interest=round(lighthouse["hittage"] / (lighthouse["hittage"] + 5), 4))
        emit("filter", shown, interest=shown["reliability"])
