"""Finds the control that turns the page by sending a form, and what a browser would send for it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlsplit

from ...content import markup, urls
from ...content.forms import Entry, Form, Submission, forms_of
from ...content.forms.words import ACTING, spaced
from ...content.markup import Element
from ..templates.selectors import Reply
from . import paging_words as words
from .link_signs import is_address, is_disabled, label_signs, names_around
from .paging_names import counter_role

_CONTROLS = "//a[@href or @onclick] | //button | //input[@type='submit' or @type='button' or @type='image']"
_PERSONAL = ("password", "textarea", "email", "file")
_POSTBACK = re.compile(r"""__doPostBack\(\s*['"]([^'"]*)['"]\s*,\s*['"]([^'"]*)['"]""")
_NUMBER_IN_SCRIPT = re.compile(r"""(?:\(|\.value\s*=)\s*['"]?(\d{1,9})['"]?\s*[);]""")


class Turn(NamedTuple):
    control: Element
    form: Form
    submission: Submission


def next_turn(reply: Reply, page: int) -> Turn | None:
    """Returns how the page of this number leads to the next."""
    tree = reply.tree() if reply.format == "html" else None
    controls = _next_controls(tree.root, page) if tree else []
    forms = forms_of(reply.response) if controls else []
    turns = (turn for control in controls for turn in _turns(control, forms))
    return next((turn for turn in turns if _only_reads(turn)), None)


def _only_reads(turn: Turn) -> bool:
    """One form may hold a whole page. Then only its pager is harmless."""
    action = turn.submission.action
    is_elsewhere = urlsplit(action).path != urlsplit(turn.form.page_url).path
    would_act = is_elsewhere and ACTING.search(spaced(urlsplit(action).path.rstrip("/").rpartition("/")[2]))
    if would_act or urls.origin(action) != urls.origin(turn.form.page_url):
        return False
    return is_in_a_pager(turn.control) or not any(each.kind in _PERSONAL for each in turn.form.controls)


def is_in_a_pager(control: Element) -> bool:
    name = control.get("name", "")
    return bool(
        words.names_pager(f"{names_around(control)} {name}")
        or counter_role(name)
        or "Page$" in _script(control)
    )


def counter_of(form: Form) -> str | None:
    """Returns the name of the form's field for a page number or an offset."""
    return next((name for name in sorted(form.names) if counter_role(name)), None)


def _script(control: Element) -> str:
    return f"{control.get('href', '')} {control.get('onclick', '')}"


def _next_controls(root: Element, page: int) -> list[Element]:
    """Returns the controls that have no address and may lead on, the surest first."""
    weights = {}
    for control in root.xpath(_CONTROLS):
        if is_address(control.get("href", "")) or is_disabled(control):
            continue
        text = markup.visible_text(control, True) or control.get("value", "")
        is_in_pager = is_in_a_pager(control)
        weight = max((sign.weight for sign in label_signs(control, text)), default=0.0)
        if re.search(rf"Page\$(?:{page + 1}|Next)\b", _script(control)):
            weights[control] = 4.0
        elif is_in_pager and words.page_number(text) == page + 1:
            weights[control] = 3.5
        elif weight > (1 if is_in_pager else 2) and not words.names_widget(names_around(control)):
            weights[control] = weight
    return sorted(weights, key=lambda control: -weights[control])


def _turns(control: Element, forms: list[Form]) -> Iterator[Turn]:
    holder = next(control.iterancestors("form"), None)
    for form in forms:
        is_own = holder is not None and _is_same(form.attributes, holder)
        try:
            submission = _scripted(control, form) or (_pressed(control, form) if is_own else None)
        except ValueError:  # The form has no web address.
            continue
        if submission:
            yield Turn(control, form, submission)


def _is_same(attributes: Mapping[str, str], element: Element) -> bool:
    return all(
        attributes.get(name, "") == element.get(name, "") for name in ("id", "name", "value", "action")
    )


def _pressed(control: Element, form: Form) -> Submission | None:
    """The forms for the previous page and the next may differ only in their hidden fields."""
    if control.tag == "a":
        return None
    hidden = control.xpath("ancestor::form[1]//input[@type='hidden'][@name]")
    values = {(each.name, each.attributes.get("value", "")) for each in form.controls}
    if not all((each.get("name"), each.get("value", "")) in values for each in hidden):
        return None
    button = next((each for each in form.buttons if _is_same(each.attributes, control)), None)
    return form.submit(button=button) if button else None


def _scripted(control: Element, form: Form) -> Submission | None:
    """A pager's script sets a field or two, and sends the form without a button."""
    postback = _POSTBACK.search(_script(control))
    number = _NUMBER_IN_SCRIPT.search(_script(control))
    counter = counter_of(form)
    if postback and form.names & {"__VIEWSTATE", "__EVENTTARGET"}:
        fields = {"__EVENTTARGET": postback[1], "__EVENTARGUMENT": postback[2]}
    elif number and counter:
        fields = {counter: number[1]}
    else:
        return None
    buttons = form.buttons
    others = [each for each in form.controls if each not in buttons and each.name not in fields]
    submission = replace(form, controls=others).submit()
    return submission._replace(entries=[*submission.entries, *(Entry(*pair) for pair in fields.items())])
