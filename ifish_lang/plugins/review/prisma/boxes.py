"""Works out what the boxes of the diagram say. Each box holds as many records as the next one and the one beside it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from ....plugin.formats import Json

Counts = Mapping[str, Json]
_REGISTER = re.compile(r"(?i)clinicaltrials|ctgov|ictrp|isrctn|euctr|anzctr|drks|(?:^|/)regist(?:er|r[iy])")


class Line(NamedTuple):
    label: str
    number: int | None = None
    indent: int = 0


class Step(NamedTuple):
    """Holds a box in the flow, and the box beside it for what leaves the flow there. An empty box is not drawn."""

    box: list[Line]
    aside: list[Line]


def _if_any(label: str, count: int, indent: int = 0) -> list[Line]:
    """Returns a line that the template lacks, which is there only where the counts need it to add up."""
    return [Line(label, count, indent)] if count else []


def _sources(heading: str, sources: Mapping[str, int]) -> list[Line]:
    named = (Line(name, count, 2) for name, count in sorted(sources.items()))
    return [Line(heading, sum(sources.values()), 1), *named]


def _without_folders(sources: Mapping[str, int]) -> dict[str, int]:
    """Returns the sources by their file names, with a folder only where that alone tells two files apart."""

    def ending(name: str, length: int) -> str:
        return "/".join(name.split("/")[-length:])

    def shortest(name: str) -> str:
        for length in range(1, name.count("/") + 1):
            if all(ending(other, length) != ending(name, length) for other in sources if other != name):
                return ending(name, length)
        return name

    return {shortest(name): count for name, count in sources.items()}


def _screening(counts: Counts) -> Step:
    undecided = _if_any("Records awaiting a decision", counts["undecided"])
    return Step(
        [Line("Records screened", counts["read"])], [Line("Records excluded", counts["excluded"]), *undecided]
    )


def _retrieval(counts: Counts) -> Step:
    unassessed = _if_any("Reports awaiting assessment", counts["unassessed"])
    return Step(
        [Line("Reports sought for retrieval", counts["sought"])],
        [Line("Reports not retrieved", counts["not_retrieved"]), *unassessed],
    )


def _assessment(counts: Counts) -> Step:
    commonest_first = sorted(counts["reasons"].items(), key=lambda pair: (-pair[1], pair[0]))
    reasons = [Line(reason or "No reason given", count, 1) for reason, count in commonest_first]
    undecided = _if_any("Reports awaiting a decision", counts["undecided_reports"])
    return Step(
        [Line("Reports assessed for eligibility", counts["assessed"])],
        [Line("Reports excluded", sum(counts["reasons"].values())), *reasons, *undecided],
    )


def via_databases(record: Counts) -> list[Step]:
    counts = record["databases"]
    sources = _without_folders(record["sources"])
    registers = {name: count for name, count in sources.items() if _REGISTER.search(name)}
    databases = {name: count for name, count in sources.items() if name not in registers}
    identified = [
        Line("Records identified from:"),
        *_sources("Databases", databases),
        *_sources("Registers", registers),
    ]
    removed = [
        Line("Records removed before screening:"),
        Line("Duplicate records removed", counts["duplicates"], 1),
        Line("Records marked as ineligible by automation tools", 0, 1),
        Line("Records removed for other reasons", counts["removed"], 1),
        *_if_any("Records not screened", counts["unread"]),
    ]
    return [Step(identified, removed), _screening(counts), _retrieval(counts), _assessment(counts)]


def via_other_methods(record: Counts) -> list[Step]:
    """Returns the column of other methods. The template screens nothing there, but cited papers are screened here."""
    counts = record["citations"]
    identified = [
        Line("Records identified from:"),
        Line("Websites", 0, 1),
        Line("Organisations", 0, 1),
        Line("Citation searching", counts["records"], 1),
    ]
    removed = [
        *_if_any("Records that could not be looked up", counts["removed"]),
        *_if_any("Records not screened", counts["unread"]),
    ]
    screening = _screening(counts) if counts["records"] else Step([], [])
    return [Step(identified, removed), screening, _retrieval(counts), _assessment(counts)]


def included(record: Counts) -> list[Line]:
    return [
        Line("Studies included in review", record["included"]),
        Line("Reports of included studies", record["included"]),
    ]
