"""Finds an element of an old page in the redesigned one by the texts around it, even if its own text has changed."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from ..infer.document import Document, Spot

_AROUND = 3  # So many texts on each side are compared.
_LONG = 40  # A text of so many characters is long.
_REACH = 4  # A text that serves to find the place may be so far away.


class Counterpart(NamedTuple):
    key: str
    spots: list[Spot]
    has_changed: bool = False


class Alignment:
    def __init__(self, old: Document, new: Document) -> None:
        self._old = old
        self._new = new
        self._old_keys = Counter(piece.key for piece in old.pieces)
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, piece in enumerate(new.pieces):
            self._places[piece.key].append(place)

    def _agreement(self, old: tuple[int, int], new: tuple[int, int]) -> tuple[float, float]:
        """Returns how well the texts before and after two runs of pieces agree. The nearest count most."""

        def is_same(there: int, here: int) -> bool:
            was, now = (
                document.pieces[at].key if 0 <= at < len(document.pieces) else None
                for document, at in ((self._old, there), (self._new, here))
            )
            return was is not None and was == now

        before = sum(is_same(old[0] - n, new[0] - n) / n for n in range(1, _AROUND + 1))
        return before, sum(is_same(old[1] + n, new[1] + n) / n for n in range(1, _AROUND + 1))

    @staticmethod
    def _run(document: Document, number: int) -> tuple[int, int]:
        return document.piece_at(document.starts[number]), document.piece_at(document.ends[number] - 1)

    def counterpart(self, number: int, same: list[Spot]) -> Counterpart:
        """Returns what has become of an element. `same` are the places of its old text in the new page."""
        old = self._old
        new = self._new
        text = old.key_at(number)
        run = self._run(old, number)
        scores = {
            spot: sum(self._agreement(run, self._run(new, spot.element)))
            for spot in same[:200]
            if not spot.suffix and not spot.pattern
        }
        best = max(scores.values(), default=0.0)
        # A long text is not there by chance, so it has moved and not changed.
        if len(text) > _LONG and (shown := [spot for spot in scores if spot.cost == 0]):
            return Counterpart(text, [spot for spot in shown if scores[spot] == best] or shown)
        # While the old text is still there, its neighbours on one side are too little evidence of a change.
        least = 2.0 if any(spot.cost == 0 for spot in scores) else 1.3
        if best < 2 and (changed := self._changed(run, text, max(best + 0.5, least))):
            return changed
        return Counterpart(text, [spot for spot, score in scores.items() if score == best > 0])

    def _changed(self, run: tuple[int, int], text: str, least: float) -> Counterpart | None:
        old = self._old
        new = self._new
        best = None
        starts = set()
        ends = set()
        for distance in range(1, _REACH + 1):
            if run[0] >= distance:
                starts |= {at + distance for at in self._places[old.pieces[run[0] - distance].key][:20]}
            if run[1] + distance < len(old.pieces):
                ends |= {at - distance for at in self._places[old.pieces[run[1] + distance].key][:20]}
        for place in sorted(starts | ends):
            if not 0 <= place < len(new.pieces):
                continue
            number = new.pieces[place].element
            for each in (number, *new.ancestors(number)):
                here = self._run(new, each)
                if here[1] - here[0] > run[1] - run[0]:
                    break
                score = sum(self._agreement(run, here))
                found = new.key_at(each)
                is_new = any(piece.key not in self._old_keys for piece in new.pieces[here[0] : here[1] + 1])
                if score >= least and is_new and is_like(text, found):
                    if best is None or score > least or best.key != found:
                        best = Counterpart(found, [], True)
                        least = score
                    best.spots.append(Spot(each))
        return best


def is_like(old: str, new: str) -> bool:
    """Tells whether a new text may stand for an old one. A price does not become "Sold out"."""
    shares = [len(re.findall(r"\d", text)) / len(text) for text in (old, new)]
    return min(shares) > 0 or max(shares) < 0.25
