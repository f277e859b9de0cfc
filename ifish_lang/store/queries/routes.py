"""Which rules lead to a type: through inputs, subtypes, joins and what observers watch."""

from __future__ import annotations

from ...core.values import Json
from ..tables.catalog import Catalog
from ..tables.entities import SEED_RULE
from . import reports
from .findings import Findings

_GAVE = "gave: "  # begins a key of a rule's tally


class Routes:
    def __init__(self, findings: Findings) -> None:
        self._types = findings.types
        catalog = Catalog(findings.db)
        self.rules = {
            number: rule
            for number, rule in reports.rules(findings.db).items()
            if rule.get("state") != "unloaded" and rule["rule"] != reports.USER_RULE
        }
        self._gives = {number: self._known_outputs(rule) for number, rule in self.rules.items()}
        seeding = {number for number, rule in self.rules.items() if rule["rule"] == SEED_RULE}
        in_yaml = {spec.name for spec in catalog.specs() if spec.language == "yaml"}
        self._may_give_anything = {
            number
            for number, rule in self.rules.items()
            if not self._gives[number] and number not in seeding and rule.get("spec") not in in_yaml
        }
        seeded = set(catalog["seeded"]).union(*(self._gives[number] for number in seeding))
        derived = set[str]().union(*(self._gives[number] for number in self.rules.keys() - seeding))
        self._only_seeded = seeded - derived
        for number in seeding:
            if "outputs" not in self.rules[number]:  # This one gives the seeds of the user's lists.
                self._gives[number] |= set(catalog["seeded"])
        self._givers: dict[str, set[int]] = {}

    def _known_outputs(self, rule: Json) -> set[str]:
        """Returns the types that it declares or has given, with their ancestors."""
        gave = (key.removeprefix(_GAVE) for key in rule["tally"] if key.startswith(_GAVE))
        return {name for kind in (*rule.get("outputs", ()), *gave) for name in self._types.lineage(kind)}

    def _giving(self, type_name: str) -> set[int]:
        if type_name == "*":
            return {number for number, kinds in self._gives.items() if kinds} | self._may_give_anything
        if type_name not in self._givers:
            known = {number for number, kinds in self._gives.items() if type_name in kinds}
            self._givers[type_name] = (
                known if type_name in self._only_seeded else known | self._may_give_anything
            )
        return self._givers[type_name]

    def leading_to(self, type_name: str) -> set[int]:
        leading: set[int] = set()
        wave = self._giving(type_name)
        while wave:
            leading |= wave
            read = {kind for number in wave for kind in _types_read(self.rules[number])}
            wave = {number for kind in read for number in self._giving(kind)} - leading
        return leading


def _types_read(rule: Json) -> list[str]:
    return [kind for part in ("inputs", "joins", "watches") for kind in rule.get(part) or ()]
