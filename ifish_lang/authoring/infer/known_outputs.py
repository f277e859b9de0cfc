"""Writes the output for a layout, in the fish's own types, field names and spellings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from ...core.values import Json
from .known import Knowledge, Slot
from .known_layouts import Agreement, Column, Layout, Probe
from .known_spellings import as_filters, is_alike, respelling_for, without_case
from .selector import shortest
from .texts import quoted, template_for

Fields = dict[str, dict[str, Json]]


@dataclass
class Written:
    """Holds a written output. `paths` says where in its records each slot's values are."""

    output: dict[str, Json] = field(default_factory=dict)
    paths: list[tuple[Slot, tuple[str, ...]]] = field(default_factory=list)
    new_fields: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class OutputWriter:
    """Writes an output in which each row becomes one record, whose typed fields give the fish's facts."""

    def __init__(self, knowledge: Knowledge, layout: Layout, probes: Sequence[Probe]) -> None:
        self._knowledge = knowledge
        self._layout = layout
        self._probes = probes
        self._input = f"input.{knowledge.input_field}" if knowledge.input_field else "input"
        self._written = Written()

    def write(self, kind: str | None, others: Mapping[str, Column]) -> Written:
        """Writes the output.

        `others` are the columns that the fish knows nothing of, and `kind` is the user's name for it.
        """
        agreements = sorted(self._layout.agreements, key=lambda each: -each.agreed)
        records = list(dict.fromkeys(each.slot.type for each in agreements if each.slot.field))
        # Of several types that agree with one column, the nearest is taken.
        plain = {each.column: each for each in reversed(agreements) if not each.slot.field}
        own = next((each for each in records if self._can_be_row(each, bool(others or plain))), None)
        # The fish may have such rows already, from this source or from another.
        usual = kind or f"{self._knowledge.input_type}-entry"
        own = usual if usual in records else own if kind in (None, own) else None
        fields = self._record(own, ()) if own else {}
        tests = self._add_echo(fields, own)
        for agreement in reversed(plain.values()):
            self._add_plain(fields, agreement)
        for record in records:
            if record != own:
                name = _unused(record, fields)
                inner = self._record(record, (name,))
                fields[name] = {"type": record, "fields": self._short(inner)}
        for name, column in others.items():
            self._written.new_fields.append(_unused(name, fields))
            fields[self._written.new_fields[-1]] = self._new_field(name, column)
        # A reply that does not know the value must not give a record of the value alone.
        if not tests or self._layout.envelopes:
            found = " or ".join(dict.fromkeys(_in_item(path) for _, path in self._written.paths))
            tests.append(f"({found})" if tests else found)
        when = {"when": f"{{{{ {' and '.join(tests)} }}}}"}
        rows = self._layout.rows.keys() if self._layout.rows else {}
        self._written.output = {"type": own or usual, **rows, "fields": self._short(fields), **when}
        return self._written

    def _short(self, fields: Fields) -> dict[str, Json]:
        rows = self._layout.rows
        language = "" if rows is None else "json" if rows.json else rows.language
        return {
            name: keys["value"] if list(keys) == ["value"] else shortest(keys, language)
            for name, keys in fields.items()
        }

    def _echo_field(self, kind: str | None) -> str | None:
        return next((slot.field for slot in self._knowledge.echoes if slot.type == kind), None)

    def _can_be_row(self, kind: str, has_further_fields: bool) -> bool:
        """Tells whether a row can be a record of a known type. One without a key may have no further field."""
        has_place_for_echo = self._echo_field(kind) or not self._layout.echo
        return bool(has_place_for_echo and (self._knowledge.keys[kind] or not has_further_fields))

    def _record(self, kind: str, path: tuple[str, ...]) -> Fields:
        fields: Fields = {}
        if echo := self._echo_field(kind):
            fields[echo] = {"value": f"{{{{ {self._input} }}}}"}
        for agreement in sorted(self._layout.agreements, key=lambda each: -each.agreed):
            slot = agreement.slot
            if slot.type == kind and slot.field and slot.field not in fields:
                column = _as_in_fish(agreement.column, slot in self._knowledge.lists)
                fields[slot.field] = self._field(replace(agreement, column=column))
                self._written.paths.append((slot, (*path, slot.field)))
        key = self._knowledge.keys[kind]
        if key and not fields.keys() & key:
            if kind == self._knowledge.input_type and key[0].isidentifier():
                fields[key[0]] = {"value": f"{{{{ input.{key[0]} }}}}"}
            else:
                self._written.notes.append(
                    f"The source does not show the {key[0]} of a {kind}, so its records stay apart from the fish's."
                )
        return fields

    def _field(self, agreement: Agreement) -> dict[str, Json]:
        others = [value for each in self._knowledge.subjects for value in each.known.get(agreement.slot, [])]
        return _keys(agreement.column, as_filters(respelling_for(agreement.pairs, others)))

    def _add_plain(self, fields: Fields, agreement: Agreement) -> None:
        keys = self._field(agreement)
        kind = agreement.slot.type
        name = next((name for name, each in fields.items() if each == keys), None) or _unused(kind, fields)
        fields[name] = keys | {"type": kind}
        self._written.paths.append((agreement.slot, (name,)))

    def _add_echo(self, fields: Fields, own: str | None) -> list[str]:
        """Adds the field that says whose row it is, and returns the condition that leaves out the others'."""
        layout = self._layout
        name = self._echo_field(own) or _unused(
            self._knowledge.input_field or self._knowledge.input_type, fields
        )
        if layout.echo is None:
            if not own:
                fields[name] = {"value": f"{{{{ {self._input} }}}}"}
            return []
        if not layout.is_echo_whole:
            name = _unused("listed_as", fields)
        item = _in_item([name])
        pairs = [
            (text, probe.subject.text)
            for probe in self._probes
            for row in layout.own_rows(probe)
            for text in layout.echo.texts(row)
            if is_alike(text, probe.subject.text)
        ]
        if layout.is_echo_whole:
            respelling = respelling_for(pairs)
            fields[name] = _keys(layout.echo, as_filters(without_case(respelling)))
            if respelling != without_case(respelling):  # No filter knows the capitals of "McRae".
                fields[name]["then"] = (
                    f"{{{{ {self._input} if item | lower == {self._input} | lower else item }}}}"
                )
            return [f"{item} | lower == {self._input} | lower"]
        fields[name] = _keys(layout.echo, [])
        words = "lower | replace(',', ' ') | split"
        return [item, f"not {self._input} | {words} | reject('in', {item} | {words}) | list"]

    def _new_field(self, name: str, column: Column) -> dict[str, Json]:
        rows = [row for probe in self._probes for row in self._layout.all_rows(probe)]
        texts = [text for row in rows for text in column.texts(row)]
        is_text = all(
            not isinstance(each, int | float) for row in rows for each in column.selector.matches(row)
        )
        template = template_for(name, texts if is_text else [], column.selector.filters(), None)
        return _keys(column, []) | ({"value": template} if template else {})


def _as_in_fish(column: Column, is_list: bool) -> Column:
    """Returns a column that gives a list, or only its first value, as the fish's field does."""
    selector = column.selector
    if selector.language == "json" and column.many != is_list:
        path = f"[{selector.expression}][]" if is_list else f"{selector.expression} | [0]"
        selector = replace(selector, expression=path)
    return Column(selector, is_list)


def _keys(column: Column, filters: Sequence[str]) -> dict[str, Json]:
    keys = column.selector.keys()
    if steps := [*column.selector.filters(), *filters]:
        keys["value"] = f"{{{{ {' | '.join(['item', *steps])} }}}}"
    return keys | ({"all": True} if column.many else {})


def _in_item(path: Sequence[str]) -> str:
    """Returns how a template names this field of the record."""
    steps = (f".{name}" if name.isascii() and name.isidentifier() else f"[{quoted(name)}]" for name in path)
    return "item" + "".join(steps)


def _unused(name: str, fields: Mapping[str, Json]) -> str:
    names = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(each for each in names if each not in fields)
