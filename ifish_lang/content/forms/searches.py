"""Tells which of a page's forms search, which field takes the words, and which forms would change something."""

from __future__ import annotations

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from ..response import Response
from .controls import BUTTONS, Control
from .form import Form, forms_of
from .labels import Labels, form_named, named, named_around, text_of
from .words import ACTING, LOGIN, LOGOUT, PERSONAL, SEARCH, SHOW, spaced

# Evidence is counted in points. A strong sign is enough by itself, and so are two weak ones.
_STRONG = 2
_WEAK = 1
_TYPED = ("text", "search", "tel", "number", "url", "date")
_USUAL_NAME = re.compile(r"(^| )(q|qs|qt|qry|kw|wd|terms?|keys|words?)$|^(s|k|text|key|what|phrase)$")
_WOULD_ACT = "it would log in, subscribe, post or buy"
_MOST_FIELDS = 100  # So many of a form's fields are weighed.


@dataclass(frozen=True)
class FormUse:
    """Says how a value would be sent through a form. `number` counts the page's forms from 1."""

    form: Form
    number: int
    field: Control | None = None
    button: Control | None = None
    points: int = 0
    objection: str | None = None  # It says why the form is never sent.

    @property
    def is_search(self) -> bool:
        return not self.objection and self.points >= _STRONG


def form_uses(page: Response, subject: str = "") -> list[FormUse]:
    """Judges each form of the page. A field that is named like the `subject`, such as "author", is preferred."""
    forms = forms_of(page) if page.format == "html" else []
    labels = Labels(forms)
    return [_Judge(form, labels, spaced(subject)).use(number) for number, form in enumerate(forms, 1)]


class _Judge:
    def __init__(self, form: Form, labels: Labels, subject: str) -> None:
        self._form = form
        self._labels = labels
        self._subject = subject
        self._typed = [control for control in form.controls if control.kind in _TYPED][:_MOST_FIELDS]

    def use(self, number: int) -> FormUse:
        form = self._form
        fields = [control for control in self._typed if control.name]
        field = max(fields, key=self._field_rank, default=None)
        button = self._button(field)
        try:
            submission = form.submit(button=button)
        except ValueError:
            return FormUse(form, number, objection="only a script can send it")
        address = urlsplit(submission.action)
        # A form without an action goes to its own page, whose address says little about it.
        has_action = submission.action != form.page_url
        action = spaced(f"{address.path} {address.query}") if has_action else ""
        is_post = submission.method == "POST"
        is_elsewhere = address.path != urlsplit(form.page_url).path
        if is_post and is_elsewhere and _acts("", spaced(address.path.rstrip("/").rpartition("/")[2])):
            return FormUse(form, number, objection=_WOULD_ACT)
        if objection := self._objection(field, button, action, is_post):
            return FormUse(form, number, objection=objection)
        assert field
        points = self._field_points(field) + self._form_points(button, action, spaced(address.path))
        if self._is_about_subject(field) and (not is_post or SHOW.search(self._words(button))):
            points += _STRONG
        if not is_post and (len(self._typed) == 1 or points):  # A GET only reads.
            is_meant = has_action or "method" in form.attributes  # A form without these is often a script's.
            points += _STRONG if is_meant else _WEAK
        return FormUse(form, number, field, button, points)

    def _words(self, control: Control | None) -> str:
        return f"{named(control)} | {self._labels.shown(control)}" if control else ""

    def _is_about_subject(self, field: Control) -> bool:
        words = f" {spaced(field.name)} | {self._labels.shown(field)} "
        return bool(self._subject) and f" {self._subject} " in words

    def _field_points(self, field: Control) -> int:
        name = spaced(field.name)
        signs = [
            field.kind == "search",
            SEARCH.search(named(field)),
            SEARCH.search(self._labels.shown(field)),
        ]
        usual = _STRONG if name == "q" else _WEAK if _USUAL_NAME.search(name) else 0
        return _STRONG * sum(map(bool, signs)) + usual

    def _field_rank(self, field: Control) -> tuple[bool, bool, bool, int]:
        is_near = bool(SEARCH.search(named_around(field.node)))
        points = self._field_points(field) + _WEAK * is_near
        is_usable = field.is_in_sight and not field.is_disabled and "readonly" not in field.attributes
        return is_usable, self._subject == spaced(field.name), self._is_about_subject(field), points

    def _form_points(self, button: Control | None, action: str, path: str) -> int:
        form = self._form
        hidden = [control for control in form.controls if control.kind == "hidden"][:_MOST_FIELDS]
        hidden_words = spaced(" ".join(f"{each.name} {''.join(each.values)[:30]}" for each in hidden))
        strong = [form_named(form), action, self._words(button)]
        weak = [named_around(form.node), text_of(form.node).lower(), hidden_words, "" if action else path]
        return sum(
            points
            for points, texts in ((_STRONG, strong), (_WEAK, weak))
            for text in texts
            if SEARCH.search(spaced(text))
        )

    def _button(self, field: Control | None) -> Control | None:
        """Returns the first button, as Enter presses it, unless one with a name is the search's own."""
        buttons = self._form.buttons
        if len(buttons) < 2 or not field:
            return next(iter(buttons), None)
        later = self._form.controls[self._form.controls.index(field) :]
        nameable = [each for each in later if each.kind in BUTTONS and (each.name or each is buttons[0])]
        return next((each for each in nameable if SEARCH.search(self._words(each))), buttons[0])

    def _objection(
        self, field: Control | None, button: Control | None, action: str, is_post: bool
    ) -> str | None:
        kinds = {control.kind for control in self._form.controls if control.name}
        if any(control.kind == "password" for control in self._form.controls):
            return "it asks for a password"
        if kinds & {"textarea", "file"} and is_post:
            return "it would post a text or a file"
        if not field:
            return "it has no text field for a search"
        says_search = self._field_points(field) >= _STRONG
        has_search_button = bool(SEARCH.search(self._words(button)))
        is_shared = len(self._form.buttons) > 1
        if is_shared and says_search and has_search_button and not self._does_act(button):
            return None  # One form may hold the whole page, with a search among other things.
        others = [each for each in self._typed if each is not field or not says_search]
        if "email" in kinds or any(PERSONAL.search(self._words(each)) for each in others):
            return None if has_search_button and not is_post else "it asks for an address or an amount"
        if self._does_act(button):
            return _WOULD_ACT
        # A site may search its shop or its comments, so the address alone does not outweigh a search's own signs.
        markup = f"{form_named(self._form)} | {action}"
        is_plainly_search = has_search_button or (says_search and (not is_post or SEARCH.search(markup)))
        if not is_plainly_search and _acts(self._labels.shown(field), f"{markup} | {named(field)}"):
            return _WOULD_ACT
        return None

    def _does_act(self, button: Control | None) -> bool:
        """Tells whether a button does more than search.

        What it shows counts for more than its markup, which others share.
        """
        shown = self._labels.shown(button) if button else ""
        return _acts(shown, named(button) if button and not SEARCH.search(shown) else "")


def _acts(shown: str, markup: str) -> bool:
    """Tells whether the words speak of a change. "Save this search" does, and "Search the register" does not."""
    texts = [SEARCH.split(words)[0] for words in shown.split("|")]
    texts += [words for words in markup.split("|") if not SEARCH.search(words)]
    return any(pattern.search(words) for words in texts for pattern in (ACTING, LOGIN, LOGOUT))
