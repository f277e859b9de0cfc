"""Makes a value of the heading above each group of rows, such as a department or a day."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from ...content.markup import Element
from ...lang.templates.selectors import Match
from .columns import Column, spread
from .leaf_selectors import cheap_steps
from .selector import Selector
from .xpaths import step_as_xpath

_LEVELS = 4  # A heading stands before the row, or before one of so many elements around it.
_TAGS = ("h6", "h5", "h4", "h3", "h2", "caption", "legend", "summary")
_LONGEST = 120
_HEADING_CLASS = re.compile(r"(?i)\.[\w-]*(?:title|head|heading|header|date|name|label)")


def heading_column(rows: Sequence[Match], has_parts: bool) -> list[Column]:
    """Gives the column of the nearest headings that divide the first page's rows into groups, if there are any."""
    sample = spread([row for row in rows if row.tree is rows[0].tree], 40)
    for path in _paths(sample[0], has_parts) if len(sample) > 2 else ():
        selector = Selector("xpath", path, 0)
        texts = [text for row in sample for text in selector.texts(row, False)]
        is_on_all = len(texts) == len(sample) and max(map(len, texts)) <= _LONGEST
        if is_on_all and 1 < len(set(texts)) < len(texts):
            return [Column("heading", selector)]
    return []


def _paths(first: Match, has_parts: bool) -> Iterator[str]:
    row = first.element
    tests = [tag for tag in _TAGS if tag != row.tag]
    if row.tag == "tr" and not has_parts:
        tests.append("tr[count(*) = 1]")
    if row.tag == "dd":
        tests.append("dt")
    steps = [f"preceding-sibling::{test}[1]" for test in tests]
    steps += [f"preceding-sibling::*[{tag}][1]/{tag}" for tag in ("h4", "h3", "h2") if row.find(tag) is None]
    paths = ["../" * level + step for level in range(_LEVELS) for step in steps]
    paths += _by_class(row)
    paths.append("../parent::li/node()[normalize-space()][1][not(self::ul or self::ol)]")
    return (path for path in paths if row.xpath(path))


def _by_class(row: Element) -> Iterator[str]:
    """Yields the paths to what opens the group of a row, and is a heading only by its class."""
    for level, holder in enumerate(islice((row, *row.iterancestors()), _LEVELS)):
        for opening in holder.xpath("preceding-sibling::*[last()]"):
            for step, _ in cheap_steps(opening)[1:]:
                if _HEADING_CLASS.fullmatch(step):
                    yield "../" * level + f"preceding-sibling::{step_as_xpath(step)}[1]"
