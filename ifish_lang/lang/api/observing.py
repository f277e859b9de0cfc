"""Holds what observers, interest rules and meta-rules can do beyond `emit`."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from ...core.context import ANSWER, RECORDS, active, applying, checked_interest, current
from ...core.decisions import Decision, Terms, ranking_name
from ...core.effects import Post, Rate, RateValues, Reapply, SetState
from ...core.errors import Failure
from ...core.infochunk import RATED, ROOT, Infochunk
from ...core.values import Json, as_text, digest, plain
from .rules import Reader, environment

QUESTION = "question"
# Gives the fish to read outside any rule, as at a prompt.
fallback: list[Callable[[], Reader]] = []


def _reader() -> Reader:
    return fallback[0]() if fallback and active.get() is None else environment().reader


def chunks(type: str, limit: int | None = None) -> list[Infochunk]:
    """Returns the live chunks of a type, most interesting first."""
    reader = _reader()
    return reader.read(lambda: list(islice(reader.ranked(plain(type)), limit)))


def find_chunk(type: str, value: Json) -> Infochunk | None:
    """Returns the live chunk with this type and value, which is in its normal form."""
    reader = _reader()
    return reader.read(reader.find, plain(type), plain(value))


def sample(type: str, size: int) -> list[Infochunk]:
    """Returns live chunks of a type, at random. The same fish gives the same sample."""
    reader = _reader()

    def draw() -> list[Infochunk]:
        ids = reader.ids(plain(type))
        return [reader.by_id(number) for number in random.Random(len(ids)).sample(ids, min(size, len(ids)))]

    return reader.read(draw)


def counts() -> dict[str, int]:
    """Returns how many live chunks each type has."""
    reader = _reader()
    return reader.read(reader.counts)


def record_counts(type: str) -> dict[str, int]:
    """Counts the `records` of a type with a key, the `duplicates` among them, and besides them the `refused`.

    The rule runs again when they change.
    """
    reader = _reader()
    name = plain(type)
    if context := active.get():
        context.depends_on(f"{RECORDS} {name}")
    return reader.read(reader.record_counts, name)


def record_sources(type: str) -> list[dict[str, Json]]:
    """Returns the rows of `ifish records TYPE --summary`. The rule runs again when they change."""
    reader = _reader()
    name = plain(type)
    if context := active.get():
        context.depends_on(f"{RECORDS} {name}")
    return reader.read(reader.record_sources, name)


def rule_stats() -> dict[str, dict[str, Json]]:
    """Returns the figures of `ifish stats`, by the rule's name."""
    reader = _reader()
    return {row["rule"]: row for row in reader.read(reader.stats)}


def link(source: Infochunk, target: Infochunk, *, note: Json = None) -> None:
    """Links two facts that the fish holds."""
    current().emit(target.type, plain(target.data), note, source=source)


def set_interest(chunk: Infochunk, interest: float | None) -> None:
    """Overrides a fact's interest, though not the user's like or dislike. None leaves it as it is."""
    if interest is not None:
        current().effect(Rate(chunk._fact.id, checked_interest(interest), RATED))


def set_interests(type: str, ratings: Iterable[tuple[Json, float]]) -> None:
    """Sets the interest for each pair of a value and a number. Values that the fish lacks are passed over."""
    checked = [(plain(value), checked_interest(interest)) for value, interest in ratings]
    current().effect(RateValues(plain(type), checked))


def reapply(rule: str, inputs: Iterable[Infochunk] | None = None) -> None:
    """Has a rule run again on these, or without an input, so that it can take back what it found."""
    ids = [ROOT] if inputs is None else [chunk._fact.id for chunk in inputs]
    current().effect(Reapply(rule, ids))


def state(name: str, default: Json = None) -> Json:
    """Returns what a rule has kept under this name."""
    context = applying()
    if context and name in context.state:
        return plain(context.state[name])
    reader = _reader()
    return reader.read(reader.state, plain(name), default)


def states(names: Iterable[str]) -> list[Json]:
    """Returns what `state` would for each name, in one read."""
    context = applying()
    own = context.state if context else {}
    wanted = [plain(name) for name in names]
    reader = _reader()
    return reader.read(
        lambda: [plain(own[name]) if name in own else reader.state(name, None) for name in wanted]
    )


def set_state(name: str, value: Json) -> None:
    """Keeps a JSON value. It commits together with what the rule emits."""
    context = current()
    name = plain(name)
    value = plain(value)
    context.state[name] = value
    context.effect(SetState(name, value))


def install(name: str, spec: Mapping[str, Any]) -> None:
    """Loads spec data under a name, once this application has committed. It is as inert as YAML."""
    data = plain(spec)
    context = current()
    if not isinstance(data, dict) or not data.keys() <= {"description", "types", "services", "rules"}:
        raise Failure("`install` takes a mapping of services, rules and types")
    origin = {"rule": context.rule.name, "fact": context.fact.id}
    message = {"do": "install", "name": plain(name), "spec": data, "origin": origin}
    environment().check_install(message)
    context.effect(Post(message))


def uninstall(name: str, retract: bool = False) -> None:
    """Removes a rule, or what `install` loaded under this name."""
    message = {"do": "unload", "names": [plain(name)], "retract": retract, "folder": "/"}
    current().effect(Post(message))


def answer_key(question: Json) -> str:
    return f"{ANSWER} {digest(question).hex()}"


def ask(text: str, choices: Sequence[Json] | None = None, each: bool = False) -> Json:
    """Returns the user's answer. Until there is one it gives None; the rule is applied again when it comes.

    With `each`, every entity has a question of its own, which stays with it whatever the text.
    """
    return decide(text, choices, Terms(each=bool(each))).value


def decide(text: str, choices: Sequence[Json] | None, terms: Terms) -> Decision:
    """Asks as `ask` does, but on these terms, and returns all the answers with what they come to."""
    context = current()
    if terms.each and not context.rule.merged:
        raise Failure("`each` is for a rule with `merged`")
    own = {"text": as_text(plain(text)), "choices": plain(choices) or None}
    if terms.stage:
        own["stage"] = terms.stage
    question, decision = environment().question_for(context, own, terms)
    context.depends_on(answer_key(question))
    context.emit(QUESTION, question, decision.terms.as_note())
    return decision


def asked(rule: str, stage: str | None = None) -> dict[int, Json]:
    """Returns the ids of a rule's questions, open or answered, each with the data that it is about."""
    reader = _reader()
    return reader.read(reader.asked, plain(rule), stage)


def paths_to_asked(rule: str, stage: str | None = None) -> dict[int, list[tuple[str, str]]]:
    """Returns, for each question about a fact that is no seed, the rules and types that led from a seed to it."""
    reader = _reader()
    return reader.read(reader.paths, plain(rule), stage)


def decisions_of(rule: str) -> dict[int, Decision]:
    """Returns the decision of each question of a rule that has any answer, in the order of their first answers."""
    reader = _reader()
    return reader.read(reader.decisions, plain(rule))


def answers_to(rule: str) -> dict[int, Json]:
    """Returns the ids of a rule's decided questions, each with its answer, in the order of their first answers."""
    found = decisions_of(rule).items()
    return {question: decision.value for question, decision in found if decision.status == "decided"}


def rank_questions(
    ids: Sequence[int],
    interests: Sequence[float],
    notes: Mapping[int, Json] | None = None,
    by: str | None = None,
) -> None:
    """Has `questions` list these first and in this order, for anybody or for one reviewer. It is one write."""
    if len(ids) != len(interests) or not all(map(math.isfinite, interests)):
        raise Failure("`rank-questions` takes a list of ids, and a number for each")
    ranking = {
        "ids": list(map(int, ids)),
        "interests": list(map(float, interests)),
        "notes": plain(notes or {}),
    }
    current().effect(SetState(ranking_name(by), ranking))
