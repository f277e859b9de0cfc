"""Implements the commands for those who write specs."""

from __future__ import annotations

import json
from argparse import Namespace
from pathlib import Path

from ..authoring import survey
from ..core import plugins
from ..core.units import counted
from ..display import tables
from ..display.progress import say
from ..display.text import harmless
from ..lang.spec.schema import for_editors
from ..net.middleware.secrets import placeholder, variable_of
from ..runtime.loader import Loader
from .common import variables


def check(arguments: Namespace) -> None:
    program = Loader(Path.cwd()).check(arguments.specs, variables(arguments))
    for warning in (*program.warnings, *survey.ungiven_types(program)):
        say(str(warning))
    if arguments.format == "dot":
        print(survey.dot(program))
        return
    rules = [definition.rule for definition in program.definitions.values()]
    services = sum(rule.service for rule in rules)
    figures = (
        counted(services, "service"),
        counted(len(rules) - services, "rule"),
        counted(len(program.seeds), "seed"),
    )
    print(f"ok: {', '.join(figures)}")
    for heading, lines in (
        (
            "chains",
            [
                f"{kind} ──{name}──▶ {', '.join(outputs) or '·'}"
                for kind, name, outputs in survey.chains(program)
            ],
        ),
        ("hosts", [f"{origin}  {', '.join(names)}" for origin, names in survey.hosts(program).items()]),
        (
            "secrets",
            [
                f"{name}  {variable_of(name)} is {'set' if placeholder(name) else 'not set'}"
                for name in survey.secrets(program)
            ],
        ),
    ):
        if lines:
            print(harmless("\n  ".join([f"\n{heading}", *lines])))


def _plugin_row(plugin: plugins.Plugin) -> dict[str, str]:
    """Describes a plug-in. One that is switched off is not imported, so its hooks are not known."""
    manager = plugins.manager()
    loaded = manager.get_plugin(plugin.name)
    hooks = sorted(hook.name for hook in manager.get_hookcallers(loaded) or ()) if loaded else []
    return {
        "name": plugin.name,
        "from": plugin.package or "bundled",
        "state": "on" if loaded else "off",
        "hooks": ", ".join(hooks),
    }


def list_bundled(arguments: Namespace) -> None:
    if arguments.plugins:
        tables.print_table([_plugin_row(plugin) for plugin in plugins.installed()], 400)
        return
    tables.print_table(
        [{"name": name, "description": text} for name, text in survey.bundled_descriptions().items()]
    )


def schema(_: Namespace) -> None:
    print(json.dumps(for_editors(), indent=2))
