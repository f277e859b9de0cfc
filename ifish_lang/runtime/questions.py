"""The user as a slow service."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.context import RuleContext
from ..core.effects import Reapply
from ..core.errors import UsageError
from ..core.infochunk import Fact
from ..core.values import Json, as_text, brief, canonical, decode, digest
from ..engine.record.recorder import Recorder
from ..lang.api.observing import QUESTION, answer_key
from ..store.queries import questions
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
    context.effect(Reapply(rule.name, strays))
    return decode(chosen.text), catalog.answer_to(chosen.chunk)


def question_of_entity(
    store: Store, findings: Findings, context: RuleContext, own: Json
) -> tuple[Json, Json]:
    """The question that belongs to this entity and to no other, and its answer if there is one.

    A question belongs to the earliest live record that it was asked of. So entities that merge bring their
    questions along, and take them back if they split. Of several, the one that was answered last counts.
    """
    db, rule, fact = findings.db, context.rule, context.fact
    members = {fact.id, *(row.fact for row in store.entities.memberships([fact.id]))}
    versions = {*members, *(version.id for version in findings.versions([fact])[0])}

    def is_ours(question: questions.Question) -> bool:
        live = (asker.fact for asker in questions.askers_of(db, question.chunk, rule.id) if asker.live)
        return question.data.get("choices") == own["choices"] and next(live, fact.id) in members

    known = list(filter(is_ours, questions.ever_asked_of(db, versions, rule.id)))
    if not known:
        equal = questions.stored(db, own)
        if equal and not _is_left_over(findings, questions.askers_of(db, equal.chunk, rule.id)):
            own = own | {"of": digest([fact.type, decode(fact.text)]).hex()}
            equal = questions.stored(db, own)
        return own, equal and equal.answer
    for question in known:  # the user may still have an older id at hand
        context.depends_on(answer_key(question.data))
    chosen = max(known, key=lambda question: (question.changed or 0, -question.chunk))
    askers = questions.askers_of(db, chosen.chunk, rule.id)
    strays = [asker.fact for asker in askers if asker.still_asks and asker.fact not in members]
    context.effect(Reapply(rule.name, strays))
    return chosen.data, chosen.answer


def _is_left_over(findings: Findings, askers: Sequence[questions.Asker]) -> bool:
    """Whether all of them are gone, and had no key. The text is then all that tells their successor."""
    records = findings.by_id([asker.fact for asker in askers]).values()
    return not any(
        record.retired is None or findings.clues(record.type, decode(record.text)).keys for record in records
    )


def _question(findings: Findings, number: int) -> Fact:
    facts = [fact for fact in findings.with_id(number) if fact.type == QUESTION]
    if not facts:
        raise UsageError(f"there is no question #{number}; `ifish questions` lists them")
    return facts[0]


def withdraw(store: Store, recorder: Recorder, findings: Findings, number: int) -> None:
    question = _question(findings, number)
    if not store.catalog.remove_answer(question.chunk):
        raise UsageError(
            f"question #{number} has no answer; `ifish questions --answered` lists those that have"
        )
    recorder.invalidate(answer_key(decode(question.text)))


def answer(store: Store, recorder: Recorder, findings: Findings, number: int, value: Json) -> Json:
    """Gives the answer as it was understood."""
    question = _question(findings, number)
    data = decode(question.text)
    if value is None or not as_text(value).strip():
        raise UsageError("the answer is empty")
    if choices := isinstance(data, dict) and data.get("choices"):
        alike = [c for c in choices if as_text(c).casefold() == as_text(value).strip().casefold()]
        if not alike:
            raise UsageError(f"'{brief(value)}' is not among the choices: {', '.join(map(as_text, choices))}")
        value = next((choice for choice in alike if canonical(choice) == canonical(value)), alike[0])
    store.catalog.set_answer(question.chunk, value, store.now())
    recorder.invalidate(answer_key(data))
    return value
