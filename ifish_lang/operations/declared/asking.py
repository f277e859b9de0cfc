"""Declares the operations that ask a fish for one type."""

from __future__ import annotations

from ..model import (
    FORMAT,
    LIMIT,
    VERBATIM,
    Command,
    Effect,
    Front,
    Kind,
    Operation,
    Parameter,
    Route,
    argument,
)
from .groups import Group
from .reading import show_formats
from .running import ALLOW_HOST, FIRST, LIMITS, OFFLINE, PLAN
from .shared import OPTIONAL_SPECS, VAR

_TYPE = argument("type", "the type that is wanted")
_GIVEN = Parameter("given", "the values to start from, by type", Kind.RECORD, required=True, only=Front.ROUTE)

OPERATIONS = (
    Operation(
        "get",
        "Run only what leads from some values to a type, and give what followed.",
        "ifish_lang.operations.asking:get",
        (_TYPE, _GIVEN, FIRST),
        Command(
            options=(
                OPTIONAL_SPECS._replace(
                    name="values",
                    description="a type and a value; GIVEN:=JSON gives a record",
                    placeholder="GIVEN=VALUE",
                ),
                Parameter("use", "load this spec first", many=True, placeholder="SPEC"),
                PLAN,
                VAR,
                FORMAT._replace(choices=show_formats),
                LIMIT,
                VERBATIM,
                *LIMITS,
                ALLOW_HOST,
                OFFLINE,
            ),
            handler="ifish_lang.cli.asking:get",
        ),
        Route(alone=True),
        Effect.RUNS,
        Group.RUNNING,
    ),
    Operation(
        "plan",
        "Give the ways of a `get`, and the requests and cost that it expects. It asks no server.",
        "ifish_lang.operations.asking:plan",
        (_TYPE, _GIVEN, FIRST),
        route=Route(alone=True),
        effect=Effect.RUNS,  # It runs the code of the specs, to normalise the values.
        group=Group.RUNNING,
    ),
)
