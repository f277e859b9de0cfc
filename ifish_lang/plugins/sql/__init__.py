"""Answers SQL over a fish's rows, with DuckDB."""

from ...plugin import (
    SHEET_OPTIONS,
    Command,
    ExportFormat,
    Group,
    Operation,
    Route,
    Tool,
    argument,
    by_name,
    hookimpl,
)


@hookimpl
def export_formats() -> dict[str, ExportFormat]:
    return {"parquet": ExportFormat(f"{__name__}.parquet:write", takes="tables", is_binary=True)}


@hookimpl
def views() -> dict[str, str]:
    return {"sql": f"{__name__}.web_page:SQL"}


@hookimpl
def operations() -> dict[str, Operation]:
    return by_name(
        Operation(
            "sql",
            "Ask in SQL, over one table for each type.",
            f"{__name__}.handlers:sql",
            [argument("query", 'as in "select venue, count(*) from paper group by 1"')],
            Command(options=SHEET_OPTIONS, printer=f"{__name__}.handlers:print_rows"),
            Route(paged=True, alone=True, answer=f"{__name__}.handlers:page_of_rows"),
            group=Group.READING,
            tool=Tool(
                description="Ask in DuckDB's SQL about what is stored. Each type is a table, with a column for "
                "each field, or else `value`. `sources` has the rules of those types, with one URL of each.",
                paged=True,
                answer=f"{__name__}.handlers:page_with_sources",
            ),
        ),
        Operation(
            "sql-tables",
            "List the tables that SQL can read.",
            f"{__name__}.handlers:tables",
            route=Route(),
            group=Group.READING,
        ),
        Operation(
            "types-read",
            "List the types that a query reads.",
            f"{__name__}.handlers:types_read",
            [argument("query", "a query in SQL")],
        ),
        Operation(
            "frame",
            "Give the rows of a type as a DataFrame.",
            f"{__name__}.handlers:frame",
            [argument("type", "the type of the rows")],
        ),
    )
