"""The commands that only read a fish."""

from __future__ import annotations

import sys
import tempfile
from argparse import Namespace

from ..core.columns import as_record
from ..core.errors import UsageError, unknown_type
from ..display import explanations, tables
from ..display.changes import as_atom, as_lines, change_as_json, change_as_row, differing_parts
from ..display.progress import no_failures, say
from ..display.text import as_json
from ..fish import Fish
from ..results.formats import export_formats
from ..results.rows import Rows
from ..results.text_files import finding_as_json, finding_as_row, own_columns_last, write_csv, write_jsonl
from ..store.queries.findings import repeated
from .common import limited, mention_cut, open_fish, telling_if_incomplete, write_rows


def show(arguments: Namespace) -> None:
    with open_fish(arguments) as fish:
        if arguments.type is None:
            if arguments.where or arguments.sort or arguments.fields:
                raise UsageError("--where, --sort and --fields are for the rows of a TYPE; name one")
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
    view = {name: getattr(arguments, name) for name in ("where", "sort", "fields")}
    found = fish.show(arguments.type, arguments.raw, arguments.text, **view)
    # A line of JSON has a `count`, where the other formats of rows repeat the row.
    is_repeated = arguments.format in export_formats("rows") and arguments.format != "jsonl"
    findings = limited(repeated(found) if is_repeated else found, arguments)
    if arguments.format == "jsonl":
        write_jsonl(map(finding_as_json, findings), sys.stdout)
    elif arguments.format == "csv":
        rows = (finding_as_row(arguments.type, row, bool(arguments.fields)) for row in findings)
        write_csv(rows, sys.stdout, arguments.verbatim, list if arguments.fields else own_columns_last)
    elif arguments.format != "table":
        records = Rows(arguments.type, lambda: (as_record(row.data) for row in findings))
        _print_export(records, arguments.format)
    elif tables.print_findings(arguments.type, findings, bool(arguments.fields)):
        mention_cut(arguments)
    elif arguments.limit != "0":
        say(f"{fish.path} has no {arguments.type}{' that passes --where' if arguments.where else ''}.")


def _print_export(rows: Rows, format_name: str) -> None:
    with tempfile.TemporaryFile() as file:
        for warning in rows.export(format_name, file):
            say(warning)
        file.seek(0)
        sys.stdout.writelines(line.decode() for line in file)


def require_value_or_id(arguments: Namespace) -> None:
    if (arguments.value is None) == (arguments.id is None):
        raise UsageError("give either a VALUE or --id N")


def why(arguments: Namespace) -> None:
    require_value_or_id(arguments)
    with open_fish(arguments) as fish:
        explanation = fish.why(arguments.value, id=arguments.id, all=arguments.all)
    if arguments.format == "json":
        print(as_json(vars(explanation), indent=2))
    elif arguments.format == "dot":
        sys.stdout.write(explanations.as_dot(explanation))
    else:
        sys.stdout.write(explanations.as_tree(explanation, arguments.all))


def failures(arguments: Namespace) -> None:
    with open_fish(arguments) as fish:
        rows = fish.failures()
        if arguments.format == "table":
            rows = (
                row | {"error": f"{row['count']:,} × not a valid {row['type']}: {row['error']}"}
                if row["kind"] == "invalid"
                else row
                for row in rows
            )
        state = fish.completeness()
        write_rows(rows, arguments, no_failures(state), ("rule", "input", "error"))
        for reason in state.reasons:
            if reason.kind not in ("failed", "suspect"):  # The rows tell of those.
                say(f"Incomplete: {reason}.")


def changes(arguments: Namespace) -> None:
    with open_fish(arguments) as fish:
        if arguments.type and arguments.type not in fish.types():
            raise UsageError(unknown_type(arguments.type, fish.types()))
        with telling_if_incomplete(fish.completeness(arguments.type)):
            _show_changes(fish, arguments)


def _show_changes(fish: Fish, arguments: Namespace) -> None:
    found = fish.changes(arguments.type, arguments.since)
    if arguments.format == "atom":
        sys.stdout.write(as_atom(limited(found, arguments), fish.path))
    elif arguments.diff and arguments.format == "table":
        lines = [line for change in limited(found, arguments) for line in as_lines(change)]
        (print if lines else say)("\n".join(lines) or "Nothing has changed.")
        mention_cut(arguments)
    else:
        shape = change_as_row if arguments.format == "table" else change_as_json
        write_rows(map(shape, found), arguments, "Nothing has changed.")


def stats(arguments: Namespace) -> None:
    with open_fish(arguments) as fish:
        write_rows(fish.stats(), arguments, f"{fish.path} has no rules.")


def history(arguments: Namespace) -> None:
    require_value_or_id(arguments)
    with open_fish(arguments) as fish:
        rows = fish.history(arguments.value, id=arguments.id)
    if arguments.format == "table":
        rows = [
            row | dict(zip(("old", "new"), differing_parts(row["old"], row["new"]), strict=True))
            for row in rows
        ]
        arguments.limit = arguments.limit or "none"  # the latest change comes last
    write_rows(rows, arguments, "It has not changed.")


def why_not(arguments: Namespace) -> None:
    if arguments.row is None:
        require_value_or_id(arguments)
    with open_fish(arguments) as fish:
        rows = fish.why_not(arguments.type, arguments.value, id=arguments.id, row=arguments.row)
    write_rows(rows, arguments, f"Nothing is missing: it has its {arguments.type}.")
