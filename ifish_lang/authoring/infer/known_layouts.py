"""Finds in the replies what the fish knows, and chooses the rows and columns that agree with it best."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

from ...core.values import Json, as_text
from ...lang.templates.selectors import Reply, json_selector, value_of
from .known import Slot, Subject
from .known_spellings import is_alike, parts_of
from .like_example import rows_like
from .search import Search
from .selector import Rows, Selector
from .texts import key

ECHO = "echo"  # This column repeats the value that was sent.
_LONGEST_TEXT = 400
_MOST_ROW_SELECTORS = 4
_MOST_FIELD_SELECTORS = 4
_MOST_ANCHORS = 8
_DISTINCTIVE = 7  # A value of so many characters is hardly met by chance.
_FOR_ONE_ROW = 20.0  # The search adds this cost to a selector of several rows that finds only one.


@dataclass
class Probe:
    """Holds a value that was sent, and its reply."""

    subject: Subject
    reply: Reply

    @cached_property
    def search(self) -> Search:
        return Search(self.reply)

    @cached_property
    def texts(self) -> list[str]:
        texts = [data.text(data.at(found[0])) for data in self.search.data for found in data.leaves.values()]
        if document := self.search.document:
            holders = {piece.element for piece in document.pieces}
            holders |= {max(document.parents[number], 0) for number in holders}
            short = (n for n in sorted(holders) if document.ends[n] - document.starts[n] <= _LONGEST_TEXT)
            texts += map(document.text_at, short)
            texts += document.tree.root.xpath("//@href[starts-with(., 'mailto:') or starts-with(., 'tel:')]")
        texts = [text for text in texts if len(text) <= _LONGEST_TEXT]
        return list(dict.fromkeys([*texts, *(part for text in texts for part in parts_of(text))]))

    def spellings(self, value: Json) -> list[str]:
        """Returns the keys under which the reply has the value."""
        found = [key(text) for text in self.texts if is_alike(text, value)]
        if len(as_text(value)) >= _DISTINCTIVE:
            found.append(key(as_text(value)))
        return list(filter(self.search.has, list(dict.fromkeys(found))[:3]))

    @cached_property
    def anchors(self) -> list[str]:
        """Returns the key of one known value for each slot that the reply has, the most telling first."""
        found = []
        for values in self.subject.known.values():
            others = (value for value in values if key(as_text(value)) not in key(self.subject.text))
            found += next(filter(None, map(self.spellings, others)), [])[:1]
        return sorted(dict.fromkeys(found), key=lambda each: -len(each))[:_MOST_ANCHORS]


@dataclass(frozen=True)
class Column:
    selector: Selector
    many: bool

    def texts(self, row: Any) -> list[str]:
        return self.selector.texts(row, self.many)


@dataclass
class Agreement:
    """Says how a column compares with a slot. `pairs` are its texts with the known values that they are alike to."""

    slot: Slot
    column: Column
    agreed: int = 0
    compared: int = 0
    pairs: list[tuple[str, Json]] = field(default_factory=list)

    @property
    def is_distinctive(self) -> bool:
        return all(len(as_text(known)) >= _DISTINCTIVE for _, known in self.pairs)

    @property
    def is_evident(self) -> bool:
        """Tells whether the agreement proves anything.

        A value that is the same for all, or agrees now and then, does not.
        """
        if self.compared == 1:
            return self.agreed == 1 and self.is_distinctive
        is_varied = len({as_text(known) for _, known in self.pairs}) > 1
        share = 1 / 3 if self.is_distinctive else 2 / 3
        return is_varied and self.agreed >= max(2, share * self.compared)


@dataclass
class Layout:
    """Says how a reply is divided into rows. Without `rows`, the whole reply is the one row."""

    rows: Selector | None
    cost: float
    echo: Column | None = None
    is_echo_whole: bool = True  # If not, the column has the value among other words, such as a title.
    agreements: list[Agreement] = field(default_factory=list)
    envelopes: int = 0  # So many of its rows seem to wrap the results, together with the query.

    def all_rows(self, probe: Probe) -> list[Any]:
        return self.rows.matches(probe.reply) if self.rows else [probe.reply]

    def own_rows(self, probe: Probe) -> list[Any]:
        """Returns the rows that are about the value that was sent, as far as the reply tells."""
        return [row for row in self.all_rows(probe) if self._is_own(row, probe.subject.text)]

    def _is_own(self, row: Any, sent: str) -> bool:
        if self.echo is None:
            return True
        texts = self.echo.texts(row)
        if self.is_echo_whole:
            return any(is_alike(text, sent) for text in texts)
        return any(words_in(sent) <= words_in(text) for text in texts)

    @property
    def merit(self) -> tuple[float, int, bool, float]:
        """Returns what layouts are ranked by. Telling whose row it is counts for more than a few further agreements."""
        # A column counts once. One that agrees with several slots has taken a row's cells for rows.
        best: Counter[Column] = Counter()
        for agreement in self.agreements:
            best[agreement.column] = max(best[agreement.column], agreement.agreed)
        agreed = best.total()
        return agreed * (2 if self.echo else 1), -self.envelopes, self.is_echo_whole, -self.cost


def words_in(text: str) -> set[str]:
    return set(text.lower().replace(",", " ").split())


def best_layout(probes: Sequence[Probe]) -> Layout | None:
    """Returns the layout in which most known values are found again, or None if there is none."""
    telling = sorted((probe for probe in probes if probe.anchors), key=lambda probe: -len(probe.anchors))
    # The longest reply is the likeliest to list several rows.
    longest = sorted(telling, key=lambda probe: -len(probe.reply.response.content))
    examples = {id(probe): probe for probe in (*telling[:2], *longest[:2])}.values()
    layouts = [_judged(rows, selector, probes) for probe in examples for rows, selector in _candidates(probe)]
    return max((each for each in layouts if each.agreements), key=lambda each: each.merit, default=None)


def _candidates(probe: Probe) -> Iterator[tuple[Rows, Selector | None]]:
    search = probe.search
    anchors = {str(place): [anchor] for place, anchor in enumerate(probe.anchors)}
    echoes = [*probe.spellings(probe.subject.text), *_longer_names(probe)]
    # One of the values may stand elsewhere on the page by chance, so the most telling is tried alone too.
    records = [anchors, {"0": anchors["0"]}][: len(anchors)]
    for record in [*({ECHO: [echo]} | record for echo in echoes[:3] for record in records), *records]:
        # Inference knows a table's row also where it is the only one, and another value may find several.
        for rows, _ in islice(rows_like(search, probe.reply, record), 1) if search.document else ():
            yield rows, rows.selector
        for rows in search.rows(record)[:_MOST_ROW_SELECTORS]:
            yield rows, rows.selector
        for rows in search.rows(record, several=False)[:2]:
            yield Rows(rows.selector, rows.fields, rows.cost + _FOR_ONE_ROW), rows.selector
    fields = {name: search.selectors(keys, True) for name, keys in anchors.items()}
    yield Rows(Selector("json", "@", 0), fields, 2 * _FOR_ONE_ROW), None


def _longer_names(probe: Probe) -> list[str]:
    """Returns the keys of texts such as "Dr Ann B. Lee", for "Ann Lee"."""
    sent = words_in(probe.subject.text)
    found = (text for text in probe.texts if sent < words_in(text) and len(words_in(text) - sent) <= 2)
    return [key(text) for text in found if not re.search(r"(?i)result|search|\bfor\b", text)][:1]


def _judged(rows: Rows, selector: Selector | None, probes: Sequence[Probe]) -> Layout:
    """Returns the layout of these rows, with the columns that evidently hold what the fish knows."""
    echoes = [Column(each, False) for each in rows.fields.get(ECHO, [])[:_MOST_FIELD_SELECTORS]]
    ways = [Layout(selector, rows.cost, echo, is_whole) for is_whole in (True, False) for echo in echoes]
    layout = max(
        ways,
        key=lambda way: sum(bool(way.own_rows(probe)) for probe in probes),
        default=Layout(selector, rows.cost),
    )
    own = [(probe.subject, layout.own_rows(probe)) for probe in probes]
    for name, selectors in rows.fields.items():
        columns = [column_of(each, own) for each in selectors[:_MOST_FIELD_SELECTORS] if name != ECHO]
        compared = [compare(column, own) for column in columns]
        evident = [[each for each in agreements if each.is_evident] for agreements in compared]
        best = max(evident, key=lambda found: sum(each.agreed for each in found), default=[])
        layout.agreements += [each for each in best if each not in layout.agreements]
    layout.envelopes = sum(_is_envelope(row, subject, layout) for subject, found in own for row in found)
    return layout


def _is_envelope(row: Any, subject: Subject, layout: Layout) -> bool:
    """Tells whether a row only wraps the results. That is there for an unknown value too, and has a known one twice."""
    is_empty = not any(agreement.column.texts(row) for agreement in layout.agreements)
    return is_empty or as_text(value_of(row)).count(subject.text) > 1


def column_of(selector: Selector, own: Sequence[tuple[Subject, list[Any]]]) -> Column:
    """Makes a column of a selector. A row may have several values of one sort, but a bare tag names no sort."""
    rows = [row for _, each in own for row in each]
    wide = selector
    if selector.language == "json":
        path = re.sub(r"(?<=[\w\"])\[\d+\]", "[]", selector.expression.removesuffix(" | [0]"))
        wide = replace(selector, expression=path)
        has_several = any(isinstance(json_selector(path)(row), list) for row in rows)
    else:
        is_named = re.search(r"[.\[]|\bli\b", selector.expression)
        has_several = bool(is_named) and any(len(set(selector.texts(row, True))) > 1 for row in rows)
    is_of_one_sort = all(len(set(map(_sort_of, wide.texts(row, True)))) <= 1 for row in rows)
    return Column(wide, True) if has_several and is_of_one_sort else Column(selector, False)


def _sort_of(text: str) -> tuple[bool, bool, bool]:
    """Tells an address of mail, a number, a word and a street apart."""
    digits = sum(map(str.isdigit, text))
    return "@" in text, digits > 0, digits > len(text) / 2


def compare(column: Column, own: Sequence[tuple[Subject, list[Any]]]) -> list[Agreement]:
    """Compares the column with each slot, on the rows of each subject."""
    slots = dict.fromkeys(slot for subject, _ in own for slot in subject.known)
    agreements = [Agreement(slot, column) for slot in slots]
    cells = [(subject, [text for row in rows for text in column.texts(row)]) for subject, rows in own]
    if len(own) > 1 and len({tuple(texts) for _, texts in cells}) == 1:
        return []  # The source gives everyone the same.
    for subject, texts in cells:
        for agreement in agreements if texts else ():
            known = subject.known.get(agreement.slot, [])
            pairs = [(text, value) for text in texts for value in known if is_alike(text, value)]
            if known:
                agreement.compared += 1
            if pairs:
                agreement.agreed += 1
            agreement.pairs += pairs
    return agreements
