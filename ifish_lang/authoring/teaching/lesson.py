"""Holds what teaching gives: a spec, and what it finds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from ...core.errors import UsageError
from ...core.values import Json
from ...lang.compile.parsing import parse
from ...lang.spec.model import YAML, Node, Source
from .. import examples
from ..infer.choice import Selectors
from ..sources.draft import ServiceDraft, spec_of
from ..sources.fetcher import Fetcher
from ..writer import save_spec, write_yaml
from .row_keys import ROW_KEY, add_row_key

_RECORDS_EXPECTED = 5  # Of a longer list, an example spells out so many records.


@dataclass
class Lesson:
    """Holds a taught spec. `text` is its YAML, and `found` what it finds on the `pages` that were read."""

    service: str
    found: dict[str, list[Json]]
    pages: int
    notes: list[str]
    _drafts: dict[str, ServiceDraft] = field(repr=False)
    _fetcher: Fetcher = field(repr=False)
    _selectors: dict[str, Selectors] = field(repr=False)
    _types: dict[str, dict[str, Json]] = field(default_factory=dict, repr=False)
    _seeds: list[dict[str, Json]] = field(default_factory=list, repr=False)
    _has_more: bool = field(default=False, repr=False)  # Further pages follow those that were read.

    @property
    def text(self) -> str:
        return write_yaml(self._spec())

    def _spec(self) -> dict[str, Json]:
        return spec_of(self._drafts, types=self._types, seeds=self._seeds)

    def _drop_key(self, kind: str) -> str | None:
        """Returns the key that the type had. It stays if a second service needs it to find its rows."""
        return self._types.get(kind, {}).pop("key", None) if len(self._drafts) == 1 else None

    def _widen_key(self, kind: str, names: Sequence[str]) -> str | None:
        """Joins these fields to the key by which a second service finds its rows. Returns the key that it was."""
        listing, *followers = self._drafts.values()
        key: str | None = self._types.get(kind, {}).get("key")
        if not (followers and key):
            return None
        fields = listing.keys["output"]["fields"]
        had = fields.pop(ROW_KEY)["fields"] if key == ROW_KEY else [key]
        add_row_key(listing.keys["output"], [name for name in (*had, *names) if name in fields])
        self._types[kind]["key"] = ROW_KEY
        for follower in followers:
            outputs = follower.keys["output"]
            for output in outputs if isinstance(outputs, list) else [outputs]:
                del output["fields"][key]
                output["fields"] = {ROW_KEY: f"{{{{ input.{ROW_KEY} }}}}"} | output["fields"]
        return key

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a new file, with the replies as examples in the folder `examples` beside it."""
        file = Path(path)
        check_spec_name(file)
        text, bodies = self._with_examples(file)
        save_spec(file, text, bodies)

    def _with_examples(self, file: Path) -> tuple[str, dict[Path, bytes]]:
        """Returns the text for this file, and the replies that its examples name."""
        text = self.text
        spec = parse(Source("./taught.yaml", YAML, text, "taught.yaml"))
        services = Node(spec, (), spec.data, [])["services"]
        bodies: dict[Path, bytes] = {}
        # An example moves the lines below it, so the last service gets its example first.
        for name, draft in reversed(self._drafts.items()):
            outcome = self._fetcher.attempt(draft, draft.replies, 0)
            replies = [response for _, response in outcome.exchanges]
            expected = {kind: _abridged(values) for kind, values in outcome.found.items()}
            example, own = examples.example_of(services[name], file, draft.input, replies, expected, {})
            text = examples.with_example(text, services[name], example)
            bodies |= own
        return text, bodies


def check_spec_name(file: Path) -> None:
    """Raises UsageError unless the name is that of a YAML file."""
    if file.suffix.lower() not in (".yaml", ".yml"):
        raise UsageError(f"{file} will not do for a spec; give a name that ends in .yaml")


def _abridged(values: list[Json]) -> list[Json]:
    """Returns what an example expects. An empty record stands for all further ones."""
    if len(values) <= _RECORDS_EXPECTED or not all(isinstance(value, dict) for value in values):
        return values
    return [*values[:_RECORDS_EXPECTED], {}]
