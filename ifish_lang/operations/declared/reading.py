"""Declares the operations that give a fish's results."""

from __future__ import annotations

from ..model import (
    FORMAT,
    LIMIT,
    OUTPUT,
    PAGE_LIMIT,
    START,
    VERBATIM,
    Command,
    Front,
    Kind,
    Operation,
    Parameter,
    Route,
    argument,
    flag,
)
from .groups import Group
from .shared import SHEET_OPTIONS, formats


def show_formats() -> list[str]:
    from ...results.formats import export_formats

    texts = [name for name, format in export_formats("rows", "records").items() if not format.is_binary]
    return list(dict.fromkeys((*FORMAT.allowed, *texts)))


def _export_formats() -> list[str]:
    from ...results.formats import export_formats

    return [*export_formats(), "prov-json"]


def _route(name: str, description: str, function: str, *parameters: Parameter) -> Operation:
    return Operation(name, description, function, parameters, route=Route(), group=Group.READING)


_CHOICE_OF_ROWS = (
    Parameter("sort", "the order of the rows (-interest)"),
    Parameter("search", "words that the rows must have", default=""),
    Parameter("filters", "conditions that the rows must pass", Kind.LIST),
)
_LIST = (
    argument("type", "the type of the seeds", placeholder="SEEDTYPE", route_name="seeds"),
    argument("types", "the types to put beside them", many=True, placeholder="TYPE"),
)
_CHANGES = (
    argument("type", "only this type", required=False),
    Parameter("since", "7d, 2026-12-24T18:00, or refresh for the latest (the last run)", placeholder="TIME"),
    Parameter("until", "the end of that time, written in the same way (now)", placeholder="TIME"),
)
_DOWNLOAD = (
    Parameter("format", "the kind of file", required=True),
    Parameter("type", "the type of the rows"),
    *_CHOICE_OF_ROWS,
    Parameter("fields", "only these fields", many=True),
    Parameter("without", "all fields but these", many=True),
    Parameter("query", "write the answer to this query"),
    Parameter("seeds", "write the table of these seeds"),
    Parameter("types", "the types to put beside the seeds", many=True),
)

OPERATIONS = (
    Operation(
        "show",
        "List live chunks, most interesting first; or count them by type.",
        "ifish_lang.fish:Fish.show",
        (
            argument("type", "without one, the count of each type", required=False),
            flag("raw", "do not merge records that share a key"),
            flag("text", "add the text and language of each page"),
            Parameter("where", 'only the rows that pass, as in "item.year >= 2020"', placeholder="TEST"),
            Parameter(
                "sort",
                "by these fields; --sort=-year puts the highest first",
                placeholder="FIELDS",
                pattern="^-[^-]",
            ),
            Parameter("fields", "only these, as in doi,title"),
            Parameter("search", "only the rows that have these words", placeholder="WORDS"),
        ),
        Command(
            options=(FORMAT._replace(choices=show_formats), LIMIT, VERBATIM),
            handler="ifish_lang.cli.reading:show",
        ),
        group=Group.READING,
    ),
    _route(
        "findings",
        "Give one page of the rows of a type, in any order.",
        "ifish_lang.operations.reading:findings",
        argument("type", "the type of the rows"),
        *_CHOICE_OF_ROWS,
        Parameter("field", "only the rows in which this field has the text of `is`"),
        Parameter("text", "the text of that field", default="", route_name="is"),
        START,
        PAGE_LIMIT,
    ),
    _route(
        "overview",
        "Give the counts, the rules and a few of the best rows.",
        "ifish_lang.operations.overview:overview",
    ),
    _route("counts", "Count each type, with its subtypes.", "ifish_lang.operations.reading:counts"),
    _route("types", "Give each type's parent and key.", "ifish_lang.fish:Fish.types"),
    _route("seeded", "List the types that have seeds.", "ifish_lang.fish:Fish.seeded"),
    Operation(
        "table",
        "Give your list of seeds back, with the findings beside each.",
        "ifish_lang.operations.lists:table",
        (*_LIST, *(parameter._replace(only=Front.ROUTE) for parameter in _CHOICE_OF_ROWS)),
        Command(options=SHEET_OPTIONS, printer="ifish_lang.cli.sheets:print_table"),
        Route(paged=True, alone=True, answer="ifish_lang.operations.lists:page_of_table"),
        group=Group.READING,
    ),
    _route(
        "table-summary",
        "Count the rows of your list by their status.",
        "ifish_lang.operations.lists:table_summary",
        *_LIST,
    )._replace(route=Route(alone=True)),
    _route(
        "change-totals",
        "Count what is new, changed or gone.",
        "ifish_lang.operations.changes:change_totals",
        *_CHANGES,
    )._replace(route=Route(alone=True)),
    _route("refreshes", "List the latest refreshes.", "ifish_lang.operations.changes:refreshes"),
    Operation(
        "changes",
        "List what is new, changed or gone.",
        "ifish_lang.fish:Fish.changes",
        _CHANGES,
        Command(
            options=(
                flag("diff", "show the lines, or the whole values, that differ"),
                formats("table", "jsonl", "csv", "atom"),
                LIMIT,
                VERBATIM,
            ),
            printer="ifish_lang.cli.reading:print_changes",
        ),
        Route(paged=True, answer="ifish_lang.operations.changes:page_of_changes"),
        group=Group.READING,
    ),
    Operation(
        "export",
        "Write tables for Excel, SQLite or Parquet; a FOLDER/ of Markdown; or citations, the responses, or the graph.",
        parameters=[parameter._replace(only=Front.ROUTE) for parameter in _DOWNLOAD],
        command=Command(
            options=(
                argument("words", OUTPUT.description, required=False, many=True, placeholder="FILE"),
                OUTPUT._replace(description="the same (standard output by default)"),
                Parameter("format", "the kind of file", choices=_export_formats),
                Parameter("type", "only this type's table", many=True),
                VERBATIM,
            ),
            handler="ifish_lang.cli.sheets:export",
        ),
        route=Route(handler="ifish_lang.ui.server:Server.export"),
        group=Group.READING,
    ),
)
