"""Takes the markup out of a text that may also hold a plain `<`, as titles and abstracts in JSON do."""

from __future__ import annotations

import html
import re

from .markup import BLOCKS, fold

_APART = BLOCKS | frozenset("title sec label list-item abstract break tbody thead".split())
_KNOWN = _APART | frozenset(
    """a abbr b big body center cite code del em font head html i img input ins kbd link mark meta q s small span
    strike strong sub sup tt u wbr""".split()
)
# An attribute needs a value, so that `a<b and c>d` is no tag.
_FLAGS = "allowfullscreen|checked|disabled|hidden|nowrap|selected"
_ATTRIBUTE = rf"""[\w:.-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'<>]++)|{_FLAGS}"""
_TAG = re.compile(
    rf"<(/?)([A-Za-z][\w.-]*+(?::[\w.-]++)?)((?:\s*+(?:{_ATTRIBUTE})|\s++[\w-]++(?=\s++[\w-]++=))*+)\s*+(/?)>"
)
_UNSEEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style)\b[^<>]*+>.*?(?:</\1\s*>|\Z)|<[?!](?:xml|doctype)[^<>]*>", re.S | re.I
)
_ENTITY = re.compile(r"&#?\w{1,32};")


def strip_tags(text: str) -> str:
    text = _UNSEEN.sub("", text)
    closed = {name.lower() for name in re.findall(r"</([\w.:-]+)", text)}

    def replacement(tag: re.Match[str]) -> str:
        name = tag[2].lower()
        if not (name in _KNOWN or name in closed or tag[3] or tag[4]):
            return tag[0]  # It is no tag, as in List<String>.
        return " " if name.rpartition(":")[2] in _APART else ""

    return fold(_ENTITY.sub(lambda entity: html.unescape(entity[0]), _TAG.sub(replacement, text)))
