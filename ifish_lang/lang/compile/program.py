"""Compiles all that a fish's specs say into one program. A program is built whole, or not at all."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...core.context import current
from ...core.errors import InvalidValue, Problem, SpecError, UsageError, did_you_mean
from ...core.limits import Limits
from ...core.plugins import provided
from ...core.rule import Rule
from ...core.values import Json, brief, leaves, plain
from ...net.own_links import OwnLinks
from ..spec.fingerprint import fingerprint
from ..spec.limits import READERS, with_changes
from ..spec.model import AGENT, Node, Source, Spec
from ..templates.template import Templates
from .agents import check_agent_spec
from .entries import Entry
from .extensions import Extensions
from .joins import check_circles, check_spelling
from .options import interval_var
from .rules import Definition
from .typedefs import TypeTable
from .versions import Setting

Seeds = Iterable[tuple[str, Json]]


class Program:
    def __init__(
        self,
        specs: Sequence[Spec],
        overrides: Mapping[str, Json],
        problems: Iterable[Problem] = (),
        disabled: Collection[str] = (),
    ) -> None:
        self.specs = specs
        self._problems = [*problems, *(problem for spec in specs for problem in spec.problems)]
        self.warnings: list[Problem] = []
        roots = [Node(spec, (), spec.data, self._problems) for spec in specs]
        self._declared_vars = _vars_of(root for root in roots if root.spec.source.kind != AGENT)
        self.vars = self._declared_vars | {
            name: _typed_like(name, value, self._declared_vars.get(name)) for name, value in overrides.items()
        }
        self.limits = _limits(roots, Templates(self.vars, self.warnings))
        self.types = TypeTable((root["types"] for root in roots), self.vars, self.warnings)
        self.definitions: dict[str, Definition] = {}
        self.rules: dict[str, Rule] = {}
        self.seeds: list[tuple[str, Json]] = []
        self.about: dict[
            str, dict[str, Json]
        ] = {}  # This describes each rule to those who only read the fish.
        self.extensions = Extensions(specs, self.vars, self._problems)
        own_roots = [root for root in roots if root.spec.source.kind not in ("bundled", AGENT)]
        self.own_vars = frozenset(
            [*overrides, *(name for root in own_roots for name, _ in root["vars"].entries())]
        )
        self.own_limits = {name for root in own_roots for name, _ in root["limits"].entries()}
        setting = Setting(
            self.vars,
            self.types,
            self.extensions.version,
            self.warnings,
            self.extensions.setting_versions,
            self.own_vars,
        )
        for root in roots:
            own_setting = setting
            if root.spec.source.kind == AGENT:
                check_agent_spec(root)
                # Vars steer the user's services and may hold keys, so an agent's spec shares none.
                own_setting = replace(setting, vars=_vars_of([root]))
            self._add_seeds(root)
            for section in ("services", "rules"):
                for name, node in root[section].entries():
                    if name not in disabled:
                        self._add(Definition(name, node, own_setting, service=section == "services"))
        self.entries = {key: self._compile_entries(key, roots) for key in provided("spec_keys")}
        self._add_warnings(disabled)
        if self._problems:
            raise SpecError(self._problems)

    def own_links(self) -> OwnLinks:
        """Returns the links that services may follow.

        A spec that is not trusted neither opens a host nor follows links.
        """
        trusted = [each for each in self.definitions.values() if each.node.spec.source.is_trusted]
        services = [each for each in trusted if each.rule.service]
        origins = {origin for each in services for origin in each.rule.origins}
        origins |= {each.request.origin for each in services if each.request and each.request.origin}
        untrusted = self.definitions.keys() - {each.rule.name for each in trusted}
        return OwnLinks(origins, [each.rule.name for each in services], untrusted)

    def _add_warnings(self, disabled: Collection[str]) -> None:
        """Warns of joins that go in a circle, and of names that are likely to be misspelt."""
        joins = {name: definition.joins for name, definition in self.definitions.items()}
        self.warnings += check_circles(self.rules, joins, self.types.types)
        self.warnings += check_spelling(
            joins,
            {
                *self.types.definitions,
                *(
                    kind
                    for rule in self.rules.values()
                    for kind in (*(rule.outputs or ()), *(rule.inputs or ()))
                ),
            },
        )
        for node in self.types.preferred:
            if node.value not in (*self.rules, "seed", *disabled):
                fix = did_you_mean(node.value, self.rules) or "name a service or a rule, or `seed`"
                self.warnings.append(
                    node.describe(f"warning: there is no rule '{node.value}' to prefer", fix)
                )

    def _compile_entries(self, key: str, roots: Sequence[Node]) -> dict[str, Entry]:
        """Returns the entries under a top-level key that a plug-in has added."""
        entries: dict[str, Entry] = {}
        for root in roots:
            for name, node in root[key].entries():
                first = entries.get(name)
                if first and node.spec.source.kind != "repl":
                    message = f"the {first.noun} '{name}' is also defined at {first.node.where}"
                    node.complain(message, "rename one", key=True)
                entries[name] = provided("spec_keys")[key](name, node, Templates(self.vars, self.warnings))
        return entries

    def all_entries(self) -> list[Entry]:
        """Returns the entries under all the keys that plug-ins have added."""
        return [entry for entries in self.entries.values() for entry in entries.values()]

    def _add(self, definition: Definition) -> None:
        rule = definition.rule
        node = definition.node
        first = self.definitions.get(rule.name)
        if first and "repl" not in (node.spec.source.kind, first.node.spec.source.kind):
            other = first.node.spec.source
            fix = "rename one"
            if other is not node.spec.source:
                fix += f", or first `ifish unload {other.file}`"
            node.complain(f"the rule '{rule.name}' is also defined at {first.node.where}", fix, key=True)
        elif not first or node.spec.source.kind == "repl":  # What is typed at the prompt shadows a file.
            self.definitions[rule.name] = definition
            self._enter(rule, node.spec.source, node["description"].value, node["when"].value)
            if node["ask"]["optional"].value:
                self.about[rule.name]["optional"] = True
            if lost := definition.lost_names():
                self.about[rule.name]["lost"] = lost
            if definition.secrets and not node.spec.source.comes_with_ifish:  # Those work without their keys.
                self.about[rule.name]["secrets"] = sorted(definition.secrets)

    def _enter(self, rule: Rule, source: Source, description: str | None, when: object = None) -> None:
        self.rules[rule.name] = rule
        self.about[rule.name] = {
            "state": "active",
            "spec": source.name,
            "where": rule.where,
            "description": description,
            "service": rule.service,
            "inputs": ["*"] if rule.inputs is None else list(rule.inputs),
            "outputs": list(rule.outputs or ()),
            "outputs_are_known": rule.outputs is not None,
            "watches": None if rule.growth is None else list(rule.watches),
            "installed": source.origin,
            "merged": rule.merged,
            "adds_depth": rule.service and rule.depth > 0,
            "cost": rule.cost if rule.service else None,
            "on_demand": rule.on_demand,
            "joins": [index.type for index in rule.joins],
            "when": when if isinstance(when, str) else rule.precondition and "its precondition",
        }

    def _add_seeds(self, root: Node) -> None:
        """Gives the spec a rule for its seeds. Every file has one, so that a seed which is edited out is retired."""
        seeds: list[tuple[str, Json]] = []
        for entry in root["seeds"].each():
            for type_name, values in entry.entries():
                if not values:
                    values.complain(f"the seed of type '{type_name}' is empty", "give it a value", key=True)
                for node in values.each():
                    try:
                        self.types.types.normalize(type_name, node.value)
                        seeds.append((type_name, plain(node.value)))
                    except InvalidValue as error:
                        fix = f"correct it, or the type '{type_name}'"
                        node.complain(f"'{brief(node.value)}' is not a valid {type_name}: {error}", fix)
        self.seeds += seeds

        source = root.spec.source
        if seeds or source.kind == "file":
            kinds = tuple(sorted({kind for kind, _ in seeds}))
            version = fingerprint([seeds, self.types.versions(kinds)])
            self._enter(
                Rule(
                    f"seed of {source.name}",
                    lambda _: emit_seeds(seeds),
                    version=version,
                    outputs=kinds,
                    timeout=3600,
                    eager=True,
                ),
                source,
                None,
            )

    def fields_read(self, type_name: str) -> set[str]:
        """Returns the names of the fields that rules read in a type's records, as far as their text tells."""
        lineage = {*self.types.types.lineage(type_name)}
        texts = [
            leaf
            for definition in self.definitions.values()
            if lineage & {*(definition.rule.inputs or ()), *(index.type for index in definition.rule.joins)}
            for leaf in leaves(definition.node.value)
            if isinstance(leaf, str)
        ]
        found = (
            re.findall(r"""\b(?:input|with\.\w+)(?:\.(\w+)|\[["'](.+?)["']\])""", text) for text in texts
        )
        joined = {
            name
            for rule in self.rules.values()
            for index in rule.joins
            if index.type in lineage
            for name in index.fields or ()
        }
        read = {dotted or quoted for pairs in found for dotted, quoted in pairs}
        return {*joined, *read, *self.types.types.alike(type_name)}

    def var_advice(self, name: str) -> str | None:
        """Returns a warning if nothing declares or reads a var that the user has given."""
        readers: list[Definition | Entry] = [*self.definitions.values(), *self.all_entries()]
        read = self.types.vars_used.union(*(d.templates.vars_used() for d in readers))
        read |= {interval_var(rule.name) for rule in self.rules.values() if rule.service}
        if name in self._declared_vars or name in read or name == "contact":
            return None
        return (
            f"no spec uses the var '{name}'. {did_you_mean(name, self._declared_vars).capitalize()}".strip()
        )


def emit_seeds(seeds: Iterable[tuple[str, Json]]) -> None:
    context = current()
    for type_name, value in seeds:
        context.emit(type_name, context.normalize(type_name, value))


def _vars_of(roots: Iterable[Node]) -> dict[str, Json]:
    return {name: node.parse(_plain) for root in roots for name, node in root["vars"].entries()}


def _plain(value: Any) -> Json:
    try:
        return plain(value)
    except InvalidValue as error:
        raise ValueError(f"{error}; a var holds plain data") from None


def _limits(roots: Sequence[Node], templates: Templates) -> Limits:
    changes: dict[str, Any] = {}
    for root in roots:
        for name, node in root["limits"].entries():
            attribute, read = READERS[name]
            changes[attribute] = templates.setting(node).parse(read)
    return with_changes(Limits(), changes)


def _typed_like(name: str, value: Json, default: Json) -> Json:
    """Converts a var from the command line, which is text, to the kind of the value that it replaces."""
    if not isinstance(value, str) or default is None or isinstance(default, str):
        return value
    word = value.strip().lower()
    if isinstance(default, bool):
        if word not in ("true", "false", "yes", "no", "on", "off", "1", "0"):
            raise UsageError(f"the var '{name}' is true or false, not '{value}'")
        return word in ("true", "yes", "on", "1")
    if isinstance(default, list) and not word.startswith("["):
        return [item.strip() for item in value.split(",") if item.strip()]
    try:
        return None if word == "none" else plain(json.loads(value))
    except (ValueError, RecursionError, InvalidValue):
        if isinstance(default, (int, float)):
            return value  # A default such as 1 or 2.5 may well stand for an id or a version.
        raise UsageError(f"the var '{name}' needs JSON such as {brief(default, 40)}, not '{value}'") from None
