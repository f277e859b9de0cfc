"""Turns the result of an operation into the answer of its route."""

from __future__ import annotations

from collections.abc import Mapping

from ..core.values import Json
from ..operations.answers import as_data, page_of
from ..operations.model import Effect, Operation, Route
from .page_fish import PageFish


def _result(operation: Operation, route: Route, fish: PageFish, values: Mapping[str, Json]) -> Json:
    if route.answer:
        return as_data(operation.load(route.answer)(fish, **values))
    if not route.paged:
        return as_data(operation.call(fish, values))
    own = {name: value for name, value in values.items() if name not in ("start", "limit")}
    return page_of(map(as_data, operation.call(fish, own)), values["start"], values["limit"])


def answer(operation: Operation, route: Route, fish: PageFish, values: Mapping[str, Json]) -> Json:
    """Returns what a route answers. A POST gives the fish's notices, beside its result if that is an object."""
    if operation.effect is Effect.READS:
        return _result(operation, route, fish, values)
    fish.notices.clear()
    result = _result(operation, route, fish, values)
    return (result if isinstance(result, dict) else {}) | {"notices": list(fish.notices)}
