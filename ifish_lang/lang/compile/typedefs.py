"""Compiles the `types` sections."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from ...core.errors import InvalidValue, Problem, StoreError
from ...core.types import TypeInfo, Types
from ...core.values import Json, as_text, brief, plain
from ..spec.fingerprint import fingerprint
from ..spec.model import DATA, Node, Source, Spec
from ..templates.template import Templates
from .scopes import Scope, key_among_scopes, shared_scopes

Refine = Callable[[Json], Json]


def _to_number(value: Json) -> Json:
    if isinstance(value, str) and re.fullmatch(
        r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", text := value.strip()
    ):
        return plain(int(text) if text.lstrip("+-").isdigit() and len(text) < 3000 else float(text))
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return value
    raise InvalidValue("not a number")


def _to_integer(value: Json) -> Json:
    if isinstance(number := value if type(value) is int else _to_number(value), int):
        return number
    raise InvalidValue("not a whole number")


_BUILT_IN: dict[str, Refine] = {"integer": _to_integer, "number": _to_number}
# A change of these runs no rule again.
_MERGING = ("key", "prefer", "alike", "distinct", "scope", "known-by")


class TypeTable:
    """Holds the declared types. Where several specs declare one, each key comes from the last that has it."""

    def __init__(
        self, sections: Iterable[Node], variables: Mapping[str, Json], warnings: list[Problem]
    ) -> None:
        declared: dict[str, dict[str, Node]] = {}
        declarations: dict[str, list[Node]] = {}
        for section in sections:
            for name, node in section.entries():
                declarations.setdefault(name, []).append(node)
                declared.setdefault(name, {}).update({key: part for key, part in node.entries() if part})
        self._scopes = {name: shared_scopes(nodes) for name, nodes in declarations.items()}
        infos: dict[str, TypeInfo] = {}
        self._versions: dict[str, str] = {}
        self.definitions: dict[str, Json] = {}  # It has what readers need, with nothing that would run code.
        self.preferred: list[Node] = []  # These are the names of rules.
        self.vars_used: set[str] = set()
        for name, parts in declared.items():
            values = {key: part.value for key, part in parts.items()}
            key, prefer, distinct, known_by = (
                [item.value for item in parts[k].each()] if k in parts else []
                for k in ("key", "prefer", "distinct", "known-by")
            )
            if self._scopes[name]:
                key = key_among_scopes(declarations[name])
            alike = dict(values.get("alike", {}))
            self.preferred += parts["prefer"].each() if prefer else ()
            templates = Templates(variables, warnings)
            infos[name] = TypeInfo(
                values.get("is"),
                _refiner(parts, templates),
                key,
                prefer,
                bool(values.get("document")),
                alike,
                distinct,
                known_by,
            )
            shaping = {
                k: v for k, v in values.items() if k not in (*_MERGING, "description", "example", "internal")
            }
            dependencies = [templates.vars_used(), *templates.filter_versions()]
            self._versions[name] = fingerprint([shaping, *dependencies]) if shaping else ""
            self.vars_used |= set(templates.vars_used())
            inert = {k: v for k, v in values.items() if isinstance(v, (str, bool))}
            self.definitions[name] = inert | {"key": key, "prefer": prefer, "vars": templates.vars_used()}
            optional = {"alike": alike, "distinct": distinct, "known-by": known_by}
            self.definitions[name] |= {k: v for k, v in optional.items() if v}
        self.types = Types(infos)
        for name, parts in declared.items():
            if "prefer" in parts and not self.types.key(name):
                parts["prefer"].complain(
                    "`prefer` chooses among the records of an entity", "add a `key`", key=True
                )
            if infos[name].alike and not self.types.key(name):
                parts["alike"].complain("`alike` merges records that share no key", "add a `key`", key=True)
            if infos[name].distinct and not self.types.alike(name):
                parts["distinct"].complain("`distinct` keeps alike records apart", "add `alike`", key=True)
            if infos[name].known_by and self.types.key(name):
                parts["known-by"].complain("`known-by` is for a type without a `key`", "remove it", key=True)
            last = infos.get(self.types.lineage(name)[-1])
            if last and last.parent == name:
                parts["is"].complain(f"the type '{name}' is its own ancestor", "remove one `is`")

    def scopes_of(self, spec: Spec) -> dict[str, Scope]:
        """Returns, by type, the spec's scopes that must be told from those of other specs."""
        own = spec.source.name
        return {name: scopes[own] for name, scopes in self._scopes.items() if own in scopes}

    def versions(self, names: Iterable[str]) -> dict[str, str]:
        """Returns the versions of the types among `names`, and of their ancestors, that do something to a value."""
        kinds = {kind for name in names for kind in self.types.lineage(name)}
        return {kind: self._versions[kind] for kind in kinds if self._versions.get(kind)}


def normal_forms(definitions: Mapping[str, Json], value: Json) -> list[Json]:
    """Returns what the stored types would make of a value. Only their templates are stored, so no code runs."""
    spec = Spec(Source("", DATA, "", "types"))
    section = {name: {k: v for k, v in info.items() if k != "vars"} for name, info in definitions.items()}
    variables = {name: held for info in definitions.values() for name, held in info["vars"].items()}
    types = TypeTable([Node(spec, (), section, [])], variables, []).types
    forms = []
    for name in definitions:
        with contextlib.suppress(InvalidValue):
            forms.append(types.normalize(name, value))
    return [form for form in forms if form is not None]


def _refiner(parts: Mapping[str, Node], templates: Templates) -> Refine | None:
    steps: list[Refine] = []
    if "normalize" in parts:
        steps.append(_normalizer(parts["normalize"], templates))
    # `number` is also a good name for telephone numbers, so only `is` brings in the conversion.
    if "is" in parts and parts["is"].value in _BUILT_IN:
        steps.append(_BUILT_IN[parts["is"].value])
    pattern_check = partial(_pattern_check, parts["example"].value if "example" in parts else None)
    for key, parser in (("pattern", pattern_check), ("schema", _schema_check)):
        if key in parts and (check := parts[key].parse(parser)):
            steps.append(check)
    if not steps:
        return None

    def refine(value: Json) -> Json:
        for step in steps:
            value = None if value is None else step(value)
        return value

    return refine


def _normalizer(node: Node, templates: Templates) -> Refine:
    evaluate = templates.value(node, ("input", "vars"))

    def normalize(value: Json) -> Json:
        try:
            return plain(evaluate({"input": value, "vars": templates.vars}))
        except (InvalidValue, StoreError):
            raise
        except Exception as error:
            raise InvalidValue(f"its `normalize` failed: {error}") from None

    return normalize


def _pattern_check(example: str | None, pattern: str) -> Refine:
    try:
        search = re.compile(pattern).search
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(
            f"bad regular expression: {error}; put a backslash before a literal ( [ * + ?"
        ) from None

    refusal = f"it should look like {example}" if example else "it does not fit the pattern of its type"

    def check(value: Json) -> Json:
        if not search(as_text(value)):
            raise InvalidValue(refusal)
        return value

    return check


def _schema_check(schema: Any) -> Refine:
    from jsonschema import Draft202012Validator, SchemaError
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        Draft202012Validator.check_schema(schema)
    except (SchemaError, OverflowError, RecursionError) as error:
        reason = error.message if isinstance(error, SchemaError) else str(error)
        raise ValueError(f"bad JSON Schema: {brief(reason, 150)}; see json-schema.org") from None
    # The registry is empty, so a $ref fetches nothing.
    validator = Draft202012Validator(schema, registry=Registry())

    def check(value: Json) -> Json:
        try:
            error = next(validator.iter_errors(value), None)
        except (Unresolvable, RecursionError):
            raise InvalidValue("its schema has a $ref that leads outside it, or in a circle") from None
        if error:
            raise InvalidValue(f"does not meet its schema: {brief(error.message, 150)}")
        return value

    return check
