"""Collects the operations of the base and of the plug-ins."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache

from ..core.errors import PluginError
from .declared import agents, asking, authoring, changing, explaining, reading, running, starting
from .declared.groups import Group
from .model import Operation

BASE = (
    *running.OPERATIONS,
    *asking.OPERATIONS,
    *agents.OPERATIONS,
    *changing.OPERATIONS,
    *reading.OPERATIONS,
    *explaining.OPERATIONS,
    *authoring.OPERATIONS,
    *starting.OPERATIONS,
)


def _from_plugins() -> Iterator[Operation]:
    from ..core.plugins import blaming, provided

    offered = provided("operations")
    for name, operation in offered.items():
        plugin = offered.plugin_of[name]
        with blaming(plugin):
            if not isinstance(operation, Operation) or operation.name != name:
                raise TypeError(f"its operation '{name}' is not an Operation of that name")
        yield operation._replace(plugin=plugin)


def _indexed(noun: str, name_of: Callable[[Operation], str | None]) -> dict[str, Operation]:
    found: dict[str, Operation] = {}
    for operation in (*BASE, *_from_plugins()):
        name = name_of(operation)
        if name in found:
            from ..core.plugins import SWITCH

            owner = f"the plug-in '{found[name].plugin}'" if found[name].plugin else "ifish"
            raise PluginError(
                f"the plug-in '{operation.plugin}' has the {noun} '{name}', which {owner} has already; "
                f"mend or uninstall it, or set {SWITCH}={operation.plugin}"
            )
        if name:
            found[name] = operation
    return found


@cache
def operations() -> dict[str, Operation]:
    """Returns every operation by its name."""
    return _indexed("operation", lambda operation: operation.name)


@cache
def commands() -> dict[str, Operation]:
    """Returns the operations that are commands, by the name that is typed."""
    return _indexed("command", lambda operation: operation.command_name)


@cache
def routes() -> dict[str, Operation]:
    """Returns the operations that are routes, by their names under /api/."""
    return _indexed("route", lambda operation: operation.route_name)


@cache
def tools() -> dict[str, Operation]:
    """Returns the operations that are tools for agents, by the names of the tools."""
    return _indexed("tool", lambda operation: operation.tool_name)


def command_named(name: str) -> Operation | None:
    """Returns the operation of a command. It loads the plug-ins only if the base has no such command."""
    return next((each for each in BASE if each.command_name == name), None) or commands().get(name)


def commands_by_group() -> dict[str, list[Operation]]:
    """Returns the commands by task, with the groups that plug-ins add at the end."""
    grouped: dict[str, list[Operation]] = {group: [] for group in Group}
    for operation in commands().values():
        grouped.setdefault(operation.group, []).append(operation)
    return grouped
