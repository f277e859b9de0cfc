"""The media handlers, URL schemes, event listeners and classifier that specs register."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ...content.media import Handler
from ...content.urls import BUILT_IN_SCHEMES
from ...core import units
from ...core.errors import Problem, UsageError
from ...engine.record.events import checked_kind
from ..spec.fingerprint import fingerprint
from ..spec.model import Spec

DEFAULT_MEDIA_SIZE = "10MB"
# A rule that mentions one of these may behave differently when a handler changes.
READERS = frozenset(["read-page", "read_page", "size-to-read", "can-open"])


class Extensions:
    def __init__(self, specs: Sequence[Spec], variables: Mapping[str, Any], problems: list[Problem]) -> None:
        self.media: dict[str, Handler] = {}
        self.schemes: dict[str, Callable[[str], Any]] = {}
        self.listeners: list[tuple[str, Callable[[Any], object]]] = []
        self.classifier: Callable[..., Any] | None = None
        self.classifier_version = ""
        shaping = {}
        for spec in specs:
            for entry in spec.extensions:
                if entry.kind == "vars":  # a bundled pack's own check
                    if complaint := entry.code.function(variables):
                        raise UsageError(complaint)
                    continue
                if entry.kind == "classifier":
                    self.classifier, self.classifier_version = entry.code.function, fingerprint([entry.code])
                    continue
                try:
                    self._add(entry.kind, entry.key.lower(), entry.code.function, entry.options)
                except (UsageError, ValueError) as error:
                    message, _, fix = str(error).partition("; ")
                    problems.append(spec.problem_at(entry.position, message, fix))
                if entry.kind != "listener":
                    shaping[f"{entry.kind} {entry.key}"] = [entry.code, entry.options]
        self.version = fingerprint(shaping) if shaping else ""

    def _add(self, kind: str, key: str, function: Callable[..., Any], options: dict[str, Any]) -> None:
        if kind == "listener":
            self.listeners.append((checked_kind(key), function))
        elif kind == "media":
            if "/" not in key or options.keys() - {"max-size"}:
                raise UsageError(
                    'a handler takes a media type and a size; write "text/calendar" :max-size "1MB"'
                )
            self.media[key] = Handler(function, units.size(options.get("max-size", DEFAULT_MEDIA_SIZE)))
        elif key in BUILT_IN_SCHEMES or not re.fullmatch(r"[a-z][-+.a-z0-9]*", key):
            raise UsageError(f"'{key}' cannot be a scheme of your own; write a name such as gopher")
        else:
            self.schemes[key] = function
