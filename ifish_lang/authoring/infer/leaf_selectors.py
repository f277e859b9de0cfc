"""Makes the selectors that may lead to a value within a record, each with its cost."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from operator import itemgetter

from ...content.markup import Element, visible_text
from .leaves import Leaf
from .selector import Selector
from .steps import POSITION, steps_of
from .xpaths import literal, step_as_xpath, tag_test, text_test

NAMED = 3.0  # A step that costs less than this has a meaningful name.
_HEADINGS = ("h2", "h3", "h4")
_IS_HEADING = " or ".join(f"self::{tag}" for tag in _HEADINGS)


def cheap_steps(element: Element, count: int = 3) -> list[tuple[str, float]]:
    """Gives its tag and its best names. An id belongs to one record only."""
    tag, *named = steps_of(element, True).items()
    lasting = [
        step for step in named if step[0][0] != "#" and step[1] < 6 and not step[0].startswith(f"{tag[0]}.")
    ]
    is_heading = re.fullmatch(r"h\d|time", element.tag)
    return [(tag[0], 1.8 if is_heading else max(tag[1], NAMED)), *sorted(lasting, key=itemgetter(1))[:count]]


def below(root: Element, element: Element) -> list[Element]:
    """Gives the element and its ancestors inside the root, the innermost first."""
    return list(takewhile(lambda each: each is not root, (element, *element.iterancestors())))


def like_step(element: Element) -> str:
    """Selects only the siblings that look the same, so that an optional one of another class moves nothing."""
    step = tag_test(element)
    siblings = [each for each in element.getparent() if each.tag == element.tag]
    if not element.get("class"):
        step += "[not(@class)]" if element.tag != "td" and any(each.get("class") for each in siblings) else ""
    elif named := [name for name, cost in cheap_steps(element)[1:] if name[0] == "." and element.tag != "td"]:
        step = step_as_xpath(element.tag + named[0])
    return step


def _child_step(element: Element) -> str:
    step = like_step(element)
    twins = element.getparent().xpath(step)
    return f"{step}[{twins.index(element) + 1}]" if len(twins) > 1 and element in twins else step


def element_selectors(root: Element, scope: str, element: Element) -> Iterator[Selector]:
    """Yields an element's selectors. `scope` is the XPath from the row to the root, and empty for the row itself."""
    if element is root:
        yield Selector("xpath", scope or ".", 1.0)
        return
    if not scope and element.tag in _HEADINGS:
        # A row that is set off from the others may have a larger heading.
        yield Selector("xpath", f".//*[{_IS_HEADING}]", 2.2)
    own = cheap_steps(element)
    paths = [([step], cost) for step, cost in own]
    chain = below(root, element)
    for level, ancestor in enumerate(islice(chain, 1, 5)):
        for outer, more in cheap_steps(ancestor, 2):
            paths += [
                ([outer, step], min(cost, more) + 0.3 * max(cost, more) + 0.1 * level) for step, cost in own
            ]
    for steps, cost in paths:
        if scope or steps[0] in steps_of(root, True):  # CSS would also match the row itself.
            yield Selector("xpath", "//".join([scope or ".", *map(step_as_xpath, steps)]), cost + 0.2)
        else:
            yield Selector("css", " ".join(steps), cost)
    yield Selector("xpath", "/".join(filter(None, [scope, *map(_child_step, chain[::-1])])), POSITION)
    if element.tag == "a" and not scope and element.getparent().tag in _HEADINGS:
        yield Selector("xpath", f".//*[{_IS_HEADING}]/a", 3.2)
    if element.tag == "a" and element in (links := root.xpath(".//a[@href]")):
        yield Selector("xpath", f"({scope or '.'}//a[@href])[{links.index(element) + 1}]", POSITION - 0.5)
        text = visible_text(element, True)
        if 0 < len(text) < 25 and not re.search(r"\d\d", text):
            yield Selector("xpath", f"{scope or '.'}//a[{text_test(element)}]", NAMED + 0.5)


def with_attribute(selector: Selector, attribute: str) -> Selector:
    if not attribute:
        return selector
    suffix = f"::attr({attribute})" if selector.language == "css" else f"/@{attribute}"
    return Selector(
        selector.language,
        (selector.expression + suffix).removeprefix("./" if selector.expression == "." else ""),
        selector.cost,
    )


def _escaped(label: str) -> str:
    return re.sub(r"[.()\[\]|$^*+?{}\\]", r"\\\g<0>", label)


def labelled_selector(scope: str, leaf: Leaf, others: Sequence[str]) -> Selector:
    """Gives the selector of a value by its label. `others` are the labels that may follow it in the same text."""
    start = scope or "."
    label = leaf.label_element
    if label is not None:
        path = f"{start}//{tag_test(label)}[{text_test(label)}]"
        if label.getparent() is not leaf.element:
            path += (
                "/following-sibling::*[normalize-space()][1]"
                if label.getnext() is not leaf.element and not leaf.attribute
                else "/following-sibling::*[1]"
            )
            inner = (
                f"/descendant-or-self::{tag_test(leaf.element)}/@{leaf.attribute}" if leaf.attribute else ""
            )
            return Selector("xpath", path + inner, 1.0)
    else:
        path = f"{start}//text()[starts-with(normalize-space(), {literal(leaf.label)})]"
    opening = rf"{_escaped(leaf.label)}\s*"
    if (
        not visible_text(leaf.element, True).startswith((leaf.label, *others))
        or leaf.element.find("p") is not None
    ):
        # The element has other matter too, so the value ends with its line.
        if label is None and any(
            text.strip().startswith(leaf.label) and text.strip() != leaf.label
            for text in leaf.element.xpath("text()")
        ):
            return Selector("xpath", path, 1.0, pattern=f"{opening}(.+)")
        return Selector("xpath", f"{path}/following-sibling::node()[normalize-space()][1]", 1.0)
    ends = "|".join(_escaped(other) for other in others if other != leaf.label)
    pattern = rf"{opening}(.*?)[\s|,;·]*(?:{ends}|$)" if ends else f"{opening}(.+)"
    return Selector("xpath", f"{path}/..", 1.0, pattern=pattern)
