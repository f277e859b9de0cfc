"""The POST routes that start and steer a run. They wait for no other change."""

from __future__ import annotations

import threading
from collections.abc import Callable

from ..core.errors import UsageError
from ..core.values import Json
from ..fish import Fish
from .children import Child
from .params import Params


class Steering:
    """It holds the run that the page has started."""

    def __init__(self, location: str) -> None:
        self._location, self._starting = location, threading.Lock()
        self._run: Child | None = None

    def obey(self, order: Callable[[Steering, Fish, Params], object], params: Params) -> Json:
        with Fish(self._location) as fish:
            order(self, fish, params)
        return {"notices": []}

    def start(self, fish: Fish, **options: Json) -> None:
        with self._starting:
            if fish.running:
                raise UsageError("the fish is running already")
            self.close()
            self._run = Child({"do": "run", "fish": self._location, "options": options})
            self._run.wait_until_ready()

    def close(self) -> None:
        if self._run:
            self._run.end()


def _accept(steering: Steering, fish: Fish, params: Params) -> None:
    rule = params.text("rule")
    fish.accept(rule) if fish.running else steering.start(fish, accept=rule)


ORDERS: dict[str, Callable[[Steering, Fish, Params], object]] = {
    "start": lambda steering, fish, _: steering.start(fish),
    "pause": lambda _, fish, __: fish.pause(),
    "resume": lambda _, fish, __: fish.resume(),
    "stop": lambda _, fish, __: fish.stop(),
    "refresh": lambda steering, fish, _: (
        fish.refresh() if fish.running else steering.start(fish, refresh=True)
    ),
    "accept": _accept,
}
