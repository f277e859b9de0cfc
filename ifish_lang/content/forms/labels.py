"""Reads what a page says about its forms and their controls, to people and in its markup."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice

from selectolax.lexbor import LexborNode

from .controls import BUTTONS, Control
from .form import Form
from .owners import attributes_of, lineage, unmarked
from .words import spaced

_LONGEST = 200  # A text of more characters is no label.
_NEAR = 3  # So many elements around a form or a field may be named for it.
_NAMING = ("name", "id", "class", "role")
_SHOWN = ("placeholder", "aria-label", "title", "alt")


class Labels:
    """Finds the words around a form and its controls. Each method returns them as `spaced` does."""

    def __init__(self, forms: Iterable[Form]) -> None:
        self._by_id: dict[str, str] = defaultdict(str)
        for form in islice(forms, 1):  # All forms are in one tree.
            for label in form.node.parser.css("label[for]"):
                self._by_id[label.attributes["for"] or ""] = text_of(label)

    def shown(self, control: Control) -> str:
        """Returns what a visitor reads on the control, or as its label."""
        texts = [control.attributes.get(name, "") for name in (*_SHOWN, "value")]
        if control.node.tag == "button":
            texts.append(text_of(control.node))
        elif control.kind not in BUTTONS:
            texts.append(self._by_id.get(control.attributes.get("id") or " ", ""))
            texts += [text_of(node) for node in _around(control.node) if node.tag == "label"]
        return _joined(texts)


def named(control: Control) -> str:
    """Returns the words in the control's markup, and in that of a button's icon."""
    texts = _naming(control.attributes)
    texts.append(control.attributes.get("src", "").rpartition("/")[2])
    if control.node.tag == "button":
        for icon in islice(control.node.traverse(), 1, 1 + _NEAR):
            texts += [attributes_of(icon).get(name, "") for name in ("class", "alt", "src", "href")]
    return _joined(texts)


def form_named(form: Form) -> str:
    return _joined([*_naming(form.attributes), *(form.attributes.get(name, "") for name in _SHOWN)])


def named_around(node: LexborNode) -> str:
    """Returns the words in the markup of the nearest elements that hold this one."""
    holders = (each for each in _around(node) if each.tag not in ("body", "html"))
    return _joined(
        text
        for holder in holders
        for text in (*_naming(attributes_of(holder)), "search" if holder.tag == "search" else "")
    )


def text_of(node: LexborNode) -> str:
    """Returns the start of an element's text, without that of its scripts and options."""
    text = ""
    for each in node.traverse(include_text=True):
        if each.is_text_node and each.parent and each.parent.tag not in ("script", "style", "option"):
            text = " ".join(f"{text} {unmarked(each.text_content)}".split())
        if len(text) > _LONGEST:
            break
    return text[:_LONGEST]


def _around(node: LexborNode) -> Iterable[LexborNode]:
    return islice(lineage(node.parent), _NEAR)


def _naming(attributes: Mapping[str, str]) -> list[str]:
    return [attributes.get(name, "") for name in _NAMING]


def _joined(texts: Iterable[str]) -> str:
    return " | ".join(words for text in texts if (words := spaced(text[:_LONGEST])))
