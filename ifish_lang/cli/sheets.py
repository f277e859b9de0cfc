"""Implements the commands that write tables and other files: `table`, `records` and `export`."""

from __future__ import annotations

import contextlib
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from ..core.columns import joined
from ..core.errors import FishError, UsageError
from ..core.files import replacing
from ..core.plugins import missing
from ..core.units import counted
from ..core.values import Json
from ..display.progress import say
from ..fish import Fish
from ..operations.model import FORMAT
from ..results.formats import endings_of, export_format, export_formats, format_called, format_of_file
from ..results.rows import Rows
from .common import limited, open_fish, telling_if_incomplete, write_rows


@contextlib.contextmanager
def _output(fish: Fish, file: str | None, format_name: str) -> Iterator[BinaryIO]:
    """Opens the file or standard output. A file that is there stays as it is unless all goes well."""
    if file is None:
        if export_format(format_name).is_binary and sys.stdout.isatty():
            raise UsageError(f"{format_name} is not for a terminal; name a FILE")
        yield sys.stdout.buffer
        return
    if role := fish._role_of(Path(file)):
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


def write_sheet(fish: Fish, rows: Rows, arguments: Namespace, if_none: str) -> None:
    """Prints rows or writes them to a file, as the options in `SHEET_OPTIONS` say."""
    file = None if arguments.output == "-" else arguments.output
    formats = export_formats("rows", "tables")
    chosen = arguments.format or (file and format_of_file(file, formats)) or "table"
    arguments.format = chosen
    if file and chosen == "table":
        raise UsageError(
            f"say how to write {file}: give it the ending, or the --format, {', '.join(formats)}"
        )
    if not file and chosen in FORMAT.allowed:
        cells = (
            rows
            if chosen == "jsonl"
            else ({name: joined(cell) for name, cell in row.items()} for row in rows)
        )
        write_rows(cells, arguments, if_none, is_own=rows._is_own)
        return
    with _output(fish, file, chosen) as stream:
        wanted = rows._through(lambda some: limited(some, arguments))
        for warning in wanted.export(chosen, stream, verbatim=arguments.verbatim):
            say(warning)


def print_table(fish: Fish, rows: Rows, arguments: Namespace) -> None:
    statuses = Counter[str]()

    def tallied(some: Iterable[dict[str, Json]]) -> Iterator[dict[str, Json]]:
        for row in some:
            statuses[row["_status"] or "blank"] += 1
            yield row

    if_none = f"{fish.path} has no seed of the type {arguments.type}."
    with telling_if_incomplete(fish.completeness(arguments.types)):
        write_sheet(fish, rows._through(tallied), arguments, if_none)
    if arguments.output and statuses:
        tally = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
        advice = (
            f" `ifish why-not {arguments.types[-1]} --row N` explains a row."
            if statuses.keys() - {"found", "blank"}
            else ""
        )
        say(f"Its rows: {tally}.{advice}")


def print_records(fish: Fish, rows: Rows, arguments: Namespace) -> None:
    advice = "--summary counts what its rules have found"
    write_sheet(fish, rows, arguments, f"{fish.path} has no seed of the type {arguments.type}; {advice}.")


def _chosen_format(named: str | None, file: str, has_types: bool) -> str:
    by_ending = format_of_file(file, export_formats())
    if named:
        return "warc.gz" if (named, by_ending) == ("warc", "warc.gz") else named
    if has_types:  # Several formats may share an ending, such as .json.
        by_ending = format_of_file(file, export_formats("rows", "records", "tables")) or by_ending
    if by_ending is None:
        endings = ", ".join(f".{endings_of(name)[0]}" for name in export_formats())
        cause = f" ({missing(f'a format for {file}')})" if file else ""
        raise UsageError(f"say what to export: a FILE that ends in {endings}, or a --format{cause}")
    return by_ending


def _is_folder(file: str, types: list[str]) -> bool:
    if file.endswith("/"):
        return True
    return not format_of_file(file, export_formats()) and (
        Path(file).is_dir() or (types == ["markdown"] and not Path(file).suffix)
    )


def _export_folder(arguments: Namespace, folder: str, types: list[str]) -> None:
    if len(types) > 1:
        raise UsageError("a FOLDER/ holds the pages of one type; give one --type")
    type_name = types[0] if types else "markdown"
    with open_fish(arguments) as fish, telling_if_incomplete(fish.completeness(type_name)):
        report = fish.export_folder(folder, type_name)
        for name in report["left_alone"]:
            say(f"{Path(folder, name)} is not as an export wrote it, so it is left alone.")
        changes = f"{report['written']:,} written, {report['removed']:,} removed"
        say(f"{folder} has {counted(report['files'], 'page')}: {changes}.")


def export(arguments: Namespace) -> None:
    words = [word for word in (*arguments.words, arguments.output) if word and word != "-"]
    names = (format_called(word.lower()) for word in (arguments.format or "", *words))
    files = list(dict.fromkeys(word for word in words if not format_called(word.lower())))
    if len(files) > 1:
        raise UsageError(f"export writes one FILE, but got {' and '.join(files)}; a type goes after --type")
    file = files[0] if files else None
    types = [name.strip() for written in arguments.type for name in written.split(",")]
    named = next(filter(None, names), None)
    if file and not named and _is_folder(file, types):
        _export_folder(arguments, file, types)
        return
    chosen = _chosen_format(named, file or "", bool(types))
    with (
        open_fish(arguments) as fish,
        telling_if_incomplete(fish.completeness(types or export_format(chosen).default_type)),
        _output(fish, file, chosen) as stream,
    ):
        for warning in fish.export(chosen, stream, types, verbatim=arguments.verbatim):
            say(warning)
