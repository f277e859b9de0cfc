"""Says how often a new source agreed with the fish, by what its service really gives."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.units import counted
from ...core.values import Json, as_text, brief
from ..infer.known import Knowledge, Slot, Subject
from ..infer.known_outputs import Written
from ..infer.known_spellings import is_alike

Answers = Sequence[tuple[Subject, list[Json]]]  # These are the records for each value that was sent.


def agreement_notes(knowledge: Knowledge, written: Written, answers: Answers, sent: int) -> list[str]:
    knew = sum(bool(records) for _, records in answers)
    notes = [f"It sent {counted(sent, 'value')} of {knowledge.input_type}, and the source knew {knew}."]
    for slot in dict.fromkeys(slot for slot, _ in written.paths):
        paths = [path for each, path in written.paths if each == slot]
        notes.append(_agreement(slot, paths, answers))
    if written.new_fields:
        names = ", ".join(written.new_fields)
        notes.append(
            f"New fields of {written.output['type']}, which you may delete or give a `type`: {names}."
        )
    return notes + written.notes


def _agreement(slot: Slot, paths: Sequence[tuple[str, ...]], answers: Answers) -> str:
    compared = 0
    differing = []
    respelt = []
    for subject, records in answers:
        known = subject.known.get(slot, [])
        given = [value for record in records for path in paths for value in _at(record, path)]
        if not (known and given):
            continue
        compared += 1
        if any(value in known for value in given):
            continue
        alike = [(value, each) for value in given for each in known if is_alike(as_text(value), each)]
        if alike:
            respelt.append(alike[0])
        else:
            differing.append(f"for {brief(subject.text, 40)} it has {_against(given[0], known[0])}")
    note = f"{slot}: it agreed with the fish on {compared - len(differing)} of {compared}"
    note += f"; {differing[0]}." if differing else "."
    if respelt:
        note += (
            f" In {len(respelt)} of them it spells {_against(*respelt[0])}, "
            "and those merge only if the type's `normalize` makes them equal."
        )
    return note


def _against(given: Json, known: Json) -> str:
    return f"'{brief(given, 60)}' where the fish has '{brief(known, 60)}'"


def _at(record: Json, path: tuple[str, ...]) -> list[Json]:
    for name in path:
        record = record.get(name) if isinstance(record, dict) else None
    return record if isinstance(record, list) else [] if record is None else [record]
