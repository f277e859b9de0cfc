"""Answers SQL over a fish's rows, with DuckDB."""

from ...plugin import ExportFormat, hookimpl


@hookimpl
def export_formats() -> dict[str, ExportFormat]:
    return {"parquet": ExportFormat(f"{__name__}.parquet:write", takes="tables", is_binary=True)}


@hookimpl
def views() -> dict[str, str]:
    return {"sql": f"{__name__}.web_page:SQL"}
