"""Implements the operations with which the page teaches a table."""

from __future__ import annotations

import os
import re
import secrets
from typing import Any, TypedDict

from ..authoring.infer.names import field_name
from ..authoring.infer.records import DEFAULT_TYPE
from ..authoring.sources.fetcher import literal_url
from ..authoring.sources.options import TeachOptions
from ..authoring.sources.page import with_input
from ..authoring.sources.places import with_value
from ..authoring.teaching.table_choices import TableChoices
from ..authoring.teaching.table_sample import Table, TableSample, free_name
from ..core.errors import UsageError
from ..core.values import Json, brief
from ..fish import Fish
from ..net.middleware.secrets import variable_of
from .teaching import input_of

_SAMPLES_KEPT = 8
_IS_CURL = re.compile(r"\s*(\$\s*)?curl(\.exe)?\s", re.I)
# They are only in memory, since a copied request may hold tokens.
_samples: dict[str, TableSample] = {}


class OpenedPage(TypedDict):
    sample: str
    parts: Json
    type: str  # It is a name for the rows that the fish does not have yet.
    secrets: list[str]  # These variables are to hold the request's credentials.


class LoadedTable(TypedDict):
    name: str
    type: str
    input: str | None


def type_name(text: str) -> str:
    """Returns the name of a type for any words, as `product-name` for "Product name"."""
    name = field_name(text).replace("_", "-")
    if not name:
        raise UsageError(f"'{brief(text)}' will not do as a name; use letters or digits")
    return (
        name if re.fullmatch(r"[^\W\d][\w-]*", name) else f"{DEFAULT_TYPE}-{re.sub(r'[^a-z0-9-]', '', name)}"
    )


def open_page(
    fish: Fish, sample: str | None, response: int | None, source: str | None, **flags: Any
) -> OpenedPage:
    if sample is None:
        stored = None if response is None else fish.response(response)
        options = _options(stored.url if stored else source or "", **flags)
        sample = secrets.token_hex(8)
        _samples[sample] = TableSample(options, fish._allowed_hosts(), stored)
        for old in list(_samples)[:-_SAMPLES_KEPT]:
            _samples.pop(old, None)
    page = _sample(sample)
    return OpenedPage(
        sample=sample,
        parts=page.parts,
        type=free_name(_suggested_type(page), {*fish.types(), page.input_type or ""}),
        secrets=list(map(variable_of, page.secrets)),
    )


def _options(source: str, input: list[str], render: bool, form: int | None) -> TeachOptions:
    kind, value = input_of(input)
    kind = kind and type_name(kind)
    if _IS_CURL.match(source):
        return TeachOptions(curl=source, input_type=kind, input_value=value)
    url = source.strip()
    if not re.match(r"[a-z][a-z0-9+.-]*://", url, re.I):
        url = f"https://{url}"
    if kind and value and ("{" in url or not with_input(literal_url(url), value)):
        url = with_value(url, kind, value) or url
    return TeachOptions(url, input_type=kind, input_value=value, render=render, form=form)


def _suggested_type(page: TableSample) -> str:
    """Returns the last word of the page's path, as `kettles` for /shop/kettles.html."""
    if page.input_type:
        return "result"
    words = re.findall(r"(?<=/)[^\W\d_]{3,}(?=$|[/.])", page.name)
    return type_name(words[-1]) if words else DEFAULT_TYPE


def _sample(sample: str) -> TableSample:
    if page := _samples.get(sample):
        return page
    raise UsageError("that page is no longer kept; open it again")


def page_table(fish: Fish, sample: str, **choices: Any) -> Table:
    return _sample(sample).table(_choices(**choices))


def load_table(fish: Fish, sample: str, type: str, **choices: Any) -> LoadedTable:
    """Saves and loads the spec. This process keeps its secrets, for the runs that it starts."""
    page = _sample(sample)
    kind = type_name(type)
    if kind == page.input_type:
        raise UsageError(f"the input is called '{kind}' already; give the rows another name")
    rules = {rule["rule"] for rule in fish.rules() if rule["state"] == "active"}
    name = page.load(fish._drafts, _choices(**choices), kind, rules)
    os.environ.update({variable_of(secret): value for secret, value in page.secrets.items()})
    return LoadedTable(name=name, type=kind, input=page.input_type)


def _choices(no_key: bool, key: str | None, **choices: Any) -> TableChoices:
    return TableChoices(key="" if no_key else key, **choices)
