"""Checks and stores the answers that people give, and takes them back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..core.decisions import NO_NAME, Decision, GivenAnswer, is_same_name
from ..core.errors import UsageError
from ..core.values import Json, as_text, brief, canonical, decode
from ..engine.record.recorder import Recorder
from ..lang.api.observing import QUESTION, answer_key
from ..store.queries import decisions
from ..store.queries.findings import Findings
from ..store.queries.question_rows import require_reviewer
from ..store.store import Store
from ..store.tables.answers import Answers
from . import rulings


class Reply(NamedTuple):
    """Holds what a person says to a question. A reason or note that is None stays as it was."""

    id: int
    value: Json = None
    by: str | None = None
    reason: str | None = None
    note: str | None = None
    final: bool = False
    replace: bool = True  # Otherwise it is refused if the same person has answered differently.


class AnswerSheet:
    """Holds one question with all its answers, so that one of them can be changed."""

    def __init__(self, store: Store, recorder: Recorder, findings: Findings, number: int) -> None:
        db = findings.db
        self._store = store
        self._recorder = recorder
        self._table = Answers(db)
        asked = [fact for fact in findings.with_id(number) if fact.type == QUESTION]
        is_live = asked and asked[0].retired is None
        if not is_live and (whole := decisions.standing_for(db, min(max(number, 0), 2**62))):
            asked = [fact for fact in findings.with_id(whole) if fact.type == QUESTION]
        if not asked:
            raise UsageError(f"there is no question #{number}; `ifish questions` lists them")
        self._id = asked[0].chunk
        self._data = decode(asked[0].text)
        self._terms = decisions.decision_of(db, self._id).terms
        self._parts = [self._id, *self._terms.parts]
        self._stored = decisions.given_to(db, self._parts)
        self._decision = Decision(self._terms, self._stored)

    def give(self, reply: Reply) -> bool:
        """Stores an answer, and tells whether that has changed anything."""
        name = self._name_in(reply)
        value = self._value_in(reply)
        earlier = self._earlier(name, reply.final)
        same = [answer for answer in earlier if canonical(answer.value) == canonical(value)]
        if not reply.replace and earlier and not same:
            raise UsageError(
                f"question #{self._id} already has the answer '{brief(earlier[-1].value)}', which was kept; "
                "answer it again to change that"
            )
        reason = _text(reply.reason, same[-1].reason if same else None)
        note = _text(reply.note, earlier[-1].note if earlier else None)
        if not reply.replace and same:
            reason, note = self._added_to(same[-1], reason, note)
        self._require_reason(value, reason, reply.final)
        questions = self._parts if reply.final else [answer.question for answer in earlier] or [self._id]
        kept = [answer for answer in same if (answer.reason, answer.note) == (reason, note)]
        if len(kept) == len(questions):
            return False
        now = self._store.now()
        first = earlier[0].at if earlier else now  # A corrected answer keeps its place in the order.
        self._remove(earlier + self._own_finals(name))
        for question in questions:
            self._table.put(GivenAnswer(question, name, reply.final, value, reason, note, first, now))
        self._follow()
        return True

    def _added_to(self, earlier: GivenAnswer, reason: str | None, note: str | None) -> list[str | None]:
        """Returns the reason and note of an answer that is given again, and that may replace neither."""
        texts = [(earlier.reason, reason), (earlier.note, note)]
        if lost := next((old for old, new in texts if old and new and old != new), None):
            raise UsageError(
                f"question #{self._id} already has this answer with '{brief(lost)}', which was kept; "
                "answer it again to change that"
            )
        return [old or new for old, new in texts]

    def take_back(self, reply: Reply) -> None:
        name = self._name_in(reply)
        earlier = self._earlier(name, reply.final)
        if not reply.final:
            earlier = self._own_finals(name) or earlier
        if not earlier:
            kind = "final answer" if reply.final else f"answer by {name}" if name else "answer"
            if not (name or reply.final) and self._stored:
                raise UsageError(f"question #{self._id} was answered under a name; add --by NAME, or --final")
            raise UsageError(
                f"question #{self._id} has no {kind}; `ifish questions --answered` lists those that have"
            )
        self._remove(earlier)
        self._follow()

    def _follow(self) -> None:
        """Merges or parts two records, if that is what the question is about."""
        if rulings.is_about_pair(self._data):
            answers = decisions.given_to(self._store.db, self._parts)
            rulings.follow_answers(self._store, self._recorder, self._data, answers)

    def _remove(self, answers: Sequence[GivenAnswer]) -> None:
        for answer in answers:
            self._table.remove(answer)
        self._recorder.invalidate(answer_key(self._data))

    def _earlier(self, name: str, final: bool) -> list[GivenAnswer]:
        """Returns the stored answers that a new one replaces. There is one final answer, whoever gives it."""
        if final:
            return [answer for answer in self._stored if answer.final]
        own = (answer for answer in self._stored if is_same_name(self._terms.name_of(answer.by), name))
        return [answer for answer in own if not answer.final]

    def _own_finals(self, name: str) -> list[GivenAnswer]:
        """Returns the final answers of a person who works alone, and whose next answer must therefore count."""
        if self._terms.reviewers or any(not is_same_name(answer.by, name) for answer in self._stored):
            return []
        return self._earlier(name, final=True)

    def _name_in(self, reply: Reply) -> str:
        reviewers = self._terms.reviewers
        is_named = bool(reply.by and reply.by.strip())
        if reply.final:
            return self._terms.name_of(reply.by) if is_named else NO_NAME
        if len(reviewers) > 1 and not is_named:
            raise UsageError(
                f"say who answers, as in --by {reviewers[0]}; the reviewers are {', '.join(reviewers)}"
            )
        name = self._terms.name_of(reply.by)
        require_reviewer(self._decision, name)
        return name

    def _value_in(self, reply: Reply) -> Json:
        value = reply.value
        if value is None or not as_text(value).strip():
            raise UsageError("the answer is empty")
        choices = self._terms.choices or (isinstance(self._data, dict) and self._data.get("choices"))
        if choices:
            value = choice_meant(value, choices)
        if reply.final and value in self._terms.unsure:
            raise UsageError(f"'{brief(value)}' decides nothing, so it cannot be final")
        if reply.final and (missing := self._decision.waiting_for):
            raise UsageError(
                f"question #{self._id} cannot be final before {' and '.join(missing)} has answered it"
            )
        return value

    def _require_reason(self, value: Json, reason: str | None, final: bool) -> None:
        has_one = final and any(answer.reason for answer in self._decision.answers if answer.value == value)
        if value in self._terms.with_reason and not (reason or has_one):
            raise UsageError(f"'{brief(value)}' needs a reason here; add --reason TEXT")


def _text(typed: str | None, before: str | None) -> str | None:
    return before if typed is None else typed.strip() or None


def choice_meant(value: Json, choices: Sequence[Json]) -> Json:
    """Returns the choice that equals the value, or else the first that reads the same apart from case and hyphens."""
    alike = [choice for choice in choices if _spelling(choice) == _spelling(value)]
    if not alike:
        raise UsageError(f"'{brief(value)}' is not among the choices: {', '.join(map(as_text, choices))}")
    return next((choice for choice in alike if canonical(choice) == canonical(value)), alike[0])


def _spelling(value: Json) -> str:
    return "-".join(as_text(value).casefold().split())


def give_all(store: Store, recorder: Recorder, findings: Findings, replies: Sequence[Json]) -> list[Json]:
    """Returns, for each reply whether it has changed anything, or else the reason why it was refused."""
    outcomes: list[Json] = []
    for fields in replies:
        reply = Reply(**fields)
        try:
            outcomes.append(AnswerSheet(store, recorder, findings, reply.id).give(reply))
        except UsageError as error:
            outcomes.append(str(error))
    return outcomes
