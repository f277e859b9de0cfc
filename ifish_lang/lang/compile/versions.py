"""Works out a rule's version. A rule whose version has changed runs again on all its inputs."""

from __future__ import annotations

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Any

from ...core.errors import Problem
from ...core.plugins import provided
from ...core.rule import Rule
from ...core.values import Json
from ..spec.fingerprint import fingerprint
from ..spec.model import Node
from ..templates.template import Templates
from .extensions import READERS
from .typedefs import TypeTable

_NOT_IN_VERSION = (
    "description",
    "examples",
    "rate",
    "per-host",
    "timeout",
    "thread",
    "at-once",
    "hold-requests",
    "frontier",
    "cost",
    "on-demand",
    "gives",
    "min-matches",
    "quota",
    "revision",
    "resync",
    "idempotent",
)


@dataclass(frozen=True)
class Setting:
    """Holds what all rules of a fish are compiled against."""

    vars: Mapping[str, Json]
    types: TypeTable
    handlers: str  # It is the version of the media and scheme handlers.
    warnings: list[Problem]
    settings: Mapping[str, str]  # It has the version of each setting that a plug-in provides.
    own_vars: frozenset[str] = frozenset()  # The user has set these, and no bundled spec.


def versions(node: Node, rule: Rule, templates: Templates, setting: Setting) -> tuple[str, str | None]:
    """Returns the rule's version, and its revision if it states one.

    A revision stands for the rule's text. It counts only in a bundled spec, so an edit of a copy takes effect.
    """
    dependencies = _dependencies(node, rule, templates, setting)
    if not (node["revision"] and node.spec.source.kind == "bundled"):
        return fingerprint([_definition(node), templates.vars_used(), *dependencies]), None
    revision = str(node["revision"].value)
    # Vars at their defaults are left out, so the text is free to mention other ones.
    defaults = node.spec.data.get("vars", {})
    changed = {name: value for name, value in templates.vars_used().items() if value != defaults.get(name)}
    return fingerprint([revision, changed, *dependencies]), revision


def _definition(node: Node) -> dict[str, Any]:
    """Returns the keys of a rule that decide what it finds."""
    keys = {key: value for key, value in node.value.items() if key not in _NOT_IN_VERSION}
    # In a bundled spec, a word on the total or on the first page changes no finding, and so runs nothing again.
    paging = keys.get("paginate") if node.spec.source.comes_with_ifish else None
    if paging == "none":
        del keys["paginate"]
    elif isinstance(paging, dict):
        keys["paginate"] = {key: value for key, value in paging.items() if key != "total"}
    return keys


def _settings_mentioned(words: Set[str]) -> list[str]:
    return sorted(name for name, readers in provided("settings").items() if not words.isdisjoint(readers))


def _dependencies(node: Node, rule: Rule, templates: Templates, setting: Setting) -> list[Json]:
    """Returns what the rule depends on besides its text and the vars: its schedule, types, handlers and filters."""
    types = setting.types.types
    inputs = [part.value for part in node["input"].each()]
    return [
        [rule.every, rule.growth],
        setting.types.versions({*(rule.outputs or ()), *templates.words}),
        setting.handlers if templates.words & READERS else "",
        sorted(types.documents.intersection(inputs)),
        *(setting.settings[name] for name in _settings_mentioned(templates.words)),
        *([types.family(index.type), setting.types.versions([index.type])] for index in rule.joins),
        *templates.filter_versions(),
        *([kind, scope.name, *scope.key] for kind, scope in setting.types.scopes_of(node.spec).items()),
    ]
