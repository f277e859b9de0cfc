"""Finds the specs of a fish, and the lines in them that define each rule."""

from __future__ import annotations

import json
from itertools import takewhile

from ...core.values import Json
from ..tables.catalog import Catalog, StoredSpec
from . import reports
from .findings import Findings

_ABOUT = ("description", "service", "inputs", "outputs", "watches", "spec", "where")


def described_rules(findings: Findings) -> list[dict[str, Json]]:
    """Returns the rows of `stats`, with what each rule is."""
    specs = {spec.name: spec for spec in Catalog(findings.db).specs()}
    abouts = reports.abouts(findings.db)
    return [
        row
        | {key: about.get(key) for key in _ABOUT}
        | {
            "source": _definition(specs.get(about.get("spec", "")), about)
            if row["state"] == "active"
            else None
        }
        for row in reports.stats(findings)
        for about in [abouts[row["rule"]]]
    ]


def _definition(spec: StoredSpec | None, about: dict[str, Json]) -> str | None:
    if spec is None or spec.language == "live":
        return None
    if spec.language == "data":
        return json.dumps(json.loads(spec.source), indent=2, ensure_ascii=False)
    line = about["where"].rpartition(":")[2]
    first, *rest = spec.source.split("\n")[int(line) - 1 if line.isdigit() else 0 :] or [""]
    margin = len(first) - len(first.lstrip())
    block = [first, *takewhile(lambda text: not text[: margin + 1].strip(), rest)]
    return "\n".join(text[margin:] for text in block).rstrip()
