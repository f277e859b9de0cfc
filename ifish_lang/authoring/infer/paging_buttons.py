"""Finds the ways to a next page that are no links: forms, and buttons that only a script understands."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from ...content import markup
from ...content.markup import Element
from ...core.values import Json, brief
from ...lang.compile import paging_words as words
from ...lang.compile.link_signs import is_address, is_disabled, label_signs, names_around
from ...lang.compile.next_forms import counter_of, is_in_a_pager, next_turn
from ...lang.compile.paging_names import Role, counter_role
from ...lang.templates.selectors import Reply
from .elements import paths_to
from .search import Search

_CONTROLS = (
    "//*[self::a[not(starts-with(@href, '/') or starts-with(@href, 'http'))]"
    " or self::button or @role='button' or @onclick"
    " or self::input[@type='submit' or @type='button' or @type='image']]"
)
_TEXTS = "/*/body/descendant::text()[not(parent::script)]"
_LOADS_MORE = re.compile(r"(?i)load|laden|charger|cargar|carregar|carica|results|^(?:show|view|see) more$")
_OF_PAGES = re.compile(
    r"(?i)\b(?:page|seite|p[áa]gina)\s+1\s*(?:of|von|sur|de|di|van|/)\s*([2-9]|[1-9]\d+)\b"
)
_OF_ROWS = re.compile(
    r"(?i)\b1\s*(?:[-–]|to|bis|à|a)\s*(\d{1,4})\s+(?:of|von|sur|de|di|van)\s+(\d[\d,.]{0,12})"
)
_ELSE = "copy the request for the second page from your browser's network tab, and give it to --curl"


@lru_cache(1)
def _controls(root: Element) -> list[Element]:
    return list(root.xpath(_CONTROLS))


def _buttons(reply: Reply) -> list[tuple[Element, str]]:
    """Returns the controls that plainly lead to more rows and have no address, each with its label."""
    tree = reply.tree() if reply.format == "html" else None
    found = []
    for element in _controls(tree.root) if tree else ():
        if is_address(element.get("href", "")) or is_disabled(element) or element.get("hidden") is not None:
            continue
        text = markup.visible_text(element, True) or element.get("value", "")
        signs = label_signs(element, text)
        if not (signs or text == "2") or element.get("aria-expanded"):
            continue
        is_named = any(sign.weight > 2 or _LOADS_MORE.search(sign.value) for sign in signs)
        if (is_in_a_pager(element) or is_named) and not words.names_widget(names_around(element)):
            found.append((element, text or signs[0].value))
    labels = [label for _, label in found]
    # A button that each row has unfolds that row.
    return [(element, label) for element, label in found[:50] if labels.count(label) <= 2]


def more_button(reply: Reply) -> str | None:
    """Returns a CSS selector for the button that brings more rows. It fits no other element, lest that be clicked."""
    buttons = [(element, label) for element, label in _buttons(reply) if label != "2" and not _posts(element)]
    document = Search(reply).document if buttons else None
    if document is None:
        return None
    element, label = buttons[-1]
    paths = sorted(paths_to(document, document.elements.index(element)), key=lambda path: path[1])
    for selector in ("".join(steps) for steps, _ in paths if steps[-1] != element.tag):
        is_by_name = "nth-" not in selector and "+" not in selector
        if is_by_name and len(reply.response.html.css(selector)) == 1:
            return selector
    words = re.match(r"[\w ]*[^\W\d]", re.sub(r"\d.*", "", label))  # A count in the label would change.
    return f'{element.tag}:has-text("{words[0]}")' if words else None


def _posts(element: Element) -> bool:
    form = _form_of(element)
    is_submit = element.tag != "a" and element.get("type") != "button"
    is_sent = is_submit or "postback" in element.get("href", "").lower()
    return form is not None and form.get("method", "").lower() == "post" and is_sent


def _form_of(element: Element) -> Element | None:
    return next(element.iterancestors("form"), None)


def form_guesses(reply: Reply) -> Iterator[dict[str, Json]]:
    """Yields a guess for a button that names its page, by a field of its form or in its data, or that sends a form."""
    for element, _ in _buttons(reply):
        form = _form_of(element)
        is_sent = form is not None and form.get("method", "get").lower() == "get"
        for field in [element, *form.iter("input")] if form is not None and is_sent else ():
            name = field.get("name", "")
            if (role := counter_role(name)) and "{" not in name:
                yield {"by": "page" if role is Role.PAGE else "offset", "param": name}
        if any("page" in name and value == "2" for name, value in element.items()):
            yield {"by": "page"}
    turn = next_turn(reply, 1)
    # The "Next" of a questionnaire must not be pressed, so something has to speak of pages.
    if turn and (is_in_a_pager(turn.control) or counter_of(turn.form) or _says_there_is_more(reply)):
        yield {"by": "form"}


def _says_there_is_more(reply: Reply) -> str | None:
    """Returns the words by which a page counts more pages or rows than it has."""
    tree = reply.tree() if reply.format == "html" else None
    text = " ".join(tree.root.xpath(_TEXTS, smart_strings=False)) if tree else ""
    said = _OF_PAGES.search(text)
    rows = _OF_ROWS.search(text)
    if rows and int(re.sub(r"\D", "", rows[2])) > int(rows[1]):
        said = rows
    return " ".join(said[0].split()) if said else None


def obstacle(reply: Reply, is_rendered: bool) -> str | None:
    """Says what shows that the page has more rows, and what to do since no link leads to them."""
    remedy = _ELSE if is_rendered else f"teach it with --render, or {_ELSE}"
    for element, label in islice(_buttons(reply), 1):
        if _posts(element):
            return f"its '{brief(label, 40)}' sends a form by POST; {_ELSE}"
        return f"its '{brief(label, 40)}' works only by script; {remedy}"
    said = _says_there_is_more(reply)
    return said and f"it says '{said}', and has no link that leads on; {remedy}"
