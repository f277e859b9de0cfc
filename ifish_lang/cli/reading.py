"""Prints the results of the commands that only read a fish."""

from __future__ import annotations

import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterable

from ..core.columns import as_record
from ..core.errors import UsageError, unknown_type
from ..display import explanations, tables
from ..display.changes import as_atom, as_lines, change_as_json, change_as_row, differing_parts
from ..display.progress import no_failures, say
from ..display.text import as_json
from ..fish import Fish
from ..results.formats import export_formats
from ..results.rows import Rows
from ..results.shapes import FailureRow, FieldChange, Obstacle
from ..results.text_files import (
    finding_as_json,
    finding_as_row,
    own_columns_last,
    write_csv,
    write_jsonl,
)
from ..store.queries.changes import Change
from ..store.queries.findings import Finding, repeated
from ..store.queries.provenance import Explanation
from .common import limited, mention_cut, open_fish, telling_if_incomplete, write_rows


def show(arguments: Namespace) -> None:
    with open_fish(arguments) as fish:
        if arguments.type is None:
            if arguments.where or arguments.sort or arguments.fields or arguments.search:
                raise UsageError(
                    "--where, --search, --sort and --fields are for the rows of a TYPE; name one"
                )
            with telling_if_incomplete(fish.completeness()):
                counts = [{"type": name, "count": n} for name, n in fish.counts(arguments.raw).items()]
                write_rows(counts, arguments, f"{fish.path} knows nothing yet.")
            return
        if arguments.type not in fish.types():
            say(unknown_type(arguments.type, fish.types()))
            return
        with telling_if_incomplete(fish.completeness(arguments.type)):
            _show_rows(fish, arguments)


def _show_rows(fish: Fish, arguments: Namespace) -> None:
    view = {name: getattr(arguments, name) for name in ("where", "sort", "fields", "search")}
    found = fish.show(arguments.type, arguments.raw, arguments.text, **view)
    if not print_findings(found, arguments, bool(arguments.fields)) and arguments.limit != "0":
        with_words = " with these words" if arguments.search else ""
        passing = " that passes --where" if arguments.where else ""
        say(f"{fish.path} has no {arguments.type}{with_words}{passing}.")


def print_findings(found: Iterable[Finding], arguments: Namespace, has_fields: bool = False) -> bool:
    """Prints the rows of a type as `--format` says. It returns False for a table without rows."""
    # A line of JSON has a `count`, where the other formats of rows repeat the row.
    is_repeated = arguments.format in export_formats("rows") and arguments.format != "jsonl"
    findings = limited(repeated(found) if is_repeated else found, arguments)
    if arguments.format == "jsonl":
        write_jsonl(map(finding_as_json, findings), sys.stdout)
    elif arguments.format == "csv":
        rows = (finding_as_row(arguments.type, row, has_fields) for row in findings)
        write_csv(rows, sys.stdout, arguments.verbatim, list if has_fields else own_columns_last)
    elif arguments.format != "table":
        records = Rows(arguments.type, lambda: (as_record(row.data) for row in findings))
        _print_export(records, arguments.format)
    elif tables.print_findings(arguments.type, findings, has_fields):
        mention_cut(arguments)
    else:
        return False
    return True


def _print_export(rows: Rows, format_name: str) -> None:
    with tempfile.TemporaryFile() as file:
        for warning in rows.export(format_name, file):
            say(warning)
        file.seek(0)
        sys.stdout.writelines(line.decode() for line in file)


def print_why(fish: Fish, explanation: Explanation, arguments: Namespace) -> None:
    if arguments.format == "json":
        print(as_json(vars(explanation), indent=2))
    elif arguments.format == "dot":
        sys.stdout.write(explanations.as_dot(explanation))
    else:
        sys.stdout.write(explanations.as_tree(explanation, arguments.all))


def _with_count(row: FailureRow) -> FailureRow:
    if row["kind"] != "invalid":
        return row
    return {**row, "error": f"{row['count']:,} × not a valid {row['type']}: {row['error']}"}


def print_failures(fish: Fish, rows: Iterable[FailureRow], arguments: Namespace) -> None:
    if arguments.format == "table":
        rows = map(_with_count, rows)
    state = fish.completeness()
    write_rows(rows, arguments, no_failures(state), ("rule", "input", "error"))
    for reason in state.reasons:
        if reason.kind not in ("failed", "suspect"):  # The rows tell of those.
            say(f"Incomplete: {reason}.")


def print_changes(fish: Fish, found: Iterable[Change], arguments: Namespace) -> None:
    with telling_if_incomplete(fish.completeness(arguments.type)):
        _print_changes(fish, found, arguments)


def _print_changes(fish: Fish, found: Iterable[Change], arguments: Namespace) -> None:
    if arguments.format == "atom":
        sys.stdout.write(as_atom(limited(found, arguments), fish.path))
    elif arguments.diff and arguments.format == "table":
        lines = [line for change in limited(found, arguments) for line in as_lines(change)]
        if lines:
            print("\n".join(lines))
        else:
            say("Nothing has changed.")
        mention_cut(arguments)
    else:
        shape = change_as_row if arguments.format == "table" else change_as_json
        write_rows(map(shape, found), arguments, "Nothing has changed.")


def _shortened(row: FieldChange) -> FieldChange:
    old, new = differing_parts(row["old"], row["new"])
    return {**row, "old": old, "new": new}


def print_history(fish: Fish, rows: list[FieldChange], arguments: Namespace) -> None:
    if arguments.format == "table":
        rows = [_shortened(row) for row in rows]
        arguments.limit = arguments.limit or "none"  # The latest change comes last.
    write_rows(rows, arguments, "It has not changed.")


def print_why_not(fish: Fish, rows: list[Obstacle], arguments: Namespace) -> None:
    write_rows(rows, arguments, f"Nothing is missing: it has its {arguments.type}.")
