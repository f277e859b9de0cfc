"""Finds the fields of records in HTML. Each value that no field gives yet gets the selector that fits most rows."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, takewhile
from typing import NamedTuple

from ...content import sales
from ...content.markup import Element, visible_text
from ...content.sorts import sort_of
from ...lang.templates.selectors import Match
from .columns import Column
from .leaf_selectors import NAMED, cheap_steps, element_selectors, labelled_selector, with_attribute
from .leaves import CAPTIONS, Leaf, Leaves, labels_in
from .lineups import Lineups, name_of_sort
from .names import field_name, markup_name
from .selector import Selector
from .steps import POSITION
from .texts import key

MOST_FIELDS = 60
_MOST_TRIES = 150
_MOST_LEAVES = 200  # No more than these are read in one part of a record.


class Part(NamedTuple):
    """Holds an element that holds values of a record, with the XPath that leads to it from the row."""

    root: Element
    scope: str = ""


@dataclass
class Record:
    row: Match
    parts: list[Part]


@dataclass
class Found:
    """Holds a column, and the leaf that it was made for."""

    column: Column
    leaf: Leaf
    is_named: bool  # Its selector holds no position.
    place: tuple[int, ...] = ()


def _look(element: Element) -> object:
    return element.tag, markup_name(element)


def _markup_name(element: Element, root: Element) -> str:
    """Gives the name of the element, or of one close around it. The class of a row names no field."""
    if element is root:
        return markup_name(root) if re.fullmatch(r"d[td]|h\d", root.tag) else ""
    around = takewhile(lambda each: each is not root, (element, *element.iterancestors()))
    return next(filter(None, map(markup_name, islice(around, 3))), "")


def _name(leaf: Leaf, root: Element) -> str:
    name = field_name(leaf.label) if leaf.label else _markup_name(leaf.element, root)
    text = visible_text(leaf.element, True)
    if leaf.attribute == "href":
        name = name or (text.lower() if re.fullmatch(r"[A-Z]{3,5}", text) else "")
        return f"{name}_link" if name and name not in ("url", "link") else "link"
    if leaf.attribute == "datetime":
        return f"{name}_time" if name and name != "date" else "datetime"
    if leaf.attribute not in ("", "content", *CAPTIONS):
        return "image" if leaf.element.tag == "img" else str(leaf.element.tag)
    is_link_text = any(visible_text(link, True) == text for link in leaf.element.iter("a"))
    return name or ("title" if is_link_text else "")


def _leaves_of(records: Sequence[Record], labels: set[str], are_pages: bool) -> list[list[tuple[Part, Leaf]]]:
    """Returns the leaves of each record. A row is never one value, but a part of a page may be."""
    leaves = Leaves(labels)

    def of(part: Part) -> Iterator[Leaf]:
        is_inner = are_pages and part.root.tag not in ("main", "body")
        return islice(leaves.of(part.root, int(is_inner)), _MOST_LEAVES)

    return [[(part, leaf) for part in record.parts for leaf in of(part)] for record in records]


def _prefixes(records: Sequence[Sequence[tuple[Part, Leaf]]]) -> set[str]:
    """Gives the words such as `Sticky:` that stand before a link which most other records have without them."""
    links = [
        {
            (leaf.label, _look(leaf.element))
            for _, leaf in leaves
            if leaf.attribute == "href" and markup_name(leaf.element)
        }
        for leaves in records
    ]
    counts = Counter(link for each in links for link in each)
    together = {(label, look) for each in links for label, look in each if ("", look) in each}
    return {
        label
        for (label, look), count in counts.items()
        if (label, look) not in together and counts["", look] > count
    }


class FieldFinder:
    def __init__(self, records: Sequence[Record], are_pages: bool = False) -> None:
        self._records = records
        self._rows = [record.row for record in records]
        labels = labels_in([[part.root for part in record.parts] for record in records], are_pages)
        self._leaves = _leaves_of(records, labels, are_pages)
        if prefixes := _prefixes(self._leaves):
            self._leaves = _leaves_of(records, labels - prefixes, are_pages)
        plain = (leaf for each in self._leaves for _, leaf in each if not leaf.label)
        self._open = {(leaf.element, leaf.attribute) for leaf in plain}  # No field gives these yet.
        self._are_pages = are_pages
        self._has_price = False
        self._lineups = Lineups(self._rows)

    def fields(self) -> list[Found]:
        """Gives the fields in the order in which a record shows them."""
        found = self._labelled()
        # A row without a sale shows where the price usually is.
        order = sorted(
            range(len(self._rows)), key=lambda row: bool(sales.old_prices(self._rows[row].element))
        )
        tries = 0
        for row in order:
            for place, (part, leaf) in enumerate(self._leaves[row]):
                if (leaf.element, leaf.attribute) in self._open and not leaf.label:
                    tries += 1
                    if tries > _MOST_TRIES or len(found) >= MOST_FIELDS:
                        break
                    if field := self._field(row, part, leaf):
                        found.append(replace(field, place=(place, row)))
        return sorted(filter(self._tells, found), key=lambda field: field.place)

    def _labelled(self) -> list[Found]:
        together: dict[Element, list[str]] = defaultdict(list)
        firsts: dict[tuple[str, str], tuple[Part, Leaf, tuple[int, int]]] = {}
        for row, leaves in enumerate(self._leaves):
            for place, (part, leaf) in enumerate(leaves):
                if leaf.label:
                    together[leaf.element].append(leaf.label)
                    firsts.setdefault((leaf.label, leaf.attribute), (part, leaf, (place, row)))
        found = []
        for part, leaf, first in list(firsts.values())[:MOST_FIELDS]:
            others = dict.fromkeys(
                label for labels in together.values() if leaf.label in labels for label in labels
            )
            scopes = dict.fromkeys(
                each.scope for leaves in self._leaves for each, other in leaves if other.label == leaf.label
            )
            scope = part.scope if len(scopes) == 1 else "(" + " | ".join(each or "." for each in scopes) + ")"
            selector = labelled_selector(scope, leaf, list(others))
            texts = [text for row in self._rows for text in selector.texts(row, False)]
            if not selector.pattern and any(map(sales.is_money, texts)) and not self._is_struck(leaf):
                selector = replace(selector, current=True)
            column = Column(_name(leaf, part.root), selector, is_link=leaf.attribute == "href")
            found.append(Found(column, leaf, True, first))
        return found

    @staticmethod
    def _is_struck(leaf: Leaf) -> bool:
        return not leaf.attribute and sales.struck_part(leaf.element) is not None

    def _elements(self, selector: Selector, attribute: str) -> list[list[Element]]:
        found = ([match.element for match in selector.matches(row)] for row in self._rows)
        return [[each for each in elements if not attribute or each.get(attribute)] for elements in found]

    def _field(self, row: int, part: Part, leaf: Leaf) -> Found | None:
        self._open.discard((leaf.element, leaf.attribute))
        text = "" if leaf.attribute else visible_text(leaf.element, True)
        is_money = sales.is_money(text) or (
            len(text) < 40 and bool(text) and bool(sales.old_prices(leaf.element))
        )
        if is_money and self._is_struck(leaf):
            return None
        root = self._rows[row].element if self._are_pages else part.root
        best: tuple[float, Selector, list[list[Element]], bool] | None = None
        selectors = list(element_selectors(root, part.scope, leaf.element))
        lined_up = self._lined_up(row, part, leaf)
        if lined_up:
            selectors = [lined_up, *(each for each in selectors if self._singles_out(each, leaf))]
        for selector in sorted(selectors, key=lambda each: each.cost):
            if (best and selector.cost - 4 >= best[0]) or (self._are_pages and selector.cost >= NAMED):
                break
            own = [match.element for match in selector.matches(self._rows[row])]
            if [each for each in own if not leaf.attribute or each.get(leaf.attribute)][:1] != [leaf.element]:
                continue
            matches = self._elements(selector, leaf.attribute)
            many = self._is_list(leaf, selector, matches)
            cost = selector.cost + self._misfit(leaf, selector, matches, many)
            if best is None or cost < best[0]:
                best = (cost, selector, matches, many)
        if best is None:
            return None
        _, selector, matches, many = best
        self._open -= {
            (each, leaf.attribute) for elements in matches for each in elements[: None if many else 1]
        }
        is_named = selector.cost < NAMED + 0.3 and bool(markup_name(leaf.element))
        if leaf.is_extra and sum(map(bool, matches)) < (0.1 if is_named else 0.7) * len(matches):
            return None
        name = _name(leaf, root) or name_of_sort(sort_of(leaf.element))
        is_unsure = selector in self._lineups.unsure
        selector = with_attribute(selector, leaf.attribute)
        if is_money and not many:
            selector = self._as_price(selector)
            name = name or "price"
        column = Column(name, selector, many, leaf.attribute == "href", is_unsure=is_unsure)
        return Found(column, leaf, is_named)

    def _lined_up(self, row: int, part: Part, leaf: Leaf) -> Selector | None:
        if self._are_pages:
            return None
        return self._lineups.selector(self._rows[row], part.root, part.scope, leaf.element)

    def _singles_out(self, selector: Selector, leaf: Leaf) -> bool:
        """Tells whether a selector goes by a name of the value, and not by its place among its look-alikes."""
        if selector.cost >= POSITION - 0.5:
            return False
        is_named = any(cost < NAMED for _, cost in cheap_steps(leaf.element)[1:])
        return is_named or all(len(each) < 2 for each in self._elements(selector, leaf.attribute))

    def _as_price(self, selector: Selector) -> Selector:
        """Makes a selector give the current price.

        The first price of a record is also that of a sale in other markup.
        """
        selector = replace(selector, current=True, or_sale=not self._has_price and not self._are_pages)
        self._has_price = True
        for row, leaves in zip(self._rows, self._leaves, strict=True):
            given = set(map(key, selector.texts(row, False)))
            for _, leaf in leaves if sales.old_prices(row.element) else ():
                price = sales.current_price(leaf.element)
                if key(price if isinstance(price, str) else visible_text(price, True)) in given:
                    self._open.discard((leaf.element, ""))
        return selector

    def _is_open(self, leaf: Leaf, element: Element) -> bool:
        """Tells whether the element belongs in the leaf's field.

        A caption that only repeats its text does, though no leaf.
        """
        return (
            element is leaf.element or leaf.attribute in CAPTIONS or (element, leaf.attribute) in self._open
        )

    def _is_list(self, leaf: Leaf, selector: Selector, matches: list[list[Element]]) -> bool:
        """Tells whether the matches in a row are like values, as tags are, and not cells that look the same."""
        counts = {len(elements) for elements in matches if elements}
        if max(counts) < 2:
            return False
        elements = [element for each in matches for element in each]
        if not all(self._is_open(leaf, each) and _look(each) == _look(leaf.element) for each in elements):
            return False
        varies = len(counts) > 1
        is_named = any(cost < NAMED for _, cost in cheap_steps(leaf.element)[1:]) and markup_name(
            leaf.element
        )
        if leaf.attribute:
            return max(counts) > 3 or (varies and bool(re.search("tag|categor|author", selector.expression)))
        is_item = leaf.element.tag in ("li", "a") or leaf.element.getparent().tag == "li"
        is_prose = leaf.element.tag == "p" and max(counts) - min(counts) > 1
        return bool(
            (varies and is_named) or (is_item and (varies or self._are_pages)) or is_prose or max(counts) > 12
        )

    @cached_property
    def _link_captions(self) -> set[str]:
        """Gives the texts that all records have on a link, such as `PDF`. Each marks a field of its own."""
        captions = [
            {visible_text(leaf.element, True) for _, leaf in leaves if leaf.attribute == "href"}
            for leaves in self._leaves
        ]
        return set.intersection(*captions) - {""} if len(captions) > 2 else set()

    def _misfit(self, leaf: Leaf, selector: Selector, matches: list[list[Element]], many: bool) -> float:
        """Returns how badly a selector fits.

        It should give a like value in each row, and never one of another field.
        """
        fitting = wrong = crowded = 0
        others = self._link_captions - {visible_text(leaf.element, True)} if leaf.element.tag == "a" else ()
        for elements in filter(None, matches):
            is_alike = _look(elements[0]) == _look(leaf.element) or selector.cost < NAMED
            is_other_link = bool(others) and visible_text(elements[0], True) in others
            if self._is_open(leaf, elements[0]) and is_alike and not is_other_link:
                fitting += 1
            elif visible_text(elements[0], True) or leaf.attribute:
                wrong += 1
            crowded += len(elements) > 1 and not many
        # A link's text that no other row has is its value, and no name for it.
        is_by_value = fitting == 1 < len(matches) and "a[normalize-space()=" in selector.expression
        return (
            2.0 * (bool(wrong) or is_by_value)
            + 1.5 * bool(crowded)
            + (8 * wrong + crowded - 4 * fitting) / len(matches)
        )

    def _tells(self, field: Found) -> bool:
        """Leaves out what is the same in all rows and no value of theirs, such as `Read more` or an icon."""
        texts = field.column.texts(self._rows)
        if (
            not texts
            or len(set(texts)) > 1
            or len(self._rows) < 2
            or (field.leaf.label and not field.leaf.attribute)
        ):
            return bool(texts)
        if field.leaf.attribute == "href":
            return len(texts) == 1
        if field.leaf.attribute in CAPTIONS:
            return len(texts) < len(self._rows)
        # A link around a whole card makes no control of its badge.
        around = () if field.is_named else field.leaf.element.iterancestors("a")
        is_control = field.leaf.element.xpath("descendant-or-self::a") or any(
            len(visible_text(link, True)) < len(texts[0]) + 5 for link in around
        )
        is_value = field.is_named or re.search(r"\d", texts[0]) or len(texts) < len(self._rows)
        return bool(is_value and not is_control and not field.leaf.attribute)
