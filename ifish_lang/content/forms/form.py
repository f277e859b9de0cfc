"""Finds a page's forms, and what each sends when it is filled in."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from .. import urls
from ..markup import base_url
from ..response import Response
from .charsets import form_charset, page_charset, web_name, with_encoded_query
from .controls import BUTTONS, CHOICES, Control, controls_of, direction_of
from .owners import attributes_of, marked_tree, owned_nodes
from .sanitising import SPACE
from .submission import MULTIPART, PLAIN, URL_ENCODED, Entry, Submission

Values = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Form:
    attributes: Mapping[str, str]
    controls: Sequence[Control]
    page_url: str
    base_url: str
    page_charset: str
    node: LexborNode

    @property
    def names(self) -> set[str]:
        return {control.name for control in self.controls if control.name}

    @property
    def anchors(self) -> list[str]:
        """Returns what tells it from other forms with the same fields: its id, name and action."""
        return [text for name in ("id", "name", "action") if (text := self.attributes.get(name))]

    @property
    def buttons(self) -> list[Control]:
        return [control for control in self.controls if control.kind in BUTTONS]

    def submit(self, values: Values | None = None, button: Control | None = None) -> Submission:
        """Fills in the values, by the names of their controls, and presses the button.

        Without `button`, it presses the one that the values name, or else the first, as Enter does.
        It raises ValueError for an unknown name, and for a form that sends nothing to a web address.
        """
        filled: dict[Control, list[str]] = {}
        for name, given in (values or {}).items():
            filled |= self._filled(name, given)
        named = [control for control in self.buttons if filled.get(control)]
        button = button or next(iter(named or self.buttons), None)
        # A button that is not pressed sends no value, though Chromium sends its direction.
        filled |= {other: [] for other in self.buttons if other is not button and not other.is_disabled}
        method = self._setting("method", button).upper()
        action = self._resolved(self._setting("action", button).strip(SPACE))
        if method == "DIALOG" or not (action and urls.is_web(action)):
            raise ValueError(f"the form at {self.page_url} is not sent to a web address, unless by a script")
        enctype = self._setting("enctype", button).lower()
        charset = form_charset(self.attributes.get("accept-charset", ""), self.page_charset)
        entries = [
            entry
            for control in self.controls
            if control is button or control.kind != "image"
            if control in filled or not control.is_disabled
            for entry in _entries(control, filled.get(control, control.values), charset)
        ]
        return Submission(
            "POST" if method == "POST" else "GET",
            action,
            enctype if enctype in (MULTIPART, PLAIN) else URL_ENCODED,
            charset,
            entries,
            is_plain=enctype == PLAIN and self.attributes.get("method", "").upper() == "POST",
        )

    def _setting(self, name: str, button: Control | None) -> str:
        own = self.attributes.get(name, "")
        return button.attributes.get(f"form{name}", own) if button else own

    def _resolved(self, action: str) -> str | None:
        if not action:
            return self.page_url.partition("#")[0]
        return urls.resolve_link(with_encoded_query(action, self.page_charset), self.base_url)

    def _filled(self, name: str, values: Sequence[str]) -> dict[Control, list[str]]:
        """Gives each value to the control of that name which offers it, or else to the next that is empty."""
        named = [control for control in self.controls if control.name == name]
        if not named:
            raise ValueError(f"the form at {self.page_url} has no field {name}")
        # A hidden twin stays as it is. A field that is disabled is one that a script would have enabled.
        enabled = [control for control in named if not control.is_disabled] or named
        shown = [control for control in enabled if control.kind != "hidden"] or enabled
        filled: dict[Control, list[str]] = {control: [] for control in shown}
        for value in values:
            empty = [control for control in shown if not filled[control]]
            offering = [control for control in empty if value in control.options]
            filled[(offering or empty or shown[-1:])[0]].append(value)
        for control in shown:
            if not filled[control] and control.kind not in (*BUTTONS, *CHOICES, "select"):
                filled[control].append("")
        return filled


def _entries(control: Control, values: Sequence[str], charset: str) -> list[Entry]:
    name = control.name
    if control.kind == "image":  # A key presses it at its corner.
        return [Entry(f"{name}.{axis}" if name else axis, "0") for axis in "xy"]
    if not name:
        return []
    if control.kind == "hidden" and name.lower() == "_charset_":
        return [Entry(name, web_name(charset))]
    entries = [Entry(name, value, control.kind == "file") for value in values]
    if control.direction:
        text = "".join(values or control.options)
        direction = direction_of(text) if control.direction == "auto" else control.direction
        position = 0 if control.kind == "submit" else len(entries)
        entries.insert(position, Entry(control.attributes["dirname"], direction))
    return entries


def forms_of(page: Response) -> list[Form]:
    tree = marked_tree(page.text)
    base = base_url(tree, page.url) or page.url
    charset = page_charset(page)
    return [
        Form(attributes_of(form), controls_of(nodes), page.url, base, charset, form)
        for form, nodes in owned_nodes(tree)
    ]


def _best_form(forms: Sequence[Form], fields: Collection[str] | Values, anchor: str = "") -> Form | None:
    """Returns the form that has these fields and the fewest others, and so a login rather than a sign-up.

    Before that, it prefers one that the anchor names, and then one whose hidden fields have the given values.
    """
    values = fields if isinstance(fields, Mapping) else {}

    def rank(form: Form) -> tuple[bool, int, int]:
        hidden = [control for control in form.controls if control.kind in ("hidden", *BUTTONS)]
        agreeing = {each.name for each in hidden if list(values.get(each.name, ())) == list(each.values)}
        return anchor not in form.anchors, -len(agreeing), len(form.names)

    return min((form for form in forms if form.names >= set(fields)), key=rank, default=None)


def form_with(page: Response, fields: Collection[str] | Values, anchor: str = "") -> Form:
    """Returns the page's form that has the fields, and raises ValueError if there is none."""
    forms = forms_of(page)
    if form := _best_form(forms, fields, anchor):
        return form
    there = "; ".join(", ".join(sorted(form.names)) for form in forms if form.names)
    raise ValueError(
        f"{page.url} has no form with the fields {', '.join(fields)}"
        + (f" (it has: {there[:300]})" if there else "")
    )
