"""Lists the export formats. It is quick to import, since a writer is imported only when it is used."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import Any, BinaryIO, Literal, NamedTuple

from ..core.errors import FishError, PluginError, UsageError
from ..core.plugins import blaming, missing, provided, resolved, switched_off

Takes = Literal["rows", "records", "tables", "fish"]


class ExportFormat(NamedTuple):
    """Describes a kind of file that ifish can write.

    The writer is a function, or a "module:name" text. It is called with what the format takes and a binary
    stream, and may return a list of warnings for the user. A format takes one of these:

    - "rows": the rows of one type or query, as `Rows`, which yields a dict for each row.
    - "records": an iterable of dicts, with one for each row that `show` lists of one or more types.
    - "tables": a list with a `Table` for each type, whose columns and their types are known in advance.
    - "fish": the whole `Fish`.
    """

    writer: str | Callable[[Any, BinaryIO], list[str] | None]
    endings: tuple[str, ...] = ()  # They have no dot, and the first is the usual one. The name also counts.
    takes: Takes = "rows"
    is_binary: bool = False  # Such a file is not written to a terminal.
    default_type: str | None = None  # This type is exported if the user names none.

    def write(self, content: object, stream: BinaryIO) -> list[str]:
        """Writes the file, and returns what the user should be told."""
        warnings = resolved(self.writer)(content, stream)
        return warnings if isinstance(warnings, list) else []


_TABLES = "ifish_lang.results.table_files"
_TEXTS = "ifish_lang.results.text_files"
_WHOLE = "ifish_lang.results.fish_files"
_BUILT_IN = {
    "xlsx": ExportFormat("ifish_lang.results.workbooks:write_workbook", takes="tables", is_binary=True),
    "sqlite": ExportFormat(
        f"{_TABLES}:write_database", ("sqlite", "db", "sqlite3"), "tables", is_binary=True
    ),
    "csv": ExportFormat(f"{_TEXTS}:export_csv"),
    "jsonl": ExportFormat(f"{_TEXTS}:export_jsonl"),
    "warc": ExportFormat(f"{_WHOLE}:write_warc", takes="fish", is_binary=True),
    "warc.gz": ExportFormat(f"{_WHOLE}:write_compressed_warc", takes="fish", is_binary=True),
    "graphml": ExportFormat(f"{_WHOLE}:write_graphml", takes="fish"),
    "prov": ExportFormat(f"{_WHOLE}:write_prov", ("json", "prov-json"), "fish"),
}


def _all_formats() -> dict[str, ExportFormat]:
    added = provided("export_formats")
    for name, plugin in added.plugin_of.items():
        if name in _BUILT_IN:
            raise PluginError(f"the plug-in '{plugin}' has an export format '{name}', which is built in")
        if not isinstance(added[name], ExportFormat):
            raise PluginError(f"the export format '{name}' of the plug-in '{plugin}' is no ExportFormat")
    return _BUILT_IN | {name: _with_blame(format, added.plugin_of[name]) for name, format in added.items()}


def _with_blame(format: ExportFormat, plugin: str) -> ExportFormat:
    """Returns the format with a writer that names the plug-in if its own cannot be imported, or crashes."""

    def write(content: object, stream: BinaryIO) -> Any:
        with blaming(plugin):
            writer = resolved(format.writer)
        with blaming(plugin, but_for=(FishError, OSError)):
            return writer(content, stream)

    return format._replace(writer=write)


def export_formats(*takes: Takes) -> dict[str, ExportFormat]:
    """Returns the formats by name: those that take one of these things, or else all."""
    return {name: format for name, format in _all_formats().items() if not takes or format.takes in takes}


def export_format(name: str) -> ExportFormat:
    """Returns the format with this name or ending, or raises an error that lists the formats."""
    if found := format_called(name):
        return _all_formats()[found]
    raise UsageError(f"there is no export '{name}'; use {', '.join(_all_formats())} ({missing('it')})")


def endings_of(name: str) -> tuple[str, ...]:
    """Returns the endings of a format's files, with the usual one first."""
    return (*export_format(name).endings, name)


def format_called(word: str) -> str | None:
    """Returns the name of the format that has this word as its name or as an ending."""
    formats = _all_formats()
    if word in formats:
        return word
    return next((name for name, format in formats.items() if word in format.endings), None)


def format_of_file(file: str, among: Iterable[str]) -> str | None:
    """Returns the name of the format that has the longest ending of this file. The first wins a tie."""
    fitting = [
        (name, len(ending))
        for name in among
        for ending in endings_of(name)
        if file.lower().endswith(f".{ending}")
    ]
    if not fitting:
        return None
    name, length = max(fitting, key=lambda fit: fit[1])
    # A plug-in that is off may own a longer ending, and then the whole fish is not what the user wants.
    has_further_ending = os.path.splitext(file[: -length - 1])[1][1:].isalpha()
    if has_further_ending and export_format(name).takes == "fish" and switched_off():
        return None
    return name
