"""Implements the command that asks a fish for one type."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from ..display import progress
from ..store.db.places import Place, place_of
from .common import existing_fish, fish_for_specs, limited, pairs, telling_if_incomplete, variables
from .reading import print_findings
from .running import fish_for_plan, limits_of, print_plan, seed_of


def get(arguments: Namespace) -> int:
    given = [
        seed_of(*pair, "get") for pair in pairs(f"get {arguments.type}", arguments.values, 'name="Jane Doe"')
    ]
    list(limited((), arguments))  # A wrong --limit must fail before any request.
    path = _fish_of(arguments)
    if arguments.plan:
        with fish_for_plan(path) as fish:
            wanted = {"want": arguments.type, "first": arguments.first}
            plan = fish.plan(
                *arguments.use, seeds=given, vars=variables(arguments), only_seeds=True, **wanted
            )
        print_plan(plan, arguments.first, as_data=arguments.format == "jsonl")
        return 0
    with fish_for_specs(path) as fish:
        fish.on("progress", progress.Ticker().report)
        answer = fish.ask(
            arguments.type,
            given,
            first=arguments.first,
            use=arguments.use,
            vars=variables(arguments),
            allow_hosts=arguments.allow_host,
            offline=arguments.offline,
            **limits_of(arguments),
        )
    progress.erase_ticker()
    with telling_if_incomplete(answer.completeness):
        if answer.rows:
            print_findings(answer.rows, arguments)
            return 0
        lines = [f"  {each.rule or '-'}: {each.reason}: {each.detail}" for each in answer.reasons]
        progress.say("\n".join([f"No {arguments.type} was found.", *lines]))
        return 1


def _fish_of(arguments: Namespace) -> Place:
    """Returns the fish that is named, or the only one here, or else one named after the first spec."""
    if arguments.use and (arguments.fish or len(list(Path().glob("*.fish"))) != 1):
        return place_of(arguments.fish or f"{Path(arguments.use[0]).stem}.fish")
    return existing_fish(arguments.fish)
