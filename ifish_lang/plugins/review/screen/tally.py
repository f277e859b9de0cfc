"""Counts what became of the records, for every box of the PRISMA 2020 diagram."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from ....plugin.rules import Decision, Json, chunks, decisions_of, emit
from .agreement import kappa_of
from .papers import reviewers_in
from .stopping import chance_of_missing
from .terms import ASKING_RULE, EXCLUDE, FULL_TEXT, INCLUDE, NOT_RETRIEVED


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
    by_citation = {
        "records": len(counts["cited"]) + counts["unknown"],
        "duplicates": 0,
        "removed": counts["unknown"],
    }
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
    decisions = {
        question: each for question, each in decisions_of(ASKING_RULE).items() if each.status != "open"
    }
    for counts in chunks("paper-count"):
        if "unknown" in counts.data:  # That of an earlier release is about to be replaced.
            record = _record(counts.data, decisions, bool(reads_full_text))
            emit("screening", record | {"reviewers": reviewers_in(reviewers)})
