"""Names a taught service and its columns. The service is named after its request, so that two can share a fish."""

from __future__ import annotations

import re
from collections.abc import Mapping
from urllib.parse import unquote, urlsplit

from ...core.values import Json
from ..sources.draft import ServiceDraft

_TEMPLATE = re.compile(r"\{\{.*?\}\}")
_LONGEST_PATH = 80


class ColumnNames:
    """Holds the user's names for the columns that inference has named. A column whose name is None is dropped."""

    def __init__(self, names: Mapping[str, str | None] | None = None) -> None:
        self._names = names or {}

    def keeps(self, column: str) -> bool:
        return self._names.get(column, column) is not None

    def of(self, column: str) -> str:
        return self._names.get(column) or column

    def applied(self, by_column: Mapping[str, Json]) -> dict[str, Json]:
        return {self.of(column): value for column, value in by_column.items() if self.keeps(column)}


def list_name(draft: ServiceDraft) -> str:
    """Returns the host and what is constant in the rest of the URL, as in `shop.example/kettles`."""
    request = draft.keys["request"]
    parts = request if isinstance(request, dict) else {"url": request}
    host = urlsplit(draft.replies[0].url).netloc.rpartition("@")[2].removeprefix("www.")
    written = urlsplit(_TEMPLATE.sub("{}", parts["url"]))
    query = [
        *written.query.split("&"),
        *(f"{name}={value}" for name, value in parts.get("query", {}).items()),
    ]
    constant = "/".join([written.path.replace("{}", ""), *(pair for pair in query if "{" not in pair)])
    segments = (re.sub(r"[^\w.]+", "-", unquote(segment)).strip("-") for segment in constant.split("/"))
    path = "/".join(filter(None, segments))[:_LONGEST_PATH]
    return f"{host}/{path}".rstrip("/")


def service_name(draft: ServiceDraft, gives: str, gives_records: bool) -> str:
    """Returns a name that says where the service asks, and which type it gives."""
    if gives_records:
        return f"{list_name(draft)}/{gives}"
    site = re.sub(r"^www\.|^[\d.:]+$", "", urlsplit(draft.replies[0].url).hostname or "")
    return f"{site}/{gives}" if site else f"find-{gives}"
