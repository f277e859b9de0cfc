"""Works out what the answers to a question come to, and who may see them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from .values import Json, as_text, canonical

NO_NAME = ""
Status = Literal["open", "conflict", "decided"]


class GivenAnswer(NamedTuple):
    """Holds one person's answer to one question."""

    question: int
    by: str
    final: bool
    value: Json
    reason: str | None
    note: str | None
    at: float  # It was first given then.
    changed: float

    def shown(self) -> dict[str, Json]:
        return {
            "by": self.by or None,
            "value": self.value,
            "reason": self.reason,
            "note": self.note,
            "final": self.final,
        }


class Terms(NamedTuple):
    """Says how a rule asks a question.

    The terms are the note of its link, so they may change while the question stays.
    """

    each: bool = False  # The question belongs to one entity.
    stage: str | None = None  # It tells apart the questions that one rule asks of one entity.
    reviewers: Sequence[str] = ()  # Each of them must answer. Without any, one answer is enough.
    unsure: Sequence[Json] = ()  # These choices decide nothing.
    with_reason: Sequence[Json] = ()  # These choices need a reason.
    choices: Sequence[Json] = ()  # The rule has offered these since it first asked.
    parts: Sequence[int] = ()  # Merged records have brought these other questions along.

    def as_note(self) -> dict[str, Json] | None:
        return {name: value for name, value in self._asdict().items() if value} or None

    def name_of(self, typed: str | None) -> str:
        """Returns a name as the rule spells it. Having no name stands for being the first reviewer."""
        name = " ".join((typed or NO_NAME).split())
        if not name:
            return self.reviewers[0] if self.reviewers else NO_NAME
        return next((known for known in self.reviewers if is_same_name(known, name)), name)


def is_same_name(one: str, other: str) -> bool:
    return one.casefold() == other.casefold()


class Decision:
    """Holds the answers to a question and to its parts, in the order in which they were first given."""

    def __init__(self, terms: Terms, given: Sequence[GivenAnswer]) -> None:
        self.terms = terms
        self.answers = _of_reviewers(terms, given) if terms.reviewers else given
        self._standing = self._not_overruled() if len(self.answers) > 1 else self.answers
        self.status = self._status()

    def _not_overruled(self) -> Sequence[GivenAnswer]:
        """Returns the answers that stand.

        A final one overrules only its own questions, and not those of a later merge.
        """
        closed = {answer.question for answer in self.answers if answer.final}
        return [answer for answer in self.answers if answer.final or answer.question not in closed]

    def _status(self) -> Status:
        if not self.answers or (self.terms.reviewers and self.waiting_for):
            return "open"
        first = self._standing[0].value
        differ = len(self._standing) > 1 and len({canonical(answer.value) for answer in self._standing}) > 1
        return "conflict" if differ or first in self.terms.unsure else "decided"

    @property
    def waiting_for(self) -> list[str]:
        """Returns the reviewers who have still to answer."""
        if not self.terms.reviewers or self.is_final:
            return []
        return [name for name in self.terms.reviewers if not self.all_of(name)]

    @property
    def is_final(self) -> bool:
        return any(answer.final for answer in self.answers)

    @property
    def value(self) -> Json:
        """Returns the answer that was decided on, or None."""
        return self._standing[0].value if self.status == "decided" else None

    @property
    def reason(self) -> str | None:
        """Returns the reason of the final answer, or else of the first reviewer who gave one for that value."""
        places = {name: place for place, name in enumerate(self.terms.reviewers)}
        ordered = sorted(self.answers, key=lambda answer: (not answer.final, places.get(answer.by, 0)))
        return next((each.reason for each in ordered if each.reason and each.value == self.value), None)

    @property
    def visible(self) -> Sequence[GivenAnswer]:
        """Returns the answers that anybody may see, which are none until all have answered."""
        if self.status == "open":
            return []
        return list({(each.by, each.final, canonical(each.value)): each for each in self.answers}.values())

    def all_of(self, name: str) -> list[GivenAnswer]:
        """Returns a person's own answers. There are several if records were merged after they were given."""
        return [answer for answer in self.answers if not answer.final and is_same_name(answer.by, name)]

    def answer_of(self, name: str) -> GivenAnswer | None:
        """Returns a person's latest answer. If those to merged records differ, it is one that decides nothing."""
        own = self.all_of(name)
        latest = max(own, key=lambda answer: answer.changed, default=None)
        values = dict.fromkeys(as_text(answer.value) for answer in own)
        if not (latest and len(values) > 1 and self.terms.unsure):
            return latest
        notes = [note_on_difference(values), *(answer.note for answer in own if answer.note)]
        return latest._replace(value=self.terms.unsure[0], note=" ".join(notes))


def _of_reviewers(terms: Terms, given: Sequence[GivenAnswer]) -> list[GivenAnswer]:
    """Returns the answers that count. Those of a person who is no longer a reviewer stay stored."""
    named = (answer if answer.final else answer._replace(by=terms.name_of(answer.by)) for answer in given)
    return [answer for answer in named if answer.final or answer.by in terms.reviewers]


def note_on_difference(values: Iterable[str]) -> str:
    """Returns the note of an answer that decides nothing, and stands for one person's different answers."""
    return f"Its records were answered {' and '.join(values)}."


def ranking_name(reviewer: str | None) -> str:
    """Returns the name of the state that `rank_questions` sets, for one reviewer or for anybody."""
    return " ".join(["question ranking", *(reviewer or "").casefold().split()])
