"""Picks values of one type to try a new source with, and gathers what the fish knows about each."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from ...core.errors import UsageError, unknown_type
from ...core.infochunk import Fact
from ...core.types import BUILT_IN_TYPES
from ...core.values import Json, as_text, decode
from ...store.queries.findings import Findings
from ...store.queries.surroundings import surroundings
from .texts import key

_MOST_READ = 5000  # So many values of the type are read, and a sample of them is looked at.
_MOST_LOOKED_AT = 200
_ENOUGH = 40
_LONGEST_VALUE = 300
_NAMING_FIELDS = ("name", "title")


class Slot(NamedTuple):
    """Holds a place for a value in a fish: a type, or a field of a type's records."""

    type: str
    field: str | None = None

    def __str__(self) -> str:
        return self.type if self.field is None else f"{self.type}.{self.field}"


@dataclass
class Subject:
    """Holds a value of the input type.

    `text` is what is sent for it, and `known` what a reply may have, nearest first.
    """

    value: Json
    text: str
    known: dict[Slot, list[Json]]


@dataclass
class Knowledge:
    input_type: str
    input_field: str | None  # If the input is a record, this field is sent.
    subjects: list[Subject]
    keys: dict[str, Sequence[str]]  # These are those of the record types.
    echoes: list[Slot]  # These fields hold the input itself.
    lists: set[Slot]  # These fields hold several values.
    types: set[str]


def knowledge_of(findings: Findings, kind: str, first: Sequence[Fact] = ()) -> Knowledge:
    """Returns the values about which most is known, after those that are to come `first`. Raises UsageError."""
    types = findings.known_types()
    if kind not in types:
        raise UsageError(unknown_type(kind, types))
    facts = list(islice(findings.ranked(kind), _MOST_READ))
    if not facts:
        raise UsageError(f"this fish has no {kind} yet; run it first, or give one as --input {kind}=VALUE")
    # A source often covers only a part of the values, so they are taken from all over the fish.
    sample = sorted(facts, key=lambda fact: fact.id * 0.618034 % 1)[:_MOST_LOOKED_AT]
    field = _field_to_send(findings, kind, decode(sample[0].text))
    knowledge = Knowledge(kind, field, [], {}, [], set(), types)
    for fact in {fact.id: fact for fact in (*first, *sample)}.values():
        subject = _subject(findings, fact, knowledge)
        if subject and subject.text not in (other.text for other in knowledge.subjects):
            knowledge.subjects.append(subject)
        if len(knowledge.subjects) == _ENOUGH:
            break
    if not knowledge.subjects:
        raise UsageError(
            f"this fish has found nothing for any {kind}, so there is nothing to recognise; "
            f"run it first, or leave out --fish and give --input {kind}=VALUE"
        )
    given = [decode(fact.text) for fact in first]
    knowledge.subjects.sort(key=lambda subject: (subject.value not in given, -len(subject.known)))
    return knowledge


def _field_to_send(findings: Findings, kind: str, value: Json) -> str | None:
    if not isinstance(value, dict):
        return None
    for name in (*_NAMING_FIELDS, *findings.types.key(kind)):
        if value.get(name) and name.isidentifier():
            return name
    raise UsageError(
        f"a {kind} is a record without a name, a title or a key, so teach cannot tell what to send; "
        "give one of its fields a `type`, and name that with --input"
    )


def _subject(findings: Findings, fact: Fact, knowledge: Knowledge) -> Subject | None:
    value = decode(fact.text)
    sent = value.get(knowledge.input_field) if isinstance(value, dict) else value
    if not _is_short(sent):
        return None
    near = [(each.type, decode(each.text)) for each, _ in surroundings(findings, fact)]
    holding = Counter(kind for kind, data in near if _holds(data, sent))
    known: dict[Slot, list[Json]] = defaultdict(list)
    for kind, data in near:
        # A search also finds the records of other people.
        if kind in BUILT_IN_TYPES or (holding[kind] and not _holds(data, sent)):
            continue
        if isinstance(data, dict):
            knowledge.keys[kind] = findings.types.key(kind)
        for name, held in data.items() if isinstance(data, dict) else [(None, data)]:
            slot = Slot(kind, name)
            if isinstance(held, list):
                knowledge.lists.add(slot)
            for item in filter(_is_short, held if isinstance(held, list) else [held]):
                if key(as_text(item)) != key(as_text(sent)):
                    if item not in known[slot]:
                        known[slot].append(item)
                elif name and held == item and slot not in knowledge.echoes:
                    knowledge.echoes.append(slot)
    known.pop(Slot(fact.type), None)
    return Subject(value, as_text(sent), dict(known)) if known else None


def _holds(data: Json, value: Json) -> bool:
    return isinstance(data, dict) and value in data.values()


def _is_short(value: Json) -> bool:
    return type(value) in (str, int, float) and 0 < len(as_text(value).strip()) <= _LONGEST_VALUE
