"""Finds the values that a reader sees in a part of a page: texts, labelled values, links and images."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...content import sales
from ...content.markup import HIDDEN, Element, fold, visible_text
from ...content.text import Role, role_of
from .names import markup_name
from .tables import is_bold

_CONTROLS = frozenset("button select svg input textarea noscript nav iframe".split())
_FOR_SCREEN_READERS = re.compile(r"sr-only|visually-?hidden|screen-reader|element-invisible")
_OPENING_LABEL = re.compile(r"\s*([^\W\d](?:[^\W\d]|[ .#/()'-]){1,30}[:：])(?!//)")
_FOLDED = re.compile(r"(?i)collaps|accordion|panel|detail|abstract|summary|expand")
_LAZY_SOURCES = ("data-src", "data-original", "data-lazy-src")
_NO_LINK = re.compile(r"\s*(?:#|$|javascript:(?!.*['\"][^'\"]*[./][^'\"]*['\"]))")
_LABEL_TAGS = ("dt", "th", "td", "label")
_DEEPEST = 60
CAPTIONS = (
    "aria-label",
    "title",
    "class",
)  # These attributes may say what an icon or a shortened text does not.
_RATING = re.compile(r"(?i)(?<![a-z])(?:rating|stars)(?![a-z])")


class Leaf(NamedTuple):
    element: Element
    attribute: str = ""
    label: str = ""
    label_element: Element | None = None  # This is None for a label within a text.
    is_extra: bool = False  # Its text is a part of another leaf's.


def _only_wraps(element: Element, children: list[Element]) -> bool:
    """Tells whether an element with one text is that value, and not a box that may hold more in another record."""
    is_box = element.tag in ("table", "tbody", "tr", "ul", "ol", "dl")
    return not is_box and (len(children) == 1 or element.tag not in ("div", "section", "header", "footer"))


def _is_folded(element: Element) -> bool:
    """Tells whether a hidden element is content that a click unfolds."""
    return element.tag not in HIDDEN and bool(_FOLDED.search(f"{element.get('class')} {element.get('id')}"))


def is_title_button(element: Element) -> bool:
    """Tells whether an element is a button that is the title of what it unfolds."""
    return element.tag == "button" and bool(re.fullmatch(r"h\d|dt", element.getparent().tag))


def children_of(element: Element) -> list[Element]:
    return [
        child
        for child in element
        if isinstance(child.tag, str)
        and (child.tag not in _CONTROLS or is_title_button(child))
        and (role_of(child) is not Role.HIDDEN or _is_folded(child))
        and not _FOR_SCREEN_READERS.search(child.get("class", ""))
    ]


def own_texts(element: Element) -> list[str]:
    texts = (element.text, *(child.tail for child in element))
    return [text for text in texts if text and re.search(r"[^\s|,·•/()\[\]–—:;.-]", text)]


def has_text(element: Element) -> bool:
    return any(not text.isspace() for text in element.itertext())


def _marked_label(element: Element) -> str | None:
    """Gives the text of an element that looks like the label of what follows it."""
    if (
        len(element) > 3
        or element.tag in ("a", "tr")
        or (element.getnext() is None and not (element.tail or "").strip())
    ):
        return None
    text = fold("".join(element.itertext()))
    if not 1 < len(text) <= 40 or not re.match(r"[^\W\d]", text):
        return None
    # Other tags than those for labels may hold a value, or what a script has yet to fill in.
    if element.tag not in ("dt", "th") and re.search(r"[{}]|\d\d", text):
        return None
    row = element.getparent()
    is_first_of_two = element.tag == "td" and len(row.findall("*")) == 2 and row.find("*") is element
    is_marked = element.tag in ("dt", "label") or "label" in element.get("class", "").lower()
    is_header = element.tag == "th" and element.getnext() is not None and element.getnext().tag == "td"
    return (
        text
        if text[-1] in ":：" or is_marked or is_header or (is_first_of_two and is_bold(element))
        else None
    )


def labels_in(records: Sequence[Sequence[Element]], are_pages: bool = False) -> set[str]:
    """Gives the labels in these records. In a list, a label recurs, or stands among others that do."""
    counts: dict[str, Counter[str]] = {}
    for roots in records:
        found = set()
        for element in (each for root in roots for each in root.iter("*") if each.tag not in ("code", "pre")):
            if label := _marked_label(element):
                found.add((element.tag, label))
            found |= {("", match[1]) for text in own_texts(element) if (match := _OPENING_LABEL.match(text))}
        for tag, label in found:
            counts.setdefault(tag, Counter())[label] += 1
    labels = set()
    for tag, counted in counts.items():
        usual = {label for label, count in counted.items() if count >= max(2, 0.3 * len(records))}
        is_sure = are_pages or (tag and (len(records) == 1 or 2 * len(counted) <= counted.total()))
        marked = {
            label for label, count in counted.items() if count > 1 or len(records) < 5 or tag in _LABEL_TAGS
        }
        marked = set(counted) if are_pages else marked
        labels |= {label for label in marked if tag or len(label.split()) <= 3} if is_sure else usual
    return labels


class Leaves:
    """Splits elements into leaves so that none of their text is lost."""

    def __init__(self, labels: set[str]) -> None:
        self._labels = labels

    def _label(self, element: Element) -> str | None:
        label = _marked_label(element) if self._labels else None
        return label if label in self._labels else None

    def of(self, element: Element, depth: int = 0) -> Iterator[Leaf]:
        children = children_of(element)
        if own_texts(element) or depth > _DEEPEST or (depth and self._is_one_value(element, children)):
            yield from self._of_text(element, children, depth)
            return
        yield from attribute_leaves(element)
        worded = [child for child in children if has_text(child)]
        label = None
        for child in children:
            if label is not None and has_text(child) and not self._label(child):
                yield Leaf(child, "", self._label(label) or "", label)
                yield from self._inside(child, label)
                label = None
            elif self._label(child):
                label = child
            elif worded == [child] and _only_wraps(element, children):
                yield from self._wrapped(element, list(self.of(child, depth + 1)), depth)
            else:
                yield from self.of(child, depth + 1)

    @staticmethod
    def _wrapped(element: Element, leaves: list[Leaf], depth: int) -> Iterator[Leaf]:
        """Yields the leaves. A lone text goes by the element around it, since a link inside may come and go."""
        texts = [leaf for leaf in leaves if not leaf.attribute]
        for leaf in leaves:
            is_lone = len(texts) == 1 and leaf is texts[0] and not leaf.label
            if is_lone and (depth or element.tag in ("dt", "dd")):
                outer = markup_name(element)
                inner = markup_name(leaf.element)
                is_same = visible_text(element, True) == visible_text(leaf.element, True)
                if is_same and (
                    not inner or "price" in outer or (outer and re.fullmatch(r"h\d", element.tag))
                ):
                    leaf = Leaf(element)
            yield leaf

    def _is_one_value(self, element: Element, children: list[Element]) -> bool:
        """Tells whether an element is one value. A price is, also on sale, and so are paragraphs under one name."""
        if len(children) < 2:
            return False
        if len(children) <= 4 and len(text := visible_text(element, True)) < 40 and re.search(r"\d", text):
            are_prices = [sales.is_money(visible_text(child, True)) for child in children if has_text(child)]
            if sales.is_money(text) or (are_prices == [True, True] and len(sales.old_prices(element)) == 1):
                return True
        is_prose = all(child.tag == "p" and not child.get("class") for child in children)
        return is_prose and bool(markup_name(element)) and not any(leaf.label for leaf in self.of(element))

    def _labelled(self, element: Element) -> list[Leaf]:
        found = []
        for child, text in [(None, element.text), *((child, child.tail) for child in element)]:
            if child is not None and isinstance(child.tag, str) and (label := self._label(child)):
                found.append(Leaf(element, "", label, child))
            elif (match := _OPENING_LABEL.match(text or "")) and match[1] in self._labels:
                found.append(Leaf(element, "", match[1]))
        return found

    def _of_text(self, element: Element, children: list[Element], depth: int) -> Iterator[Leaf]:
        labelled = self._labelled(element)
        if not (labelled and visible_text(element, True).startswith(labelled[0].label)):
            yield Leaf(element)
        yield from labelled
        yield from attribute_leaves(element)
        is_sale = children and not own_texts(element) and sales.old_prices(element)
        is_price = is_sale or sales.is_money(visible_text(element, True))
        for child in children if depth <= _DEEPEST else ():
            for leaf in () if self._label(child) else self.of(child, depth + 1):
                is_named = not labelled or markup_name(leaf.element) or leaf.label
                if leaf.attribute or (is_named and not is_price):
                    yield leaf._replace(is_extra=not leaf.attribute and not leaf.label)

    def _inside(self, value: Element, label: Element) -> Iterator[Leaf]:
        for element in value.iter("a", "img"):
            for leaf in attribute_leaves(element):
                yield leaf._replace(label=self._label(label) or "", label_element=label)


def is_shortened(text: str, whole: str) -> bool:
    start = text.removesuffix("...").removesuffix("…")
    return start != text and whole.startswith(start.rstrip())


def _caption(element: Element) -> str | None:
    """Gives the attribute that has what a reader sees as an icon, or sees only the start of."""
    is_rating = _RATING.search(element.get("class", ""))
    given = [name for name in CAPTIONS if element.get(name) and (name != "class" or is_rating)]
    if not given or element.tag == "img":
        return None
    if text := visible_text(element, True):
        return "title" if is_shortened(text, element.get("title", "")) else None
    return None if element.tag == "a" else given[0]


def attribute_leaves(element: Element) -> Iterator[Leaf]:
    if caption := _caption(element):
        yield Leaf(element, caption)
    if element.tag == "a" and not _NO_LINK.match(element.get("href", "")):
        yield Leaf(element, "href")
    elif element.tag in ("img", "audio", "video", "source"):
        source = next((name for name in (*_LAZY_SOURCES, "src") if element.get(name)), None)
        if source and not element.get(source).startswith("data:"):
            yield Leaf(element, source)
    elif element.tag == "time" and element.get("datetime"):
        yield Leaf(element, "datetime")
    elif element.tag == "meta" and element.get("itemprop") and element.get("content"):
        yield Leaf(element, "content")
