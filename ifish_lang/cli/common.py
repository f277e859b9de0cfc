"""Provides what several commands need: the fish that is meant, NAME=VALUE pairs, and rows in the chosen format."""

from __future__ import annotations

import contextlib
import shlex
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeVar

from ..core.completeness import Completeness
from ..core.errors import UsageError
from ..display import tables
from ..display.progress import say, say_if_incomplete
from ..fish import Fish
from ..results.text_files import Row, write_csv, write_jsonl
from ..store.db.places import Place, exists, place_of, remove

T = TypeVar("T")
TABLE_ROWS = 50


def existing_fish(named: str | None) -> Place:
    if named:
        if not exists(place := place_of(named)):
            maker = f"ifish run SPEC --fish {shlex.quote(str(place))}"
            raise UsageError(f"there is no fish at {place}; `{maker}` makes one")
        return place
    here = sorted(Path().glob("*.fish"))
    if not here:
        raise UsageError(
            "there is no *.fish in this folder; name one with --fish, or make one with `ifish run SPEC`"
        )
    if len(here) > 1:
        raise UsageError(f"there are several fish here ({', '.join(map(str, here))}); choose one with --fish")
    return here[0]


def fish_to_load(arguments: Namespace) -> Place:
    """Returns the fish that is named, or else one named after the first spec."""
    return place_of(arguments.fish or f"{Path(arguments.specs[0]).stem}.fish")


@contextlib.contextmanager
def fish_for_specs(path: Place) -> Iterator[Fish]:
    """Opens or creates a fish. A wrong spec or call leaves no empty fish behind."""
    is_new = not exists(path)
    try:
        with Fish(path) as fish:
            fish.on("notice", say)
            try:
                yield fish
            except UsageError:
                is_new = is_new and not (fish.specs() or fish.counts(raw=True))
                raise
    except UsageError:
        if is_new:
            remove(path)
        raise


def open_fish(arguments: Namespace) -> Fish:
    fish = Fish(existing_fish(arguments.fish))
    fish.on("notice", say)
    return fish


@contextlib.contextmanager
def telling_if_incomplete(state: Completeness) -> Iterator[None]:
    """Says after the rows that they are incomplete, also if their reader has left early."""
    try:
        yield
    except BrokenPipeError:
        say_if_incomplete(state)
        raise
    say_if_incomplete(state)


def pairs(flag: str, written: Iterable[str], example: str) -> list[tuple[str, str]]:
    found = []
    for text in written:
        name, equals, value = text.partition("=")
        if not equals or not name.strip() or "://" in name:
            raise UsageError(f"{flag} '{text}' needs a name and a value, as in {flag} {example}")
        found.append((name.strip(), value))
    return found


def variables(arguments: Namespace) -> dict[str, str]:
    return dict(pairs("--var", arguments.var, "contact=you@example.org"))


def limited(rows: Iterable[T], arguments: Namespace) -> Iterator[T]:
    written = (arguments.limit or "").lower()
    if written not in ("", "none") and not (written.isascii() and written.isdigit() and len(written) < 16):
        raise UsageError(f"--limit '{arguments.limit}' is not a count; write a whole number, or none")
    remaining = iter(rows)
    if written or arguments.format != "table":
        yield from islice(remaining, int(written) if written.isdigit() else None)
    else:
        yield from islice(remaining, TABLE_ROWS)
        arguments.cut_short = next(remaining, None) is not None


def mention_cut(arguments: Namespace) -> None:
    if getattr(arguments, "cut_short", False):
        say(f"These are the first {TABLE_ROWS}; --limit none shows all.")


def write_rows(
    rows: Iterable[Row],
    arguments: Namespace,
    if_none: str,
    columns: Iterable[str] = (),
    is_own: Callable[[str], bool] | None = None,
) -> None:
    """Prints rows as `--format` and `--limit` say. A table has only `columns`, if they are given."""
    chosen = limited(rows, arguments)
    if arguments.format == "jsonl":
        write_jsonl(chosen, sys.stdout)
    elif arguments.format == "csv":
        write_csv(chosen, sys.stdout, arguments.verbatim, is_own=is_own)
    elif tables.print_table(({name: row[name] for name in columns or row} for row in chosen), 400):
        mention_cut(arguments)
    else:
        say(if_none)
