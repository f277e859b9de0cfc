"""Implements the rules of `screen`.

They keep the papers' features in the fish, so that an answer costs only the training.
"""

from __future__ import annotations

import base64
import threading
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ....plugin.rules import (
    Decision,
    Json,
    as_text,
    asked,
    chunks,
    decisions_of,
    digest,
    emit,
    rank_questions,
    set_state,
    state,
)
from .papers import reviewers_in, text_of
from .terms import ASKING_RULE, EXCLUDE

if TYPE_CHECKING:
    from .ranking import Records

_INDEX = "screen index"
_VERSION = "screen index version"
_TOKENS = 256  # They are most of an abstract, and what MiniLM was made for.
_PIECE = 2**24  # A piece has so many characters, since a value has a limit on the length of its texts.
_NOTED = 25
_WORDS_IN_NOTE = 8
_embedding = threading.Lock()  # The model uses every core by itself.


def _mark(text: tuple[str, str], model: str) -> str:
    return digest([model, *text]).hex()


def embed(paper: Json, model: str) -> None:
    from ....plugin.learn import embedder

    text = text_of(paper)
    with _embedding:
        vector = embedder(model, _TOKENS).embed(["\n".join(text).strip()])[0]
    emit(
        "paper-meaning", {"of": _mark(text, model), "vector": base64.b64encode(vector.astype("<f2")).decode()}
    )


def index(topic: Json, model: str | None) -> None:
    """Works the features out anew if a text has changed, since every text bears on how rare a term is."""
    papers = asked(ASKING_RULE)
    texts = list(map(text_of, papers.values()))
    meanings = {fact.data["of"]: fact.data["vector"] for fact in chunks("paper-meaning")}
    vectors = [meanings.get(_mark(text, model)) for text in texts] if model else []
    if not all(vectors):  # Terms alone will do until `embed` has been through all papers.
        vectors = []
    version = digest([list(papers), texts, topic, vectors]).hex()
    if papers and version != state(_VERSION):
        from .ranking import Records

        rows = [np.frombuffer(base64.b64decode(vector or ""), "<f2") for vector in vectors]
        records = Records.of(list(papers), texts, as_text(topic or ""), np.array(rows) if rows else None)
        packed = base64.b64encode(records.packed()).decode()
        set_state(_INDEX, [packed[start : start + _PIECE] for start in range(0, len(packed), _PIECE)])
        set_state(_VERSION, version)
    if papers:
        emit("paper-index", version)


@lru_cache(1)
def _records(version: str) -> Records:
    """Returns the stored index. The version stands for its whole content, so that a process reads each index once."""
    from .ranking import Records

    return Records.unpacked(base64.b64decode("".join(state(_INDEX))))


def _verdicts(decisions: Mapping[int, Decision], reviewer: str | None) -> dict[int, bool]:
    """Returns which papers a reviewer leans to, or without a name anybody. A maybe counts as an include."""
    verdicts = {}
    for question, decision in decisions.items():
        if reviewer is None and decision.status == "decided":
            verdicts[question] = decision.value != EXCLUDE
        elif answers := decision.answers if reviewer is None else decision.all_of(reviewer):
            verdicts[question] = any(answer.value != EXCLUDE for answer in answers)
    return verdicts


def rank(reviewers: Json) -> None:
    """Ranks for each reviewer by that person's answers alone, so that the order tells nothing of the others'."""
    if not (version := state(_VERSION)):
        return
    records = _records(version)
    decisions = decisions_of(ASKING_RULE)
    names = reviewers_in(reviewers)
    verdicts: dict[str | None, dict[int, bool]] = {name: _verdicts(decisions, name) for name in names}
    verdicts[None] = {} if len(names) > 1 else _verdicts(decisions, None)
    for name, own in verdicts.items():
        ranking = records.rank(own)
        notes = {
            question: records.telling_words(question, ranking.weights, _WORDS_IN_NOTE)
            for question in ranking.ids[:_NOTED]
        }
        rank_questions(ranking.ids, ranking.scores, notes, name)
