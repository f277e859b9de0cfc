"""Makes CSS selectors and XPaths that lead to an element, by its own names, its ancestors, or a label beside it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter

from ...content.grids import grid_of, table_of
from ...content.markup import Element, visible_text
from .document import Document, Path, Spot
from .selector import Selector
from .steps import POSITION, tag_of
from .xpaths import literal

_STEPS = 6  # So many of the cheapest steps of an element are tried.
_LEVELS = 12  # So many of its nearest ancestors are tried.
_LABEL_TAGS = ("dt", "th", "label")
_HEADING = re.compile(r"h[1-6]")
_SORT_MARK = re.compile("[←-⇿▲-◅⬆⬇]")  # It moves to another header when the rows are sorted anew.


def cheapest_steps(document: Document, number: int, count: int = _STEPS) -> list[tuple[str, float]]:
    """Returns the cheapest steps that match an element. Its tag is always among them."""
    tag, *others = document.steps[number].items()
    return [tag, *sorted(others, key=lambda step: step[1])[:count]]


def paths_to(document: Document, number: int, within: int = -1) -> Iterator[tuple[Path, float]]:
    """Yields the paths to an element with their costs. They name no element outside the element `within`."""
    own = cheapest_steps(document, number)
    tag = own[0][0]
    position = document.positions[number]
    own.append((f"{tag}:nth-child({position})", POSITION + min(position, 9) / 5))
    is_everywhere = within < 0 and document.tree.is_html and tag in ("li", "p", "a", "tr", "td")
    yield from (((step,), cost + 2 * (is_everywhere and step == tag)) for step, cost in own)
    if (previous := document.previous[number]) > within:
        for before, more in cheapest_steps(document, previous, 2):
            yield from (((before, " + ", step), cost + more + 1.5) for step, cost in own[:3])
    chain: Path = (tag,)  # It has only tags, from the ancestor's child down.
    for level, ancestor in enumerate(islice(document.ancestors(number), _LEVELS)):
        if ancestor < max(within, 0):
            return
        outer = cheapest_steps(document, ancestor, 4)
        outer.append((f"{outer[0][0]}:nth-child({document.positions[ancestor]})", POSITION + 1))
        for before, more in outer[:1] if ancestor == within else outer:
            for step, cost in own:
                yield (before, " ", step), cost + more + 0.1 * level
                if level == 0:
                    yield (before, " > ", step), cost + more + 0.1
            if 0 < level < 4:
                yield (before, " > ", *chain), own[0][1] + more + 0.6 * level + 0.3
            if level > 0:
                parent = document.parents[number]
                for middle, cost in cheapest_steps(document, parent, 1):
                    yield (before, " ", middle, " > ", tag), own[0][1] + cost / 2 + more + 0.1 * level + 0.3
        chain = (outer[0][0], " > ", *chain)


def _label(document: Document, number: int) -> tuple[str, float] | None:
    """Returns a test for the element's text, if that reads like a label, and its cost."""
    if not 1 < document.ends[number] - document.starts[number] <= 30:
        return None
    element = document.elements[number]
    text = str(element.xpath("normalize-space()"))
    if (
        re.search(r"[\d\"]", text)
        or _SORT_MARK.search(text)
        or not re.search(r"\w", text)
        or len(text.split()) > 4
        or element.tag in ("h1", "a")
    ):
        return None
    is_marked = (
        element.tag in _LABEL_TAGS or text.endswith((":", "：")) or "label" in element.get("class", "")
    )
    cost = (
        0.9 if is_marked else 3.0 if element.tag == "td" else 4.0 if _HEADING.fullmatch(element.tag) else 4.8
    )
    return (f'[normalize-space()="{text}"]' if "'" in text else f"[normalize-space()='{text}']"), cost


def name_of(element: Element) -> str:
    return tag_of(element).replace("|", ":").replace("\\", "")


def labelled_paths(
    document: Document, spot: Spot, many: bool, within: int = -1
) -> Iterator[tuple[str, float]]:
    """Yields XPaths by the label in the element, before it, or before one of its ancestors; or by a table's header."""
    number = spot.element
    element = document.elements[spot.element]
    below = ""
    if words := re.match(r"[^\W\d]{2,}(?: [^\W\d]+)?(?= )", spot.before):
        yield f"//{name_of(element)}[not(p | div)][starts-with(normalize-space(), '{words[0]}')]", 2.5
    headers = element.xpath("self::tr/ancestor::table[1]/*/tr[1]/th") if document.tree.is_html else []
    for header in islice((each for each in headers if _label(document, document.numbers[each])), 1):
        yield f"//tr[column({literal(visible_text(header, True))})]", 2.5
    if element.tag == "tr" and document.tree.is_html:
        yield "//tr[column(1)]", 3.4
    for cell in element.xpath("ancestor-or-self::*[self::td or self::th][1]") if many else ():
        yield from column_paths(document, document.numbers[cell.getparent()], number, 1.2)
    if len(element) and not (element.text or "").strip() and number + 1 <= document.last[number]:
        if label := _label(document, number + 1):
            yield f"//{name_of(element)}[{name_of(document.elements[number + 1])}{label[0]}]", label[1]
    elif opening := re.match(r"[^\W\d][^\d:'\xa0]{1,30}:", document.text_at(number)[:40]):
        yield f"//{name_of(element)}[not(*)][starts-with(normalize-space(), '{opening[0]}')]", 1.5
    for level, each in enumerate(islice((number, *document.ancestors(number)), 4)):
        if each <= within:
            return
        name = name_of(document.elements[each])
        previous = document.previous[each]
        for skipped in range(50 if many else 1):  # The items of a list may stand between.
            if previous < 0:
                break
            tag = name_of(document.elements[previous])
            if tag != name or not many:
                if label := _label(document, previous):
                    cost = label[1] + 0.2 * level
                    if not skipped:
                        yield f"//{tag}{label[0]}/following-sibling::{name}[1]{below}", cost
                    if many:
                        yield f"//{name}[preceding-sibling::{tag}[1]{label[0]}]{below}", cost + 0.3
                break
            previous = document.previous[previous]
        below = f"/{name}{below}"


def cells_of(document: Document, row: int) -> dict[int, int]:
    """Gives the cell in each column of a table's row, which may reach down from a row above."""
    element = document.elements[row]
    table = table_of(element) if element.tag == "tr" and document.tree.is_html else None
    cells = {} if table is None else grid_of(table).rows.get(element, {})
    return {column: document.numbers[cell] for column, cell in sorted(cells.items())}


def rows_below(document: Document, cell: int) -> Iterator[int]:
    """Yields the further rows that a merged cell reaches into."""
    row = document.parents[cell] if document.elements[cell].get("rowspan") else None
    while row and (row := document.following(row)) and cell in cells_of(document, row).values():
        yield row


def has_spans(document: Document, row: int) -> bool:
    return bool(cells_of(document, row)) and grid_of(table_of(document.elements[row])).has_spans


def column_paths(document: Document, row: int, number: int, more: float = 0.0) -> Iterator[tuple[str, float]]:
    """Gives XPaths to an element by its column. They hold where cells are merged, and a header where they move."""
    element = document.elements[number]
    for column, cell in cells_of(document, row).items():
        if not document.holds(cell, number):
            continue
        grid = grid_of(table_of(document.elements[row]))
        header = grid.headers.get(column, "")
        starts = [(f"column({column})", 1.4)]
        if re.search(r"[^\W\d]", header) and grid.column_under(header) and not re.search(r"['\d{]", header):
            starts.append((f"column('{header}')", 0.2))
        ends = [("", 0.0)]
        if cell != number:
            ends = [(f"//{name_of(element)}", 0.6)]
            words = (
                word for word in element.get("class", "").split() if f".{word}" in document.steps[number]
            )
            ends += [(f"{ends[0][0]}[contains(@class, '{word}')]", 0.7) for word in islice(words, 2)]
        yield from ((start + end, cost + last + more) for start, cost in starts for end, last in ends)


def selectors_to(document: Document, number: int, within: int = -1) -> list[Selector]:
    """Gives the cheapest few selectors whose first match, in the page or the row `within`, is this element."""
    found = []
    for path, cost in sorted(paths_to(document, number, within), key=itemgetter(1))[:40]:
        if next((each for each in document.matches(path) if each >= within), None) == number:
            found.append(Selector("css", "".join(path), cost))
    xpaths = [*labelled_paths(document, Spot(number), False, within)]
    xpaths += column_paths(document, within, number) if within >= 0 else ()
    found += [Selector("xpath", path, cost) for path, cost in xpaths]
    return sorted(found, key=lambda selector: selector.cost)[:_STEPS]
