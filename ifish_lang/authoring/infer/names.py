"""Names for fields, from a header, a label, a key or the markup."""

from __future__ import annotations

import re
import unicodedata

from ...content.markup import Element
from .steps import name_cost

_LONGEST = 40
_SIGNS = {"#": " number ", "№": " number ", "%": " percent "}
_TAGS = {"time": "date", "address": "address", "cite": "source", "blockquote": "quote", "dt": "term"}
_TAGS |= {"dd": "description", "code": "code", "figcaption": "caption"}
# These words say where an element is or how it looks, and not what it holds.
_FILLER = re.compile(
    r"(?:views?|field|item|card|list|listing|result|row|cell|col|column|entry|post|node|content|wrap|wrapper"
    r"|inner|container|block|box|text|value|label|link|btn|button|body|info|details?|data|span|elem|element)s?"
)


def field_name(text: str) -> str:
    """Gives the words of a text in lower case, joined by `_`. It is empty if the text has none."""
    text = unicodedata.normalize("NFC", text).translate(str.maketrans(_SIGNS))
    words = "".join(sign if unicodedata.category(sign)[0] in "LMN" else " " for sign in text).lower().split()
    while len(words) > 1 and len("_".join(words)) > _LONGEST:
        words.pop()
    return "_".join(words)[:_LONGEST]


def key_name(key: str) -> str:
    """Returns a field's name for a key of JSON or XML, which keeps its spelling if it is one word."""
    return key if re.fullmatch(r"[^\W\d]\w*", key) else field_name(key)


def _class_name(word: str) -> str:
    last = re.split("__", word.partition("--")[0])[-1]
    words = field_name(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", last)).split("_")
    return "_".join(word for word in words if not _FILLER.fullmatch(word))


def markup_name(element: Element) -> str:
    """Gives what the element's own markup calls it, if anything."""
    for attribute in ("itemprop", "data-label", "data-field", "data-th"):
        if name := field_name(element.get(attribute, "")):
            return name
    names = [_class_name(word) for word in element.get("class", "").split() if name_cost(word) < 2]
    if name := next(filter(None, names), ""):
        return name
    return "title" if re.fullmatch("h[1-6]", element.tag) else _TAGS.get(element.tag, "")
