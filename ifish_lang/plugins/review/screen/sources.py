"""Counts where the records of a review came from: a file, a service's search, or citation searching."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ....plugin.rules import Infochunk, Json, as_text, asked, chunks, emit, paths_to_asked, record_sources
from ..citations.papers import IDENTIFIERS
from .terms import ASKING_RULE, FULL_TEXT

_CITING_RULES = ("references", "citations")  # The names of the rules that follow a citation end so.
_Path = Sequence[tuple[str, str]]  # It has the rule and the type of each fact from a seed to a paper.


def _is_by_citation(path: _Path) -> bool:
    """Tells whether the path follows a reference or a citation. One DOI leads to another only in that way."""
    types = [kind for _, kind in path]
    if "included" in types or ("doi", "doi") in pairwise(types):
        return True
    return any(rule.endswith(_CITING_RULES) for rule, _ in path)


def _service_of(path: _Path) -> str:
    """Returns the name of the first service on the path, such as `pubmed`."""
    return next((rule for rule, _ in path if rule != "seed"), "seed").partition("/")[0]


def _is_from_list(path: _Path) -> bool:
    """Tells whether the path begins at an identifier that the user has given."""
    return bool(path) and path[0][1] in IDENTIFIERS


def _without_paper() -> Iterator[Infochunk]:
    """Yields the identifiers for which there is no paper to screen."""
    papers = [paper for paper in asked(ASKING_RULE).values() if isinstance(paper, dict)]
    for kind in IDENTIFIERS:
        known = {as_text(paper.get(kind)) for paper in papers}
        for identifier in chunks(kind):
            if identifier.data not in known and all(
                link.target.type != "paper" for link in identifier.links_out
            ):
                yield identifier


class _Unknown:
    """Counts the identifiers without a paper by what has brought them in, and lists them for the user."""

    def __init__(self, snowballs: Json) -> None:
        self.given = 0
        self.searched = Counter[str]()
        self.cited = 0
        for identifier in _without_paper():
            links = identifier.links_in
            searches = [link.rule for link in links if link.source and link.source.type == "query"]
            if any(link.source is None for link in links):
                self.given += 1
            elif searches:
                self.searched[min(searches).partition("/")[0]] += 1
            elif snowballs and any(link.rule.endswith(_CITING_RULES) for link in links):
                self.cited += 1
            else:
                continue
            emit("unknown-id", f"{identifier.type}:{identifier.data}")


def count(snowballs: Json) -> None:
    """Counts the records by their sources. Only new papers change that, so an answer does not wait for it."""
    *files, found, total = record_sources("paper")
    lists = [row for kind in IDENTIFIERS for row in record_sources(kind)[:-2]]
    paths = paths_to_asked(ASKING_RULE) if found["kept"] else {}
    cited = {question for question, path in paths.items() if _is_by_citation(path)}
    others = [path for question, path in paths.items() if question not in cited]
    unknown = _Unknown(snowballs)
    refused = sum(row["refused"] for row in lists)
    # A listed identifier that has a paper, but has not added it to the review, is a duplicate.
    with_paper = sum(row["read"] for row in lists) - refused - unknown.given
    repeated = max(0, with_paper - sum(map(_is_from_list, others)))
    removed = refused + unknown.given + unknown.searched.total()

    sources = unknown.searched + Counter(_service_of(path) for path in others if not _is_from_list(path))
    for row in (*files, *lists):
        sources[row["source"]] += row["read"]
    sources[found["source"]] = total["read"] + repeated + removed - len(cited) - sources.total()
    reports = paths_to_asked(ASKING_RULE, FULL_TEXT) if cited else {}
    counts = {
        "sources": +sources,
        "duplicates": total["duplicates"] + repeated,
        "removed": total["refused"] + removed,
        "cited": sorted(cited),
        "unknown": unknown.cited,
        "cited_reports": [question for question, path in reports.items() if _is_by_citation(path)],
    }
    emit("paper-count", counts)
