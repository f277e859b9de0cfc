"""Implements the primitives under Hy's short forms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...core.context import applying, current
from ...core.errors import UsageError
from ...core.infochunk import Infochunk
from ...core.values import Json, plain
from ..spec.staging import define
from .rules import emit


def _type_name(written: Any) -> str:
    """Returns the type `name` for any of `(known name)`, `name` and `"name"`."""
    if _is_known_form(written):
        written = written[1]
    name = written if isinstance(written, str) else getattr(written, "name", None)
    if not name:
        raise UsageError(f'{written!r} is not a type; write \'(known name) or "name"')
    return str(plain(name))


def _is_known_form(written: Any) -> bool:
    return isinstance(written, (list, tuple)) and len(written) == 2 and _is_word(written[0], "known")


def _is_word(written: Any, word: str) -> bool:
    return isinstance(written, str) and str.__eq__(written, word)


def _type_names(written: Any) -> tuple[str, ...]:
    several = isinstance(written, (list, tuple)) and not _is_known_form(written)
    return tuple(map(_type_name, written if several else [written]))


@dataclass(frozen=True)
class TypePrecondition:
    """Wraps a predicate that the fish can also index."""

    types: Sequence[str]

    def __call__(self, chunk: Infochunk) -> bool:
        return chunk.type in self.types


def simple_type_precondition(type: Any) -> TypePrecondition:
    """Returns a precondition that holds for chunks of a type."""
    return TypePrecondition(_type_names(type))


def make_infochunk(data: Json, types: Any) -> Infochunk:
    """Returns a chunk that no fish knows yet."""
    return Infochunk(plain(data), _type_names(types))


def infochunk_data(chunk: Infochunk) -> Json:
    return chunk.data


def infochunk_types(chunk: Infochunk) -> Sequence[str]:
    return chunk.types


def announce_and_link(chunk: Infochunk) -> None:
    """Asserts the chunk under each of its types, linked from the chunk that the rule is applied to."""
    current()
    for type_name in chunk.types:
        emit(type_name, chunk.data)


def announce_new_infochunk(chunk: Infochunk) -> None:
    """Makes the chunk a seed. Inside a rule it is linked all the same, so that the fish knows why it has it."""
    if applying():
        announce_and_link(chunk)
    else:
        define("seeds", None, [{type_name: [chunk.data]} for type_name in chunk.types])


def rule_data(
    precondition: Any, transducer: Any, error_handler: Any = None, **options: Json
) -> dict[str, Any]:
    """Returns what `define-rule` puts under `rules`."""
    data = {name.replace("_", "-"): value for name, value in options.items()} | {"run": transducer}
    if isinstance(precondition, TypePrecondition):
        data["input"] = list(precondition.types)
    else:
        data |= {"input": "*", "precondition": precondition}
    return data | ({"on-error": error_handler} if error_handler else {})
