"""Finds the question that a rule should ask the user, and stores the user's answers."""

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
    """Returns the question that stands for the whole entity, and its answer if there is one.

    `own` is the question that the rule would ask of this record alone.
    """
    catalog = store.catalog
    rule = context.rule
    fact = context.fact
    asked: list[tuple[Fact, Fact]] = []  # This has each record of the entity with its question.
    members = findings.versions([fact])[0] if findings.types.key(fact.type) else []
    for member in members:
        row = store.applications.get(member.id, rule.id)
        if row and row.version == context.job.version:
            asked += [(member, question) for question in findings.targets(member, rule.id, QUESTION)]
    if not asked:
        known = findings.with_value(own)
        return own, (catalog.answer_to(known[0].chunk) if known else None)
    # An answered question comes first, and then the oldest.
    chosen = min(
        (question for _, question in asked), key=lambda q: (catalog.answer_to(q.chunk) is None, q.id)
    )
    # A record can join entities that had a question each. The others then ask again, and find this one.
    others = [member for member, question in asked if question.id != chosen.id and member.id != fact.id]
    must_ask_again = [member.id for member in others if member.retired is None]
    context.effect(Reapply(rule.name, must_ask_again))
    return decode(chosen.text), catalog.answer_to(chosen.chunk)


def question_of_entity(
    store: Store, findings: Findings, context: RuleContext, own: Json
) -> tuple[Json, Json]:
    """Returns the question that belongs to this entity and to no other, and its answer if there is one.

    A question belongs to the earliest live record that it was asked of. So entities that merge bring their
    questions along, and take them back if they split. Of several, the one that was answered last counts.
    """
    db = findings.db
    rule = context.rule
    fact = context.fact
    members = {fact.id, *(row.fact for row in store.entities.memberships([fact.id]))}
    versions = {*members, *(version.id for version in findings.versions([fact])[0])}

    def is_ours(question: questions.Question) -> bool:
        live = (asker.fact for asker in questions.askers_of(db, question.chunk, rule.id) if asker.live)
        return question.data.get("choices") == own["choices"] and next(live, fact.id) in members

    known = list(filter(is_ours, questions.ever_asked_of(db, versions, rule.id)))
    if not known:
        equal = questions.stored(db, own)
        if equal and not _is_left_over(findings, questions.askers_of(db, equal.chunk, rule.id)):
            # Another entity has a question with the same text, so this one is made to differ.
            own = own | {"of": digest([fact.type, decode(fact.text)]).hex()}
            equal = questions.stored(db, own)
        return own, equal and equal.answer
    for question in known:  # The user may still answer by an older id.
        context.depends_on(answer_key(question.data))
    chosen = max(known, key=lambda question: (question.changed or 0, -question.chunk))
    askers = questions.askers_of(db, chosen.chunk, rule.id)
    must_ask_again = [asker.fact for asker in askers if asker.still_asks and asker.fact not in members]
    context.effect(Reapply(rule.name, must_ask_again))
    return chosen.data, chosen.answer


def _is_left_over(findings: Findings, askers: Sequence[questions.Asker]) -> bool:
    """Tells whether all the askers are gone and had no key, so that a new record may take over their question."""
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
    """Takes back the answer to a question."""
    question = _question(findings, number)
    if not store.catalog.remove_answer(question.chunk):
        raise UsageError(
            f"question #{number} has no answer; `ifish questions --answered` lists those that have"
        )
    recorder.invalidate(answer_key(decode(question.text)))


def answer(store: Store, recorder: Recorder, findings: Findings, number: int, value: Json) -> Json:
    """Stores the answer to a question, and returns it as it was understood."""
    question = _question(findings, number)
    data = decode(question.text)
    if value is None or not as_text(value).strip():
        raise UsageError("the answer is empty")
    if isinstance(data, dict) and data.get("choices"):
        value = _choice_meant(value, data["choices"])
    store.catalog.set_answer(question.chunk, value, store.now())
    recorder.invalidate(answer_key(data))
    return value


def _choice_meant(value: Json, choices: Sequence[Json]) -> Json:
    """Returns the choice that equals the value, or else the first that reads the same apart from case."""
    text = as_text(value).strip().casefold()
    alike = [choice for choice in choices if as_text(choice).casefold() == text]
    if not alike:
        raise UsageError(f"'{brief(value)}' is not among the choices: {', '.join(map(as_text, choices))}")
    return next((choice for choice in alike if canonical(choice) == canonical(value)), alike[0])
