"""Holds what the user can choose for one run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from .executors import ExecutorChoice


@dataclass(frozen=True)
class Options:
    limits: Mapping[str, object] = field(default_factory=dict)
    offline: bool = False
    refresh: bool = False
    full: bool = False  # In that refresh, mirrors read everything.
    retry_failed: bool = False
    accept: bool | str = False  # The run accepts the suspect replies of all services, or of the one named.
    stay: bool = False
    executor: ExecutorChoice | None = None
    has_focus: bool = False  # The run does only what the questions of `get` need.

    @property
    def watches(self) -> bool:
        """Tells whether the run stays and may ask its services again and again."""
        return self.stay and not self.offline
