"""Reads a form's inputs, selects, textareas and buttons, as they stand when the page has loaded."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from selectolax.lexbor import LexborNode

from .owners import attributes_of, lineage, place_of, unmarked
from .sanitising import SPACE, TYPES, sanitised

BUTTONS = ("submit", "image")
CHOICES = ("checkbox", "radio")
_INPUT_TYPES = TYPES | {*BUTTONS, *CHOICES, "hidden", "file", "reset", "button"}
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_WITH_DIRECTION = ("text", "search", "tel", "url", "email", "password", "hidden", "submit", "textarea")


@dataclass(eq=False)
class Control:
    name: str
    kind: str  # It is an input's type, `select` or `textarea`. A <button> is `submit`.
    attributes: Mapping[str, str]
    node: LexborNode
    values: Sequence[str] = ()  # It sends these untouched, or as a button when it is pressed.
    options: Sequence[str] = ()  # These are the values that a select, a checkbox, a radio or a button offers.
    is_disabled: bool = False
    direction: str | None = None  # `ltr`, `rtl` or `auto`, if it sends that under its `dirname`

    @property
    def is_in_sight(self) -> bool:
        """Tells whether its own markup lets it be seen. A site hides a field to catch programs that fill it in."""
        is_hidden = "hidden" in self.attributes or _HIDING.search(self.attributes.get("style", ""))
        return self.kind != "hidden" and not is_hidden


def controls_of(nodes: Sequence[LexborNode]) -> list[Control]:
    """Reads the elements of one form. Buttons that do not submit are left out."""
    found = [(node, _control(node)) for node in nodes]
    checked: dict[str, Control] = {}
    for _, control in sorted(found, key=lambda pair: place_of(pair[0])):
        if control.kind == "radio" and control.values:
            if control.name in checked:
                checked[control.name].values = ()
            checked[control.name] = control
    return [control for _, control in found if control.kind not in ("reset", "button")]


def direction_of(text: str) -> str:
    """Returns the direction of a text, which is that of the first letter that has one."""
    classes = map(unicodedata.bidirectional, text)
    return "ltr" if next((kind for kind in classes if kind in ("L", "R", "AL")), "L") == "L" else "rtl"


def _control(node: LexborNode) -> Control:
    attributes = attributes_of(node)
    kind = _kind(node, attributes)
    control = Control(attributes.get("name", ""), kind, attributes, node, is_disabled=_is_disabled(node))
    if kind == "select":
        control.options, control.values = _options(node)
    elif kind == "textarea":
        control.values = [unmarked(node.text())]
    elif kind in CHOICES:
        control.options = [attributes.get("value", "on")]
        control.values = control.options if "checked" in attributes else ()
    elif kind == "submit":
        control.options = [attributes.get("value", "Submit" if node.tag == "input" else "")]
        control.values = control.options
    else:
        control.values = ["" if kind == "file" else sanitised(kind, attributes)]
    if "dirname" in attributes and kind in _WITH_DIRECTION and node.tag != "button":
        control.direction = _direction(node)
    return control


def _kind(node: LexborNode, attributes: Mapping[str, str]) -> str:
    written = attributes.get("type", "").lower()
    if node.tag == "input":
        return written if written in _INPUT_TYPES else "text"
    if node.tag != "button":
        return node.tag or ""
    if written in ("submit", "reset", "button"):
        return written
    return "button" if attributes.keys() & {"command", "commandfor"} else "submit"


def _is_disabled(node: LexborNode) -> bool:
    """Tells whether a control is disabled. A disabled fieldset disables all that is in it, but for its first legend."""
    for child, parent in pairwise(lineage(node)):
        if parent.tag == "fieldset" and "disabled" in parent.attributes:
            legend = next((other for other in parent.iter() if other.tag == "legend"), None)
            if legend is None or legend.mem_id != child.mem_id:
                return True
    return "disabled" in node.attributes


def _options(select: LexborNode) -> tuple[list[str], list[str]]:
    """Gives the values that can be chosen, and those that are."""
    options = select.css("option")
    enabled = [option for option in options if _can_be_chosen(option)]
    chosen = [option for option in options if "selected" in option.attributes]
    if "multiple" not in select.attributes:
        size = re.match(r"\s*\+?0*(\d+)", select.attributes.get("size") or "", re.A)
        is_dropdown = not size or size[1] in ("0", "1")
        chosen = chosen[-1:] or (enabled[:1] if is_dropdown else [])
    return list(map(_value, enabled)), [_value(option) for option in chosen if _can_be_chosen(option)]


def _can_be_chosen(option: LexborNode) -> bool:
    return not any(
        node.tag in ("option", "optgroup") and "disabled" in node.attributes for node in lineage(option)
    )


def _value(option: LexborNode) -> str:
    label = re.sub(f"[{SPACE}]+", " ", _text(option)).strip(" ")
    return attributes_of(option).get("value", label)


def _text(element: LexborNode) -> str:
    return "".join(
        unmarked(node.text_content)
        for node in element.traverse(include_text=True)
        if node.is_text_node and node.parent and node.parent.tag != "script"
    )


def _direction(node: LexborNode) -> str:
    for element in lineage(node):
        written = element.attributes.get("dir") or ""
        if written.lower() in ("ltr", "rtl"):
            return written
        if written.lower() == "auto":
            return "auto" if element is node else direction_of(_text(element))
    return "ltr"
