"""Counts what became of the records, for every box of the PRISMA 2020 diagram."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise

from ....plugin.rules import Decision, Json, chunks, decisions_of, emit, paths_to_asked, record_sources
from .agreement import kappa_of
from .asking import ASKING, EXCLUDE, FULL_TEXT, INCLUDE, NOT_RETRIEVED
from .papers import reviewers_in
from .stopping import chance_of_missing

_Path = Sequence[tuple[str, str]]  # It has the rule and the type of each fact from a seed to a paper.


def _is_by_citation(path: _Path) -> bool:
    """Tells whether the path follows a reference or a citation. One DOI leads to another only in that way."""
    types = [kind for _, kind in path]
    if "included" in types or ("doi", "doi") in pairwise(types):
        return True
    return any(rule.endswith(("references", "citations")) for rule, _ in path)


def _service_of(path: _Path) -> str:
    """Returns the name of the first service on the path, such as `pubmed`."""
    return next((rule for rule, _ in path if rule != "seed"), "seed").partition("/")[0]


def count() -> None:
    """Counts the records by their sources. Only new papers change that, so an answer does not wait for it."""
    *files, found, total = record_sources("paper")
    paths = paths_to_asked(ASKING) if found["kept"] else {}
    cited = {question for question, path in paths.items() if _is_by_citation(path)}
    sources = Counter({row["source"]: row["read"] for row in files})
    sources.update(_service_of(path) for question, path in paths.items() if question not in cited)
    sources[found["source"]] = total["read"] - len(cited) - sources.total()
    reports = paths_to_asked(ASKING, FULL_TEXT) if cited else {}
    counts = {
        "sources": +sources,
        "duplicates": total["duplicates"],
        "removed": total["refused"],
        "cited": sorted(cited),
        "cited_reports": [question for question, path in reports.items() if _is_by_citation(path)],
    }
    emit("paper-count", counts)


def _reasons(reports: Iterable[Decision]) -> dict[str, int]:
    """Counts the reasons for exclusion, the commonest first. Letter case and spaces make no other reason."""
    spellings: dict[str, str] = {}
    counts = Counter[str]()
    for reason in sorted(" ".join((each.reason or "").split()) for each in reports if each.value == EXCLUDE):
        counts[spellings.setdefault(reason.casefold().rstrip("."), reason)] += 1
    return dict(counts.most_common())


def _column(
    identified: Mapping[str, int], screened: Collection[Decision], reports: Collection[Decision] | None
) -> dict[str, Json]:
    """Returns the boxes of one column. Without `reports` there is no full-text stage, and all sought are included."""
    first = Counter(decision.value for decision in screened)
    second = Counter({INCLUDE: first[INCLUDE]} if reports is None else (each.value for each in reports))
    papers = identified["records"] - identified["duplicates"] - identified["removed"]
    return {
        **identified,
        "unread": papers - len(screened),
        "read": len(screened),
        "excluded": first[EXCLUDE],
        "undecided": first[None],
        "sought": first[INCLUDE],
        "not_retrieved": second[NOT_RETRIEVED],
        "unassessed": first[INCLUDE] - second.total(),
        "assessed": second.total() - second[NOT_RETRIEVED],
        "reasons": _reasons(reports or ()),
        "undecided_reports": second[None],
        "included": second[INCLUDE],
    }


def _record(counts: Json, decisions: Mapping[int, Decision], reads_full_text: bool) -> dict[str, Json]:
    def at(stage: str | None, questions: Iterable[int]) -> list[Decision]:
        return [decisions[question] for question in questions if decisions[question].terms.stage == stage]

    def column(identified: Mapping[str, int], questions: Collection[int]) -> dict[str, Json]:
        return _column(identified, at(None, questions), at(FULL_TEXT, questions) if reads_full_text else None)

    cited = decisions.keys() & {*counts["cited"], *counts["cited_reports"]}
    in_databases = {
        "records": sum(counts["sources"].values()),
        "duplicates": counts["duplicates"],
        "removed": counts["removed"],
    }
    by_citation = {"records": len(counts["cited"]), "duplicates": 0, "removed": 0}
    whole = column({name: in_databases[name] + by_citation[name] for name in in_databases}, decisions)
    screened = at(None, decisions)
    return whole | {
        "conflicts": whole["undecided"] + whole["undecided_reports"],
        "kappa": kappa_of(screened),
        "full_text_kappa": kappa_of(at(FULL_TEXT, decisions)),
        "p": chance_of_missing([each.value != EXCLUDE for each in screened], whole["read"] + whole["unread"]),
        "full_text": reads_full_text,
        "sources": counts["sources"],
        "databases": column(in_databases, decisions.keys() - cited),
        "citations": column(by_citation, cited),
    }


def tally(reviewers: Json, reads_full_text: Json) -> None:
    """Counts only the questions that all reviewers have answered, so that no count gives an answer away."""
    decisions = {question: each for question, each in decisions_of(ASKING).items() if each.status != "open"}
    for counts in chunks("paper-count"):
        if "sources" in counts.data:  # That of an earlier release is about to be replaced.
            record = _record(counts.data, decisions, bool(reads_full_text))
            emit("screening", record | {"reviewers": reviewers_in(reviewers)})
