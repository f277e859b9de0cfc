"""Implements the tools with which an agent asks a fish. Each row has its sources, and each page its completeness."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NotRequired, cast

from ..core.completeness import Completeness
from ..core.errors import UsageError
from ..core.goals import ROOT_TYPE
from ..core.values import Json
from ..display.changes import change_as_json
from ..fish import Fish
from ..results.shapes import Obstacle
from ..results.text_files import finding_as_json
from .answers import Page, completeness_of, page_of
from .sources import sources_of_row

_LONGEST_IN_SEARCH = 500  # A search shows so many characters of a text.
_MOST_REASONS = 10
_LEFT_OUT = ("interest", "depth", "opinion")  # These mean nothing to an agent.


class AgentPage(Page[dict[str, Json]]):
    completeness: Completeness
    reasons: NotRequired[list[Obstacle]]  # If a `get` has no rows, they say why.


def _with_sources(
    fish: Fish, page: Page[dict[str, Json]], state: Completeness, inputs: Collection[int] = ()
) -> AgentPage:
    rows = [
        {name: value for name, value in row.items() if name not in _LEFT_OUT and value is not None}
        | {"sources": sources_of_row(fish, row["id"], row["types"], inputs)}
        for row in page["rows"]
    ]
    return {"rows": rows, "next": page["next"], "completeness": state}


def _public_types(fish: Fish) -> list[str]:
    return [name for name, about in fish.types().items() if not about["internal"]]


def types(fish: Fish, start: int, limit: int) -> AgentPage:
    planner = fish._planner()
    names = _public_types(fish)
    described = fish.types()
    counts = fish.counts(subtypes=True)
    rules = [rule for rule in fish.rules() if rule["state"] != "unloaded"]

    def row(name: str) -> dict[str, Json]:
        return {
            "type": name,
            "is": described[name]["is"],
            "key": described[name]["key"],
            "count": counts.get(name, 0),
            "from": [other for other in names if other != name and planner.leads(other, name)],
            "needs_no_value": planner.leads(ROOT_TYPE, name),
            "leads_to": [other for other in names if other != name and planner.leads(name, other)],
            "rules": [
                {"rule": rule["rule"], "input": rule["inputs"], "description": rule["description"]}
                for rule in rules
                if name in (rule["outputs"] or ())
            ],
        }

    page = page_of(names, start, limit)
    return {"rows": list(map(row, page["rows"])), "next": page["next"], "completeness": completeness_of(fish)}


def get(
    fish: Fish, type: str, given: Mapping[str, Json] | None, first: bool, start: int, limit: int
) -> AgentPage:
    given = given or {}
    if first and not given:
        raise UsageError('`first` needs `given`, a type and a value, as in {"name": "Jane Doe"}')
    if any(isinstance(value, list) for value in given.values()):
        raise UsageError("`given` has one value for each type, and no list; make one call for each value")
    answer = fish.ask(type, given, first=first, by_agent=True)
    rows = page_of(map(finding_as_json, answer.rows), start, limit)
    page = _with_sources(fish, rows, answer.completeness, answer.inputs)
    if not answer.rows:
        page["reasons"] = [cast(Obstacle, reason._asdict()) for reason in answer.reasons[:_MOST_REASONS]]
    return page


def search(fish: Fish, query: str, type: str | None, start: int, limit: int) -> AgentPage:
    if not query.strip():
        raise UsageError("`query` is empty; give the words to look for")
    state = fish.completeness(type)

    def matches() -> Iterator[dict[str, Json]]:
        seen = set()
        for kind in [type] if type else _public_types(fish):
            for row in fish.browse(kind, search=query, limit=start + limit + 1)["rows"]:
                if row["id"] not in seen:
                    seen.add(row["id"])
                    yield _abridged(cast(dict[str, Json], row))

    return _with_sources(fish, page_of(matches(), start, limit), state)


def _abridged(row: dict[str, Json]) -> dict[str, Json]:
    """Cuts a row's long texts, so that one page of a manual does not hide the other matches."""
    data = _cut(row["data"])
    excerpt = "".join(row.get("excerpt") or ())
    return row | {"data": data, "excerpt": excerpt or None, "abridged": data != row["data"] or None}


def _cut(value: Json) -> Json:
    if isinstance(value, dict):
        return {name: _cut(part) for name, part in value.items()}
    if isinstance(value, str) and len(value) > _LONGEST_IN_SEARCH:
        return value[:_LONGEST_IN_SEARCH] + "…"
    return value


def why(fish: Fish, value: Json, id: int | None, start: int, limit: int) -> AgentPage:
    """Returns a row for each fact on the way, from the one that was asked about back to the seeds."""
    explanation = fish.why(value, id=id)
    chunks = {fact["fact"]: fact["id"] for fact in explanation.facts}
    sources = defaultdict(list)
    for link in explanation.links:
        source = {"rule": link["rule"], "url": link["url"], "time": link["last_seen"]}
        details = {name: link[name] for name in ("with", "note", "retired") if link.get(name)}
        sources[link["target"]].append(source | {"from": chunks.get(link["source"])} | details)
    rows = (
        {name: fact[name] for name in ("id", "type", "data")}
        | {name: fact[name] for name in ("retired", "more_sources") if fact[name]}
        | {"sources": sources[fact["fact"]]}
        for fact in explanation.facts
    )
    asked = {fact["type"] for fact in explanation.facts if fact["fact"] in explanation.subjects}
    page = page_of(rows, start, limit)
    return {"rows": page["rows"], "next": page["next"], "completeness": completeness_of(fish, *sorted(asked))}


def changes(fish: Fish, type: str | None, since: str | None, start: int, limit: int) -> AgentPage:
    state = fish.completeness(type)
    return _with_sources(fish, page_of(map(change_as_json, fish.changes(type, since)), start, limit), state)
