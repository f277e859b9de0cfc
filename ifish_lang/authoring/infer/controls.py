"""Reads the values in the labelled fields of a form, as on the page where a record is edited."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ...content.markup import Element, fold
from ...lang.templates.selectors import Reply
from .columns import Column
from .names import field_name
from .selector import Selector
from .xpaths import literal

_SHOWN_KINDS = ("text", "number", "email", "url", "tel", "date", "time", "datetime-local")
_TYPED_IN = "*[self::input[not(@type='hidden')] or self::textarea or self::select]"
_OWN_WORDS = ".//text()[not(ancestor::select or ancestor::textarea)]"
_VALUE_OF = {"input": "/@value", "textarea": "", "select": "//option[@selected]"}


def control_columns(pages: Sequence[Reply]) -> list[Column]:
    """Gives the fields that the pages fill differently. One that all fill alike is a part of the site."""
    columns = {column.selector: column for page in pages for column in _columns(page)}
    return [
        column
        for column in columns.values()
        if len({tuple(column.selector.texts(page, False)) for page in pages}) > 1
    ]


def labels_a_control(label: Element | None) -> bool:
    """Tells whether an element is or holds the label of a form's field, so that the text after it is no value."""
    if label is None or not label.xpath("descendant-or-self::label"):
        return False
    return bool(label.xpath(f"(. | following-sibling::*[1])//{_TYPED_IN}")) or _has_control(label)


def _has_control(label: Element) -> bool:
    target = str(label.xpath("string(descendant-or-self::label/@for)"))
    return bool(label.xpath("//*[@id=$id][self::input or self::textarea or self::select]", id=target))


def _label_of(control: Element, labels: Mapping[str, Element]) -> Element | None:
    """Returns a control's label. That may also stand around it, or before a group, such as a date and a time."""
    if control.get("id") in labels:
        return labels[control.get("id")]
    near = control.xpath("ancestor::label | (. | ..)/preceding-sibling::*[1]/self::label[not(@for)]")
    return next(iter(near), None)


def _columns(page: Reply) -> Iterator[Column]:
    tree = page.tree()
    if tree is None:
        return
    labels = {label.get("for"): label for label in tree.root.iter("label") if label.get("for")}
    for control in tree.root.iter(*_VALUE_OF):
        name = control.get("name", "")
        label = _label_of(control, labels)
        is_shown = control.tag != "input" or control.get("type", "text").lower() in _SHOWN_KINDS
        if label is not None and name and is_shown:
            path = f"//{control.tag}[@name={literal(name)}]{_VALUE_OF[control.tag]}"
            yield Column(
                field_name(fold("".join(label.xpath(_OWN_WORDS))) or name), Selector("xpath", path, 0)
            )
