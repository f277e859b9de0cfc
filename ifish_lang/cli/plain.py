"""Runs a command that has no handler: it opens the fish, calls the operation, and prints the result."""

from __future__ import annotations

import contextlib
from argparse import Namespace

from ..core.errors import UsageError
from ..display.text import as_json, harmless
from ..operations.answers import as_data
from ..operations.model import Command, Front, Operation
from .common import open_fish, write_rows


def run_plain(operation: Operation, command: Command, arguments: Namespace) -> int | None:
    """Returns the exit status, where None stands for 0."""
    parameters = operation.parameters_of(Front.COMMAND)
    values = {parameter.keyword: getattr(arguments, parameter.keyword) for parameter in parameters}
    alternatives = [parameter for parameter in parameters if parameter.name in operation.one_of]
    given = [each for each in alternatives if values[each.keyword] not in (None, [])]
    if alternatives and len(given) != 1:
        names = (f"a {each.spelling}" if each.positional else each.spelling for each in alternatives)
        raise UsageError(f"give either {' or '.join(names)}")
    for parameter in parameters:
        parameter.check_bounds(values[parameter.keyword], parameter.spelling)
    with open_fish(arguments) if operation.on_fish else contextlib.nullcontext() as fish:
        result = operation.call(fish, values)
        if command.printer:
            status: int | None = operation.load(command.printer)(fish, result, arguments)
            return status
        if command.if_no_rows is not None:
            write_rows(map(as_data, result), arguments, command.if_no_rows)
        elif isinstance(result, str):
            print(harmless(result))
        elif result is not None:
            print(as_json(as_data(result), indent=2))
    return None
