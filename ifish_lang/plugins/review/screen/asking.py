"""Asks about one paper: first about its title and abstract, and then about its full text."""

from __future__ import annotations

from ....plugin.rules import Decision, Json, Terms, decide, emit
from .papers import link_to, name_of, reviewers_in
from .terms import EXCLUDE, FULL_TEXT, INCLUDE, MAYBE, NOT_RETRIEVED

_TYPES = {INCLUDE: "included", EXCLUDE: "excluded", NOT_RETRIEVED: "not-retrieved"}


def ask_about(paper: Json, reviewers: Json, reads_full_text: Json) -> None:
    terms = Terms(each=True, reviewers=reviewers_in(reviewers))
    decision = decide(
        f"Include “{name_of(paper)}”?", [INCLUDE, EXCLUDE, MAYBE], terms._replace(unsure=[MAYBE])
    )
    _note_change(decision)
    if reads_full_text and decision.value == INCLUDE:
        emit("sought", paper)
        decision = decide(
            f"Include the full text of “{name_of(paper)}”? {link_to(paper)}".strip(),
            [INCLUDE, EXCLUDE, NOT_RETRIEVED],
            terms._replace(stage=FULL_TEXT, with_reason=[EXCLUDE]),
        )
        _note_change(decision)
    if decision.status == "conflict":
        answers = [answer.shown() for answer in decision.visible]
        emit("conflict", _with(paper, stage=decision.terms.stage, answers=answers))
    elif decision.value == EXCLUDE:
        emit("excluded", _with(paper, stage=decision.terms.stage, reason=decision.reason))
    elif decision.value:
        emit(_TYPES[decision.value], paper)


def _note_change(decision: Decision) -> None:
    """Wakes the tally and the learner, even by an answer that decides nothing yet. It gives no answer away."""
    if decision.answers:
        emit("paper-answered", [answer.changed for answer in decision.answers])


def _with(paper: Json, **fields: Json) -> Json:
    more = {name: value for name, value in fields.items() if value}
    if not more:
        return paper
    return (paper if isinstance(paper, dict) else {"title": paper}) | more
