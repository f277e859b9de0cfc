"""Finds the question that a rule should ask the user, and what the answers to it come to."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.context import RuleContext
from ..core.decisions import Decision, Terms
from ..core.effects import Reapply
from ..core.infochunk import Fact
from ..core.values import Json, decode, digest
from ..lang.api.observing import QUESTION, answer_key
from ..store.queries import questions
from ..store.queries.decisions import given_to
from ..store.queries.findings import Findings
from ..store.store import Store
from .sparse_records import earlier_versions


def question_for(
    store: Store, findings: Findings, context: RuleContext, own: Json, terms: Terms
) -> tuple[Json, Decision]:
    """Returns the question that stands for the whole entity, and its decision.

    `own` is the question that the rule would ask of this record alone.
    """
    db = findings.db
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
        return own, Decision(terms, given_to(db, [known[0].chunk]) if known else [])
    # An answered question comes first, and then the oldest.
    chosen = min((question for _, question in asked), key=lambda q: (not given_to(db, [q.chunk]), q.id))
    # A record can join entities that had a question each. The others then ask again, and find this one.
    others = [member for member, question in asked if question.id != chosen.id and member.id != fact.id]
    must_ask_again = [member.id for member in others if member.retired is None]
    context.effect(Reapply(rule.name, must_ask_again))
    return decode(chosen.text), Decision(terms, given_to(db, [chosen.chunk]))


def question_of_entity(
    store: Store, findings: Findings, context: RuleContext, own: Json, terms: Terms
) -> tuple[Json, Decision]:
    """Returns the question that belongs to this entity and to no other, and its decision.

    A question belongs to the earliest live record that it was asked of. So entities that merge bring their
    questions along, and take them back if they split. One of them stands for all, and all their answers count.
    """
    db = findings.db
    rule = context.rule
    fact = context.fact
    members = {fact.id, *(row.fact for row in store.entities.memberships([fact.id]))}
    known_versions = findings.versions([fact])[0]
    earlier = (old for version in known_versions for old in earlier_versions(store, findings, version))
    versions = {*members, *(version.id for version in (*known_versions, *earlier))}

    def is_ours(question: questions.Question) -> bool:
        live = (asker.fact for asker in questions.askers_of(db, question.chunk, rule.id) if asker.live)
        return _asks_the_same(question.data, own) and next(live, fact.id) in members

    known = list(filter(is_ours, questions.ever_asked_of(db, versions, rule.id)))
    if not known:
        equal = questions.stored(db, own)
        if equal and not _is_left_over(findings, questions.askers_of(db, equal.chunk, rule.id)):
            # Another entity has a question with the same text, so this one is made to differ.
            own = own | {"of": digest([fact.type, decode(fact.text)]).hex()}
            equal = questions.stored(db, own)
        return own, Decision(terms, given_to(db, [equal.chunk]) if equal else [])
    for question in known:  # The user may still answer by an older id.
        context.depends_on(answer_key(question.data))
    given = given_to(db, [question.chunk for question in known])
    answered = {answer.question for answer in given}
    chosen = min(known, key=lambda question: (question.chunk not in answered, question.chunk))
    askers = [asker for question in known for asker in questions.askers_of(db, question.chunk, rule.id)]
    must_ask_again = [asker.fact for asker in askers if asker.still_asks and asker.fact not in members]
    context.effect(Reapply(rule.name, must_ask_again))
    terms = terms._replace(parts=sorted(question.chunk for question in known if question is not chosen))
    if chosen.data.get("choices") != own["choices"]:
        terms = terms._replace(choices=own["choices"])
    return chosen.data, Decision(terms, given)


def _asks_the_same(earlier: Json, own: Json) -> bool:
    """Tells whether the answers to an earlier question still fit, as they do when a rule gains a choice."""
    if earlier.get("stage") != own.get("stage"):
        return False
    if not (earlier.get("choices") and own["choices"]):
        return bool(earlier.get("choices") == own["choices"])
    return all(choice in own["choices"] for choice in earlier["choices"])


def _is_left_over(findings: Findings, askers: Sequence[questions.Asker]) -> bool:
    """Tells whether all the askers are gone and had no key, so that a new record may take over their question."""
    records = findings.by_id([asker.fact for asker in askers]).values()
    return not any(
        record.retired is None or findings.clues(record.type, decode(record.text)).keys for record in records
    )
