"""The user as a slow service."""

from __future__ import annotations

from ..core.context import RuleContext
from ..core.errors import UsageError
from ..core.infochunk import Fact
from ..core.values import Json, as_text, brief, canonical, decode
from ..engine.record.recorder import Recorder
from ..lang.api.observing import QUESTION, answer_key
from ..store.queries.findings import Findings
from ..store.store import Store


def question_for(store: Store, findings: Findings, context: RuleContext, own: Json) -> tuple[Json, Json]:
    """The question that stands for the whole entity, and its answer if there is one."""
    catalog, rule, fact = store.catalog, context.rule, context.fact
    asked: list[tuple[Fact, Fact]] = []  # each record of the entity, with its question
    for member in findings.versions([fact])[0] if findings.types.key(fact.type) else ():
        row = store.applications.get(member.id, rule.id)
        if row and row.version == context.job.version:
            asked += [(member, question) for question in findings.targets(member, rule.id, QUESTION)]
    if not asked:
        known = findings.with_value(own)
        return own, catalog.answer_to(known[0].chunk) if known else None
    chosen = min(
        (question for _, question in asked), key=lambda q: (catalog.answer_to(q.chunk) is None, q.id)
    )
    # A record can join entities that had a question each. The others then ask again, and find this one.
    strays = [m.id for m, q in asked if q.id != chosen.id and m.retired is None and m.id != fact.id]
    context.effect("invalidate", rule.name, strays)
    return decode(chosen.text), catalog.answer_to(chosen.chunk)


def answer(store: Store, recorder: Recorder, findings: Findings, number: int, value: Json) -> Json:
    """Gives the answer as it was understood."""
    facts = [fact for fact in findings.with_id(number) if fact.type == QUESTION]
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
    store.catalog.set_answer(facts[0].chunk, value, store.now())
    recorder.invalidate(answer_key(data))
    return value
