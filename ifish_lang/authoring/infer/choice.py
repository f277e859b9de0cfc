"""Chooses a lesson's selectors and templates."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...content import sales
from ...content.numbers import RAISED_DIGITS
from ...core.errors import UsageError
from ...core.values import Json, brief
from ...lang.templates.selectors import Match, Reply, value_of
from ..diagnosis import is_mostly_script
from . import prices
from .search import Search
from .selector import Rows, Selector, shortest
from .texts import key, template_for

_TRIED = 20
_OF_TEXT = re.compile(r"::attr|::text|/@|/text\(\)")
# These are the selectors of the records and of the value, and whether it takes all matches.
Selectors = tuple[Selector | None, Selector, bool]
Record = Mapping[str, Sequence[str]]
Inferred = Callable[[Record], Iterator[Rows]]


class Outputs:
    """Picks among the selectors of the search, and holds each against the reply as a spec would read it."""

    def __init__(self, search: Search, reply: Reply, is_rendered: bool, later: Sequence[Reply] = ()) -> None:
        self._replies = [reply, *later]
        self._search = search
        self._reply = reply
        self._is_rendered = is_rendered
        self._language = search.document.tree.root.get("lang") if search.document else None
        self.notes: list[str] = []
        self.chosen: dict[str, Selectors] = {}

    def written(self, wanted: Mapping[str, Sequence[str]], rows: str | None) -> Json:
        """Gives the service's `output`."""
        found = [self.of_rows(rows, wanted)] if rows else [self.of_values(*each) for each in wanted.items()]
        found.sort(key=lambda output: "first" in output)  # Paging counts the matches of the first.
        return found[0] if len(found) == 1 else found

    def _with_raised_cents(self, value: str) -> str | None:
        """Gives the key of a price that was typed with a decimal mark, where the page raises its cents instead."""
        document = self._search.document
        wanted = key(re.sub(r"(?<=\d)[.,](?=\d\d(?!\d))", "", value))
        texts = [document.text_at(spot.element) for spot in self._search.spots(wanted)] if document else []
        return wanted if any(re.search(f"[{RAISED_DIGITS}]", text) for text in texts) else None

    def _keys(self, name: str, values: Sequence[str]) -> list[str]:
        keys = []
        for value in values:
            if (found := self._search.find(value) or self._with_raised_cents(value)) is None:
                raise UsageError(f"{name}: '{brief(value, 80)}' is not in the reply. {self._advice(value)}")
            keys.append(found)
        return keys

    def _advice(self, value: str) -> str:
        response = self._reply.response
        closest = self._search.closest(value)
        advice = [f"The closest text is '{brief(closest, 200)}'."] if closest else []
        if (
            response.format == "html"
            and not self._is_rendered
            and (is_mostly_script(response) or not closest)
        ):
            advice.append("If the page's scripts add it, try --render.")
        if not (self._search.document or self._search.data):
            advice.append(
                f"It is {response.media_type or 'of no media type'}; teach reads HTML, JSON and XML."
            )
        return " ".join(advice) or f"It begins: {brief(response.text, 200)}"

    def _written(self, name: str, selector: Selector, subjects: Sequence[Any], many: bool) -> dict[str, Json]:
        is_text = all(not isinstance(match, int | float) for match in selector.matches(subjects[0]))
        texts = [text for subject in subjects for text in selector.texts(subject, many)] if is_text else []
        template = template_for(name, texts, selector.filters(), self._language)
        return selector.keys() | ({"value": template} if template else {})

    def _fitting(
        self, name: str, selector: Selector, keys: Sequence[str], subjects: Sequence[Any], many: bool
    ) -> Selector | None:
        """Gives the selector if it finds the values. A price is the current one, unless an old one was taught."""
        document = self._search.document
        forms = [selector]
        texts = [text for subject in subjects for text in selector.texts(subject, many)]
        is_element = (
            selector.language != "json" and not selector.json and not _OF_TEXT.search(selector.expression)
        )
        if document and document.tree.is_html and is_element and prices.is_price(name, texts):
            is_main = subjects[0] is not self._reply and prices.is_main_price(
                name, selector, subjects, document
            )
            forms.insert(0, replace(selector, current=True, or_sale=selector.or_sale or is_main))
            if self._is_struck(selector, keys, subjects):
                forms = [selector]
        for form in forms:
            if set(keys) <= {key(text) for subject in subjects for text in form.texts(subject, many)}:
                return form
        return None

    @staticmethod
    def _is_struck(selector: Selector, keys: Sequence[str], subjects: Sequence[Any]) -> bool:
        matches = (match for subject in subjects for match in selector.matches(subject))
        taught = [each for each in matches if isinstance(each, Match) and key(value_of(each)) in keys]
        return bool(taught) and all(sales.struck_part(each.element) is not None for each in taught)

    def of_values(self, name: str, values: Sequence[str]) -> dict[str, Json]:
        keys = self._keys(name, values)
        many = len(values) > 1
        choices = self._search.selectors(keys, many)[:_TRIED]
        if document := self._search.document:
            holders = [number for wanted in keys for number in prices.sale_holders(self._search, wanted)]
            if holders:
                choices += prices.around_sale(document, holders)
                plain = [wanted for wanted in keys if not prices.sale_holders(self._search, wanted)]
                choices += self._search.selectors(plain, many)[:_TRIED] if plain else ()
                choices.sort(key=lambda each: each.cost + (0 if each.current or each.json else 1.5))
        for choice in choices:
            if selector := self._fitting(name, choice, keys, [self._reply], many):
                self._mind(name, selector)
                self.chosen[name] = (None, selector, many)
                is_one = selector.language == "json" and not re.search(r"\[[]?]|\*", selector.expression)
                first = {} if many or is_one else {"first": True}
                return {"type": name, **self._written(name, selector, self._replies, many), **first}
        raise UsageError(
            f"{name}: no one selector gives these values; if they are of different sorts, give each a name"
        )

    def _mind(self, name: str, selector: Selector) -> None:
        if re.search(r":nth-child|\[[1-9]\d*\]$", selector.expression) and selector.language != "xpath":
            self.notes.append(f"{name} is found by its position, so check it on another page.")

    def _row_choices(self, records: Sequence[Record], inferred: Inferred | None) -> Iterator[Rows]:
        """Yields the lists that inference finds by itself, and then those that repeat around the values."""
        for record in records:
            yield from inferred(record) if inferred else ()
        for record in records:
            yield from self._search.rows(record)[:_TRIED]

    def of_rows(self, kind: str, wanted: Record, inferred: Inferred | None = None) -> dict[str, Json]:
        """Makes an output of example values.

        If every name is given several times, those are records, and else lists.
        """
        keys = {name: self._keys(name, values) for name, values in wanted.items()}
        count = min(map(len, keys.values()))
        record = {name: found if len(found) > count else found[:1] for name, found in keys.items()}
        on_sale = {
            name: found for name in record if (found := prices.sale_holders(self._search, record[name][0]))
        }
        # The rows are found without a price on sale, whose markup only some of them have.
        steady = {name: found for name, found in record.items() if name not in on_sale}
        for rows in self._row_choices([steady, record] if steady and on_sale else [record], inferred):
            matches = rows.selector.matches(self._reply)
            later = [match for reply in self._replies[1:] for match in rows.selector.matches(reply)]
            fields = {}
            for name in record:
                many = len(record[name]) > 1
                choices = rows.fields.get(name, [])[:5]
                if name in on_sale and self._search.document:
                    choices = prices.for_rows_on_sale(self._search.document, on_sale[name], matches) + choices
                for choice in choices:
                    if selector := self._fitting(name, choice, keys[name], matches, many):
                        written = self._written(name, selector, matches + later, many)
                        written |= {"all": True} if many else {}
                        self.chosen[name] = (rows.selector, selector, many)
                        fields[name] = shortest(
                            written, "json" if rows.selector.json else rows.selector.language
                        )
                        break
            if len(fields) == len(record):
                if len(matches) == 1:
                    self.notes.append(f"This page has only one {kind}.")
                return {"type": kind, **rows.selector.keys(), "fields": fields}
        raise UsageError(f"these values are not in one repeating record; copy them all from the same {kind}")
