"""The commands and their flags. It imports nothing heavy, so that help comes at once."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from typing import Any, NoReturn

from ..core.errors import did_you_mean
from ..results.formats import export_formats
from ..store.db.urls import is_fish_url, without_passwords
from ..version import VERSION

LIMIT_FLAGS = (
    (
        "max-requests",
        "N",
        "all requests of this run (by default only a crawl's new inputs are limited, to 1000; none lifts it)",
    ),
    ("max-depth", "N", "services run on facts up to this depth (10; none lifts it)"),
    ("max-steps", "N", "local derivations in a row (100; none lifts it)"),
    ("for", "TIME", "stop after this long, as in 10m"),
    ("concurrency", "N", "requests at one time (32)"),
    ("per-host", "N", "requests to one host at one time (4)"),
    ("rate", "RATE", "requests to each host (5/s, and none on loopback; none lifts it)"),
    ("timeout", "TIME", "the deadline of a whole request (30s)"),
    ("max-size", "SIZE", "the most bytes of a decoded reply (32MB)"),
)
ROW_FORMATS = ("table", "jsonl", "csv")


class Command(argparse.ArgumentParser):
    words: Sequence[str] = ()

    def error(self, message: str) -> NoReturn:
        message = without_passwords(message, self.words)
        self.exit(2, f"{self.prog}: {message}\nSee `{self.prog} --help`.\n")

    def flag(self, name: str, help: str) -> None:
        self.add_argument(name, action="store_true", help=help)

    def repeated(self, name: str, metavar: str, help: str) -> None:
        self.add_argument(name, action="append", default=[], metavar=metavar, help=help)

    def specs(self, count: str | int = "+") -> None:
        self.add_argument("specs", nargs=count, metavar="SPEC", help="a .yaml or .hy file, or a bundled name")
        self.repeated("--var", "NAME=VALUE", "set a var")

    def formats(self, *choices: str) -> None:
        self.add_argument(
            "--format", choices=choices, default=choices[0], type=str.lower, help=f"({choices[0]})"
        )

    def rows(self, *more_formats: str) -> None:
        self.formats(*dict.fromkeys((*ROW_FORMATS, *more_formats)))
        self.add_argument(
            "--limit", metavar="N", help="at most so many rows (50 in a table, else all; none lifts it)"
        )
        self.verbatim()

    def verbatim(self) -> None:
        self.flag("--verbatim", "in CSV, put no apostrophe before a text that looks like a formula")

    def output(self) -> None:
        self.add_argument(
            "--output", "-o", metavar="FILE", help="where to write; its ending can name the format"
        )

    def value_or_id(self) -> None:
        self.add_argument("value", nargs="?", metavar="VALUE", help="a chunk's data, or a value in a record")
        self.add_argument("--id", type=int, metavar="N", help="the chunk's id, as `show` gives it")


def commands() -> dict[str, Command]:
    table: dict[str, Command] = {}

    def command(name: str, handler: str, description: str, on_fish: bool = True) -> Command:
        parser = table[name] = Command(f"ifish {name}", description=description, allow_abbrev=False)
        parser.set_defaults(handler=handler)
        if on_fish:
            parser.add_argument(
                "--fish", metavar="PATH", help="a file or postgresql:// URL (the only *.fish here)"
            )
        return parser

    command("demo", "demo.demo", "See it work, on two made-up phone directories.", on_fish=False).flag(
        "--serve", "only serve the directories, for the tutorial"
    )
    table["demo"].add_argument(
        "--port", type=int, default=8642, metavar="N", help="with --serve, the port (8642)"
    )

    run = command("run", "running.run", "Load specs, then work until nothing is left or a budget is spent.")
    run.specs("*")
    run.repeated("--seed", "TYPE=VALUE", "a value to start from")
    run.repeated(
        "--seeds", "TYPE=FILE", "values from a text, CSV, Excel or JSON file; FILE:COLUMN names the column"
    )
    run.add_argument("--encoding", metavar="NAME", help="of the text files of --seeds, as in cp1252 (UTF-8)")
    run.flag("--prune", "remove the seeds that their files no longer have")
    for name, metavar, text in LIMIT_FLAGS:
        run.add_argument(f"--{name}", metavar=metavar, dest=name, help=text)
    run.repeated("--allow-host", "HOST[:PORT]", "let every rule reach this private or link-local host")
    run.repeated("--unpin", "SECRET", "let a secret go to another origin than it first went to")
    run.flag("--offline", "work from stored responses alone")
    run.flag("--refresh", "ask the servers again for everything")
    run.flag("--full", "with --refresh, services that use last_run read everything")
    run.flag("--retry-failed", "try again what has failed")
    run.flag("--accept", "believe the replies that are suspect")
    run.flag("--strict", "exit with 3 if anything failed, or while any type is incomplete")
    run.flag("--stay", "keep running when nothing is left, and reload specs when they are saved")
    run.add_argument(
        "--ray",
        nargs="?",
        default=False,
        type=lambda word: word or True,
        metavar="ADDRESS",
        help="work on Ray: in a local instance, or in the cluster at HOST:PORT",
    )
    run.add_argument("--workers", type=int, metavar="N", help="with --ray, how many (one for each CPU)")

    run.flag("--serve", "also serve the fish's web page, and stay")
    for parser in (run, command("serve", "serving.serve", "Serve a web page on a running or resting fish.")):
        parser.add_argument("--port", type=int, metavar="N", help="the page's port (any free one)")

    command("load", "steering.load", "Load or update specs, in a running or resting fish.").specs("*")
    unload = command("unload", "steering.unload", "Remove a spec or a rule.")
    unload.add_argument(
        "names", nargs="+", metavar="NAME", help="a spec's file or bundled name, or a rule's name"
    )
    unload.flag("--retract", "also retire what it found")
    for parser in (
        command("add", "steering.add", "Add seeds."),
        command("remove", "steering.remove", "Take back seeds, and what only they led to."),
    ):
        parser.add_argument("type", metavar="TYPE")
        parser.add_argument("values", nargs="+", metavar="VALUE")
    retry = command(
        "retry", "running.retry", "Ask again for what has failed or was skipped for a 404, and end rests."
    )
    retry.add_argument("rule", nargs="?", metavar="RULE", help="only this rule's failures")
    command("stop", "steering.stop", "End the run of a fish.")
    command("repl", "repl.repl", "A Hy prompt, with the fish working in the background.").specs("*")

    show = command("show", "reading.show", "List live chunks, most interesting first; or count them by type.")
    show.add_argument("type", nargs="?", metavar="TYPE", help="without one, the count of each type")
    show.rows(*(name for name, format in export_formats("rows", "records").items() if not format.is_binary))
    show.flag("--raw", "do not merge records that share a key")

    show.flag("--text", "add the text and language of each page")
    show.add_argument("--where", metavar="TEST", help='only the rows that pass, as in "item.year >= 2020"')
    show.add_argument("--sort", metavar="FIELDS", help="by these fields; --sort=-year puts the highest first")
    show.add_argument("--fields", metavar="FIELDS", help="only these, as in doi,title")

    sql = command("sql", "sheets.sql", "Ask in SQL, over one table for each type.")
    sql.add_argument("query", metavar="QUERY", help='as in "select venue, count(*) from paper group by 1"')
    enriched = command(
        "table", "sheets.table", "Give your list of seeds back, with the findings beside each."
    )
    enriched.add_argument("type", metavar="SEEDTYPE", help="the type of the seeds")
    enriched.add_argument("types", nargs="+", metavar="TYPE", help="the types to put beside them")
    records = command(
        "records", "sheets.records", "Say of each record read whether it was kept, and if not, why."
    )
    records.add_argument("type", metavar="TYPE", help="the type of the records")
    records.flag("--summary", "count them for each file")
    for parser in (sql, enriched, records):
        parser.rows(*export_formats("rows", "tables"))
        parser.output()
        parser.set_defaults(format=None)
    history = command("history", "reading.history", "List how the fields of an entity have changed.")
    history.value_or_id()
    history.rows()
    why_not = command("why-not", "reading.why_not", "Say why a value has led to no fact of a type.")
    why_not.add_argument("type", metavar="TYPE", help="the type that is missing")
    why_not.value_or_id()
    why_not.add_argument(
        "--row", type=int, metavar="N", help="the row of `table`'s sheet; the header is row 1"
    )
    why_not.rows()

    why = command("why", "reading.why", "Show how the fish knows something, back to the seeds.")
    why.value_or_id()
    why.formats("tree", "json", "dot")
    why.flag("--all", "every derivation, however many")

    command("failures", "reading.failures", "List what failed, and why.").rows()

    changes = command("changes", "reading.changes", "List what is new, changed or gone.")
    changes.add_argument("type", nargs="?", metavar="TYPE", help="only this type")
    changes.add_argument(
        "--since", metavar="TIME", help="7d, 2026-12-24T18:00, or refresh for the latest (the last run)"
    )
    changes.rows("atom")
    changes.flag("--diff", "show the lines, or the whole values, that differ")
    notify = command("notify", "steering.notify", "List the messages that were sent or wait.")
    notify.rows()
    notify.flag("--test", "send a trial message for each entry of `notify`")
    command("stats", "reading.stats", "Show each rule's work and yield.").rows()

    questions = command(
        "questions", "questions.questions", "List the fish's questions; on a terminal, answer them."
    )
    questions.rows()
    questions.flag("--all", "the answered ones too")
    questions.flag("--answered", "only the answered ones, in the order of their answers")
    questions.set_defaults(format=None)
    answer = command("answer", "questions.answer", "Answer a question.")
    answer.add_argument("id", type=int, metavar="ID")
    answer.add_argument("value", metavar="VALUE", nargs="?")
    answer.flag("--undo", "take the answer back, so that the question is open again")
    for opinion, place in (("like", "first"), ("dislike", "last")):
        command(opinion, "steering.opinion", f"Put a fact, and the work under it, {place}.").value_or_id()
        table[opinion].set_defaults(opinion=opinion)
        table[opinion].flag("--undo", "take back a like or dislike")
    command("visit", "steering.opinion", "Record that you opened a page, or any other fact.").value_or_id()
    table["visit"].set_defaults(opinion="visit", undo=False)

    gc = command("gc", "steering.gc", "Delete retired data and old responses, after showing what that frees.")
    gc.add_argument("--older-than", default="0", metavar="TIME", help="spare what is younger, as in 30d")
    gc.flag("--yes", "delete without asking")

    copy = command("copy", "steering.copy", "Copy a whole fish, even while it runs.", on_fish=False)
    copy.add_argument("source", metavar="FROM", help="a file or postgresql:// URL")
    copy.add_argument("target", metavar="TO", help="another, which holds nothing yet")

    export = command(
        "export",
        "sheets.export",
        "Write tables for Excel, SQLite or Parquet; or citations, the responses, or the graph.",
    )
    export.add_argument(
        "words", nargs="*", metavar="FILE", help="where to write; its ending can name the format"
    )
    export.add_argument("--output", "-o", metavar="FILE", help="the same (standard output by default)")
    export.add_argument(
        "--format",
        choices=(*export_formats(), "prov-json"),
        type=str.lower,
    )
    export.repeated("--type", "TYPE", "only this type's table")
    export.verbatim()

    teach = command(
        "teach", "teaching.teach", "Write a spec from a URL and values that you see there.", on_fish=False
    )
    teach.add_argument("url", metavar="URL")
    teach.add_argument(
        "values", nargs="*", metavar="NAME=VALUE", help="give a name twice for all values like those"
    )
    teach.add_argument(
        "--rows", metavar="TYPE", help="the names are fields of a repeating record of this type"
    )
    teach.add_argument(
        "--input", metavar="TYPE=VALUE", help="this value in the URL becomes the service's input"
    )
    teach.flag("--render", "load the page in a browser")
    teach.add_argument(
        "--output", "-o", metavar="FILE", help="where to write, with an example (standard output)"
    )
    repair = command(
        "repair", "teaching.repair", "Mend the selectors of a service whose site was redesigned."
    )
    repair.add_argument("rule", nargs="?", metavar="RULE", help="only this service")
    repair.flag("--apply", "edit the spec's file, and load it")
    command("check", "authoring.check", "Check specs without running them.", on_fish=False).specs()
    table["check"].formats("text", "dot")
    trial = command(
        "try", "trying.try_rule", "Apply one rule to one value, and show every step.", on_fish=False
    )
    trial.specs(1)
    trial.add_argument("rule", metavar="RULE")
    trial.add_argument("value", nargs="?", metavar="VALUE", help="text, or JSON for a record")
    trial.flag("--record", "save it in the spec as an example")
    test = command("test", "trying.test", "Replay the examples of specs.", on_fish=False)
    test.specs()
    test.flag("--live", "ask the real services, and report drift")
    importer = command(
        "import-openapi",
        "importing.import_openapi",
        "Write a spec from an OpenAPI or Swagger document.",
        on_fish=False,
    )
    importer.add_argument("document", metavar="DOCUMENT", help="a file, a URL, or - for standard input")
    importer.add_argument(
        "operations", nargs="*", metavar="OPERATION", help="an operationId or a path (every GET)"
    )
    importer.add_argument("--base", metavar="URL", help="the base URL, in place of the document's")
    importer.add_argument("--output", "-o", metavar="FILE", help="where to write (standard output)")
    importer.flag("--list", "only list the operations")
    command("list", "authoring.list_bundled", "List the bundled specs.", on_fish=False)
    command("schema", "authoring.schema", "Print the JSON Schema of a spec, for editors.", on_fish=False)
    return table


def parse_arguments(words: list[str]) -> Any:
    table = commands()
    listing = "\n".join(f"  {name:15} {parser.description}" for name, parser in table.items())
    top = Command(
        "ifish",
        usage="ifish COMMAND [ARGUMENTS]",
        description=f"Chains web services by type, and remembers how it knows each fact.\n\ncommands:\n{listing}",
        epilog="Start with `ifish demo`. `ifish COMMAND --help` has each command's flags.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"ifish {VERSION}")
    name = words[0] if words and words[0] != "help" else "--help"
    for parser in (top, *table.values()):
        parser.words = words
    if name not in table:
        top.parse_known_args([name])
        top.error(f"there is no command '{name}'. {did_you_mean(name, table).capitalize()}".strip())
    parser, rest = table[name], words[1:]
    rest = re.sub("\0--sort\0(?=-[^-])", "\0--sort=", "\0".join(["", *rest])).split("\0")[1:]  # --sort -year
    # Only a word with a port can be the address of --ray. Any other is a spec.
    rest = [
        "--ray=" if word == "--ray" and not re.search(r":\d+/?$|^auto$", following) else word
        for word, following in zip(rest, [*rest[1:], ""], strict=False)
    ]
    # Intermixed parsing lets flags stand between values, but loses the meaning of `--`.
    arguments, unknown = (parser.parse_known_args if "--" in rest else parser.parse_known_intermixed_args)(
        rest
    )
    misplaced = [*unknown, *(str(getattr(arguments, key, None) or "") for key in ("type", "output"))]
    misplaced += [word for key in ("specs", "names", "words") for word in getattr(arguments, key, ())]
    if (not unknown or unknown[0][:1] != "-") and any(map(is_fish_url, misplaced)) and "fish" in arguments:
        parser.error("the URL of a fish goes after --fish")
    if unknown:
        hint = (
            did_you_mean(unknown[0].partition("=")[0], parser._option_string_actions)
            if unknown[0][:1] == "-"
            else ""
        )
        parser.error(f"unexpected '{unknown[0]}'; {hint or 'put quotes around a value with spaces'}")
    return arguments
