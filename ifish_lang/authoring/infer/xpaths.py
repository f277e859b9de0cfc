"""Writes XPaths in which a page's text stays text."""

from __future__ import annotations

import re

from ...content.markup import Element
from .document import Path

_CSS_STEP = re.compile(
    r"(?P<tag>[\w-]*)(?:\.(?P<class>[\w-]+)|#(?P<id>[\w-]+)|:nth-child\((?P<place>\d+)\)"
    r'|\[(?P<name>[\w-]+)(?:(?P<test>[*$]?=)"?(?P<value>[^"]*?)"?)?\])?'
)
CLASS_TEST = re.compile(r"contains\(concat\(' ', normalize-space\(@class\), ' '\), ' ([\w-]+) '\)")
_AXES = {" ": "//", " > ": "/", " + ": "/following-sibling::*[1]/self::"}


def literal(text: str) -> str:
    if "'" not in text:
        return f"'{text}'"
    if '"' not in text:
        return f'"{text}"'
    return "concat('" + "', \"'\", '".join(text.split("'")) + "')"


def text_test(element: Element) -> str:
    """Gives the test for an element that has the same text as this one."""
    return f"normalize-space()={literal(str(element.xpath('normalize-space()')))}"


def step_as_xpath(step: str) -> str:
    """Translates one of the steps that `steps_of` gives."""
    found = _CSS_STEP.fullmatch(step)
    if not found:
        return f"*[name()={literal(step.replace(chr(92), ''))}]"
    tag = found["tag"] or "*"
    if found["class"]:
        return f"{tag}[contains(concat(' ', normalize-space(@class), ' '), ' {found['class']} ')]"
    if found["id"]:
        return f"{tag}[@id='{found['id']}']"
    if found["place"]:
        return f"*[{found['place']}]/self::{tag}"
    if not found["test"]:
        return f"{tag}[@{found['name']}]" if found["name"] else tag
    value = literal(found["value"])
    return (
        f"{tag}[@{found['name']}={value}]"
        if found["test"] == "="
        else f"{tag}[contains(@{found['name']}, {value})]"
    )


def path_as_xpath(path: Path) -> str:
    return "//" + "".join(_AXES.get(part) or step_as_xpath(part) for part in path)


def tag_test(element: Element) -> str:
    return (
        element.tag
        if re.fullmatch(r"[a-z][\w-]*", element.tag, re.ASCII)
        else f"*[name()={literal(element.tag)}]"
    )
