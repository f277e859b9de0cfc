"""Makes the simple CSS selectors that match an element. The cost of each says how unlikely it is to last."""

from __future__ import annotations

import re
from functools import lru_cache

from ...content.markup import Element

POSITION = 5.0
_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_TAGS = {
    "h1": 1.0,
    "div": 3.5,
    "span": 3.5,
    "p": 2.5,
    "li": 1.5,
    "tr": 1.5,
    "td": 1.5,
    "ol": 2.0,
    "main": 1.5,
}
_MEANINGFUL = {"itemprop": 0.3, "property": 0.8, "name": 1.2, "rel": 1.2, "role": 2.2, "headers": 1.0}
_COMMON = ("name", "url", "text", "image")  # Many things on a page have these.
_FOR_TESTS = re.compile(r"data-(test|qa|cy|label|field|title|th|auto).*")
_LAYOUT = re.compile(
    r"""(?x)(?:
    (?:[mp][trblxyse]?|[wh]|gap|col|order|z|fs|fw|lh|d|u|w3|uk|is|has|js|ng|bg|sm|md|lg|xl|min|max|no)-.*
    | (?:font|flex|grid|align|justify|items|self|border|rounded|shadow|space|leading|tracking|overflow|float)(?:-.*)?
    | text-(?:\w{2,4}|center|right|muted|black|white|primary|secondary|\w+-\d+|\w+case)
    | row|col|columns?|container(?:-fluid)?|wrap(?:per)?|inner|clearfix|clear|left|right|center|block|inline(?:-\w+)?
    | relative|absolute|hidden|bold|italic|uppercase|underline|small|large|big|group|show|visible|truncate
    )"""
)
# These hold for this page or this item, and not for the next.
_PASSING = re.compile(
    r"active|current|selected|open|odd|even|first|last|.*--?(?:active|selected|first|last|odd|even)"
    r"|(?:category|tag|status|format|product_(?:cat|tag))-.*"
)
_MODULE = re.compile(r"([A-Za-z][A-Za-z-]+_{1,2}[A-Za-z][A-Za-z-]+)(?:_{2,3}|--?)[\w-]{5,8}")


@lru_cache(50_000)
def _is_generated(name: str) -> bool:
    if re.match(r"(css|sc|jsx|svelte|astro|emotion)-|_", name) or re.search(r"\d{3}", name):
        return True
    return any(
        len(re.findall(r"\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z](?![a-z]{2})", part))
        > (len(part) < 5) + part[-1:].isdigit()
        or (len(part) > 4 and not re.search("[aeiouy]", part, re.I))
        for part in re.split("[-_]+", name)
    )


@lru_cache(50_000)
def name_cost(name: str) -> float:
    """Returns the cost of a class, an id or an attribute's value."""
    if _is_generated(name):
        return 7.0
    if _PASSING.fullmatch(name):
        return 6.0
    return 2.5 * bool(_LAYOUT.fullmatch(name)) + 2.5 * bool(re.search(r"\d", name)) + 0.5 * (len(name) < 3)


def tag_of(element: Element) -> str:
    name = re.sub(r"[.:]", r"\\\g<0>", element.tag.rpartition("}")[2])
    return f"{element.prefix}|{name}" if element.tag[0] == "{" else name


def steps_of(element: Element, is_html: bool) -> dict[str, float]:
    tag = tag_of(element)
    steps = {tag: _TAGS.get(tag, 2.5) if is_html else 1.0}
    for name, value in element.items():
        if name == "class":
            for word in filter(_NAME.fullmatch, value.split()):
                steps[f".{word}"] = cost = 1 + name_cost(word) - 0.02 * min(word.count("-"), 2)
                steps[f"{tag}.{word}"] = cost + 0.3
                if (module := _MODULE.fullmatch(word)) and _is_generated(word):
                    steps[
                        f'[class*="{module[1]}_"]' if f"{module[1]}_" in word else f'[class*="{module[1]}"]'
                    ] = 2.0
        elif name == "id" and _NAME.fullmatch(value):
            steps[f"#{value}"] = 1.2 + name_cost(value) + 4 * bool(re.search(r"\d", value))
        elif name == "href" and (folder := re.search(r"(?<![/:])/[a-z]{3,12}/(?=.)", value)):
            steps[f'{tag}[href*="{folder[0]}"]'] = 2.8
        elif name == "itemtype" and re.search(r"/(\w+)$", value):
            steps[f'[itemtype$="/{value.rpartition("/")[2]}"]'] = 0.8
        elif _NAME.fullmatch(name):
            steps |= _attribute_steps(tag, name, value, is_html)
    return steps


def _attribute_steps(tag: str, name: str, value: str, is_html: bool) -> dict[str, float]:
    is_data = name.startswith("data-") and not _is_generated(name) and not name.startswith("data-v-")
    steps = {f"[{name}]": 3.2} if is_data else {}
    cost = (
        _MEANINGFUL.get(name, 1.0 if _FOR_TESTS.fullmatch(name) else 3.0 if is_data else None)
        if is_html
        else 1.5
    )
    if cost is not None and re.fullmatch(r"[^\W\d][\w:. -]{0,40}", value):
        written = value if _NAME.fullmatch(value) else f'"{value}"'
        holder = tag if tag == "meta" or not is_html else ""
        steps[f"{holder}[{name}={written}]"] = cost + name_cost(value) + (value in _COMMON)
    return steps
