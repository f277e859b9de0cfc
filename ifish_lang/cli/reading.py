"""The commands that only read a fish."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from pathlib import Path

from ..core.errors import UsageError, did_you_mean
from ..display import explanations, tables
from ..display.changes import as_atom, change_as_json, change_as_row
from ..display.progress import say
from ..display.text import as_json
from ..fish import Fish
from .common import limited, mention_cut, open_fish, write_rows

_EXPORTS = {
    "warc": "warc",
    "warc.gz": "warc.gz",
    "graphml": "graphml",
    "prov": "prov",
    "prov-json": "prov",
    "json": "prov",
}


def _unknown_type(fish: Fish, name: str) -> str | None:
    """What to say of a type that this fish has never heard of."""
    if name in (known := fish.types()):
        return None
    hint = did_you_mean(name, known) or f"it has: {', '.join(known) or 'none yet'}"
    return f"this fish has no type '{name}'; {hint}"


def show(arguments: Namespace) -> None:
    with open_fish(arguments) as fish:
        if arguments.type is None:
            counts = [{"type": name, "count": count} for name, count in fish.counts(arguments.raw).items()]
            write_rows(counts, arguments, f"{fish.path} knows nothing yet.")
            return
        if hint := _unknown_type(fish, arguments.type):
            say(hint)
            return
        findings = limited(fish.show(arguments.type, arguments.raw, arguments.text), arguments)
        if arguments.format == "jsonl":
            tables.write_jsonl(map(tables.finding_as_json, findings), sys.stdout)
        elif arguments.format == "bibtex":
            from ..display.bibtex import write_bibtex

            write_bibtex(findings, sys.stdout)
        elif arguments.format == "csv":
            tables.write_csv((tables.finding_as_row(arguments.type, row) for row in findings), sys.stdout)
        elif rows := list(findings):
            tables.print_findings(arguments.type, rows)
            mention_cut(arguments)
        elif arguments.limit != "0":
            say(f"{fish.path} has no {arguments.type}.")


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
        write_rows(rows, arguments, "Nothing has failed.", ("rule", "input", "error"))


def changes(arguments: Namespace) -> None:
    with open_fish(arguments) as fish:
        if arguments.type and (hint := _unknown_type(fish, arguments.type)):
            raise UsageError(hint)
        found = fish.changes(arguments.type, arguments.since)
        if arguments.format == "atom":
            sys.stdout.write(as_atom(limited(found, arguments), fish.path))
        else:
            shape = change_as_row if arguments.format == "table" else change_as_json
            write_rows(map(shape, found), arguments, "Nothing has changed.")


def stats(arguments: Namespace) -> None:
    with open_fish(arguments) as fish:
        write_rows(fish.stats(), arguments, f"{fish.path} has no rules.")


def export(arguments: Namespace) -> None:
    words = [word for word in (*arguments.words, arguments.output) if word and word != "-"]
    named = arguments.format or next((word.lower() for word in words if word.lower() in _EXPORTS), None)
    file = next((word for word in words if word.lower() not in _EXPORTS), None)
    by_ending = next(
        (kind for ending, kind in _EXPORTS.items() if (file or "").lower().endswith(f".{ending}")), None
    )
    chosen = _EXPORTS[named] if named and (named, by_ending) != ("warc", "warc.gz") else by_ending
    if chosen is None:
        raise UsageError("say what to export: --format warc, graphml or prov, or a FILE with such an ending")
    with open_fish(arguments) as fish:
        if file is None:
            if chosen.startswith("warc") and sys.stdout.isatty():
                raise UsageError("a WARC is not for a terminal; name a FILE")
            fish.export(chosen, sys.stdout.buffer)
        elif isinstance(fish.path, os.PathLike) and Path(file).exists() and Path(file).samefile(fish.path):
            raise UsageError(f"{file} is the fish itself; name another file")
        else:
            with Path(file).open("wb") as stream:
                fish.export(chosen, stream)
            say(f"Wrote {file}.")
