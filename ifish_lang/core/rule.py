"""Defines the rule, which is the one object that YAML, Hy and Python all compile to."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .entities import Index
from .errors import Retry
from .infochunk import DEPTH, LOOKUP, STEP, Infochunk

ErrorHandler = Callable[[Exception, Infochunk], str | None]
LOCAL = ""  # This is the host of work that makes no request.
ANY_HOST = "*"  # This is the host of a service that cannot tell its own in advance.


def default_error_handler(error: Exception, chunk: Infochunk) -> str:
    """Retries what asks for it. Anything else is recorded as a failure."""
    return "retry" if isinstance(error, Retry) else "fail"


@dataclass(eq=False)
class Rule:
    name: str
    transducer: Callable[[Infochunk], Any]
    inputs: tuple[str, ...] | None = ()  # None takes every fact. With none named, it runs once.
    precondition: Callable[[Infochunk], Any] | None = None
    error_handler: ErrorHandler = default_error_handler
    version: str = "1"
    revision: str | None = None  # While it stays the same, a fish keeps the version that it has.
    where: str = ""  # Messages name this place, as file:line.
    outputs: tuple[str, ...] | None = None  # None means unknown. With none named, it gives nothing.

    service: bool = False
    depth: int = 1
    host: Callable[[Infochunk], str] | str | None = None
    origins: frozenset[str] = frozenset()  # Its code names these, so they may be private.
    interval: float | None = None  # So many seconds pass between requests to its host.
    per_host: int | None = None
    replayable: bool = False  # It has no side effects, and awaits nothing if its responses are stored.
    is_pure: bool = False  # It only emits, and sees the fish only through reads that are noted.
    frontier: int | None = None  # So many of its applications may wait.
    batch: int = 1  # So many of its applications start together, since they can share a request.

    cost: float = 1.0  # This is the price of one request, in any unit.
    on_demand: bool = False  # It runs only where a want needs it.

    every: float | None = None  # It runs again after so many seconds.
    growth: float | None = None  # It runs again when `watches` has grown by this share; with 0, when idle.
    watches: tuple[str, ...] = ()
    keep: bool = False
    resync: float | None = None  # After so many seconds, a mirror reads everything again.
    counted: frozenset[str] | None = frozenset()  # It counts equal records of these types; None is all.
    replace: bool = False  # Each run also replaces the links that the last one made from other facts.
    merged: bool = False  # It runs once for each entity, on the record that is nearest to the seeds.
    joins: tuple[Index, ...] = ()
    eager: bool = False  # It has no input, and runs even while the fish is stopped or paused.
    at_once: bool = False  # It runs after an answer even if the fish is not running.
    thread: bool = False
    timeout: float | None = None
    hold: float | None = None  # Services wait for its work, for so many seconds at a time.

    id: int = field(default=-1, init=False)  # The store gives it.
    overran: bool = field(default=False, init=False)
    asynchronous: bool = field(init=False)

    def __post_init__(self) -> None:
        self.asynchronous = inspect.iscoroutinefunction(self.transducer)
        self.thread = not self.asynchronous and (self.thread or self.service)

    @property
    def inline(self) -> bool:
        return not (self.asynchronous or self.thread)

    @property
    def distance_step(self) -> int:
        if not self.service:
            return STEP
        return DEPTH if self.depth else LOOKUP
