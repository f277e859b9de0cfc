"""Measures how much of each element's text is running text, and how much is links and labels."""

from __future__ import annotations

from .nodes import BLOCKS, HEADINGS, Node

_SHORTEST_PROSE = 70  # A shorter paragraph may as well be a label, a date or a button.
_ITEM_WEIGHT = 0.5
_LABEL_WEIGHT = -0.3
_STRUCTURE = HEADINGS | {"li", "td", "th", "dt", "dd", "p"}  # A short text in these is no sign of clutter.


def measure(node: Node, is_in_link: bool = False) -> tuple[int, int]:
    """Sets the measures of the node and all in it.

    It returns the amount of text, and of linked text, that belongs to the paragraph around the node.
    """
    is_in_link = is_in_link or (node.tag == "a" and "href" in node.attributes)
    own = own_linked = size = linked = prose = 0
    worth = 0.0
    has_code = node.tag == "pre"
    for child in node.children:
        if isinstance(child, str):
            # Bytes count, since a character of Chinese says about as much as three letters.
            amount = 0 if child.isspace() else len(" ".join(child.split()).encode(errors="replace"))
            own += amount
            size += amount
            if is_in_link:
                own_linked += amount
                linked += amount
            continue
        loose, loose_linked = measure(child, is_in_link)
        own += loose
        own_linked += loose_linked
        size += child.size
        linked += child.linked
        prose += child.prose
        worth += child.worth
        has_code = has_code or child.has_code
    if node.tag in BLOCKS and own:
        plain = own - own_linked
        if node.tag == "pre" or (
            plain >= _SHORTEST_PROSE and plain > own_linked and node.tag not in HEADINGS
        ):
            prose += plain
            worth += plain
        else:
            weight = _ITEM_WEIGHT if node.tag in _STRUCTURE else _LABEL_WEIGHT
            worth += weight * plain - own_linked
        own = own_linked = 0
    node.size = size
    node.linked = linked
    node.prose = prose
    node.worth = worth
    node.has_code = has_code
    return own, own_linked
