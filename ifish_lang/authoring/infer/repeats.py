"""Finds the groups of like elements in a page, any of which may be its main list."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

from ...content.markup import Element, visible_text
from ...content.text import Role, role_of
from .columns import spread
from .document import Document
from .steps import name_cost
from .tables import Table, is_header_of, read_table
from .xpaths import step_as_xpath, tag_test, text_test

_NO_ROWS = frozenset(
    "html head body script style br hr option optgroup select input button label thead tfoot th svg path".split()
)
_ASIDE_TAGS = ("nav", "footer", "aside", "header", "select", "head", "noscript", "template", "svg")
_ASIDE_ROLES = (
    "navigation",
    "menu",
    "menubar",
    "banner",
    "contentinfo",
    "complementary",
    "tablist",
    "listbox",
)
_ASIDE_NAME = re.compile(
    r"(?i)menu|(?<![a-z])(?:sub|top|main|side|left|site)?nav|footer|side-?bar|facet|filter|refine|breadcrumb"
    r"|paginat|pager|cookie|dropdown|related|recommend|social|share|calendar|tag-?cloud|blogroll"
)
_CLASS = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_COUNTED = re.compile(r".{1,40}\((?!(?:19|20)\d\d\))\d{1,6}\)")  # A year is no count.
MOST_PARTS = 12  # A record is spread over no more siblings than these.
_SHORTLIST = 50
_MANY = 500


@dataclass(frozen=True)
class Group:
    """Holds repeated elements.

    `rows` each start a record, and the XPath predicate `test` tells them from their like.
    """

    rows: tuple[int, ...]
    test: str = ""


def is_aside(element: Element) -> bool:
    """Tells whether the tag or role of an element sets it apart from the content."""
    if element.tag == "header":  # An article has a header too.
        return not element.xpath("ancestor::main | ancestor::article")
    return element.tag in _ASIDE_TAGS or element.get("role") in _ASIDE_ROLES


def _holds_filters(element: Element, url: str) -> bool:
    """Tells whether an element holds filters, which link to their own page with another query and count its rows."""
    items = list(islice(element.iterchildren("li"), 3))
    if len(items) < 3 or not all(_COUNTED.fullmatch(visible_text(item, True)) for item in items):
        return False
    targets = [item.xpath("string(.//a/@href)").partition("?") for item in items]
    return all(query and url.partition("?")[0].endswith(path) for path, _, query in targets)


def has_aside_name(element: Element) -> bool:
    return _names_an_aside(f"{element.get('class', '')} {element.get('id', '')}")


@lru_cache(2000)
def _names_an_aside(names: str) -> bool:
    return bool(_ASIDE_NAME.search(names))


class Repeats:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.tables: dict[Element, Table] = {}  # This has the table of each row of data.
        for element in document.tree.root.iter("table"):
            table = read_table(element)
            self.tables |= dict.fromkeys(table.rows, table)

    @cached_property
    def piece_counts(self) -> list[int]:
        """Counts the texts in each element."""
        document = self.document
        counts = [0] * len(document.elements)
        for piece in document.pieces:
            counts[piece.element] += 1
        for number in range(len(counts) - 1, 0, -1):
            counts[document.parents[number]] += counts[number]
        return counts

    @cached_property
    def prominence(self) -> list[float]:
        """Returns each element's weight, which is 1 for the content and far less for menus, footers and sidebars."""
        document = self.document
        root = document.tree.root
        landmarks = root.xpath("//main | //*[@role='main']") or root.xpath("//h1[not(ancestor::header)]")[-1:]
        around = {each for landmark in landmarks for each in (landmark, *landmark.iterancestors())}
        has_main = bool(landmarks) and landmarks[0].tag != "h1"
        found = [1.0]
        for number, element in enumerate(document.elements[1:], 1):
            inherited = found[document.parents[number]]
            if element not in around and element.tag != "body" and len(element):
                is_outside = (
                    has_main and element.getparent() in around and element.getparent() not in landmarks
                )
                inherited = min(inherited, self._own_prominence(number), 0.4 if is_outside else 1)
            found.append(inherited)
        return found

    def _own_prominence(self, number: int) -> float:
        document = self.document
        element = document.elements[number]
        if is_aside(element):
            return 0.02
        if element.tag == "ul" and _holds_filters(element, document.tree.base or ""):
            return 0.05
        if not element.attrib:
            return 1.0
        if has_aside_name(element):
            # Such a word may also stand on what holds the content, as in `with-sidebar` or `filterable`.
            length = document.ends[number] - document.starts[number]
            linked = sum(
                document.length(document.numbers[link]) for link in element.iter("a", "label", "option")
            )
            if linked > 0.75 * length:
                return 0.05
            return 0.15 if length < 0.25 * len(document.flat) else 0.7
        return 0.5 if role_of(element) is Role.HIDDEN else 1.0

    @cached_property
    def _families(self) -> dict[int, int]:
        """Gives each table, by its `id`, a number that it shares with those that continue it."""
        firsts: list[Table] = []
        families = {}
        for table in self.tables.values():
            if id(table) not in families:
                families[id(table)] = _family(table, firsts)
        return families

    def _kinds(self, number: int, by_tags: int, by_classes: int) -> list[object]:
        """Gives what an element shares with its like: its parent, its place in the page, or a class."""
        element = self.document.elements[number]
        classes = _lasting_classes(element)
        of_parent = ("parent", self.document.parents[number])
        kinds: list[object] = [("class", word) for word in classes[:4]]
        kinds += [("class", word, by_classes) for word in classes[:2]]
        table = self.tables.get(element)
        if table or element.tag != "tr":
            kinds += [("tags", by_tags), ("classes", by_classes)]
        if table is None:
            return [of_parent, *kinds]
        family = self._families[id(table)]
        return [of_parent, ("family", family), *((kind, family if table.headers else None) for kind in kinds)]

    def _alike(self) -> Iterator[list[int]]:
        document = self.document
        groups: dict[object, list[int]] = defaultdict(list)
        places: dict[object, int] = {}
        by_tags = [0]
        by_classes = [0]
        for number, element in enumerate(document.elements[1:], 1):
            parent = document.parents[number]
            main = _main_word(element.get("class", ""))
            by_tags.append(places.setdefault((by_tags[parent], element.tag), len(places) + 1))
            by_classes.append(places.setdefault((by_classes[parent], element.tag, main), len(places) + 1))
            # A cell is a record only where a table lays out cards.
            if element.tag not in _NO_ROWS and self.piece_counts[number] >= (2 if element.tag == "td" else 1):
                for kind in self._kinds(number, by_tags[number], by_classes[parent]):
                    groups[kind, element.tag].append(number)
        for rows in groups.values():
            table = self.tables.get(document.elements[rows[0]])
            if len(rows) > 1 or (table and table.headers):
                yield rows

    def groups(self, near: Sequence[int] = ()) -> list[Group]:
        """Gives the groups that could be worth most. With `near`, one of their rows is among those elements."""
        wanted = set(near)

        def promise(rows: tuple[int, ...]) -> float:
            sample = spread(rows, _MANY)
            total = sum(min(self.piece_counts[row], 6) * self.prominence[row] for row in sample)
            return float(total * len(rows) / len(sample))

        alike = dict.fromkeys(
            tuple(rows) for rows in self._alike() if not wanted or not wanted.isdisjoint(rows)
        )
        shortlist = sorted(alike, key=promise, reverse=True)[:_SHORTLIST]
        found = {rows: Group(rows) for rows in shortlist}
        for rows in shortlist[: _SHORTLIST // 3]:
            for group in self._narrowed(rows):
                found.setdefault(group.rows, group)
        return list(found.values())

    def _narrowed(self, rows: tuple[int, ...]) -> Iterator[Group]:
        """Yields the parts of a group that have some element, which its headings, adverts or spacers lack."""
        from lxml import etree

        elements = [self.document.elements[row] for row in rows]
        if is_header_of(elements[0], elements[1:9]):
            yield Group(rows[1:], f"[not({text_test(elements[0])})]")
        sample = spread(elements, 24)
        tests = Counter(test for element in sample for test in _tests(element))
        # In a long list whose rows all have equally many elements, a sample stands for the whole.
        sizes = {self.document.last[row] - row for row in rows}
        is_whole = len(sample) == len(rows) or (len(rows) > _MANY and len(sizes) == 1)
        telling = [
            test
            for test, count in tests.most_common()
            if count > 1 and not (is_whole and count == len(sample))
        ]
        for test in telling[:8]:
            passes = etree.XPath(f"boolean(self::*{test})")
            kept = tuple(row for row, element in zip(rows, elements, strict=True) if passes(element))
            if 1 < len(kept) < len(rows):
                yield Group(kept, test)

    def parts(self, row: int, rows: frozenset[int]) -> list[int]:
        """Gives the siblings between a row and the next, or none if they are too many to belong to it."""
        parts: list[int] = []
        after = self.document.following(row)
        while after is not None and after not in rows:
            if len(parts) == MOST_PARTS:
                return []
            parts.append(after)
            after = self.document.following(after)
        return parts


def _lasting_classes(element: Element) -> tuple[str, ...]:
    return _lasting_words(element.get("class", ""))


@lru_cache(2000)
def _lasting_words(classes: str) -> tuple[str, ...]:
    return tuple(word for word in classes.split() if name_cost(word) < 6 and _CLASS.fullmatch(word))


@lru_cache(2000)
def _main_word(classes: str) -> str | None:
    return next((word for word in _lasting_words(classes) if name_cost(word) < 2), None)


def _family(table: Table, firsts: list[Table]) -> int:
    """Tables of one width are of one family, unless their headers differ."""
    own = set(table.headers.values())
    for number, other in enumerate(firsts[:_SHORTLIST]):
        theirs = set(other.headers.values())
        has_same_headers = 2 * len(own & theirs) > max(len(own), len(theirs))
        if other.width == table.width and (has_same_headers or (not own and table.width > 2)):
            return number
    firsts.append(table)
    return len(firsts) - 1


def _tests(element: Element) -> list[str]:
    """Gives XPath predicates for what the element holds."""
    children = [child for child in element.iterchildren("*") if child.tag != "br"]
    tests = ["[.//a[@href]]"] if element.find(".//a[@href]") is not None else []
    if element.tag == "tr":
        tests += ["[td[@colspan]]"] if any(child.get("colspan") for child in children) else []
        return [f"[*[{len(children)}]]", "[*[normalize-space()][2]]", *tests]
    tests += [f"[{tag_test(child)}]" for child in children[:4]]
    for inner in islice(element.iterdescendants("*"), 20):
        named = [word for word in _lasting_classes(inner) if name_cost(word) < 2]
        if re.fullmatch(r"h\d", inner.tag):
            tests.append(f"[.//{inner.tag}]")
        elif named:
            tests.append(f"[.//{step_as_xpath(f'.{named[0]}')}]")
    return list(dict.fromkeys(tests))
