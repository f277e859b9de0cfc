"""Reads the parameters of a request, from its query or its JSON."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence

import orjson

from ..core.errors import InvalidValue, UsageError
from ..core.values import Json, plain
from .model import Kind, Operation, Parameter

_MOST_DIGITS = 18


def values_of(
    operation: Operation, given: Mapping[str, Json], parameters: Sequence[Parameter] = ()
) -> dict[str, Json]:
    """Returns the keywords for an operation's function. Of alternatives, the first that is given counts.

    The parameters are those of its route, unless others are given.
    """
    parameters = parameters or operation.route_parameters
    alternatives = [parameter for parameter in parameters if parameter.name in operation.one_of]
    chosen = next((each for each in alternatives if given.get(each.request_name) is not None), None)
    if alternatives and not chosen:
        raise UsageError(f"{' or '.join(f'`{each.request_name}`' for each in alternatives)} must be given")
    values = {}
    for parameter in parameters:
        if parameter in alternatives and parameter is not chosen:
            values[parameter.keyword] = parameter.absent
        else:
            values[parameter.keyword] = _read(parameter, given.get(parameter.request_name))
    return values


def _read(parameter: Parameter, given: Json) -> Json:
    name = f"`{parameter.request_name}`"
    try:
        value = plain(given)
    except InvalidValue as error:
        raise UsageError(f"{name}: {error}") from None
    if value is None and parameter.required:
        raise UsageError(f"{name} must be given")
    is_blank = value == "" and parameter.kind is not Kind.VALUE and not parameter.required
    if value is None or is_blank:
        return parameter.absent
    if not parameter.many:
        return _converted(parameter, name, value)
    if parameter.kind is Kind.VALUE:
        return [value]
    return [_converted(parameter, f"each of {name}", item) for item in _structure(name, value, list)]


def _converted(parameter: Parameter, name: str, value: Json) -> Json:
    """Returns one value as the parameter's kind has it. A query spells every kind as text."""
    match parameter.kind:
        case Kind.TEXT if not isinstance(value, str):
            raise UsageError(f"{name} must be text")
        case Kind.TEXT if parameter.choices and value not in parameter.allowed:
            raise UsageError(f"{name} must be one of {', '.join(parameter.allowed)}")
        case Kind.NUMBER:
            digits = str(value)
            if not (digits.isascii() and digits.isdigit() and len(digits) <= _MOST_DIGITS):
                raise UsageError(f"{name} must be a whole number")
            parameter.check_bounds(int(digits), name)
            return int(digits)
        case Kind.FLAG:
            return value is True or value == "true"
        case Kind.LIST:
            return _structure(name, value, list)
        case Kind.RECORD:
            return _structure(name, value, dict)
    return value


def _structure(name: str, value: Json, kind: type) -> Json:
    with contextlib.suppress(ValueError):
        value = orjson.loads(value) if isinstance(value, str) else value
    if not isinstance(value, kind):
        raise UsageError(f"{name} must be a JSON {'list' if kind is list else 'object'}")
    return value
