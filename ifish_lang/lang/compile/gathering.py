"""Finds the specs that other specs name in `use`, and puts them all in order."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ...core.errors import Problem, UsageError
from ..spec.library import BUNDLED, Library
from ..spec.model import HY, Node, Source, Spec
from .parsing import parse

MAX_USE_DEPTH = 100


def gather(
    tops: Sequence[Source],
    library: Library,
    kept: Mapping[str, Source],
    fresh: Collection[str],
    parsed: Mapping[Source, Spec],
) -> tuple[list[Spec], list[Problem]]:
    """Returns the specs with all that they use, used ones first, and the problems of their `use`.

    What a `fresh` spec uses is read from disk again. Any other used spec comes from `tops` or `kept`.
    """
    given = {source.name: source for source in tops}
    pinned = {name: given[name] for name in fresh if name in given}
    reading = _UseWalk(library, pinned, {**kept, **given}, parsed)
    for source in sorted(tops, key=lambda source: source.name not in fresh):
        reading.visit(source, from_disk=source.name in fresh)
    # The order decides whose var wins, so it must not depend on which specs were loaded last.
    pinned = {spec.source.name: spec.source for spec in reading.order}
    ordering = _UseWalk(library, pinned, {**kept, **given}, {spec.source: spec for spec in reading.order})
    for source in tops:
        ordering.visit(pinned[source.name], from_disk=False)
    return sorted(ordering.order, key=lambda spec: spec.source.kind != "bundled"), ordering.problems


@dataclass
class _UseWalk:
    """Follows `use` from spec to spec, and visits each name once."""

    library: Library
    pinned: Mapping[str, Source]  # These are never read again.
    known: Mapping[str, Source]  # These are read again in a visit from disk.
    parsed: Mapping[Source, Spec]
    order: list[Spec] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    _visited: set[str] = field(default_factory=set)

    def visit(self, source: Source, from_disk: bool, depth: int = 0) -> None:
        if source.name in self._visited:
            return
        self._visited.add(source.name)
        spec = self.parsed.get(source) or parse(source)
        for reference in Node(spec, (), spec.data, self.problems)["use"].each():
            try:
                used = self._source(_used_name(reference.value, source, self.library, depth), from_disk)
            except UsageError as error:
                message, _, fix = str(error).partition("; ")
                reference.complain(message, fix or "give a path relative to this file")
            else:
                self.visit(used, from_disk, depth + 1)
        self.order.append(spec)

    def _source(self, name: str, from_disk: bool) -> Source:
        if name in self.pinned:
            return self.pinned[name]
        if name in self.known and not from_disk:
            return self.known[name]
        return self.library.read(name)


def _used_name(reference: str, user: Source, library: Library, depth: int) -> str:
    if depth >= MAX_USE_DEPTH:
        raise UsageError(f"`use` may nest {MAX_USE_DEPTH} files deep at most; list them in one file")
    on_disk = user.kind in ("file", "bundled")
    name = library.find(reference, library.path(user.name).parent if on_disk else library.working_folder)
    if not name.startswith(BUNDLED):
        if not user.is_trusted:
            raise UsageError(f"{user.noun} can use bundled specs only; name one of those")
        if user.language != HY and user.kind == "file" and name.lower().endswith(".hy"):
            raise UsageError("a YAML spec cannot load Hy, which is code; name that file on the command line")
    return name
