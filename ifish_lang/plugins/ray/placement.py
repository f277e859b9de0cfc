"""Decides which rules are sent to workers. One that turns out to need the owner is sent back."""

from __future__ import annotations

from collections.abc import MutableMapping, MutableSequence, MutableSet

from ...core.rule import Rule
from ...core.values import leaves
from ...lang.compile.program import Program
from ...lang.compile.rules import Definition
from ...lang.spec.model import DATA, LIVE, Code, Spec


def is_text(spec: Spec) -> bool:
    """Tells whether another process can make the same spec of its source."""
    return spec.source.language != LIVE


def movable_rules(program: Program) -> list[Rule]:
    for spec in program.specs:
        if not is_text(spec) and ("types" in spec.data or any(e.kind == "media" for e in spec.extensions)):
            return []  # Any rule may come to need these objects.
    return [definition.rule for definition in program.definitions.values() if _can_move(definition)]


def _can_move(definition: Definition) -> bool:
    rule = definition.rule
    node = definition.node
    source = node.spec.source
    return (
        (source.language == DATA or source.kind in ("file", "bundled"))
        and rule.growth is None
        and not (
            rule.hold
            or rule.merged
            or rule.joins
            or node["render"].value
            or node["ask"]
            or node["batch"]
            or node["auth"]
            or definition.secrets
        )
        and not any(_shares_memory(leaf) for leaf in leaves(node.value) if isinstance(leaf, Code))
    )


def _shares_memory(code: Code) -> bool:
    """Tells whether the code sets a variable of its file, or uses a list, dict or set from there."""
    from hy import mangle

    names = getattr(code.function, "__globals__", {})
    used = (names.get(mangle(word)) for word in code.words if word.strip("."))
    return bool(code.words & {"global", "nonlocal"}) or any(
        isinstance(value, (MutableMapping, MutableSequence, MutableSet)) for value in used
    )
