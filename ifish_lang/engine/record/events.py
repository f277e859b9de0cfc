"""Tells listeners what the fish does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ...core.errors import UsageError, did_you_mean

Listener = Callable[[Any], object]
KINDS = ("fact", "retired", "failure", "notice", "progress")


class Events:
    def __init__(self) -> None:
        self._own: dict[str, list[Listener]] = {kind: [] for kind in KINDS}
        self._from_specs: Sequence[tuple[str, Listener]] = ()
        self._said: set[str] = set()
        self.listeners: dict[str, list[Listener]] = {kind: [] for kind in KINDS}

    def on(self, kind: str, listener: Listener) -> None:
        self._own[checked_kind(kind)].append(listener)
        self.replace_spec_listeners(self._from_specs)

    def replace_spec_listeners(self, listeners: Sequence[tuple[str, Listener]]) -> None:
        self._from_specs = listeners
        for kind in KINDS:
            self.listeners[kind] = self._own[kind] + [fn for wanted, fn in listeners if wanted == kind]

    def send(self, kind: str, subject: object) -> None:
        for listener in tuple(self.listeners[kind]):
            try:
                listener(subject)
            except Exception as error:
                self.listeners[kind].remove(listener)
                self.notice(f"a listener for '{kind}' raised {error!r} and was removed")

    def notice(self, text: str) -> None:
        """Says `text`, unless it was said recently."""
        if text not in self._said:
            if len(self._said) > 1000:
                self._said.clear()
            self._said.add(text)
            self.send("notice", text)


def checked_kind(kind: str) -> str:
    if kind not in KINDS:
        hint = did_you_mean(kind, KINDS) or f"there are: {', '.join(KINDS)}"
        raise UsageError(f"no event is called '{kind}'; {hint}")
    return kind
