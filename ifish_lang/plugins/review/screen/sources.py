"""Counts where the records of a review came from: a file, a service's search, or citation searching."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from ....plugin.rules import Infochunk, Json, asked, chunks, emit, paths_to_asked, record_sources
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


def _is_cited_in_vain(doi: Infochunk) -> bool:
    is_cited = any(link.rule.endswith(_CITING_RULES) for link in doi.links_in)
    return is_cited and not any(link.target.type == "paper" for link in doi.links_out)


def _unknown_dois() -> list[Infochunk]:
    """Returns the DOIs that snowballing has found, and for which there is no paper to screen."""
    known = {paper.get("doi") for paper in asked(ASKING_RULE).values() if isinstance(paper, dict)}
    return [doi for doi in chunks("doi") if doi.data not in known and _is_cited_in_vain(doi)]


def count(snowballs: Json) -> None:
    """Counts the records by their sources. Only new papers change that, so an answer does not wait for it."""
    *files, found, total = record_sources("paper")
    paths = paths_to_asked(ASKING_RULE) if found["kept"] else {}
    cited = {question for question, path in paths.items() if _is_by_citation(path)}
    sources = Counter({row["source"]: row["read"] for row in files})
    sources.update(_service_of(path) for question, path in paths.items() if question not in cited)
    sources[found["source"]] = total["read"] - len(cited) - sources.total()
    reports = paths_to_asked(ASKING_RULE, FULL_TEXT) if cited else {}
    unknown = _unknown_dois() if snowballs else []
    for doi in unknown:
        emit("unknown-doi", doi.data)
    counts = {
        "sources": +sources,
        "duplicates": total["duplicates"],
        "removed": total["refused"],
        "cited": sorted(cited),
        "unknown": len(unknown),
        "cited_reports": [question for question, path in reports.items() if _is_by_citation(path)],
    }
    emit("paper-count", counts)
