"""Keeps the listeners of a fish, and the events that they have still to be told of."""

from __future__ import annotations

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ...core.errors import UsageError, did_you_mean
from ...core.infochunk import Fact, Infochunk

Listener = Callable[[Any], object]
KINDS = ("fact", "retired", "failure", "notice", "progress")
_REMEMBERED_NOTICES = 1000


class Failed(NamedTuple):
    rule: str
    chunk: Infochunk
    error: str


class Events:
    def __init__(self) -> None:
        self._own: dict[str, list[Listener]] = {kind: [] for kind in KINDS}
        self._from_specs: Sequence[tuple[str, Listener]] = ()
        self._said: set[str] = set()
        self.listeners: dict[str, list[Listener]] = {kind: [] for kind in KINDS}
        self.uncommitted: deque[tuple[str, Fact, tuple[str, ...]]] = deque()
        # The owner of the fish replaces this with a call that has a timeout and stores errors.
        self.call: Callable[[str, Listener, object], object] = self.call_directly

    def on(self, kind: str, listener: Listener) -> None:
        self._own[checked_kind(kind)].append(listener)
        self.replace_spec_listeners(self._from_specs)

    def replace_spec_listeners(self, listeners: Sequence[tuple[str, Listener]]) -> None:
        self._from_specs = listeners
        for kind in KINDS:
            self.listeners[kind] = self._own[kind] + [fn for wanted, fn in listeners if wanted == kind]

    def call_directly(self, kind: str, listener: Listener, subject: object) -> None:
        """Calls a listener and warns of its error, since a fish that this process does not own cannot store one."""
        try:
            listener(subject)
        except Exception as error:
            warnings.warn(f"a listener for {kind} failed: {error!r}", stacklevel=1)

    def send(self, kind: str, subject: object) -> None:
        for listener in self.listeners[kind]:
            self.call(kind, listener, subject)

    def after_commit(self, kind: str, facts: Iterable[Fact], *details: str) -> None:
        if self.listeners[kind]:
            self.uncommitted.extend((kind, fact, details) for fact in facts)

    def notice(self, text: str) -> None:
        """Sends the text as a notice, unless it was sent recently."""
        if text not in self._said:
            if len(self._said) > _REMEMBERED_NOTICES:
                self._said.clear()
            self._said.add(text)
            self.send("notice", text)


def checked_kind(kind: str) -> str:
    if kind not in KINDS:
        hint = did_you_mean(kind, KINDS) or f"there are: {', '.join(KINDS)}"
        raise UsageError(f"no event is called '{kind}'; {hint}")
    return kind
