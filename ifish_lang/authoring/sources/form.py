"""Sends the page's search form, for an input that is not in the URL."""

from __future__ import annotations

from urllib.parse import quote

from ...content import urls
from ...content.forms import Form, form_with
from ...content.forms.logins import is_login_page
from ...content.forms.searches import FormUse, form_uses
from ...content.response import Response
from ...core.errors import UsageError
from ...core.values import Json, brief
from .draft import ServiceDraft
from .fetcher import Fetcher, literal_text, literal_url
from .options import TeachOptions
from .walls import check_for_login, how_to_log_in

_INPUT = "{{ input }}"
_STAND_IN = "ifish0input"  # It marks the input's place in a URL.
_MOST_LISTED = 12
_SHORTEST_TOKEN = 16  # A hidden value of so many characters may change with each visit.


def from_form(options: TeachOptions, fetcher: Fetcher) -> ServiceDraft | None:
    """Returns a draft that sends the input's value through the page's search form."""
    if not (options.url and options.input_type and options.input_value):
        return None
    draft = search_draft(options, fetcher)
    draft.input = options.input_value
    return draft


def search_draft(options: TeachOptions, fetcher: Fetcher) -> ServiceDraft:
    """Returns a draft for the search form of the URL's page. It has no input's value, and no form has been sent."""
    assert options.url and options.input_type
    url = literal_url(options.url).partition("#")[0]
    replies = fetcher.fetch(ServiceDraft({"request": url}))
    check_for_login(replies, bool(fetcher.access))
    page = replies[-1]
    uses = form_uses(page, options.input_type)
    use = _chosen(uses, options.form) if options.form is not None else _best(uses, page, options)
    keys: dict[str, Json] = {
        "input": options.input_type,
        **_request_keys(use, uses, url, replies, options.render),
    }
    others = [other for other in uses if other.is_search and _described(other) != _described(use)]
    notes = [f"It fills in form {use.number}: {_described(use)}."]
    if others and options.form is None:
        notes.append(f"The page has other search forms; choose one with --form N.\n{_listed(others)}")
    return ServiceDraft(keys, notes=notes, form_page=page)


def _best(uses: list[FormUse], page: Response, options: TeachOptions) -> FormUse:
    def rank(use: FormUse) -> tuple[bool, int]:
        """Ranks a form. A box that searches the web elsewhere comes after the site's own."""
        return urls.origin(use.form.submit(button=use.button).action) == urls.origin(page.url), use.points

    if best := max((use for use in uses if use.is_search), key=rank, default=None):
        return best
    if is_login_page(page):
        raise UsageError(f"{page.url} has a login, and no search form. {how_to_log_in(page)}")
    value = f"'{brief(options.input_value)}' is not in the URL, and " if options.input_value else ""
    seen = f" Its forms are:\n{_listed(uses)}\n" if uses else " "
    choice = "Choose one with --form N, or search" if any(not use.objection for use in uses) else "Search"
    raise UsageError(
        f"{value}{page.url} has no search form.{seen}"
        f"{choice} in your browser, and give the URL of the results, or their request with --curl"
    )


def _chosen(uses: list[FormUse], number: int) -> FormUse:
    if not 1 <= number <= len(uses):
        raise UsageError(
            f"there is no form {number}; the page has " + (f"these:\n{_listed(uses)}" if uses else "none")
        )
    use = uses[number - 1]
    if use.objection:
        raise UsageError(
            f"form {number} is not sent, since {use.objection}. The page has these:\n{_listed(uses)}"
        )
    return use


def _listed(uses: list[FormUse]) -> str:
    lines = [f"  {use.number}. {_described(use)}" for use in uses[:_MOST_LISTED]]
    return "\n".join([*lines, "  …"] if len(uses) > _MOST_LISTED else lines)


def _described(use: FormUse) -> str:
    action = (
        repr(brief(use.form.attributes.get("action", ""), 60)) if use.form.attributes.get("action") else ""
    )
    if use.field:
        return f"the field {brief(use.field.name, 60)!r}, sent to {action or 'the same page'}"
    return f"{action or 'a form'} is never sent, since {use.objection}"


def _request_keys(
    use: FormUse, uses: list[FormUse], url: str, replies: list[Response], render: bool
) -> dict[str, Json]:
    """Returns the keys of the request.

    A form that always leads to one URL is written as that, which saves a request.
    """
    assert use.field
    form = use.form
    submission = form.submit({use.field.name: [_STAND_IN]}, use.button)
    has_hidden_values = any(each.kind == "hidden" and any(each.values) for each in form.controls)
    has_state = has_hidden_values or any(reply.sets_cookie for reply in replies)
    is_plain = submission.method == "GET" and submission.charset.replace("-", "") == "utf8"
    if is_plain and (render or not has_state):
        request = literal_url(submission.url).replace(_STAND_IN, _INPUT)
        return {"request": request} | ({"render": True} if render else {})
    if render:
        raise UsageError(
            f"the answer to form {use.number} cannot be rendered. Leave out --render, "
            "or search in your browser and give the request with --curl"
        )
    fields: dict[str, Json] = {use.field.name: _INPUT}
    if use.button and use.button is not form.buttons[0]:
        fields[use.button.name] = literal_text("".join(use.button.values))
    rivals = [other.form for other in uses if other is not use and other.form.names >= fields.keys()]
    page_url = url + _anchor(form, rivals)
    if page_url == url:
        fields = _telling_fields(form, rivals) | fields
        if form_with(replies[-1], list(fields)).attributes.get("action") != form.attributes.get("action"):
            raise UsageError(f"nothing tells form {use.number} from another; give its request with --curl")
    # A search only reads, so it may be sent again after a fault.
    return {"request": {"url": page_url, "submit": fields}} | (
        {"idempotent": True} if submission.method == "POST" else {}
    )


def _anchor(form: Form, rivals: list[Form]) -> str:
    """Returns the end for the page's URL that names this form and none of the others, if there is one."""
    own = (anchor for anchor in form.anchors if not any(anchor in rival.anchors for rival in rivals))
    return next((f"#{quote(anchor, safe='/?=&')}" for anchor in own), "") if rivals else ""


def _telling_fields(form: Form, rivals: list[Form]) -> dict[str, Json]:
    """Returns fields by which a run tells this form from the others, or else sends the same through them."""
    fields: dict[str, Json] = {}
    for rival in rivals:
        if lacking := sorted(form.names - rival.names):
            fields[lacking[0]] = None
            continue
        theirs = {control.name: control.values for control in rival.controls}
        for control in form.controls:
            text = "".join(control.values)
            is_constant = len(control.values) == 1 and len(text) < _SHORTEST_TOKEN
            is_sent = control not in form.buttons[1:]
            if control.name and is_constant and is_sent and control.values != theirs[control.name]:
                fields[control.name] = literal_text(text)
    return fields
