"""Makes a copy of a page's tree that has only what a reader sees, is quick to walk, and is never deep."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from selectolax.lexbor import LexborNode

from ..text import BLOCKS as TEXT_BLOCKS
from ..text import style_hides

MAX_DEPTH = 150  # An element that lies deeper leaves its text to its ancestor.
HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
BLOCKS = (TEXT_BLOCKS - {"br"}) | {"body", "center", "hgroup", "menu", "tbody", "tfoot", "thead"}
_MAX_WRAPPER_DEPTH = 100  # Tags that a page forgot to close must leave room for its lists and tables.
_WRAPPERS = frozenset("div span font center section b i u em strong small big".split())
_UNSEEN = frozenset(
    """script style template noscript svg canvas iframe video audio select textarea input datalist dialog
    title noembed noframes annotation annotation-xml rp""".split()
)


class Node:
    __slots__ = ("attributes", "children", "has_code", "linked", "prose", "size", "tag", "worth")

    def __init__(self, tag: str, attributes: dict[str, str | None]) -> None:
        self.tag = tag
        self.attributes = attributes
        self.children: list[Node | str] = []
        # `measure` sets the rest, each for the node with all that is in it.
        self.size = 0  # It is the amount of text.
        self.linked = 0  # It is the part of that in links.
        self.prose = 0  # It is the part in running text.
        self.worth = 0.0  # It is the running text, less a penalty for the rest.
        self.has_code = False

    def get(self, name: str) -> str:
        return self.attributes.get(name) or ""

    def elements(self) -> list[Node]:
        return [child for child in self.children if not isinstance(child, str)]

    def has_child(self, *tags: str) -> bool:
        return any(child.tag in tags and child.size for child in self.elements())

    def walk(self) -> Iterator[Node]:
        """Yields the node and all elements in it, in the page's order."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += [child for child in reversed(node.children) if not isinstance(child, str)]

    def text(self) -> str:
        return "".join([child if isinstance(child, str) else child.text() for child in self.children])

    def prune(self, is_unwanted: Callable[[Node], object]) -> None:
        """Empties the outermost unwanted elements in the node. An empty block still parts the text around it."""
        for child in self.children:
            if isinstance(child, str):
                continue
            if is_unwanted(child):
                child.clear()
            else:
                child.prune(is_unwanted)

    def holders_of(self, wanted: Iterable[Node]) -> set[Node]:
        """Returns the wanted elements, and all in the node that have one of them inside."""
        holders = set(wanted)
        for node in reversed(list(self.walk())):
            if not holders.isdisjoint(node.children):
                holders.add(node)
        return holders

    def clear(self) -> None:
        self.tag = "div" if self.tag in BLOCKS else "span"
        self.attributes = {}
        self.children = []
        self.size = self.linked = self.prose = 0


def _is_hidden(tag: str, attributes: dict[str, str | None]) -> bool:
    if tag in _UNSEEN:
        return True
    if "hidden" in attributes:
        # A click shows the other tabs of an example, and a search shows a folded section.
        return attributes.get("role") != "tabpanel" and attributes["hidden"] != "until-found"
    style = attributes.get("style")
    return bool(style and style_hides(style)) and attributes.get("role") != "tabpanel"


def copy_of(body: LexborNode) -> Node:
    root = Node("body", {})
    parent = root
    source = body.child
    open_now: list[tuple[LexborNode, Node]] = []
    depth = 0
    while source is not None:
        tag = source.tag or "-"
        following = None
        if tag == "-text":
            parent.children.append(source.text_content or "")
        elif tag[0] != "-" and not _is_hidden(tag, attributes := source.attributes):
            following = source.child
            node = Node(tag, attributes)
            parent.children.append(node)
            if following is not None:
                open_now.append((source, parent))
                if depth < (_MAX_WRAPPER_DEPTH if tag in _WRAPPERS else MAX_DEPTH):
                    parent = node
                    depth += 1
        if following is None:
            following = source.next
        while following is None and open_now:
            closed, outer = open_now.pop()
            if outer is not parent:
                depth -= 1
            elif closed.tag in BLOCKS:
                parent.children.append(Node("div", {}))
            parent = outer
            following = closed.next
        source = following
    return root
