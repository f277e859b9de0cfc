"""Holds a spec as data, with the place of every part in its file."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from ...core.errors import Problem
from ...core.values import Json

YAML = "yaml"
HY = "hy"
DATA = "data"  # The text is JSON.
LIVE = "live"  # The spec is made of objects in memory, and its rules cannot run in another process.
AGENT = "agent"  # This is the kind of a spec that an agent has loaded.
Path = tuple[str | int, ...]
Position = tuple[int, int]
T = TypeVar("T")


@dataclass(frozen=True)
class Source:
    name: str  # A fish knows it by this name, such as `bundled:web`, `./shop.yaml` or `repl:rules/shout`.
    language: str
    text: str
    file: str = field(compare=False)  # Messages call it by this name.
    origin: Json = field(default=None, compare=False)  # This has the rule and fact that installed it.
    is_third_party: bool = field(default=False, compare=False)  # Another package's plug-in has it.

    @property
    def comes_with_ifish(self) -> bool:
        """Tells whether ifish's own tests cover the spec, so that it needs none of the checks for mistakes."""
        return self.kind == "bundled" and not self.is_third_party

    @property
    def is_trusted(self) -> bool:
        """Tells whether the user has chosen it. No other spec opens a private host, or has secrets."""
        return self.kind not in ("installed", AGENT)

    @property
    def noun(self) -> str:
        """Returns what messages call a spec that is not trusted."""
        return "an agent's spec" if self.kind == AGENT else "an installed spec"

    @property
    def kind(self) -> str:
        return "file" if self.name.startswith((".", "/")) else self.name.partition(":")[0]


@dataclass(frozen=True)
class Code:
    """Holds a function of a spec, with what its rule's version must know of it."""

    function: Callable[..., Any]
    digest: str
    words: frozenset[str]  # It, or something that it calls, mentions these names and texts.


class Extension(NamedTuple):
    kind: str  # It is media, scheme, listener, vars, or the name of a setting.
    key: str
    code: Code
    options: dict[str, Json]
    position: Position


@dataclass
class Spec:
    source: Source
    data: dict[str, Any] = field(default_factory=dict)
    positions: dict[Path, Position] = field(default_factory=dict)
    key_positions: dict[Path, Position] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    unusable: set[Path] = field(default_factory=set)  # These parts have mistakes that are already reported.
    extensions: list[Extension] = field(default_factory=list)

    @cached_property
    def _lines(self) -> list[str]:
        return self.source.text.splitlines() if self.source.language in (YAML, HY) else []

    @cached_property
    def damaged(self) -> set[Path]:
        """Returns the unusable parts, and all that hold one. The spec must have been validated."""
        return {path[:length] for path in self.unusable for length in range(len(path) + 1)}

    def problem_at(self, position: Position, message: str, fix: str = "") -> Problem:
        line, column = position
        excerpt = self._lines[line - 1] if 0 < line <= len(self._lines) else ""
        return Problem(self.source.file, line, column, message, fix, excerpt)

    def locate(self, path: Path, key: bool = False) -> Position:
        if key and path in self.key_positions:
            return self.key_positions[path]
        while path and path not in self.positions:
            path = path[:-1]
        return self.positions.get(path, (1, 1))


@dataclass(frozen=True)
class Node:
    """Stands for a part of a spec. A missing part, or one that failed the schema, has the value None."""

    spec: Spec
    path: Path
    value: Any
    problems: list[Problem]

    def __getitem__(self, key: str | int) -> Node:
        path = (*self.path, key)
        value = None
        if path not in self.spec.unusable:
            if isinstance(self.value, dict):
                value = self.value.get(key)
            elif isinstance(self.value, list) and isinstance(key, int):
                value = self.value[key]
        return Node(self.spec, path, value, self.problems)

    def __bool__(self) -> bool:
        return self.value is not None

    def entries(self) -> Iterator[tuple[str, Node]]:
        """Yields each usable key of a mapping with its part. Any other value has none."""
        if not isinstance(self.value, dict):
            return
        for key in self.value:
            if (*self.path, key) not in self.spec.unusable:
                yield key, self[key]

    def each(self) -> list[Node]:
        """Returns the items of a list. Any other value counts as a list of one."""
        items = [self[i] for i in range(len(self.value))] if isinstance(self.value, list) else [self]
        return [item for item in items if item]

    @property
    def where(self) -> str:
        return f"{self.spec.source.file}:{self.spec.locate(self.path, key=True)[0]}"

    @property
    def damaged(self) -> bool:
        """Tells whether a mistake in it has been reported, which may be why something seems to be missing."""
        return self.path in self.spec.damaged

    def describe(self, message: str, fix: str = "", key: bool = False) -> Problem:
        return self.spec.problem_at(self.spec.locate(self.path, key), message, fix)

    def complain(self, message: str, fix: str = "", key: bool = False) -> None:
        self.problems.append(self.describe(message, fix, key))

    def parse(self, parser: Callable[[Any], T]) -> T | None:
        """Returns the parsed value. A ValueError, which should say `what is wrong; the fix`, becomes a problem."""
        try:
            return None if self.value is None else parser(self.value)
        except ValueError as error:
            message, _, fix = str(error).rpartition("; ")
            self.complain(message or fix, fix if message else "")
            return None
