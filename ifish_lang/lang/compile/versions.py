"""Works out a rule's version. A rule whose version has changed runs again on all its inputs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ...core.errors import Problem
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
    "gives",
    "min-matches",
    "quota",
    "revision",
    "resync",
    "idempotent",
)


@dataclass(frozen=True)
class Setting:
    """What all rules of a fish are compiled against."""

    vars: Mapping[str, Json]
    types: TypeTable
    handlers: str  # the version of the media and scheme handlers
    warnings: list[Problem]
    classifier: str = ""  # the version of the user's own
    own_vars: frozenset[str] = frozenset()  # those that the user has set, and no bundled spec


def versions(node: Node, rule: Rule, templates: Templates, setting: Setting) -> tuple[str, str | None]:
    """Returns the rule's version, and its revision if it states one."""
    types = setting.types.types
    inputs = [part.value for part in node["input"].each()]
    version = fingerprint(
        [
            {key: value for key, value in node.value.items() if key not in _NOT_IN_VERSION},
            templates.vars_used(),
            [rule.every, rule.growth],
            setting.types.versions({*rule.outputs, *templates.words}),
            setting.handlers if templates.words & READERS else "",
            sorted(types.documents.intersection(inputs)),
            *([setting.classifier] if "own-classifier" in templates.words else []),
            *([types.family(i.type), setting.types.versions([i.type])] for i in rule.joins),
        ]
    )
    return version, None
