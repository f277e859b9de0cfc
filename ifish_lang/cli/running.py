"""Implements the commands that work on a fish or change it."""

from __future__ import annotations

import contextlib
import json
import os
import shlex
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..core.errors import UsageError
from ..core.units import counted
from ..display import progress
from ..display.plans import plan_as_text
from ..display.text import as_json
from ..fish import Fish
from ..operations.answers import Count
from ..operations.declared.running import LIMITS, executor_flags
from ..runtime.progress import Summary
from ..store.db.places import Place, exists, in_full
from ..store.queries.plans import Plan
from .common import existing_fish, fish_for_specs, fish_to_load, pairs, variables


@contextlib.contextmanager
def fish_for_plan(path: Place) -> Iterator[Fish]:
    """Opens the fish, or one that leaves no file if there is none yet."""
    with Fish(path if exists(path) else ":memory:") as fish:
        fish.on("notice", progress.say)
        yield fish


def print_plan(plan: Plan, first: bool, as_data: bool = False) -> None:
    print(as_json(plan) if as_data else plan_as_text(plan, first))


def limits_of(arguments: Namespace) -> dict[str, Any]:
    given = vars(arguments)
    return {limit.name: given[limit.keyword] for limit in LIMITS if given[limit.keyword] is not None}


def seed_of(name: str, text: str, flag: str = "--seed") -> tuple[str, object]:
    """Returns the seed of `TYPE=TEXT`, or of `TYPE:=JSON` for a record."""
    try:
        return (name[:-1], json.loads(text)) if name.endswith(":") else (name, text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{flag} {name}= takes JSON: {error}") from None


def run(arguments: Namespace) -> int:
    seeds: list[tuple[str, object]] = [
        seed_of(*pair) for pair in pairs("--seed", arguments.seed, "doi=10.1000/182")
    ]
    seed_files = pairs("--seeds", arguments.seeds, "doi=papers.csv")
    if arguments.encoding and not seed_files:
        raise UsageError("--encoding is for the files of --seeds")
    if arguments.offline and arguments.refresh:
        raise UsageError("--refresh asks the servers, and --offline forbids that; choose one")
    if arguments.full and not arguments.refresh:
        raise UsageError("--full is for a refresh; add --refresh")
    if arguments.port is not None and not arguments.serve:
        raise UsageError("--port is for the web page; add --serve")
    arguments.stay |= arguments.serve
    may_be_new = arguments.specs or (arguments.fish and arguments.stay)
    path = fish_to_load(arguments) if may_be_new else existing_fish(arguments.fish)
    given = vars(arguments)
    inputs: dict[str, Any] = {name: given[name] for name in ("encoding", "limit", "want", "first", "refresh")}
    inputs |= {"seeds": seeds, "seed_files": seed_files, "vars": variables(arguments)}
    if arguments.plan:
        with fish_for_plan(path) as fish:
            print_plan(fish.plan(*arguments.specs, **inputs), arguments.first)
        return 0
    options = limits_of(arguments)
    options |= {flag.keyword: given[flag.keyword] for flag in executor_flags()}
    if arguments.full:
        options["full"] = True
    with fish_for_specs(path) as fish, contextlib.ExitStack() as page:
        if arguments.serve:
            from .serving import page_beside_run

            page.enter_context(page_beside_run(fish, in_full(path), arguments.port or 0))
        fish.on("progress", progress.Ticker().report)
        fish.on("failure", progress.FailureLog().report)
        is_first = not fish.specs()
        summary = fish.run(
            *arguments.specs,
            prune=arguments.prune,
            allow_hosts=arguments.allow_host,
            unpin=arguments.unpin,
            offline=arguments.offline,
            retry_failed=arguments.retry_failed,
            accept=arguments.accept,
            stay=arguments.stay,
            workers=given.get("workers"),
            **inputs,
            **options,
        )
        for line in _accounts(fish, seed_files):
            progress.say(line)
        state = fish.completeness()
        progress.say(progress.closing_lines(summary, state))
        if not summary.all_failed and (advice := _what_next(fish, summary, is_first)):
            progress.say(advice)
    if arguments.strict and (summary.failures or not state.complete):
        return 3
    return int(summary.all_failed)


def run_retried(fish: Fish, queued: Count, _: Namespace) -> int:
    """Says how much is tried again, and runs the fish to do it unless it is running."""
    if not queued["count"]:
        state = fish.completeness()
        progress.say("Nothing has failed." if state.complete else f"Nothing to retry. {state.sentence()}")
        return 0
    progress.say(f"Trying {counted(queued['count'], 'application')} again.")
    if fish.running:
        return 0
    fish.on("progress", progress.Ticker().report)
    fish.on("failure", progress.FailureLog().report)
    summary = fish.run()
    progress.say(progress.closing_lines(summary, fish.completeness()))
    return int(summary.all_failed)


def _accounts(fish: Fish, seed_files: list[tuple[str, str]]) -> Iterator[str]:
    """Says what became of the records of each file that was given for a type with a key."""
    types = fish.types() if seed_files else {}
    for kind in dict.fromkeys(kind for kind, _ in seed_files if kind in types and types[kind]["key"]):
        given = {Path(file).resolve().name for name, file in seed_files if name == kind}
        rows = [row for row in fish.records(kind, summary=True) if Path(row["source"]).name in given]
        has_dropped = any(row["kept"] < row["read"] for row in rows)
        for row in rows:
            advice = f" `ifish records {kind}` says which." if has_dropped and row is rows[-1] else ""
            yield (
                f"{row['source']}: {row['read']:,} read, {row['kept']:,} kept, "
                f"{counted(row['duplicates'], 'duplicate')}, {row['refused']:,} refused.{advice}"
            )


def _what_next(fish: Fish, summary: Summary, is_first: bool) -> str | None:
    has_news = bool(summary.new_facts or summary.retired_facts)
    if not has_news and not any(any(fish.show(kind, raw=True)) for kind in fish.types()):
        if summary.earlier_failures:
            return None
        if any(rule["service"] and rule["inputs"] == [] for rule in fish.rules()):
            return f"{fish.path} has found nothing; `ifish try SPEC RULE` shows what a service gets."
        taken = sorted({kind for rule in fish.rules() for kind in rule["inputs"] or ()})
        types = f" Its rules take: {', '.join(taken)}." if taken else ""
        return f"{fish.path} has nothing to start from; give it a --seed TYPE=VALUE.{types}"
    knower = fish.path if isinstance(fish.path, os.PathLike) else "it"
    only = [path.name for path in Path().glob("*.fish")] == [str(fish.path)]
    flag = "" if only else f" --fish {shlex.quote(str(fish.path))}"
    changes = ", and `ifish changes` what has changed" if has_news and not is_first else ""
    advice = f"`ifish show{flag}` lists what {knower} knows{changes}."
    if count := fish.status()["questions"]:
        advice += f"\nIt has {counted(count, 'question')} for you; see `ifish questions{flag}`."
    return advice
