"""Compiles a rule's `merged` and `with`: what it sees of entities, and of facts other than its input."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches

from ...core.context import RuleContext
from ...core.entities import Index
from ...core.errors import InvalidValue, Problem
from ...core.plan import TypeGraph
from ...core.rule import Rule
from ...core.types import Types
from ...core.values import Json, leaves
from ..api.rules import environment
from ..spec.model import Code, Node
from ..templates.template import Templates

# The ways in which a template asks whether X is missing.
_ABSENCE = (
    r"\bnot\s*(in\s+)?\(*\s*X|\bif\s+X[^}]*\belse\b|(?i:none|null)\s*==\s*X|X[\w.]*\s*(or\b|!=|\|\s*d(efault)?\b"
    r"|is\s+(none|undefined|false|not\s+defined)|==\s*((?i:none|null)|\[\])|\|\s*(length|count)\s*\)?\s*(==\s*0|<))"
)


class Join:
    def __init__(self, node: Node, templates: Templates, variables: Sequence[str], types: Types) -> None:
        self.node = node
        self._types = types
        self._all = bool(node["all"].value)
        where = node["where"]
        fields = tuple(sorted(where.value or ())) if isinstance(where.value, dict | None) else None
        self.index = Index(node["type"].value or "", fields)
        self._where = templates.value(where, variables)
        if fields is None and types.key(self.index.type) and not isinstance(where.value, Code):
            example = f'write where: {{{types.key(self.index.type)[0]}: "{where.value}"}}'
            where.complain(f"a {self.index.type} is a record, so `where` must name its fields", example)

    def find(self, context: RuleContext, scope: Mapping[str, Json]) -> tuple[Json, list[int]]:
        """Returns what templates see, and the facts behind it."""
        wanted = self._where(scope)
        if self.index.fields is None:
            wanted = list(map(self._normal, wanted if isinstance(wanted, list) else [wanted]))
        digests = self.index.lookups(wanted)
        found = environment().matches(context, digests, best_only=not self._all)
        matches = [match for match in found if self.index.matches(match[1], wanted)]
        if found and not (matches or self._all):  # The best row was only filed as too wide.
            found = environment().matches(context, digests, best_only=False)
            matches = [match for match in found if self.index.matches(match[1], wanted)][:1]
        values = [value for _, value in matches]
        return values if self._all else next(iter(values), None), [fact for fact, _ in matches]

    def _normal(self, value: Json) -> Json:
        with contextlib.suppress(InvalidValue):
            return self._types.normalize(self.index.type, value)


def check_spelling(joins: Mapping[str, Mapping[str, Join]], known: Collection[str]) -> list[Problem]:
    """Warns of a type whose name is close to a known one. Any other may be right, since seeds may bring any type."""
    return [
        join.node["type"].describe(
            f"warning: no spec has the type '{join.index.type}'", f"did you mean '{close[0]}'?"
        )
        for own in joins.values()
        for join in own.values()
        if join.index.type not in known and (close := get_close_matches(join.index.type, known, 1, 0.8))
    ]


def check_circles(
    rules: Mapping[str, Rule], joins: Mapping[str, Mapping[str, Join]], types: Types
) -> list[Problem]:
    """Refuses a rule that asks whether its own findings are missing. Gives warnings of other circles."""
    warnings = []
    graph = TypeGraph.of(rules, types)
    for name, own in joins.items():
        following = graph.types_following(name) if own else set()
        for alias, join in own.items():
            if join.index.type not in following:
                continue
            node = join.node
            mention = rf"with(\.{re.escape(alias)}\b|\[.{re.escape(alias)}.\])"
            texts = (
                text for text in leaves(node.spec.data[str(node.path[0])][name]) if isinstance(text, str)
            )
            if any(re.search(_ABSENCE.replace("X", mention), text) for text in texts):
                node.complain(
                    f"'{name}' depends on the absence of its own output: what it finds leads to a {join.index.type}",
                    "give its output another type",
                    key=True,
                )
            else:
                message = f"warning: what '{name}' finds leads to the type that it joins, {join.index.type}"
                warnings.append(
                    node.describe(
                        f"{message}, so facts may keep each other after their source is gone", key=True
                    )
                )
    return warnings
