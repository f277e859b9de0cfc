"""Keeps a question for each pair of records that a judge is unsure about."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from ...core.clues import Clues
from ...core.hearing import Unsure
from ...core.infochunk import STEP, Fact
from ...core.rule import Rule
from ...core.rulings import ASKING_RULE, DIFFERENT, SAME, Ruling
from ...core.storage import Store
from ...core.values import Json, as_text, brief, decode
from ...core.work import Emission

_LONGEST_NAME = 200


class PairQuestions:
    """Asks about pairs of records that may be one. A question is linked from the first of its two records."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._rule: Rule | None = None
        self._askers: set[int] = set()
        self._due: dict[int, list[Json]] = {}  # These records are to have these questions and no others.

    def register(self, rules: Sequence[Rule]) -> None:
        self._rule = next((rule for rule in rules if rule.name == ASKING_RULE), None)
        self._askers = set(self._store.links.sources_of_rule(self._rule.id)) if self._rule else set()

    def note(
        self, records: Mapping[Fact, Clues], unsure: Iterable[Unsure[Fact]], rulings: Collection[Ruling]
    ) -> None:
        """Notes the questions of live records whose entities have just been worked out."""
        if self._rule is None:
            return
        self._due |= {fact.id: [] for fact in records if fact.id in self._askers}
        for one, other, reason in unsure:
            self._due.setdefault(one.id, []).append(_question(records[one], records[other], reason))
        # An answered question stays, so that the answer can be seen and changed.
        holders = {own.mark: fact for fact, own in records.items()} if rulings else {}
        for ruling in rulings:
            if ruling.question and ruling.one in holders and ruling.other in holders:
                self._due.setdefault(holders[ruling.one].id, []).append(decode(ruling.question))

    def link(self, link: Callable[..., None], unlink: Callable[[Fact, int, Iterable[int]], None]) -> None:
        """Brings the links into line with what was noted, through these two methods of the graph."""
        if self._rule is None:
            return
        rule = self._rule.id
        for number, questions in self._due.items():
            source = self._store.facts.get(number)
            standing = {old.target: old for old in self._store.links.older(number, rule, math.inf)}
            emissions: list[Emission] = [
                ("question", question, None, None, STEP, None) for question in questions
            ]
            link(source, rule, emissions, 1.0, standing, Counter())
            unlink(source, rule, standing)
        self._askers.update(self._due)
        self._due = {}


def _question(one: Clues, other: Clues, reason: str) -> Json:
    return {
        "text": f"Are “{_name(one)}” and “{_name(other)}” the same {one.type}?",
        "choices": [SAME, DIFFERENT],
        "about": {"records": [one.record, other.record], "reason": reason},
        "marks": [one.mark.hex(), other.mark.hex()],
    }


def _name(own: Clues) -> str:
    name = next(filter(None, map(own.record.get, ("title", "name", *own.key_fields))), own.record)
    return brief(" ".join(as_text(name).split()), _LONGEST_NAME)
