"""Learns what share of its inputs each service answers, so that the cheapest way to an answer can be tried first."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from .values import Json

_OWN_FADING = 0.98  # An outcome weighs so much less with each later one of its kind, so about 50 count.
_FADING = (
    0.998  # It also fades with any other outcome, so that a service which is passed over is tried again.
)
_MOST_BORROWED = 6  # What is known from other turns counts as so many outcomes at most.
_MOST_FROM_TALLY = 20  # The same holds for what is known from runs that asked every service.
_HOPE = 1.0  # A share is taken to be so many standard errors above its estimate.
_MOST_NAMED = 2  # After more misses than this, it no longer matters which services they were.


class Outcomes(NamedTuple):
    answered: float = 0.0
    asked: float = 0.0

    def at_most(self, weight: float) -> Outcomes:
        return self if self.asked <= weight else self.times(weight / self.asked)

    def times(self, factor: float) -> Outcomes:
        return Outcomes(self.answered * factor, self.asked * factor)

    def plus(self, other: Outcomes) -> Outcomes:
        return Outcomes(self.answered + other.answered, self.asked + other.asked)


def outcomes_of(tally: Counter[str]) -> Outcomes:
    """Returns what a rule's tally says of all the inputs that it has finished."""
    return Outcomes(tally["answered"], tally["asked"])


def turn_after(missed: Collection[str]) -> str:
    """Names the turn of a service that is asked after these have had no answer."""
    return " ".join(sorted(missed)) if len(missed) <= _MOST_NAMED else "*"


def price_of_answer(steps: Sequence[tuple[float, float]]) -> float:
    """Returns what one answer costs on a way, from the cost and the share of each of its steps."""
    spent = 0.0
    reaching = 1.0
    for cost, share in steps:
        spent += reaching * cost
        reaching *= share
    return spent / reaching


class Shares:
    """Keeps the recent outcomes of each service for one wanted type, apart for each turn in which it was asked.

    A later service sees only what the earlier ones could not answer, so that says little about how it would do first.
    """

    def __init__(self, stored: Json, tally_of: Callable[[str], Outcomes]) -> None:
        self._tally_of = tally_of
        self._outcomes: dict[str, dict[str, Outcomes]] = {
            rule: {turn: Outcomes(*pair) for turn, pair in turns.items()} for rule, turns in stored.items()
        }

    def as_json(self) -> Json:
        return {
            rule: {turn: [round(figure, 3) for figure in outcomes] for turn, outcomes in turns.items()}
            for rule, turns in self._outcomes.items()
        }

    def asked(self, rule: str) -> float:
        return sum(outcomes.asked for outcomes in self._outcomes.get(rule, {}).values())

    def note(self, rule: str, turn: str, has_answered: bool) -> None:
        for turns in self._outcomes.values():
            for name, outcomes in turns.items():
                turns[name] = outcomes.times(_FADING)
        turns = self._outcomes.setdefault(rule, {})
        turns[turn] = turns.get(turn, Outcomes()).times(_OWN_FADING).plus(Outcomes(int(has_answered), 1))

    def expected(self, rule: str, turn: str) -> float:
        evidence = self._evidence(rule, turn)
        return evidence.answered / evidence.asked

    def hoped(self, rule: str, turn: str) -> float:
        """Returns a share that is the higher the less is known, so that every service gets its chance."""
        evidence = self._evidence(rule, turn)
        share = evidence.answered / evidence.asked
        return min(1.0, share + _HOPE * math.sqrt(share * (1 - share) / evidence.asked))

    def _evidence(self, rule: str, turn: str) -> Outcomes:
        turns = self._outcomes.get(rule, {})
        own = turns.get(turn, Outcomes())
        others = Outcomes()
        for name, outcomes in turns.items():
            if name != turn:
                others = others.plus(outcomes)
        evidence = own.plus(others.at_most(_MOST_BORROWED)).plus(Outcomes(1, 2))
        # The tally never fades, so it gives way to recent outcomes as they come. It has counted those too.
        tally = self._tally_of(rule)
        room = max(0.0, min(_MOST_FROM_TALLY, tally.asked) - self.asked(rule))
        return evidence.plus(tally.at_most(room))
