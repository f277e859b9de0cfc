"""Makes JMESPath expressions for values in JSON, be that the reply or inside a page."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

from ...content.tags import strip_tags
from ...core.errors import Failure
from ...core.values import Json, as_text
from ...lang.templates.selectors import embedded_json, json_selector
from .document import MOST_SPOTS, Document
from .selector import Rows, Selector
from .texts import key, patterns_for

Route = tuple[str | int, ...]
_LABELS = (
    "@type",
    "type",
    "kind",
    "name",
    "key",
    "label",
    "property",
)  # These tell an item of a list from the others.
_ABOUT_THE_SITE = re.compile(r"WebSite|WebPage|Organization|BreadcrumbList|ImageObject|publisher|isPartOf")
_ASSIGNMENT = re.compile(r"([\w$]{4,})\s*=\s*(?=[{\[]\s*[\"{])")
_VARIANTS = 16


class Place(NamedTuple):
    route: Route
    pattern: str | None = None


class Data:
    """Holds JSON values, and the selector that gives their texts if they are inside a page."""

    def __init__(self, values: Sequence[Json], holder: Selector | None = None) -> None:
        self.values = values
        self.holder = holder

    def text(self, value: Json) -> str:
        text = as_text(value)
        return strip_tags(text) if self.holder and ("<" in text or "&" in text) else text

    @cached_property
    def leaves(self) -> dict[str, list[Route]]:
        """Returns the routes to each leaf. A route starts with the number of its value."""
        index = defaultdict(list)
        left = [((n,), value) for n, value in enumerate(self.values)][::-1]
        todo: list[tuple[Route, Json]] = list(left)
        while todo:
            route, value = todo.pop()
            if isinstance(value, dict | list):
                items = value.items() if isinstance(value, dict) else enumerate(value)
                todo += [((*route, name), item) for name, item in items][::-1]
            elif value is not None:
                index[key(self.text(value))].append(route)
        return index

    def at(self, route: Route) -> Json:
        value: Json = self.values
        for step in route:
            value = value[step]
        return value

    def places(self, wanted: str, in_part: bool) -> list[Place]:
        if wanted in self.leaves or not in_part:
            return [Place(route) for route in self.leaves.get(wanted, ())]
        holders = (route for text, routes in self.leaves.items() if wanted in text for route in routes)
        found = (
            (route, patterns_for(self.text(self.at(route)), wanted)[1]) for route in islice(holders, 200)
        )
        return [Place(route, pattern) for route, patterns in found for pattern in patterns]

    def _choices(self, route: Route, depth: int, many: bool) -> list[tuple[str, float]]:
        """Returns the ways to write the step at this depth."""
        step = route[depth]
        holder = self.at(route[:depth])
        if isinstance(step, str):
            name = "." + (
                step
                if re.fullmatch(r"[A-Za-z_]\w*", step, re.ASCII)
                else json.dumps(step, ensure_ascii=False)
            )
            is_id = len(re.findall(r"\d", step)) > 1 or step.isdigit()
            is_table = many and len(holder) > 1 and all(isinstance(item, dict) for item in holder.values())
            return [(name, 0.1 + 4 * is_id), *([(".*", 1.0)] if is_id or is_table else [])]
        item = holder[step]
        each = "[*]" if isinstance(item, list) else "[]"  # `[]` would run the rows of a table together.
        choices = [(each, 0.3 if many else 1.5), (f"[{step}]", 1.0 + 3 * (step > 0) + 2 * many)]
        return [
            (test, 0.2 + (many and "@" not in test))
            for test in _tests(item, holder, route[depth + 1 : depth + 2])
        ] + choices

    def expressions(self, route: Route, start: int, many: bool) -> Iterator[tuple[str, float]]:
        """Yields the expressions for the route from the depth `start` on, the cheapest first."""
        variants = [("", 0.0)]
        if start == 1 and self.holder and isinstance(top := self.at(route[:1]), dict):
            variants = [(test, 0.0) for test in _tests(top, None, route[1:2])] + [("", 0.5)]
        for depth in range(start, len(route)):
            pairs = product(variants, self._choices(route, depth, many))
            variants = sorted(((a + b, x + y) for (a, x), (b, y) in pairs), key=lambda pair: pair[1])[
                :_VARIANTS
            ]
        for written, cost in variants:
            # A filter or `*` makes a list of its own, which a later list has to be flattened into.
            nested = len(re.findall(r"\[\?|\*", written)) > 1 or re.search(r"\[\]\S*\[\?", written)
            if nested:
                written += "[]"
            yield written.removeprefix(".") or "@", cost

    def select(self, expression: str, subjects: Sequence[Json]) -> list[Json]:
        try:
            results = list(map(json_selector(expression), subjects))
        except (Failure, ValueError):
            return []
        found = (item for result in results for item in (result if isinstance(result, list) else [result]))
        return [item for item in found if item is not None]

    def _selector(self, expression: str, cost: float, found: Sequence[Json], pattern: str | None) -> Selector:
        texts = list(map(self.text, found))
        if pattern:
            texts = [match[1] for text in texts if (match := re.search(pattern, text))]
        has_markup = bool(self.holder) and any(isinstance(value, str) for value in found)
        if pattern:
            cost += 2
        return Selector("json", expression, cost, tuple(map(key, texts)), None, pattern, has_markup)

    def _inside(self, selector: Selector, route: Route) -> Selector:
        if not (holder := self.holder):
            return selector
        kinds = (
            value.get("@type") for n in range(1, len(route)) if isinstance(value := self.at(route[:n]), dict)
        )
        cost = holder.cost + selector.cost + 3 * bool(_ABOUT_THE_SITE.search(str([*kinds, *route])))
        inner = selector.expression, selector.pattern, selector.has_markup
        return Selector(holder.language, holder.expression, cost, selector.found, *inner)

    def selectors(self, wanted: str, many: bool, in_part: bool) -> Iterator[Selector]:
        for route, pattern in self.places(wanted, in_part)[:MOST_SPOTS]:
            for expression, cost in self.expressions(route, 1, many):
                found = self.select(expression, self.values)
                if found and not any(isinstance(value, dict | list) for value in found):
                    yield self._inside(self._selector(expression, cost, found, pattern), route)

    def rows(self, record: Mapping[str, Sequence[str]], several: bool, in_part: bool) -> Iterator[Rows]:
        places = {name: self.places(values[0], in_part) for name, values in record.items()}
        for route, _ in min(places.values(), key=len)[:MOST_SPOTS]:
            for length in range(len(route) - 1, 0, -1):
                inside = {
                    n: [p for p in found if p.route[:length] == route[:length]] for n, found in places.items()
                }
                if all(inside.values()):
                    for expression, cost in islice(self.expressions(route[:length], 1, several), 4):
                        if rows := self._rows(expression, cost, route[:length], inside, record):
                            yield rows

    def _rows(
        self,
        expression: str,
        cost: float,
        route: Route,
        places: Mapping[str, Sequence[Place]],
        record: Mapping[str, Sequence[str]],
    ) -> Rows | None:
        items = self.select(expression, self.values)
        fields = {}
        for name, found in places.items():
            choices = []
            for place in found[:MOST_SPOTS]:
                for path, own in self.expressions(place.route, len(route), len(record[name]) > 1):
                    here = self._selector(path, own, self.select(path, [self.at(route)]), place.pattern)
                    is_list = isinstance(json_selector(path)(self.at(route)), list)
                    if len(record[name]) > 1 and set(record[name]) <= set(here.found):
                        choices.append(here)
                    elif len(record[name]) == 1 and here.found[:1] == (record[name][0],):
                        path += " | [0]" * is_list
                        gaps = 1 - len(self.select(path, items)) / max(len(items), 1)
                        choices.append(
                            self._selector(path, own + 3 * gaps, [self.at(place.route)], place.pattern)
                        )
            fields[name] = sorted(choices, key=lambda choice: choice.cost)
        if not (items and all(fields.values())):
            return None
        selector = self._inside(Selector("json", expression, cost, tuple(map(str, range(len(items))))), route)
        return Rows(
            selector, fields, selector.cost + sum(found[0].cost for found in fields.values()) / len(fields)
        )


def _tests(item: Json, siblings: Sequence[Json] | None, following: Route) -> Iterator[str]:
    """Yields filters that pick the item by a label of its own."""
    for name in _LABELS if isinstance(item, dict) else ():
        label = item.get(name)
        written = f'"{name}"' if name[0] == "@" else name
        word = label[0] if isinstance(label, list) and label else label
        if (name,) == following or not (
            isinstance(word, str) and re.fullmatch(r"[^\W\d][\w :/-]{0,30}", word)
        ):
            continue
        is_alike = siblings and all(
            isinstance(other, dict) and other.get(name) == label for other in siblings
        )
        is_typed = name == "@type" and not (is_alike and siblings and len(siblings) > 1)
        if is_typed or (siblings and not is_alike and len(item) <= 4):
            yield f"[?contains({written}, '{word}')]" if label != word else f"[?{written}=='{word}']"


def data_in(document: Document) -> list[Data]:
    """Returns the JSON in a page's scripts and attributes."""
    found: dict[Selector, list[Json]] = defaultdict(list)
    for element in document.elements if document.tree.is_html else ():
        for name, value in element.items():
            if len(value) > 100 and value[0] in "{[" and re.fullmatch(r"[\w-]+", name):
                found[Selector("css", f"[{name}]::attr({name})", 4.0)].append(embedded_json(value))
        if element.tag != "script" or not (text := element.text):
            continue
        kind = element.get("type", "")
        name = element.get("id", "")
        if re.fullmatch(r"application/(ld\+)?json", kind):
            is_named = "ld" not in kind and re.fullmatch(r"[A-Za-z_][A-Za-z_-]*", name)
            expression = f"script#{name}" if is_named else f'script[type="{kind}"]'
            found[Selector("css", expression, 0.3 if "ld" in kind else 3.0)].append(embedded_json(text))
        else:
            for match in islice(_ASSIGNMENT.finditer(text), 20):
                expression = rf"(?s){re.escape(match[1])}\s*=\s*([{{\[].*?)</script>"
                found[Selector("regex", expression, 4.0)].append(embedded_json(text[match.end() :]))
    return [Data([v for v in values if not isinstance(v, str)], holder) for holder, values in found.items()]
