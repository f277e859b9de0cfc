"""The POST routes of the API."""

from __future__ import annotations

from collections.abc import Callable

from ..core.errors import UsageError
from ..core.values import Json
from ..fish import Fish
from .children import Child
from .params import Params


class Actions:
    """The fish as the page changes it, and the run that the page has started."""

    def __init__(self, location: str, attached: bool) -> None:
        self.fish, self.attached, self._location = Fish(location), attached, location
        self._run: Child | None = None
        self._notices: list[str] = []
        self.fish.on("notice", self._notices.append)

    def make(self, change: Callable[[Actions, Params], Json], params: Params) -> Json:
        self._notices.clear()
        result = change(self, params)
        return (result if isinstance(result, dict) else {}) | {"notices": list(self._notices)}

    def start(self) -> None:
        if self.fish.running:
            raise UsageError("the fish is running already")
        self._end_run()
        self._run = Child({"do": "run", "fish": self._location})
        self._run.wait_until_ready()

    def _end_run(self) -> None:
        if self._run:
            self._run.end()

    def close(self) -> None:
        self._end_run()
        self.fish.close()


def _seed(actions: Actions, params: Params) -> None:
    if params.value("value") is None:
        raise UsageError("`value` must be given")
    actions.fish.add(params.text("type").strip(), params.value("value"))


def _save(actions: Actions, params: Params) -> Json:
    draft = actions.fish.draft(params.text("name"), params.text("text"))
    draft.save(params.value("replaces"))
    return {"name": draft.name}


CHANGES: dict[str, Callable[[Actions, Params], Json]] = {
    "start": lambda actions, _: actions.start(),
    "pause": lambda actions, _: actions.fish.pause(),
    "resume": lambda actions, _: actions.fish.resume(),
    "stop": lambda actions, _: actions.fish.stop(),
    "seed": _seed,
    "answer": lambda actions, params: actions.fish.answer(params.number("id"), params.value("value")),
    "like": lambda actions, params: actions.fish.like(id=params.number("id")),
    "dislike": lambda actions, params: actions.fish.dislike(id=params.number("id")),
    "visit": lambda actions, params: actions.fish.visit(id=params.number("id")),
    "check": lambda actions, params: actions.fish.draft(params.text("name"), params.text("text")).check(),
    "try": lambda actions, params: actions.fish.draft(params.text("name"), params.text("text")).attempt(
        params.text("rule"), params.value("value")
    ),
    "load": _save,
}
