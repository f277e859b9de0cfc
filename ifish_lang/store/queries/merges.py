"""Says why two records are in one entity."""

from __future__ import annotations

from ...core.clues import Clues, all_key_digests
from ...core.hearing import verdict_on
from ...core.rulings import SAME
from ...core.values import decode
from ..tables.entities import data_of, rulings
from .findings import Findings

_MOST_TRIED = 50  # In a larger entity, the connecting record is sought only among so many.


def why_merged(findings: Findings, own: Clues, chunk: int, original: int) -> tuple[str, str | None]:
    """Returns what a record shares with the original. If only a third connects them, a remark names that one."""
    if chunk == original:
        first_key = next(
            (name for name in own.key_fields if all_key_digests(own.type, [name], own.record)), None
        )
        return first_key or "every field", None
    if shared := _shared(findings, own, findings.clues(own.type, data_of(findings.db, original))):
        return shared, None
    facts = [fact for fact in findings.with_id(chunk) if fact.type == own.type]
    for third in findings.entities(facts)[1:_MOST_TRIED]:
        if shared := _shared(findings, own, findings.clues(own.type, decode(third.text))):
            return "a third record", f"it was merged with the record of id {third.chunk}: {shared}"
    return "a third record", None


def _shared(findings: Findings, own: Clues, theirs: Clues) -> str | None:
    marks = sorted((own.mark, theirs.mark))
    verdict = verdict_on(own, theirs) if own.judged and theirs.judged else None
    for ruling in rulings(findings.db, [own.mark]):
        if [ruling.one, ruling.other] == marks and ruling.verdict == SAME:
            return "hand"
    if verdict and not verdict.strength:
        return None
    for name in own.key_fields:
        if {*all_key_digests(own.type, [name], own.record)} & {*theirs.keys, *theirs.doubtful}:
            return name
    if verdict and verdict.reason:
        return verdict.reason
    return ", ".join(findings.types.alike(own.type)) if own.alike.keys() & theirs.alike.keys() else None
