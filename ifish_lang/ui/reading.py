"""The GET routes of the API."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import islice

from ..core.errors import UsageError
from ..core.values import Json
from ..display.changes import change_as_json
from ..fish import Fish
from .highlights import highlights
from .params import MAX_ROWS, Params

_INDEXING_SECONDS = 0.05


def _page(rows: Iterable[Json], params: Params) -> Json:
    start, limit = params.number("start", 0), params.limit()
    taken = list(islice(rows, start, start + limit + 1))
    return {"rows": taken[:limit], "next": start + limit if len(taken) > limit else None}


def _overview(fish: Fish, _: Params) -> Json:
    counts, rules = fish.counts(), fish.rules()
    return {"counts": counts, "rules": rules, "highlights": highlights(fish, counts, rules)}


def _findings(fish: Fish, params: Params) -> Json:
    sort, search, start = (
        params.text("sort", "-interest"),
        params.text("search", ""),
        params.number("start", 0),
    )
    where = {params.text("field"): params.text("is")} if params.value("field") else None
    return fish.browse(params.text("type"), sort, search, start, params.limit(), _INDEXING_SECONDS, where)


def _why(fish: Fish, params: Params) -> Json:
    number = None if params.value("value") is not None else params.number("id")
    return vars(fish.why(params.value("value"), id=number, sources=params.limit()))


def _response(fish: Fish, params: Params) -> Json:
    response = fish.response(params.number("id"))
    names = ("id", "method", "url", "status", "headers", "fetched", "checked")
    return {name: getattr(response, name) for name in names} | {"body": response.stored_body}


def _changes(fish: Fish, params: Params) -> Json:
    found = fish.changes(params.text("type", "") or None, params.text("since", "") or None)
    return _page(map(change_as_json, found), params)


def _topics(fish: Fish, _: Params) -> Json:
    def records(kind: str) -> list[Json]:
        return [row.data for row in islice(fish.show(kind, raw=True), MAX_ROWS) if isinstance(row.data, dict)]

    pages = fish.tally("topic-page", "topic")
    return {
        "topics": [node | {"pages": pages.get(node.get("topic"), 0)} for node in records("topic-node")],
        "lighthouses": records("lighthouse"),
        "fingerprints": records("ferret-fingerprint"),
        "filters": records("filter"),
    }


def _spec(fish: Fish, params: Params) -> Json:
    name = params.text("name")
    for spec in fish.specs():
        if spec["name"] == name:
            return spec | ({"source": fish.draft(name).text} if _is_editable(spec) else {})
    raise UsageError(f"this fish has no spec '{name}'")


def _is_editable(spec: Json) -> bool:
    return bool(spec["language"] == "yaml" and spec["name"].startswith((".", "/")))


VIEWS: dict[str, Callable[[Fish, Params], Json]] = {
    "status": lambda fish, _: fish.status(),
    "overview": _overview,
    "counts": lambda fish, _: fish.counts(),
    "findings": _findings,
    "why": _why,
    "response": _response,
    "questions": lambda fish, params: _page(fish.questions(params.value("all") == "true"), params),
    "changes": _changes,
    "rules": lambda fish, _: fish.rules(),
    "failures": lambda fish, params: _page(fish.failures(params.value("rule")), params),
    "specs": lambda fish, _: [
        {"name": spec["name"], "language": spec["language"], "editable": _is_editable(spec)}
        for spec in fish.specs()
    ],
    "spec": _spec,
    "topics": _topics,
}
