"""Tells what a program does, as far as that is possible without running it."""

from __future__ import annotations

import json
from itertools import product
from pathlib import Path

from ..core.cache import read_cached, write_cached
from ..core.errors import Problem, did_you_mean
from ..core.plan import EVERY_TYPE, TypeGraph
from ..core.types import BUILT_IN_TYPES
from ..lang.compile.parsing import parse
from ..lang.compile.program import Program
from ..lang.spec.library import BUNDLED, Library, bundled

_DESCRIPTIONS = "descriptions of the bundled specs"


def hosts(program: Program) -> dict[str, list[str]]:
    """Returns the names of the services that go to each origin."""
    found: dict[str, list[str]] = {}
    for name, definition in program.definitions.items():
        if definition.rule.service:
            named = definition.templates.origins | definition.templates.origins_in_code()
            for origin in sorted(named) or ["(wherever its input says)"]:
                found.setdefault(origin, []).append(name)
    return found


def bundled_descriptions() -> dict[str, str]:
    """Returns the first line of each bundled spec's description. They are cached, since parsing all is slow."""
    library = Library(Path.cwd())
    sources = {name: library.read(BUNDLED + name) for name in sorted(bundled())}
    basis = [*sources, *(source.text for source in sources.values())]
    if cached := read_cached(_DESCRIPTIONS, basis):
        return dict(json.loads(cached))
    texts = {name: parse(source).data.get("description") or "" for name, source in sources.items()}
    descriptions = {name: text.partition("\n")[0] for name, text in texts.items()}
    write_cached(_DESCRIPTIONS, basis, json.dumps(descriptions).encode())
    return descriptions


def secrets(program: Program) -> list[str]:
    of_entries = {secret for entry in program.all_entries() for secret in entry.secrets}
    return sorted(of_entries.union(*(definition.secrets for definition in program.definitions.values())))


def ungiven_types(program: Program) -> list[Problem]:
    """Returns a note on each input that no rule gives, since it is a typo or has to come as a seed."""
    given = TypeGraph.of(program.rules, program.types.types).given_types()
    given |= BUILT_IN_TYPES
    known = {kind for rule in program.rules.values() for kind in rule.outputs or ()}
    known.update(program.types.definitions)
    found: dict[str, Problem] = {}
    inputs = [node for definition in program.definitions.values() for node in definition.node["input"].each()]
    inputs += [node for entry in program.all_entries() for node in entry.inputs]
    for node in inputs:
        if node.value in {*given, *found, "*"} or node.spec.source.kind == "bundled":
            continue
        alike = {kind for kind in known if abs(len(kind) - len(node.value)) < 3}
        if typo := node.value not in program.types.definitions and did_you_mean(node.value, alike):
            found[node.value] = node.describe(f"warning: nothing gives the type '{node.value}'", typo)
        else:
            fix = f"if that is meant, start with --seed {node.value}=…"
            found[node.value] = node.describe(f"note: nothing gives the type '{node.value}'", fix)
    return list(found.values())


def chains(program: Program) -> list[tuple[str, str, list[str]]]:
    """Returns each input with its rule and outputs, in the order in which facts would flow."""
    lineage = program.types.types.lineage
    left = [
        (_shown(kind), name, list(rule.outputs or ()))
        for name, rule in _graph(program).rules.items()
        for kind in rule.inputs or ("start",)
    ]
    ordered = []
    while left:
        fed = {
            kind
            for source, _, outputs in left
            for output in outputs
            for kind in lineage(output)
            if kind != source
        }
        first = next((source for source, _, _ in left if source not in fed), left[0][0])
        ordered += [edge for edge in left if edge[0] == first]
        left = [edge for edge in left if edge[0] != first]
    return ordered


def dot(program: Program) -> str:
    """Returns the chains in Graphviz's language. Steps through subtypes, joins and observers are dashed."""
    graph = _graph(program)
    edges = [_edge(kind, output, name) for kind, name, outputs in chains(program) for output in outputs]
    for name, rule in graph.rules.items():
        for verb, kinds in (("joins", rule.joins), ("watches", rule.watches)):
            for kind, output in product(sorted({*kinds} - {*rule.inputs}), rule.outputs or ()):
                edges.append(_edge(_shown(kind), output, f"{name} {verb}", dashed=True))
    edges += [_edge(kind, ancestor, "is a", dashed=True) for kind, ancestor in graph.subtype_steps()]
    return "\n".join(["digraph chains {", *edges, "}"])


def _graph(program: Program) -> TypeGraph[str]:
    """Returns the graph of the rules that the specs define, without those that give their seeds."""
    rules = {name: definition.rule for name, definition in program.definitions.items()}
    return TypeGraph.of(rules, program.types.types)


def _shown(type_name: str) -> str:
    return "any" if type_name == EVERY_TYPE else type_name


def _edge(source: str, target: str, label: str, dashed: bool = False) -> str:
    style = ", style=dashed" if dashed else ""
    return f"  {json.dumps(source)} -> {json.dumps(target)} [label={json.dumps(label)}{style}];"
