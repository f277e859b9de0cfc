"""Implements the route `row`, which says of one row where each of its fields has come from."""

from typing import TypedDict, cast

from ..core.completeness import Completeness
from ..core.entities import merge
from ..core.values import Json, decode
from ..fish import Fish
from ..results.shapes import FieldChange, FindingRow
from ..store.queries.findings import Findings
from ..store.tables.entities import supports
from .answers import completeness_of


class RowDetails(TypedDict):
    type: str
    row: FindingRow
    retired: bool
    winners: dict[str, str]  # For each field of an entity, it names the rule whose value is shown.
    history: list[FieldChange] | None  # Only a type with a key has one.
    completeness: Completeness


def row(fish: Fish, id: int, type: str | None) -> RowDetails:
    findings = Findings(fish._db)
    facts = fish._find(findings, None, id)
    fact = next((fact for fact in facts if type in findings.types.lineage(fact.type)), facts[0])
    if fact.retired is not None:  # A refresh may have replaced this record, while its entity lives on.
        fact = next(iter(findings.sharing(findings.clues(fact.type, decode(fact.text)).surest, True)), fact)
    [members] = findings.members([fact])
    [finding] = findings.findings([members])
    is_entity = finding.conflicts is not None
    winners = {}
    if is_entity:
        support = supports(fish._db, [each.id for each in members.facts], ever=fact.retired is not None)
        records: list[Json] = [(decode(each.text), support[each.id]) for each in members.facts]
        winners = merge(records, findings.types.prefer(fact.type)).sources
    return {
        "type": fact.type,
        "row": cast(FindingRow, vars(finding)),
        "retired": fact.retired is not None,
        "winners": winners,
        "history": fish.history(id=fact.chunk) if is_entity else None,
        "completeness": completeness_of(fish, fact.type),
    }
