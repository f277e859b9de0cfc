"""Finds the main list in a feed or in other XML, and the columns of its records."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ...content.markup import Element
from ...lang.templates.selectors import Match, Reply
from .columns import Column, Listing, is_url, spread
from .elements import name_of
from .json_lists import own_link_of
from .names import key_name
from .selector import Selector
from .xpaths import literal

_FEEDS = {"rss": "/rss/channel/item", "feed": "/feed/entry", "rdf:RDF": "/rdf:RDF/item"}
_NESTING = 4
_SAMPLE = 2000
_LABELS = ("rel", "name", "key")  # Such an attribute tells an element from its namesakes.
_ABOUT_THE_MARKUP = ("isPermaLink", "type", "rel")
_MARKUP = re.compile(r"</\w+>|<(?:br|img)\b")


def _children(element: Element) -> list[Element]:
    return [child for child in element if isinstance(child.tag, str)]


def _rows_path(root: Element) -> str | None:
    """Finds the outermost elements that repeat, unless those only group others."""
    if name_of(root) in _FEEDS and root.xpath("*[local-name() = 'entry' or local-name() = 'item'] | */item"):
        return _FEEDS[name_of(root)]
    worths: dict[str, float] = {}
    todo = [(f"/{name_of(root)}", [root])]
    while todo:
        path, elements = todo.pop()
        groups = defaultdict(list)
        for child in (child for element in elements for child in _children(element)):
            groups[name_of(child)].append(child)
        width = len(groups) + len(elements[0].attrib)
        if len(elements) > 1:
            worths[path] = len(elements) * max(width - 0.8, 0.1) ** 0.75
        if len(elements) == 1 or width <= 2:
            # The plain values of one record are no list.
            inner = {
                name: group
                for name, group in groups.items()
                if len(groups) <= 2 or len(group[0]) or group[0].attrib
            }
            todo += [(f"{path}/{name}", group) for name, group in inner.items()]
    return max(worths, key=worths.__getitem__, default=None)


def _values(element: Element, path: str, name: str, depth: int) -> Iterator[tuple[str, str, str]]:
    """Yields the path, the name and the text of each value in a record."""
    children = _children(element)
    is_text = (
        not children or (element.text or "").strip() or element.get("type") == "xhtml" or depth >= _NESTING
    )
    text = "".join(element.itertext()).strip() if is_text else ""
    if text:
        yield path or ".", name or "value", text
    for attribute, value in element.items():
        is_label = f"[@{attribute}=" in path or (depth and attribute in _ABOUT_THE_MARKUP)
        if attribute[0] != "{" and not is_label:
            own = (
                name
                if name and attribute in ("href", "term", "value") and not text
                else f"{name}_{key_name(attribute)}"
            )
            yield f"{path}/@{attribute}".lstrip("/"), own.lstrip("_"), value
    for child in () if text else children:
        step, own = _step(child)
        yield from _values(child, f"{path}/{step}".lstrip("/"), f"{name}_{own}".lstrip("_"), depth + 1)


def _step(element: Element) -> tuple[str, str]:
    tag = name_of(element)
    name = key_name(tag.rpartition(":")[2])
    if name == "link" and element.get("href") and element.get("rel", "alternate") == "alternate":
        return f"{tag}[not(@rel) or @rel='alternate']", name
    for attribute in _LABELS:
        label = element.get(attribute)
        if label and (attribute == "rel" or name in ("field", "property", "column", "attribute")):
            return f"{tag}[@{attribute}={literal(label)}]", key_name(label) or name
    return tag, name


def _columns(rows: Sequence[Match]) -> list[Column]:
    texts = defaultdict(list)
    repeated = set()
    for row in spread(rows, _SAMPLE):
        found = list(_values(row.element, "", "", 0))
        repeated |= {path for path, count in Counter(path for path, _, _ in found).items() if count > 1}
        for path, name, text in found:
            texts[path, name].append(text)
    columns = []
    for (path, name), values in texts.items():
        selector = Selector("xpath", path, 0, has_markup=any(map(_MARKUP.search, values)))
        is_address = name in ("link", "url", "loc")
        is_link = path.endswith("@href") or all(
            is_url(text) or (is_address and text[:1] == "/") for text in values
        )
        many = path in repeated or name == "category"
        columns.append(Column(name, selector, many and name != "link", is_link, is_typed=name == "guid"))
    return columns


def xml_listing(pages: Sequence[Reply], root: Element, as_list: bool = True) -> Listing:
    """Gives the main list, or else the document as one record."""
    path = _rows_path(root) if as_list else None
    selector = Selector("xpath", path or "/*", 0)
    rows = [row for page in pages for row in selector.matches(page)]
    columns = _columns(rows)
    location = next((column for column in columns if column.name == "loc"), None)
    return Listing(selector.keys(), rows, columns, path is not None, own_link_of(columns) or location)
