"""The one object that YAML, Hy and Python all compile to."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .entities import Index
from .errors import Retry
from .infochunk import DEPTH, LOOKUP, STEP, Infochunk

ErrorHandler = Callable[[Exception, Infochunk], str | None]
LOCAL = ""  # the host of work that makes no request
ANY_HOST = "*"  # the host of a service that cannot tell in advance


def default_error_handler(error: Exception, chunk: Infochunk) -> str:
    """Retries what asks for it. Anything else is recorded as a failure."""
    return "retry" if isinstance(error, Retry) else "fail"


@dataclass(eq=False)
class Rule:
    name: str
    transducer: Callable[[Infochunk], Any]
    inputs: tuple[str, ...] | None = ()  # None: every fact. Empty: once, on the root
    precondition: Callable[[Infochunk], Any] | None = None
    error_handler: ErrorHandler = default_error_handler
    version: str = "1"
    revision: str | None = None  # while it stays the same, a fish keeps the version that it has
    where: str = ""  # file:line, for messages
    outputs: tuple[str, ...] | None = None  # None: they are unknown. Empty: it gives nothing.

    service: bool = False
    depth: int = 1
    host: Callable[[Infochunk], str] | str | None = None
    origins: frozenset[str] = frozenset()  # that its code names, and that may therefore be private
    interval: float | None = None  # seconds between requests to its host
    per_host: int | None = None
    replayable: bool = False  # it has no side effects, and awaits nothing when its responses are stored
    frontier: int | None = None  # how many of its applications may wait
    batch: int = 1  # so many of its applications start together, since they can share a request

    every: float | None = None  # seconds
    growth: float | None = None  # run again when `watches` has grown by this share; 0: when idle
    watches: tuple[str, ...] = ()
    keep: bool = False
    resync: float | None = None  # seconds, after which a mirror reads everything again
    counted: frozenset[str] | None = frozenset()  # the types whose equal records it counts; None: any
    replace: bool = False  # each run also replaces the links that the last one made from other facts
    merged: bool = False  # it runs once for each entity, on the record that is nearest to the seeds
    joins: tuple[Index, ...] = ()
    eager: bool = False  # it has no input, and runs even while the fish rests or is paused
    at_once: bool = False  # it runs after an answer even if the fish rests
    thread: bool = False
    timeout: float | None = None
    hold: float | None = None  # services wait for its work, for so many seconds at a time

    id: int = field(default=-1, init=False)  # given by the store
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
