"""The GET routes of the API."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import accumulate, islice

from ..core.completeness import Completeness
from ..core.errors import UsageError
from ..core.values import Json
from ..display.changes import change_as_json
from ..display.differences import word_differences
from ..fish import Fish
from .highlights import highlights
from .params import Params

_INDEXING_SECONDS = 0.05
SQL_SECONDS = 60
_SCREENING = "screen/ask"


def _page(rows: Iterable[Json], params: Params) -> Json:
    start, limit = params.number("start", 0), params.limit()
    taken = list(islice(rows, start, start + limit + 1))
    return {"rows": taken[:limit], "next": start + limit if len(taken) > limit else None}


def _completeness(fish: Fish, *types: str) -> Json:
    """Gives the part of an answer that says so. A view may ask for a type that the fish does not have yet."""
    known = [kind for kind in types if kind in fish.types()]
    if types and not known:
        return {"completeness": Completeness(complete=True, reasons=[], types=[])}
    return {"completeness": fish.completeness(known)}


def _overview(fish: Fish, _: Params) -> Json:
    counts, rules = fish.counts(subtypes=True), fish.rules()
    best = highlights(fish, fish.counts(), rules)
    return {"counts": counts, "rules": rules, "highlights": best} | _completeness(fish)


def _findings(fish: Fish, params: Params) -> Json:
    sort, search, start = (
        params.text("sort", "-interest"),
        params.text("search", ""),
        params.number("start", 0),
    )
    where = {params.text("field"): params.text("is")} if params.value("field") else None
    return _completeness(fish, params.text("type")) | fish.browse(
        params.text("type"), sort, search, start, params.limit(), _INDEXING_SECONDS, where, params.filters()
    )


def _sql(fish: Fish, params: Params) -> Json:
    state = fish.completeness(query=params.text("query"))
    page = _page(fish.sql(params.text("query"), timeout=SQL_SECONDS), params)
    return page | {"columns": list(next(iter(page["rows"]), ())), "completeness": state}


def _table(fish: Fish, params: Params) -> Json:
    start, limit = params.number("start", 0), params.limit()
    state = _completeness(fish, *params.texts("types"))
    rows = list(fish.table(params.text("seeds"), *params.texts("types"), start=start, limit=limit + 1))
    columns = list(rows[0]) if rows else []  # a browser would put those first that are named by numbers
    return state | {"columns": columns, "rows": rows[:limit], "next": start + limit if rows[limit:] else None}


def _why(fish: Fish, params: Params) -> Json:
    number = None if params.value("value") is not None else params.number("id")
    return vars(fish.why(params.value("value"), id=number, sources=params.limit()))


def _response(fish: Fish, params: Params) -> Json:
    response = fish.response(params.number("id"))
    names = ("id", "method", "url", "status", "headers", "fetched", "checked")
    return {name: getattr(response, name) for name in names} | {"body": response.stored_body}


def _changes(fish: Fish, params: Params) -> Json:
    kind = params.text("type", "") or None
    state = _completeness(fish, kind) if kind else _completeness(fish)
    found = fish.changes(kind, params.text("since", "") or None)
    page = state | _page(map(change_as_json, found), params)
    for row in page["rows"]:
        # A page's text is shown by its lines.
        before = {
            name: old
            for name, old in row.get("before", {}).items()
            if not (name == "text" and "lines" in row)
        }
        if before:
            row["differences"] = {
                name: word_differences(old, row["data"].get(name)) for name, old in before.items()
            }
    return page


def _screening(fish: Fish, params: Params) -> Json:
    answers = fish.answers_to(_SCREENING)
    is_loaded = any(rule["rule"] == _SCREENING and rule["state"] == "active" for rule in fish.stats())
    waiting = (row for row in fish.questions() if _SCREENING in row["sources"]) if is_loaded else ()
    return {
        "loaded": is_loaded,
        "queue": list(islice(waiting, params.limit())),
        "last": fish.question(next(reversed(answers))) if answers else None,
        "read": len(answers),
        "includes": [place for place, answer in enumerate(answers.values(), 1) if answer == "include"],
        "tally": next((row.data for row in fish.show("screening")), None),
        **_completeness(fish, "paper"),
    }


def _topics(fish: Fish, _: Params) -> Json:
    def records(kind: str) -> list[Json]:
        return [row.data for row in fish.show(kind, raw=True) if isinstance(row.data, dict)]

    pages = fish.tally("topic-page", "topic")
    below = Counter[str]()
    for topic, count in pages.items():
        below.update(dict.fromkeys(accumulate(str(topic).split("/"), "{}/{}".format), count))
    failures = (
        row
        for rule in fish.stats()
        if rule["rule"].startswith("topics/")
        for row in fish.failures(rule["rule"])
    )
    return {
        "topics": [
            node | {"pages": pages.get(node.get("topic"), 0), "total": below[str(node.get("topic"))]}
            for node in records("topic-node")
        ],
        "problems": list(islice(failures, 20)),
        "lighthouses": records("lighthouse"),
        "fingerprints": records("ferret-fingerprint"),
        "filters": records("filter"),
        **_completeness(fish, "topic-page"),
    }


def _spec(fish: Fish, params: Params) -> Json:
    name = params.text("name")
    for spec in fish.specs():
        if spec["name"] == name:
            text = fish.draft(name).text if _is_editable(spec) else spec["source"]
            return spec | {"source": text, "loaded": text == spec["source"]}
    raise UsageError(f"this fish has no spec '{name}'")


def _is_editable(spec: Json) -> bool:
    return bool(spec["language"] == "yaml" and spec["name"].startswith((".", "/")))


VIEWS: dict[str, Callable[[Fish, Params], Json]] = {
    "status": lambda fish, _: fish.status(),
    "overview": _overview,
    "counts": lambda fish, _: fish.counts(subtypes=True),
    "types": lambda fish, _: fish.types(),
    "completeness": lambda fish, params: fish.completeness(params.text("type", "")),
    "seeded": lambda fish, _: fish.seeded(),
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
    "troubles": lambda fish, _: fish.troubles(),
    "history": lambda fish, params: fish.history(id=params.number("id")),
    "why-not": lambda fish, params: fish.why_not(
        params.text("type"), params.text("seeds"), row=params.number("row")
    ),
    "notifications": lambda fish, params: _page(fish.notifications(), params),
    "screening": _screening,
}
# These may take long, so each gets a thread and a connection of its own.
QUERIES: dict[str, Callable[[Fish, Params], Json]] = {
    "sql": _sql,
    "table": _table,
    "records": lambda fish, params: list(fish.records(params.text("type"), summary=True)),
}
