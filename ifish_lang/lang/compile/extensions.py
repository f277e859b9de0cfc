"""Collects the media handlers, URL schemes, event listeners and settings that specs register."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ...content.media import Handler
from ...content.urls import BUILT_IN_SCHEMES
from ...core import plugins, units
from ...core.context import SETTINGS
from ...core.errors import PluginError, Problem, UsageError, did_you_mean
from ...engine.record.events import checked_kind
from ..spec.fingerprint import fingerprint
from ..spec.model import Extension, Spec

DEFAULT_MEDIA_SIZE = "10MB"
# A rule that mentions one of these may behave differently when a handler changes.
READERS = frozenset(["read-page", "read_page", "size-to-read", "can-open"])
_HANDLERS = ("media", "scheme", "listener")
# A setting's name is also the kind of its definition, and the key of its reads.
_TAKEN = {*_HANDLERS, "vars", *SETTINGS}


def _setting_names() -> list[str]:
    provided = plugins.provided("settings")
    for name in _TAKEN.intersection(provided):
        raise PluginError(f"the plug-in '{provided.plugin_of[name]}' cannot call a setting '{name}'")
    return sorted(provided)


class Extensions:
    def __init__(self, specs: Sequence[Spec], variables: Mapping[str, Any], problems: list[Problem]) -> None:
        self.media: dict[str, Handler] = {}
        self.schemes: dict[str, Callable[[str], Any]] = {}
        self.listeners: list[tuple[str, Callable[[Any], object]]] = []
        self.settings: dict[str, Callable[..., Any]] = {}
        self.setting_versions = dict.fromkeys(_setting_names(), "")
        shaping = {}
        for spec in specs:
            for entry in spec.extensions:
                if entry.kind == "vars":
                    if complaint := entry.code.function(variables):
                        raise UsageError(complaint)
                    continue
                if entry.kind not in _HANDLERS:
                    self._set(entry, spec, problems)
                    continue
                try:
                    self._add(entry.kind, entry.key.lower(), entry.code.function, entry.options)
                except (UsageError, ValueError) as error:
                    message, _, fix = str(error).partition("; ")
                    problems.append(spec.problem_at(entry.position, message, fix))
                if entry.kind != "listener":
                    shaping[f"{entry.kind} {entry.key}"] = [entry.code, entry.options]
        self.version = fingerprint(shaping) if shaping else ""

    def _set(self, entry: Extension, spec: Spec, problems: list[Problem]) -> None:
        if entry.kind in self.setting_versions:
            self.settings[entry.kind] = entry.code.function
            self.setting_versions[entry.kind] = fingerprint([entry.code])
            return
        message, _, cause = plugins.missing(f"the setting '{entry.kind}'").partition("; ")
        problems.append(
            spec.problem_at(entry.position, message, did_you_mean(entry.kind, self.setting_versions) or cause)
        )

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
