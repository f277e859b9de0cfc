"""Stores what the user decides about pairs of records, with `merge` or by answering a question."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import combinations

from ..core.decisions import GivenAnswer
from ..core.entities import united_by_keys
from ..core.errors import UsageError
from ..core.infochunk import Fact
from ..core.rule import Rule
from ..core.rulings import ASKING_RULE, DIFFERENT, SAME, Ruling
from ..core.values import Json, decode, encode
from ..engine.record.recorder import Recorder
from ..store.queries.findings import Findings
from ..store.store import Store


def asking_rule() -> Rule:
    """Returns the rule that owns the questions about unsure pairs. The recorder asks them, so it is never applied."""
    return Rule(ASKING_RULE, lambda _: None, (ASKING_RULE,))


def is_about_pair(question: Json) -> bool:
    return isinstance(question, dict) and "marks" in question and question.get("choices") == [SAME, DIFFERENT]


def follow_answers(store: Store, recorder: Recorder, question: Json, answers: Sequence[GivenAnswer]) -> None:
    """Makes a ruling of the answers to a question about a pair. While people disagree, the records stay apart."""
    values = {answer.value for answer in answers if answer.final} or {answer.value for answer in answers}
    verdict = DIFFERENT if DIFFERENT in values else SAME if values else None
    _decide(store, recorder, [bytes.fromhex(mark) for mark in question["marks"]], verdict, encode(question))


def merge(store: Store, recorder: Recorder, findings: Findings, ids: Sequence[int], apart: bool) -> None:
    """Decides that the records are one entity, or that each belongs to another."""
    records = _records(findings, list(dict.fromkeys(ids)))
    members = findings.entities(records)
    told = {fact: findings.clues(fact.type, decode(fact.text)) for fact in (*records, *members)}
    pairs = list(combinations(records, 2))
    if apart and len(records) == 1:
        pairs = [(records[0], other) for other in members if other.id != records[0].id]
        if not pairs:
            raise UsageError(
                f"#{ids[0]} is merged with no other record; name the other one with a second --id"
            )
    if not pairs:
        raise UsageError("`merge` needs two different records, as in `ifish merge --id 5 --id 9`")
    if apart and not told[records[0]].judged:
        for group in united_by_keys(told):
            numbers = {fact.id for fact in group}
            if any(one.id in numbers and other.id in numbers for one, other in pairs):
                raise UsageError(
                    f"a key unites these records, and records of {records[0].type} that share one are always one; "
                    "correct the key in their source, or give the type another `key`"
                )
    for pair in pairs:
        _decide(store, recorder, [told[fact].mark for fact in pair], DIFFERENT if apart else SAME, None)


def _records(findings: Findings, ids: Sequence[int]) -> list[Fact]:
    """Returns the live record with each id. All have one type, and that has a key."""
    keyed = findings.types.keys
    found = [
        {fact.type: fact for fact in findings.with_id(number) if fact.retired is None and fact.type in keyed}
        for number in ids
    ]
    for number, by_type in zip(ids, found, strict=True):
        if not by_type:
            raise UsageError(
                f"#{number} is no record of a type with a key; `ifish show TYPE --raw` gives the ids"
            )
    shared = [kind for kind in keyed if all(kind in by_type for by_type in found)]
    if not shared:
        kinds = " and ".join(sorted({kind for by_type in found for kind in by_type}))
        raise UsageError(f"only records of one type can be merged, and these are of {kinds}")
    # One value may have several types, as a paper that is included. The others follow from its first.
    kind = min(shared, key=lambda kind: sum(by_type[kind].id for by_type in found))
    return [by_type[kind] for by_type in found]


def _decide(
    store: Store, recorder: Recorder, marks: Sequence[bytes], verdict: str | None, question: str | None
) -> None:
    one, other = sorted(marks)
    if verdict is None:
        store.entities.forget_ruling(one, other)
    else:
        store.entities.decide(Ruling(one, other, verdict, store.now(), question))
    recorder.regroup(store.entities.sharing(marks, math.inf))
