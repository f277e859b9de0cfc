"""The commands that write tables and other files: `sql`, `table`, `records` and `export`."""

from __future__ import annotations

import contextlib
import io
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from ..core.columns import VALUE, joined, quoted
from ..core.errors import FishError, UsageError
from ..core.files import replacing
from ..core.values import Json
from ..display import tables
from ..display.progress import say
from ..fish import Fish
from ..plugins.review.citations import ENDINGS
from ..results.rows import Rows
from ..store.queries.findings import repeated
from ..store.queries.inputs import role_of
from .arguments import TABLE_FILES
from .common import limited, open_fish, telling_if_incomplete, write_rows

_ROW_FILES = {**{name: name for name in (*TABLE_FILES, "csv", "jsonl")}, "db": "sqlite", "sqlite3": "sqlite"}
_EXPORTS = (
    _ROW_FILES
    | {ending: name for name in ENDINGS for ending in (name, ENDINGS[name])}
    | {name: name for name in ("warc", "warc.gz", "graphml", "prov")}
    | {"prov-json": "prov", "json": "prov"}
)


def _by_ending(file: str | None, formats: dict[str, str]) -> str | None:
    return next(
        (kind for ending, kind in formats.items() if (file or "").lower().endswith(f".{ending}")), None
    )


@contextlib.contextmanager
def _output(fish: Fish, file: str | None, format_name: str) -> Iterator[BinaryIO]:
    """A file that is there stays as it is unless all goes well."""
    if file is None:
        if format_name in (*TABLE_FILES, "warc", "warc.gz") and sys.stdout.isatty():
            raise UsageError(f"{format_name} is not for a terminal; name a FILE")
        yield sys.stdout.buffer
        return
    if role := role_of(Path(file), fish._db, fish.path):
        raise UsageError(f"{file} is {role}; name another file")
    if not Path(file).parent.is_dir():
        raise UsageError(f"there is no folder {Path(file).parent}")
    try:
        with replacing(Path(file)) as draft, draft.open("wb") as stream:
            yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FishError(f"cannot write {file}: {error.strerror or error}") from None
    say(f"Wrote {file}.")


def _write_text(
    rows: Iterable[tables.Row],
    format_name: str,
    stream: BinaryIO,
    verbatim: bool,
    is_own: Callable[[str], bool] | None = None,
) -> None:
    text = io.TextIOWrapper(stream, "utf-8", newline="")
    if format_name == "csv":
        tables.write_csv(
            ({name: joined(cell) for name, cell in row.items()} for row in rows),
            text,
            verbatim,
            is_own=is_own,
        )
    else:
        tables.write_jsonl(rows, text)
    text.detach()


def _write(fish: Fish, rows: Rows, arguments: Namespace, if_none: str) -> None:
    file = None if arguments.output == "-" else arguments.output
    arguments.format = chosen = arguments.format or (file and _by_ending(file, _ROW_FILES)) or "table"
    if file and chosen == "table":
        raise UsageError(
            f"say how to write {file}: give it the ending, or the --format, xlsx, csv, jsonl, sqlite or parquet"
        )
    if not (file or chosen in TABLE_FILES):
        cells = (
            rows
            if chosen == "jsonl"
            else ({name: joined(cell) for name, cell in row.items()} for row in rows)
        )
        write_rows(cells, arguments, if_none, is_own=rows._is_own)
        return
    with _output(fish, file, chosen) as stream:
        if chosen in TABLE_FILES:
            for warning in rows._through(lambda some: limited(some, arguments)).export(chosen, stream):
                say(warning)
            return
        remaining = iter(limited(rows, arguments))
        if first := list(islice(remaining, 1)):
            _write_text(chain(first, remaining), chosen, stream, arguments.verbatim, rows._is_own)
        elif chosen == "csv":
            stream.write(f"{','.join(map(quoted, rows._columns))}\n".encode())


def sql(arguments: Namespace) -> None:
    with open_fish(arguments) as fish, telling_if_incomplete(fish.completeness(query=arguments.query)):
        _write(fish, fish.sql(arguments.query), arguments, "No row.")


def table(arguments: Namespace) -> None:
    with open_fish(arguments) as fish, telling_if_incomplete(fish.completeness(arguments.types)):
        rows = fish.table(arguments.type, *arguments.types)
        statuses = Counter[str]()

        def counted(some: Iterable[dict[str, Json]]) -> Iterator[dict[str, Json]]:
            for row in some:
                statuses[row["_status"] or "blank"] += 1
                yield row

        _write(
            fish,
            rows._through(counted),
            arguments,
            f"{fish.path} has no seed of the type {arguments.type}.",
        )
    if arguments.output and statuses:
        tally = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
        advice = (
            f" `ifish why-not {arguments.types[-1]} --row N` explains a row."
            if statuses.keys() - {"found", "blank"}
            else ""
        )
        say(f"Its rows: {tally}.{advice}")


def records(arguments: Namespace) -> None:
    with open_fish(arguments) as fish:
        rows = fish.records(arguments.type, summary=arguments.summary)
        advice = "--summary counts what its rules have found"
        _write(fish, rows, arguments, f"{fish.path} has no seed of the type {arguments.type}; {advice}.")


def export(arguments: Namespace) -> None:
    words = [word for word in (*arguments.words, arguments.output) if word and word != "-"]
    named = arguments.format or next((word.lower() for word in words if word.lower() in _EXPORTS), None)
    files = list(dict.fromkeys(word for word in words if word.lower() not in _EXPORTS))
    if len(files) > 1:
        raise UsageError(f"export writes one FILE, but got {' and '.join(files)}; a type goes after --type")
    file = files[0] if files else None
    by_ending = _by_ending(file, _EXPORTS)
    chosen = _EXPORTS[named] if named and (named, by_ending) != ("warc", "warc.gz") else by_ending
    if chosen is None:
        raise UsageError(
            "say what to export: a FILE that ends in .xlsx, .sqlite, .parquet, .csv, .ris, .bib, "
            ".warc or .graphml, or a --format"
        )
    types = [name.strip() for written in arguments.type for name in written.split(",")]
    if types and chosen == "prov" and not named:  # of the two that end in .json, only this takes a type
        chosen = "csl"
    if types and chosen not in (*_ROW_FILES, *ENDINGS):
        raise UsageError(f"--type chooses a table, but {chosen} holds the whole fish")
    if chosen in ("csv", "jsonl") and len(types) != 1:
        raise UsageError(f"a .{chosen} file holds one table; name its type with --type")
    with (
        open_fish(arguments) as fish,
        telling_if_incomplete(fish.completeness(types or ("paper" if chosen in ENDINGS else None))),
        _output(fish, file, chosen) as stream,
    ):
        if chosen not in ("csv", "jsonl"):
            for warning in fish.export(chosen, stream, types):
                say(warning)
        else:
            rows = (
                row.data if isinstance(row.data, dict) else {VALUE: row.data}
                for row in repeated(fish.show(types[0]))
            )
            _write_text(rows, chosen, stream, arguments.verbatim)
