"""The POST routes that change the fish, or try a change."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..core.errors import UsageError
from ..core.values import Json, encode
from ..fish import Fish
from .params import Params

if TYPE_CHECKING:
    from ..authoring.teaching.sample import Sample

_VALUES_SHOWN = 100


class Actions:
    """The fish as the page changes it."""

    def __init__(self, location: str) -> None:
        self.fish = Fish(location)
        self.samples: dict[str, Sample] = {}  # the latest, by what it was asked for with
        self._notices: list[str] = []
        self.fish.on("notice", self._notices.append)

    def make(self, change: Callable[[Actions, Params], Json], params: Params) -> Json:
        self._notices.clear()
        result = change(self, params)
        return (result if isinstance(result, dict) else {}) | {"notices": list(self._notices)}

    def close(self) -> None:
        self.fish.close()


def _seed(actions: Actions, params: Params) -> None:
    if params.value("value") is None:
        raise UsageError("`value` must be given")
    actions.fish.add(params.text("type").strip(), params.value("value"))


def _save(actions: Actions, params: Params) -> Json:
    draft = actions.fish.draft(params.text("name"), params.text("text"))
    draft.save(params.value("replaces"))
    return {"name": draft.name}


def _answer(actions: Actions, params: Params) -> None:
    actions.fish.answer(params.number("id"), params.value("value"), wait=params.value("wait") is not False)


def _remove(actions: Actions, params: Params) -> Json:
    values, number = (
        ([], params.number("id")) if params.value("value") is None else ([params.value("value")], None)
    )
    return {"count": actions.fish.remove(params.text("type"), *values, id=number)}


def _input(params: Params) -> tuple[str, str] | None:
    if len(given := params.texts("input")) not in (0, 2):
        raise UsageError("`input` is a list of a type and a value")
    return (given[0], given[1]) if given else None


def _sample(actions: Actions, params: Params, is_kept: bool = True) -> Sample:
    page = params.text("url") if params.value("response") is None else params.number("response")
    asked = encode([page, given := _input(params), render := params.value("render") is True])
    if not (is_kept and asked in actions.samples):
        actions.samples = {asked: actions.fish.sample(page, input=given, render=render)}
    return actions.samples[asked]


def _show_sample(actions: Actions, params: Params) -> Json:
    sample = _sample(actions, params, is_kept=False)
    return {"url": sample.url, "parts": sample.parts}


def _teach(actions: Actions, params: Params) -> Json:
    sample, values, rows = (
        _sample(actions, params),
        params.json("values", dict),
        params.text("rows", "") or None,
    )
    if params.value("name") is not None:
        name = sample.load(params.text("name"), values, rows)
        if given := _input(params):
            actions.fish.add(*given)
        return {"name": name}
    lesson = sample.lesson(values, rows)
    found = {
        kind: {"count": len(each), "values": each[:_VALUES_SHOWN]} for kind, each in lesson.found.items()
    }
    return {"text": lesson.text, "found": found, "notes": lesson.notes, "matches": sample.matches(lesson)}


def _repair(actions: Actions, params: Params) -> Json:
    """It is applied only if it is still the one that the user has seen."""
    repair, seen = next(actions.fish.repair(params.text("rule")), None), params.value("diff")
    if seen is not None:
        if not repair or repair.diff != seen:
            raise UsageError("the spec or the replies have changed meanwhile; look at the repair again")
        repair.apply()
    return {"repair": repair and {name: value for name, value in vars(repair).items() if name[0] != "_"}}


CHANGES: dict[str, Callable[[Actions, Params], Json]] = {
    "seed": _seed,
    "remove": _remove,
    "answer": _answer,
    "unanswer": lambda actions, params: actions.fish.unanswer(
        params.number("id"), wait=params.value("wait") is not False
    ),
    "unlike": lambda actions, params: actions.fish.unlike(id=params.number("id")),
    "retry": lambda actions, params: {
        "count": actions.fish.retry(params.text("rule", "") or None, run=False)
    },
    "retract": lambda actions, params: actions.fish.unload(params.text("rule"), retract=True),
    "sample": _show_sample,
    "teach": _teach,
    "repair": _repair,
    "like": lambda actions, params: actions.fish.like(id=params.number("id")),
    "dislike": lambda actions, params: actions.fish.dislike(id=params.number("id")),
    "visit": lambda actions, params: actions.fish.visit(id=params.number("id")),
    "check": lambda actions, params: actions.fish.draft(params.text("name"), params.text("text")).check(),
    "try": lambda actions, params: actions.fish.draft(params.text("name"), params.text("text")).attempt(
        params.text("rule"), params.value("value")
    ),
    "load": _save,
}
