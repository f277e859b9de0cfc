"""Writes the export format `prisma`."""

from __future__ import annotations

from typing import BinaryIO
from xml.etree import ElementTree

from ....plugin import UsageError
from ....plugin.operations import Fish, unanswered_in
from ..screen.terms import PAIR_RULE
from . import boxes
from .drawing import draw

_UNFINISHED = {
    "unread": "records not screened",
    "conflicts": "conflicts",
    "unassessed": "reports not assessed",
    "unsure": "unsure duplicates",
}


def write(fish: Fish, stream: BinaryIO) -> list[str]:
    """Writes the diagram, and returns what its author should know before submitting it."""
    record = (
        next((row.data for row in fish.show("screening")), None) if "screening" in fish.counts() else None
    )
    if record is None:
        raise UsageError(
            "this fish has no review to draw; start one with `ifish run screen --seeds paper=export.ris`"
        )
    if not (isinstance(record, dict) and "databases" in record):
        raise UsageError("this review's counts are those of an earlier release; `ifish run` renews them")
    stream.write(as_svg(record))
    unsure = len(unanswered_in(fish, PAIR_RULE))
    return _warnings({**record, "unsure": unsure, "unknown": fish.counts().get("unknown-id", 0)})


def as_svg(record: boxes.Counts) -> bytes:
    picture = draw(boxes.via_databases(record), boxes.via_other_methods(record), boxes.included(record))
    return bytes(ElementTree.tostring(picture, encoding="utf-8", xml_declaration=True))


def _warnings(record: boxes.Counts) -> list[str]:
    warnings = []
    if left := [f"{words}: {record[name]:,}" for name, words in _UNFINISHED.items() if record[name]]:
        warnings.append(f"Some work is still open, so the diagram may change ({'; '.join(left)}).")
    if unknown := record["unknown"]:
        warnings.append(
            f"No service has given a paper for {unknown:,} of the DOIs and other identifiers, so the diagram "
            "counts them as removed. `ifish show unknown-id` lists them."
        )
    if record["included"] and not record["full_text"]:
        warnings.append(
            "This review has no full-text stage, so the diagram counts each included record as a report that was "
            "retrieved and assessed. `ifish run --var full-text=true` asks about them."
        )
    return warnings
