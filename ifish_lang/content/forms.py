"""Fills in a page's form, as a browser would."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from . import urls
from .markup import base_url
from .response import Response


class Form(NamedTuple):
    action: str
    method: str
    values: dict[str, list[str]]  # that it would send untouched


def forms_of(page: Response) -> list[tuple[set[str], Form]]:
    """Each form, with the names of its fields."""
    found, tree = [], page.html
    for form in tree.css("form"):
        owned = [node for node in tree.css("[form]") if node.attributes["form"] == form.attributes.get("id")]
        names, values, pressed = set(), dict[str, list[str]](), False
        for node in (*form.css("input, select, textarea, button"), *owned):
            given = node.attributes
            name, value = given.get("name"), given.get("value")
            kind = (given.get("type") or ("submit" if node.tag == "button" else "")).lower()
            is_sent = "disabled" not in given and kind not in ("button", "reset", "file", "image")
            if kind == "submit":  # Enter presses the first
                is_sent, pressed = is_sent and not pressed, True
            elif kind in ("checkbox", "radio"):
                is_sent, value = is_sent and "checked" in given, value or "on"
            elif node.tag == "select" and (
                option := node.css_first("option[selected]") or node.css_first("option")
            ):
                value = option.attributes.get("value", option.text())
            elif node.tag == "textarea":
                value = node.text()
            if name:
                names.add(name)
                if is_sent:
                    values.setdefault(name, []).append(value or "")
        written = (form.attributes.get("action") or "").strip()
        action = urls.resolve(written, base_url(tree, page.url)) if written else page.url
        found.append(
            (names, Form(action or page.url, (form.attributes.get("method") or "get").upper(), values))
        )
    return found


def form_with(page: Response, fields: Collection[str]) -> Form:
    """Of several, the one with the fewest other fields, so a login and not a sign-up. Raises ValueError."""
    forms = forms_of(page)
    if fitting := [(len(names), number) for number, (names, _) in enumerate(forms) if names >= set(fields)]:
        return forms[min(fitting)[1]][1]
    there = "; ".join(", ".join(sorted(names)) for names, _ in forms if names)
    raise ValueError(
        f"{page.url} has no form with the fields {', '.join(fields)}"
        + (f" (it has: {there[:300]})" if there else "")
    )
