"""Which rules can leave the owner's process."""

from __future__ import annotations

from collections.abc import Iterator, MutableMapping, MutableSequence, MutableSet

from ..core.rule import Rule
from ..lang.compile.program import Program
from ..lang.compile.rules import Definition
from ..lang.spec.model import DATA, LIVE, Code, Spec

# Code that mentions one of these reads the whole fish, changes more than facts, or has a secret.
_OWNERS_WORDS = frozenset(
    "ask chunks counts find-chunk global install nonlocal packs reapply rule-stats sample secret "
    "set-interests set-state sitemaps-of uninstall".split()
)


def is_text(spec: Spec) -> bool:
    """Whether another process can make the same spec of its source."""
    return spec.source.language != LIVE


def movable_rules(program: Program) -> list[Rule]:
    for spec in program.specs:
        if not is_text(spec) and ("types" in spec.data or any(e.kind == "media" for e in spec.extensions)):
            return []  # any rule may come to need these objects
    return [definition.rule for definition in program.definitions.values() if _can_move(definition)]


def _can_move(definition: Definition) -> bool:
    rule, node, source = definition.rule, definition.node, definition.node.spec.source
    words = {part.replace("_", "-") for word in definition.templates.words for part in word.split("/")}
    return (
        (source.language == DATA or source.kind in ("file", "bundled"))
        and rule.growth is None
        and not (rule.hold or node["ask"] or node["auth"] or definition.secrets or words & _OWNERS_WORDS)
        and not any(map(_shares_memory, _code_in(node.value)))
    )


def _code_in(value: object) -> Iterator[Code]:
    if isinstance(value, Code):
        yield value
    elif isinstance(value, (dict, list)):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _code_in(part)


def _shares_memory(code: Code) -> bool:
    """Whether it uses a list, dict or set of its file. Each worker would change a copy of its own."""
    from hy import mangle

    names = getattr(code.function, "__globals__", {})
    used = (names.get(mangle(word)) for word in code.words if word.strip("."))
    return any(isinstance(value, (MutableMapping, MutableSequence, MutableSet)) for value in used)
