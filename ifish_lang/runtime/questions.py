"""The user as a slow service."""

from __future__ import annotations

from ..core.context import Application
from ..core.errors import UsageError
from ..core.infochunk import Fact
from ..core.ledger import Ledger
from ..core.values import Json, as_text, brief, canonical, decode
from ..engine.record.graph import REREAD
from ..lang.api.observing import QUESTION
from ..store.queries.findings import Findings
from ..store.tables.catalog import Catalog


def question_for(
    ledger: Ledger, findings: Findings, application: Application, own: Json
) -> tuple[Json, Json]:
    """The question that stands for the whole entity, and its answer if there is one."""
    catalog, rule = Catalog(findings.db), application.rule
    asked: list[tuple[Fact, Fact]] = []  # each other record of the entity, with its question
    for member in (
        findings.entity(application.fact, retired_too=True)
        if findings.types.key(application.fact.type)
        else ()
    ):
        record = ledger.store.records.get(member.id, rule.id)
        if record and record.version == rule.version:
            linked = (
                "f.type = ? AND f.id IN (SELECT target FROM link WHERE source = ? AND rule = ? "
                "AND retired IS NULL)"
            )
            asked += [(member, question) for question in findings.facts(linked, QUESTION, member.id, rule.id)]
    if not asked:
        known = findings.with_value(own)
        return own, catalog.answer_to(known[0].chunk) if known else None
    chosen = min(
        (question for _, question in asked), key=lambda q: (catalog.answer_to(q.chunk) is None, q.id)
    )
    # A record can join entities that had a question each. The others then ask again, and find this one.
    strays = {
        m.id: REREAD
        for m, q in asked
        if q.id != chosen.id and m.retired is None and m.id != application.fact.id
    }
    application.effects.append(lambda: ledger.graph.stirred.update(strays))
    return decode(chosen.text), catalog.answer_to(chosen.chunk)


def answer(ledger: Ledger, findings: Findings, number: int, value: Json) -> Json:
    """Gives the answer as it was understood."""
    facts = findings.facts("f.chunk = ? AND f.type = ?", min(max(number, 0), 2**62), QUESTION)
    if not facts:
        raise UsageError(f"there is no question #{number}; `ifish questions` lists them")
    data = decode(facts[0].text)
    if value is None or not as_text(value).strip():
        raise UsageError("the answer is empty")
    if choices := isinstance(data, dict) and data.get("choices"):
        alike = [c for c in choices if as_text(c).casefold() == as_text(value).strip().casefold()]
        if not alike:
            raise UsageError(f"'{brief(value)}' is not among the choices: {', '.join(map(as_text, choices))}")
        value = next((choice for choice in alike if canonical(choice) == canonical(value)), alike[0])
    Catalog(findings.db).set_answer(facts[0].chunk, value, ledger.store.now())
    askers = findings.db.all(
        "SELECT source, rule FROM link WHERE target = ? AND retired IS NULL", (facts[0].id,)
    )
    for source, rule in askers:
        ledger.redo(source, rule)
    return value
