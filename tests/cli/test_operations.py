"""The declared operations: a third party's, and whether the declarations agree with their functions."""

import inspect
import json
import subprocess
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints, is_typeddict
from urllib.request import urlopen

import pytest
from support import COMMAND, ifish, write

from ifish_lang import Fish, UsageError
from ifish_lang.core.values import encode
from ifish_lang.operations import registry
from ifish_lang.operations.model import Front
from ifish_lang.operations.params import values_of
from ifish_lang.ui import routes

PLUGIN = """
    from ifish_lang.plugin import Command, Kind, Operation, Parameter, Route, argument, by_name, hookimpl

    def longest(fish, type, at_least):
        rows = [{"text": row.data, "length": len(row.data)} for row in fish.show(type)]
        return sorted((row for row in rows if row["length"] >= at_least), key=lambda row: -row["length"])

    @hookimpl
    def operations():
        parameters = [argument("type", "a type"), Parameter("at-least", "100% so long", Kind.NUMBER, default=0)]
        return by_name(
            Operation("longest", "List the longest texts.", longest, parameters, Command.of_rows(), Route(paged=True)),
            Operation("lost", "Name a function that is not there.", "nowhere:lost", command=Command()),
        )
"""
SPEC = """
    types: {r: {key: [k]}}
    rules:
      ask: {input: a, ask: {text: "Keep {{ input }}?"}, output: {type: b, value: "{{ body }}"}}
      make: {input: a, output: {type: r, value: {k: "{{ input }}"}}}
      fail: {input: a, output: {type: c, value: "{{ 1 / 0 }}"}}
"""


def install(monkeypatch, source):
    write("site/texts.py", source)
    write("site/texts-1.2.dist-info/METADATA", "Name: ifish-texts\nVersion: 1.2\n")
    write("site/texts-1.2.dist-info/entry_points.txt", "[ifish]\ntexts = texts\n")
    monkeypatch.setenv("PYTHONPATH", str(Path("site").resolve()))


def command(*words, status=0):
    """Runs the command in a process of its own, since a process finds its plug-ins only once."""
    done = subprocess.run([*COMMAND, *words], capture_output=True, text=True)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


def test_a_plug_in_adds_a_command_and_a_route(monkeypatch, serve):
    with Fish("f.fish") as fish:
        fish.add("a", "eel", "sturgeon", "pike")
    install(monkeypatch, PLUGIN)
    assert "From plug-ins:\n  longest         List the longest texts." in command("--help")
    assert "100% so long" in command("longest", "--help")
    lines = command("longest", "a", "--at-least", "4", "--format", "csv").split()
    assert lines == ["text,length", "sturgeon,8", "pike,4"]
    assert "the plug-in 'texts' is broken (ModuleNotFoundError" in command("lost", status=1)
    with urlopen(serve().replace("/?", "/api/longest?type=a&at-least=4&limit=1&")) as answer:
        assert json.load(answer) == {"rows": [{"text": "sturgeon", "length": 8}], "next": 1}


def test_plug_ins_are_listed_and_one_that_is_off_has_no_command(monkeypatch):
    install(monkeypatch, PLUGIN)
    monkeypatch.setenv("IFISH_PLUGINS_OFF", "sql")
    lines = [line.split() for line in command("list", "--plugins").splitlines()]
    assert ["texts", "ifish-texts", "1.2", "on", "operations"] in lines
    assert ["sql", "bundled", "off"] in lines
    assert "switches off sql" in command("sql", "select 1", status=2)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("import nothing_here", "'texts' is broken (ModuleNotFoundError"),
        (PLUGIN.replace('"lost"', '"show"'), "has the command 'show', which ifish has already"),
        (PLUGIN.replace("return by_name(", "return {'x': 1} or by_name("), "'x' is not an Operation"),
    ],
    ids=["import", "clash", "value"],
)
def test_a_broken_plug_in_is_named_by_help(monkeypatch, source, said):
    install(monkeypatch, source)
    error = command("--help", status=1)
    assert said in error and "IFISH_PLUGINS_OFF=texts" in error


def test_every_function_takes_its_parameters_and_has_a_typed_result():
    for operation in registry.operations().values():
        command = operation.command
        route = operation.route
        for reference in filter(None, (command and command.handler, command and command.printer)):
            operation.load(reference)
        if command and not command.handler:
            keywords = {parameter.keyword: None for parameter in operation.parameters_of(Front.COMMAND)}
            inspect.signature(operation.load(operation.function)).bind("fish", **keywords)
        if route and not route.handler:
            given = operation.route_parameters if route.answer else operation.parameters_of(Front.ROUTE)
            keywords = {parameter.keyword: None for parameter in given}
            keywords |= {"content": None} if route.takes_file else {}
            inspect.signature(operation.load(route.answer or operation.function)).bind("fish", **keywords)
            assert operation.result_type(Front.ROUTE) is not Any, operation.name


def conforms(value, kind):
    origin = get_origin(kind) or kind
    if kind is Any or isinstance(kind, TypeVar):
        return True
    if origin in (Union, types.UnionType):
        return any(conforms(value, each) for each in get_args(kind))
    if origin is Literal:
        return value in get_args(kind)
    if is_typeddict(origin):
        hints = get_type_hints(origin)
        has_keys = isinstance(value, dict) and origin.__required_keys__ <= value.keys() <= hints.keys()
        return has_keys and all(conforms(value[name], hints[name]) for name in value)
    if origin in (list, Iterator):
        return isinstance(value, list) and all(conforms(item, get_args(kind)[0]) for item in value)
    if origin is dict:
        return isinstance(value, dict) and all(conforms(item, get_args(kind)[1]) for item in value.values())
    if kind in (int, float, str, bool, type(None)):
        return isinstance(value, int | float if kind is float else kind)
    return value.keys() == get_type_hints(kind).keys()


def test_the_answers_have_the_types_that_are_declared():
    ifish("run", write("s.yaml", SPEC), "--seed", "a=x")
    write("uploads/a.csv", "a,b\n1,2")
    asked = {
        "type": "r",
        "seeds": "a",
        "types": ["r"],
        "row": 2,
        "query": "select * from r",
        "name": "./s.yaml",
        "file": "a.csv",
    }
    with Fish("s.fish") as fish:
        asked["id"] = next(fish.show("r")).id
        for name, operation in registry.routes().items():
            route = operation.route
            if operation.method == "POST" or route.handler or name == "response":
                continue
            given = asked | {"type": "b"} if name == "why-not" else asked
            answer = json.loads(encode(routes.answer(operation, route, fish, values_of(operation, given))))
            if route.paged and not route.answer:
                answer = answer["rows"]
            assert answer or name in ("history", "notifications"), name
            assert conforms(answer, operation.result_type(Front.ROUTE)), (name, answer)


@pytest.mark.parametrize(
    ("route", "given", "said"),
    [
        ("like", {}, "`value` or `id` must be given"),
        ("seed", {"type": "a"}, "`value` must be given"),
        ("seed", {"type": 1, "value": 1}, "`type` must be text"),
        ("answer", {"id": True}, "`id` must be a whole number"),
        ("why", {"id": "1", "limit": "0"}, "`limit` is from 1 to 1000"),
        ("table", {"seeds": "a", "types": "r"}, "`types` must be a JSON list"),
        ("table", {"seeds": "a", "types": "[1]"}, "each of `types` must be text"),
    ],
)
def test_a_wrong_parameter_is_named(route, given, said):
    with pytest.raises(UsageError, match=said):
        values_of(registry.routes()[route], given)
