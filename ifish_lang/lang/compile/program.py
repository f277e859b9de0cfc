"""Everything that a fish's specs say, compiled as one. A program is built whole, or not at all."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from ...core.context import current
from ...core.errors import InvalidValue, Problem, SpecError, UsageError, did_you_mean
from ...core.limits import Limits
from ...core.plugins import provided
from ...core.rule import Rule
from ...core.values import Json, brief, leaves, plain
from ..spec.fingerprint import fingerprint
from ..spec.library import BUNDLED, Library
from ..spec.limits import READERS, with_changes
from ..spec.model import HY, Node, Source, Spec
from ..templates.template import Templates
from .entries import Entry
from .extensions import Extensions
from .joins import check_circles, check_spelling
from .parsing import parse
from .rules import Definition
from .typedefs import TypeTable
from .versions import Setting

Seeds = Iterable[tuple[str, Json]]
MAX_USE_DEPTH = 100


def gather(
    tops: Sequence[Source],
    library: Library,
    kept: Mapping[str, Source],
    fresh: Collection[str],
    parsed: Mapping[Source, Spec],
) -> tuple[list[Spec], list[Problem]]:
    """The specs with all that they use, used ones first. What a `fresh` spec uses is read from disk again."""
    specs: dict[str, Spec] = {}
    order: list[Spec] = []
    problems: list[Problem] = []
    given = {source.name: source for source in tops}
    reread: dict[str, Source] = {name: given[name] for name in fresh if name in given}

    def visit(source: Source, from_disk: bool, depth: int) -> None:
        if source.name in specs:
            return
        spec = specs[source.name] = parsed.get(source) or parse(source)
        for reference in Node(spec, (), spec.data, problems)["use"].each():
            try:
                name = _used_name(reference.value, source, library, depth)
                known = reread.get(name) or (None if from_disk else given.get(name) or kept.get(name))
                used = known or library.read(name)
            except UsageError as error:
                message, _, fix = str(error).partition("; ")
                reference.complain(message, fix or "give a path relative to this file")
            else:
                visit(used, from_disk, depth + 1)
        order.append(spec)

    for source in sorted(tops, key=lambda source: source.name not in fresh):
        visit(source, source.name in fresh, 0)
    # The order decides whose var wins, so it must not depend on which specs were loaded last.
    reread = {name: spec.source for name, spec in specs.items()}
    parsed, specs, order, problems = {spec.source: spec for spec in order}, {}, [], []
    for source in tops:
        visit(reread[source.name], False, 0)
    return sorted(order, key=lambda spec: spec.source.kind != "bundled"), problems


def _used_name(reference: str, user: Source, library: Library, depth: int) -> str:
    if depth >= MAX_USE_DEPTH:
        raise UsageError(f"`use` may nest {MAX_USE_DEPTH} files deep at most; list them in one file")
    on_disk = user.kind in ("file", "bundled")
    name = library.find(reference, library.path(user.name).parent if on_disk else library.working_folder)
    if not name.startswith(BUNDLED):
        if user.kind == "installed":
            raise UsageError("an installed spec can use bundled specs only; name one of those")
        if user.language != HY and user.kind == "file" and name.lower().endswith(".hy"):
            raise UsageError("a YAML spec cannot load Hy, which is code; name that file on the command line")
    return name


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
        self._declared_vars = {
            name: node.parse(_plain) for root in roots for name, node in root["vars"].entries()
        }
        self.vars = self._declared_vars | {
            name: _typed_like(name, value, self._declared_vars.get(name)) for name, value in overrides.items()
        }
        self.limits = _limits(roots, Templates(self.vars, self.warnings))
        self.types = TypeTable((root["types"] for root in roots), self.vars, self.warnings)
        self.definitions: dict[str, Definition] = {}
        self.rules: dict[str, Rule] = {}
        self.seeds: list[tuple[str, Json]] = []
        self.about: dict[str, dict[str, Json]] = {}  # of each rule, for those who only read the fish
        self.extensions = Extensions(specs, self.vars, self._problems)
        own_roots = [root for root in roots if root.spec.source.kind != "bundled"]
        self.own_vars = own_vars = frozenset(
            [*overrides, *(name for root in own_roots for name, _ in root["vars"].entries())]
        )
        self.own_limits = {name for root in own_roots for name, _ in root["limits"].entries()}
        setting = Setting(
            self.vars,
            self.types,
            self.extensions.version,
            self.warnings,
            self.extensions.setting_versions,
            own_vars,
        )
        for root in roots:
            self._add_seeds(root)
            for section in ("services", "rules"):
                for name, node in root[section].entries():
                    if name not in disabled:
                        self._add(Definition(name, node, setting, service=section == "services"))
        self.entries = {key: self._compile_entries(key, roots) for key in provided("spec_keys")}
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
        if self._problems:
            raise SpecError(self._problems)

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
        rule, node = definition.rule, definition.node
        first = self.definitions.get(rule.name)
        if first and "repl" not in (node.spec.source.kind, first.node.spec.source.kind):
            other = first.node.spec.source
            fix = "rename one" + (
                "" if other is node.spec.source else f", or first `ifish unload {other.file}`"
            )
            node.complain(f"the rule '{rule.name}' is also defined at {first.node.where}", fix, key=True)
        elif not first or node.spec.source.kind == "repl":  # what is typed at the prompt shadows a file
            self.definitions[rule.name] = definition
            self._enter(rule, node.spec.source, node["description"].value, node["when"].value)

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
            "joins": [index.type for index in rule.joins],
            "when": when if isinstance(when, str) else rule.precondition and "its precondition",
        }

    def _add_seeds(self, root: Node) -> None:
        """Every spec file has a rule for its seeds, so that one which is edited out is retired."""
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
        """The words that the rules on a type have for the fields of its records, as far as their text tells."""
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
        """What to say of a var that is given, but that nothing declares or reads."""
        readers: list[Definition | Entry] = [*self.definitions.values(), *self.all_entries()]
        read = self.types.vars_used.union(*(d.templates.vars_used() for d in readers))
        if name in self._declared_vars or name in read or name == "contact":
            return None
        return (
            f"no spec uses the var '{name}'. {did_you_mean(name, self._declared_vars).capitalize()}".strip()
        )


def emit_seeds(seeds: Iterable[tuple[str, Json]]) -> None:
    context = current()
    for type_name, value in seeds:
        context.emit(type_name, context.normalize(type_name, value))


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
    """A var from the command line is text. It takes the kind of the value that it replaces."""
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
            return value  # a default such as 1 or 2.5 may well stand for an id or a version
        raise UsageError(f"the var '{name}' needs JSON such as {brief(default, 40)}, not '{value}'") from None
