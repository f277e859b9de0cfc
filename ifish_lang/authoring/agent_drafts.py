"""Takes a YAML spec from an agent. It is kept in the fish alone, under a name that marks it as untrusted for good."""

from __future__ import annotations

import re

from ..core.errors import SpecError, UsageError
from ..core.values import Json, brief, plain
from ..lang.compile.parsing import parse
from ..lang.compile.program import Program
from ..lang.spec.library import BUNDLED, MAX_SPEC_BYTES
from ..lang.spec.model import AGENT, YAML, Node, Source
from ..store.tables.catalog import Catalog
from .drafts import Draft, Drafts
from .sources.fetcher import Fetcher
from .sources.options import TeachOptions
from .teaching.lesson import Lesson
from .teaching.teacher import lesson_for

MAX_AGENT_SPECS = 200
_NAME = re.compile(r"([A-Za-z0-9][A-Za-z0-9_-]{0,99})(?:\.ya?ml)?")


def agent_lesson(drafts: Drafts, options: TeachOptions) -> Lesson:
    """Teaches from a page that is public, or on a host that the user has allowed."""
    return lesson_for(options, Fetcher(Catalog(drafts.db)["allowed"], by_agent=True))


class AgentDraft(Draft):
    def __init__(self, drafts: Drafts, name: str, text: str) -> None:
        match = _NAME.fullmatch(name.strip().removeprefix(f"{AGENT}:"))
        if not match:
            raise UsageError(
                f"'{brief(name)}' will not do as a name; give one such as shop. The spec is YAML"
            )
        if len(text) > MAX_SPEC_BYTES:
            raise UsageError(f"the spec is larger than {MAX_SPEC_BYTES // 2**20} MB")
        name = f"{AGENT}:{match[1]}"
        text = plain(text).removeprefix("\ufeff").replace("\r\n", "\n")
        super().__init__(drafts, Source(name, YAML, text, name))

    def program(self) -> Program:
        self._require_room()
        return super().program()

    def _require_room(self) -> None:
        """Raises an error if the spec would bring in a pack, or redefine a type of the user's."""
        stored = Catalog(self._db).specs()
        others = [spec for spec in stored if spec.name.startswith(f"{AGENT}:") and spec.name != self.name]
        if len(others) >= MAX_AGENT_SPECS:
            raise UsageError(f"agents may load {MAX_AGENT_SPECS} specs at most; replace one of them")
        spec = parse(self._source)
        root = Node(spec, (), spec.data, [])
        # A bundled spec is trusted with its origin and its secret, so only the user may bring one in.
        loaded = {each.name for each in stored}
        for used in root["use"].each():
            if f"{BUNDLED}{used.value}" not in loaded:
                used.complain(
                    "an agent's spec can use only the bundled specs that the user has loaded", "remove it"
                )
        declared = self._types_of_user()
        for name, node in root["types"].entries():
            if name in declared:
                node.complain(
                    f"the user's specs define the type '{name}'", "remove it, or rename it", key=True
                )
        if root.problems:
            raise SpecError(root.problems)

    def _types_of_user(self) -> set[str]:
        catalog = Catalog(self._db)
        specs = self._loader.build(catalog.specs(), catalog["vars"]).program.specs
        return {name for spec in specs if spec.source.kind != AGENT for name in spec.data.get("types") or ()}

    def attempt(self, rule: str, value: Json = None) -> dict[str, Json]:
        own = self.check()["rules"]
        if rule not in own:
            raise UsageError(f"this spec has no rule '{brief(rule)}'; it has: {', '.join(own) or 'none'}")
        return super().attempt(rule, value)

    def save(self, replaces: str | None = None) -> None:
        """Loads it in place of any agent's spec of this name. It writes no file."""
        self.program()
        self._send_change({"do": "draft", "name": self.name, "text": self.text, "file": self.name})
