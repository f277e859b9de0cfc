"""Implements `ifish try` and `ifish test`."""

from __future__ import annotations

import contextlib
import json
from argparse import Namespace
from pathlib import Path

from ..authoring import examples
from ..authoring.trial import Outcome, attempt, diagnosis
from ..core.errors import Failure, UsageError
from ..core.units import counted, spell_size
from ..core.values import Json, brief
from ..display.progress import say
from ..display.text import harmless, one_line
from ..lang.spec.model import Node
from ..runtime.loader import Loader
from .common import variables

_VALUES_SHOWN = 10
_BODY_SHOWN = 600


def try_rule(arguments: Namespace) -> int:
    loader = Loader(Path.cwd())
    value = arguments.value
    if value and value.lstrip()[:1] in ("{", "["):
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(value)
    program = loader.check([arguments.spec], variables(arguments))
    outcome = attempt(loader, program, variables(arguments), arguments.rule, value)
    print(harmless("\n".join(_story(outcome, program.vars))))
    if outcome.error:
        say(f"It failed: {outcome.error}")
        return 1
    if arguments.record:
        node = outcome.definition.node
        if node.spec.source.kind != "file":
            raise UsageError("a bundled spec cannot be changed; record in a copy of it")
        responses = [response for _, response in outcome.exchanges]
        files = examples.record(
            node,
            loader.library.path(node.spec.source.name),
            value,
            responses,
            outcome.found,
            variables(arguments),
        )
        bodies = "".join(f", with examples/{file.name}" for file in files)
        say(f"Recorded in {node.spec.source.file}{bodies}. `ifish test {node.spec.source.file}` replays it.")
    return 0


def listed(kind: str, values: list[Json]) -> list[str]:
    lines = [
        f"{kind}: {counted(len(values), 'value')}",
        *(f"  {one_line(v, 300)}" for v in values[:_VALUES_SHOWN]),
    ]
    if len(values) > _VALUES_SHOWN:
        lines.append(f"  … and {len(values) - _VALUES_SHOWN:,} more")
    return lines


def _story(outcome: Outcome, known_vars: Json) -> list[str]:
    lines = []
    for request, response in outcome.exchanges:
        lines += [
            f"> {request.method} {request.url}",
            *(f"> {name}: {text}" for name, text in request.headers.items()),
        ]
        lines += [f"> {one_line(request.body.decode(errors='replace'), _BODY_SHOWN)}"] if request.body else []
        if request.filling and not request.filling.is_sent:
            lines.append(f"> and sends its form with {brief(request.filling.fields, _BODY_SHOWN)}")
        lines.append(f"< {response.status} {response.media_type}, {spell_size(len(response.content))}")
        lines += [f"< {one_line(response.text, _BODY_SHOWN)}", ""]
    definition = outcome.definition
    for kind in dict.fromkeys([*(output.type for output in definition.outputs), *outcome.found]):
        lines += listed(kind, outcome.found.get(kind, []))
    return lines + diagnosis(outcome, known_vars) + outcome.remarks


def test(arguments: Namespace) -> int:
    loader = Loader(Path.cwd())
    given = variables(arguments)
    definitions = loader.check(arguments.specs, given).definitions
    # A user's spec answers for itself, not for the bundled ones that it uses.
    own = any(definition.node.spec.source.kind == "file" for definition in definitions.values())
    passed = failed = 0
    for name, definition in definitions.items():
        if own and definition.node.spec.source.kind != "file":
            continue
        if definition.request and not definition.node["examples"].each():
            say(f"{name} has no example; `ifish try SPEC {name} VALUE --record` makes one")
        for example in definition.node["examples"].each():
            faults = _faults(loader, arguments, given, name, example)
            verdict = "ok" if not faults else "DRIFT" if arguments.live else "FAILED"
            print(harmless(f"{verdict:6} {name} {one_line(example['input'].value, 60)}  ({example.where})"))
            for fault in faults[:20]:
                print(f"         {one_line(fault, 400)}")
            if faults:
                failed += 1
            else:
                passed += 1
    print(f"{passed} passed, {failed} {'drifted' if arguments.live else 'failed'}")
    return int(failed > 0)


def _faults(loader: Loader, arguments: Namespace, given: Json, name: str, example: Node) -> list[str]:
    try:
        folder = loader.library.path(example.spec.source.name).parent
        replies = None if arguments.live else examples.replies_of(example, folder)
        chosen = (example["vars"].value or {}) | given
        outcome = attempt(
            loader, loader.check(arguments.specs, chosen), chosen, name, example["input"].value, replies
        )
    except (UsageError, Failure) as error:
        return [str(error)]
    if example["fails"].value:
        return [] if outcome.error else ["it was to fail, but did not"]
    return [outcome.error] if outcome.error else examples.differences(example, outcome.found, arguments.live)
