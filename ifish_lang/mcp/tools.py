"""Translates between a tool's call and its operation."""

from __future__ import annotations

from collections.abc import Mapping

from ..core.errors import FishError, UsageError, did_you_mean
from ..core.values import Json, brief
from ..fish import Fish
from ..operations import registry
from ..operations.model import PAGE_LIMIT, START, Front, Kind, Operation, Parameter
from ..operations.params import values_of
from .paging import check_place, page_of_rows, page_of_value
from .wording import for_agent, with_advice_for_agent

_OFFSET = Parameter("offset", "where to go on in a long value, as `next` gives it", Kind.NUMBER, default=0)
_AFTER = Parameter("after", "the mark of the last row so far, as `next` gives it")
_JSON_TYPES = {
    Kind.TEXT: "string",
    Kind.NUMBER: "integer",
    Kind.FLAG: "boolean",
    Kind.LIST: "array",
    Kind.RECORD: "object",
}


def offered(has_authors: bool) -> dict[str, Operation]:
    """Returns the operations that an agent may call, by the names of their tools."""
    tools = registry.tools().items()
    return {name: each for name, each in tools if each.tool and (has_authors or not each.tool.is_for_authors)}


def _parameters(operation: Operation) -> list[Parameter]:
    paging = [START, PAGE_LIMIT, _AFTER] if operation.tool and operation.tool.paged else []
    return [*operation.parameters_of(Front.ROUTE), *paging, _OFFSET]


def schema_of(operation: Operation) -> dict[str, Json]:
    """Returns the JSON Schema of a tool's arguments."""
    parameters = _parameters(operation)
    return {
        "type": "object",
        "properties": {each.request_name: _schema_of_parameter(each) for each in parameters},
        "required": [each.request_name for each in parameters if each.required],
        "additionalProperties": False,
    }


def _schema_of_parameter(parameter: Parameter) -> dict[str, Json]:
    schema: dict[str, Json] = {"type": _JSON_TYPES[parameter.kind]} if parameter.kind in _JSON_TYPES else {}
    if parameter.choices:
        schema["enum"] = list(parameter.allowed)
    if parameter.many:
        schema = {"type": "array", "items": schema}
    return schema | {"description": parameter.description}


def answer(fish: Fish, name: str, arguments: Mapping[str, Json], has_authors: bool) -> dict[str, Json]:
    """Calls a tool's operation, and returns one page of its answer. Raises FishError."""
    operation = _operation(name, has_authors)
    assert operation.tool
    values = _values(operation, arguments)
    offset = values.pop("offset")
    after = values.pop("after", None)
    if not operation.tool.paged:
        return page_of_value(_result(fish, operation, values, has_authors), offset)
    start = values["start"]
    overlap = 1 if after and start and not offset else 0  # The last row so far is read again, to compare it.
    values |= {"start": start - overlap, "limit": values["limit"] + overlap}
    result = _result(fish, operation, values, has_authors)
    if after:
        check_place(result["rows"], after)
    return page_of_rows(result | {"rows": result["rows"][overlap:]}, start, offset)


def _result(fish: Fish, operation: Operation, values: dict[str, Json], has_authors: bool) -> Json:
    assert operation.tool
    tools = offered(has_authors)
    try:
        result = operation.load(operation.tool.answer or operation.function)(fish, **values)
    except FishError as error:
        raise FishError(for_agent(str(error), values, tools)) from error
    return with_advice_for_agent(result, values, tools)


def _operation(name: str, has_authors: bool) -> Operation:
    tools = offered(has_authors)
    if name in tools:
        return tools[name]
    if name in registry.tools():
        raise UsageError(f"`{name}` is switched off; the user can start `ifish mcp` with --author")
    raise UsageError(f"there is no tool '{brief(name)}'; there are: {', '.join(tools)}")


def _values(operation: Operation, arguments: Mapping[str, Json]) -> dict[str, Json]:
    parameters = {each.request_name: each for each in _parameters(operation)}
    for name, value in arguments.items():
        if name not in parameters:
            hint = did_you_mean(name, parameters) or f"it takes: {', '.join(parameters)}"
            raise UsageError(f"this tool has no argument `{brief(name)}`; {hint}")
        if parameters[name].kind is Kind.FLAG and not isinstance(value, bool | None):
            raise UsageError(f"`{name}` must be true or false")
    return values_of(operation, arguments, list(parameters.values()))
