"""The modules that released Hy names, and that have moved since.

A fish stores Hy as text, so the old names must still load. And a rule's version hashes its imports, so it is
taken from the old names: otherwise an upgrade would run every stored crawl again.
"""

from __future__ import annotations

import re

_NOW = {
    **{
        f"lang.{name}": f"lang.api.{name}"
        for name in ("ambient", "crawling", "observing", "prelude", "primitives")
    },
    **{f"packs.{name}": f"packs.{name}.rules" for name in ("advisors", "finder", "homepage", "topics")},
    **{f"store.{name}": f"store.queries.{name}" for name in ("changes", "findings", "provenance")},
    "lang.staging": "lang.spec.staging",
    "owner.summary": "runtime.progress",
    "packs.filters": "packs.advisors.filters",
    "packs.reading": "packs.study.reading",
    "packs.topic_seeds": "packs.topics.seeds",
}
_THEN = {new: old for old, new in _NOW.items()}
# The digests of bundled rules that were rewritten without changing what they find, and those as released.
RELEASED_DIGESTS = {"14a1fe1beaf99e52": "573d94f904dd4895"}  # web/links
# Added to a bundled rule since its release. It does nothing until a var is set, and that read is recorded.
_ADDED = re.compile(r"\s+:render \(crawl-renders\?\)")
_MODULE = re.compile(r"(ifish([-_])lang([./]))([\w-]+(?:\3[\w-]+)*)")


def _renamed(source: str, names: dict[str, str]) -> str:
    def rename(match: re.Match[str]) -> str:
        package, dash, dot, path = match.groups()
        other = names.get(path.replace(dot, ".").replace("-", "_"))
        return package + (other.replace(".", dot).replace("_", dash) if other else path)

    return _MODULE.sub(rename, source)


def with_current_names(source: str) -> str:
    return _renamed(source, _NOW)


def with_released_names(source: str) -> str:
    return _renamed(_ADDED.sub("", source), _THEN)
