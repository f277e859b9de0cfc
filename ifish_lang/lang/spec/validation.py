"""Holds spec data against the schema, and says what is wrong in a user's terms."""

from __future__ import annotations

from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators

from ...core.errors import did_you_mean
from ...core.plugins import missing, switched_off
from ...core.values import brief
from .model import Code, Path, Spec
from .schema import SCHEMA, full_schema, without_functions

_KINDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "object": "a mapping",
    "array": "a list",
}
# People write these words for keys, and spelling alone would not lead to the right one.
_MEANT = {
    "url": "request",
    "params": "query",
    "selector": "css",
    "jmespath": "json",
    "path": "json",
    "if": "when",
    "action": "do",
    "include": "use",
    "import": "use",
    "variables": "vars",
    "pagination": "paginate",
}


@cache
def _validator() -> Any:
    checker = Draft202012Validator.TYPE_CHECKER.redefine("function", lambda _, value: isinstance(value, Code))
    return validators.extend(Draft202012Validator, type_checker=checker)(full_schema())  # type: ignore[no-untyped-call]


def validate(spec: Spec) -> None:
    """Adds to the spec's problems, and marks the parts that later checks should pass over."""
    reported = set(spec.unusable)
    errors = [
        error for error in _validator().iter_errors(spec.data) if tuple(error.absolute_path) not in reported
    ]
    suggested: set[Path] = set()
    for error in errors:
        if error.validator == "additionalProperties":
            suggested |= _unknown_keys(spec, error)
    for error in errors:
        path: Path = tuple(error.absolute_path)
        schema: Any = error.schema
        if error.validator == "required":
            for key in schema["required"]:
                if key not in error.instance and (*path, key) not in suggested:
                    fix = f"add `{key}`: {schema['properties'][key]['description']}"
                    spec.problems.append(spec.problem_at(spec.locate(path), f"'{key}' is missing", fix))
                    spec.unusable.add((*path, key))
        elif error.validator != "additionalProperties":
            spec.problems.append(
                spec.problem_at(spec.locate(path, key=error.instance is None), *_explain(error))
            )
            spec.unusable.add(path)


def _unknown_keys(spec: Spec, error: ValidationError) -> set[Path]:
    """Reports the unknown keys of a mapping, and returns the paths of the keys that it has suggested."""
    path: Path = tuple(error.absolute_path)
    schema: Any = error.schema
    keys: Any = error.instance
    known = list(without_functions(schema["properties"]))
    suggested = set()
    for key in keys:
        if key in schema["properties"] or (not path and key.startswith("x-")):
            continue
        fix = f"did you mean '{_MEANT[key]}'?" if _MEANT.get(key) in known else did_you_mean(key, known)
        if not (path or fix) and switched_off():
            fix = missing(f"the key '{key}'")
        elif len(path) == 2 and key == "formerly":
            fix = "remove it: a fish keeps what the service found with its earlier query"
        elif len(path) == 2 and path[0] == "rules" and key in _keys_of("services"):
            fix = "only a service has it: move this rule under `services`"
        elif len(path) == 2 and key in SCHEMA["$defs"]["request"]["properties"] and key != "url":
            fix = f"indent it under `{'output' if key == 'json' else 'request'}`"
        suggested |= {(*path, name) for name in known if f"'{name}'" in fix}
        position = spec.locate((*path, key), key=True)
        spec.problems.append(
            spec.problem_at(position, f"unknown key '{key}'", fix or f"use one of: {', '.join(known)}")
        )
        spec.unusable.add((*path, key))
    return suggested


def _keys_of(section: str) -> Any:
    return SCHEMA["properties"][section]["additionalProperties"]["properties"]


def _explain(error: ValidationError) -> tuple[str, str]:
    """Returns what is wrong, and how to mend it."""
    name = next((key for key in reversed(error.absolute_path) if isinstance(key, str)), "the spec")
    schema: Any = error.schema
    expected: Any = error.validator_value
    found = "a function" if isinstance(error.instance, Code) else f"'{brief(error.instance, 40)}'"
    hint = schema.get("description", "")
    if error.validator == "enum":
        choices = [str(choice) for choice in expected]
        fix = did_you_mean(str(error.instance), choices) or f"use one of: {', '.join(choices)}"
        return f"'{name}' cannot be {found}", "use 1, or upgrade ifish" if name == "ifish" else fix
    if error.validator == "type":
        kinds = [
            _KINDS[kind] for kind in ([expected] if isinstance(expected, str) else expected) if kind in _KINDS
        ]
        if not kinds:
            return f"'{name}' takes a function, which YAML cannot hold", "write this rule in Hy"
        if error.instance is None:
            return (
                f"'{name}' is empty",
                f"give it {' or '.join(kinds)}; a value that starts with # needs quotes",
            )
        subject = f"each item of '{name}'" if isinstance(error.absolute_path[-1], int) else f"'{name}'"
        return f"{subject} must be {' or '.join(kinds)}, not {found}", hint or "write it as `key: value`"
    if error.validator in ("minimum", "maximum"):
        return f"'{name}' must be at {'least' if error.validator == 'minimum' else 'most'} {expected}", hint
    return f"'{name}' cannot be {found}", hint
