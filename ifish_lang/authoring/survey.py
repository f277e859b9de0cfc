"""What a program does, as far as it can be told without running it."""

from __future__ import annotations

from ..core.errors import Problem, did_you_mean
from ..lang.compile.program import Program


def hosts(program: Program) -> dict[str, list[str]]:
    """The services that go to each origin."""
    found: dict[str, list[str]] = {}
    for name, definition in program.definitions.items():
        if definition.rule.service:
            named = definition.templates.origins | definition.templates.origins_in_code()
            for origin in sorted(named) or ["(wherever its input says)"]:
                found.setdefault(origin, []).append(name)
    return found


def secrets(program: Program) -> list[str]:
    of_entries = {secret for entry in program.all_entries() for secret in entry.secrets}
    return sorted(of_entries.union(*(definition.secrets for definition in program.definitions.values())))


def ungiven_types(program: Program) -> list[Problem]:
    """An input that nothing gives is a typo, or else has to come as a seed."""
    rules, types = program.rules.values(), program.types.types
    given = {kind for rule in rules for output in rule.outputs for kind in types.lineage(output)}
    given |= {"question", "like", "dislike", "visit"}
    known = {kind for rule in rules for kind in rule.outputs} | set(program.types.definitions)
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
    """(input, rule, outputs), in the order in which facts would flow from the types that nothing gives."""
    left = [
        (kind, name, list(definition.rule.outputs))
        for name, definition in program.definitions.items()
        for kind in (("any",) if definition.rule.inputs is None else definition.rule.inputs or ("start",))
    ]
    ordered = []
    while left:
        fed = {kind for source, _, outputs in left for kind in outputs if kind != source}
        first = next((source for source, _, _ in left if source not in fed), left[0][0])
        ordered += [edge for edge in left if edge[0] == first]
        left = [edge for edge in left if edge[0] != first]
    return ordered
