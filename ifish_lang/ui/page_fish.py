"""Holds the fish as the page has it, and the run that the page has started."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import Any

from ..core.errors import UsageError
from ..core.values import Json
from ..fish import Fish, SpecName
from .children import Child


class ChildRun:
    """Holds the run that the page has started, which is a process of its own."""

    def __init__(self, location: str) -> None:
        self.location = location
        self._starting = threading.Lock()
        self._child: Child | None = None

    def start(self, fish: Fish, options: Mapping[str, Json]) -> None:
        with self._starting:
            if fish.running:
                raise UsageError("the fish is running already")
            self.close()
            self._child = Child({"do": "run", "fish": self.location, "options": options})
            self._child.wait_until_ready()

    def close(self) -> None:
        if self._child:
            self._child.end()


class PageFish(Fish):
    """Keeps a fish's notices for the answer, and has `start` run it in another process."""

    def __init__(self, run: ChildRun) -> None:
        super().__init__(run.location)
        self._run = run
        self.notices: list[str] = []
        self.on("notice", self.notices.append)

    def start(self, *specs: SpecName, **options: Any) -> None:
        if specs:
            self.load(*specs)
        self._run.start(self, options)
