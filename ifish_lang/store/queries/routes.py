"""Builds the graph of types from what a fish has stored about its rules."""

from __future__ import annotations

from ...core.plan import RuleTypes, TypeGraph, types_given
from ...core.rulings import ASKING_RULE
from ...core.values import Json
from ..db.database import Database
from ..tables.catalog import Catalog
from ..tables.entities import SEED_RULE
from ..tables.paths import Paths
from . import reports
from .findings import Findings


def loaded_rules(findings: Findings) -> dict[int, dict[str, Json]]:
    """Returns the description of each rule that is still loaded, by its id."""
    return {
        number: rule
        for number, rule in reports.rules(findings.db).items()
        if rule.get("state") != "unloaded" and rule["rule"] not in (reports.USER_RULE, ASKING_RULE)
    }


def paths_of(findings: Findings) -> Paths:
    return Paths(findings.db, lambda: findings.db.meta("changes", {}), lambda: None)


def type_graph(
    findings: Findings, rules: dict[int, dict[str, Json]], assumes_more: bool = False
) -> TypeGraph[int]:
    """Returns the graph of these rules. A rule gives the types that it declares, and those that it has given.

    With `assumes_more`, one that declares none may give any type, whatever it has given so far.
    """
    catalog = Catalog(findings.db)
    yaml_specs = {spec.name for spec in catalog.specs() if spec.language == "yaml"}
    described = {}
    for number, rule in rules.items():
        gives_seeds = rule["rule"] == SEED_RULE
        outputs = types_given(rule["tally"])
        outputs.update(rule.get("outputs", ()))
        if gives_seeds and "outputs" not in rule:  # This one gives the seeds of the user's lists.
            outputs.update(catalog["seeded"])
        # A fish that an earlier release has written does not say so, but YAML always names its outputs.
        are_known = rule.get("outputs_are_known", rule.get("spec") in yaml_specs)
        described[number] = RuleTypes(
            inputs=rule.get("inputs") or (),
            joins=rule.get("joins") or (),
            watches=rule.get("watches") or (),
            outputs=outputs if are_known or gives_seeds or (outputs and not assumes_more) else None,
            gives_seeds=gives_seeds,
            adds_depth=bool(rule.get("adds_depth", rule.get("service"))),
        )
    return TypeGraph(described, findings.types)


def seed_rule_id(db: Database) -> int:
    """Returns the id of the rule that links the user's seeds, or -1 in a fish that has had no rules yet."""
    number = db.value("SELECT id FROM rule WHERE name = ?", (SEED_RULE,))
    return -1 if number is None else int(number)
