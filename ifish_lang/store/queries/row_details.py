"""Reads one row, with the rule whose value each of its fields shows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...core.entities import merge
from ...core.infochunk import Fact
from ...core.values import decode
from ..tables.entities import supports
from .findings import Finding, Findings


class Details(NamedTuple):
    fact: Fact
    row: Finding
    winners: dict[str, str] | None  # It is None unless the row is an entity.


def details_of(findings: Findings, facts: Sequence[Fact], type_name: str | None) -> Details:
    """Returns the row of the fact that has the type, or else of the first."""
    fact = next((fact for fact in facts if type_name in findings.types.lineage(fact.type)), facts[0])
    if fact.retired is not None:  # A refresh may have replaced this record, while its entity lives on.
        keys = findings.clues(fact.type, decode(fact.text)).surest
        fact = next(iter(findings.sharing(keys, live=True)), fact)
    [members] = findings.members([fact])
    [row] = findings.findings([members])
    if row.conflicts is None:
        return Details(fact, row, None)
    support = supports(findings.db, [each.id for each in members.facts], ever=fact.retired is not None)
    records = [(decode(each.text), support[each.id]) for each in members.facts]
    return Details(fact, row, merge(records, findings.types.prefer(fact.type)).sources)
