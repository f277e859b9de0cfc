"""Changes as rows, or as an Atom feed."""

from __future__ import annotations

import time
import uuid
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

from ..core.units import timestamp
from ..core.values import MAX_TEXT, Json, as_text, brief
from ..results.text_files import finding_as_json
from ..store.db.places import Place
from ..store.queries.changes import Change
from .text import as_json, harmless, one_line


def change_as_json(change: Change) -> dict[str, Json]:
    more = {"change": change.change, "type": change.type, "time": timestamp(change.time)}
    return (
        finding_as_json(change.finding)
        | more
        | {name: held for name in ("before", "lines") if (held := getattr(change, name))}
    )


def _headline(data: Json) -> str:
    return one_line((isinstance(data, dict) and (data.get("title") or data.get("name"))) or data, 120)


def differing_parts(old: Json, new: Json, width: int = 60) -> tuple[str, str]:
    """Returns two values in a line each. Of long ones, it shows the place where they begin to differ."""
    texts = [one_line(value, MAX_TEXT) for value in (old, new)]
    if texts[0] == texts[1]:  # They differ in their kind, or in white space.
        texts = [as_json(value) for value in (old, new)]
    same = len(list(takewhile(bool, map(str.__eq__, *texts))))
    start = max(0, same - width // 3) if max(map(len, texts)) > width else 0
    start = texts[0].find(" ", start, same) + 1 or start if start else 0
    opening = "…" if start else ""
    before, after = (opening + brief(text[start:], width) for text in texts)
    return before, after


def _differences(change: Change) -> list[str]:
    parts = {
        name: differing_parts(old, change.finding.data.get(name))
        for name, old in (change.before or {}).items()
    }
    return [f"{name}: {old or 'none'} → {new or 'none'}" for name, (old, new) in parts.items()]


def as_lines(change: Change) -> list[str]:
    """Returns the lines that `changes --diff` prints for a change."""
    row = change_as_row(change)
    data = change.finding.data
    where = f"  {one_line(data['url'], 300)}" if isinstance(data, dict) and data.get("url") else ""
    lines = [
        f"{sign} {name}: {one_line(value, 2000)}"
        for name, old in change.fields_before.items()
        for sign, value in (("-", old), ("+", data.get(name)))
    ]
    lines += change.lines or ()
    return [
        f"{row['change']} {one_line(change.type)} {row['what']}{where}",
        *(f"  {one_line(line, 2000)}" for line in lines),
    ]


def change_as_row(change: Change) -> dict[str, Json]:
    row = {
        "change": change.change,
        "type": change.type,
        "id": change.finding.id,
        "what": _headline(change.finding.data),
    }
    return row | ({"how": "; ".join(_differences(change))} if change.before else {})


def as_atom(changes: Iterable[Change], fish: Place) -> str:
    """Returns an Atom feed. An entry's id is the same in every writing, so a reader shows each change once."""
    from lxml.builder import ElementMaker
    from lxml.etree import tostring

    make = ElementMaker(namespace="http://www.w3.org/2005/Atom", nsmap={None: "http://www.w3.org/2005/Atom"})
    identity = uuid.uuid5(
        uuid.NAMESPACE_URL, fish.resolve().as_uri() if isinstance(fish, Path) else str(fish)
    )
    entries = []
    for change in changes:
        data = change.finding.data
        fields = data if isinstance(data, dict) else {change.type: data}
        url = fields.get("url") or (fields.get("doi") and f"https://doi.org/{fields['doi']}")
        lines = [
            *_differences(change),
            *(f"{name}: {one_line(value, 2000)}" for name, value in fields.items() if value is not None),
        ]
        entries.append(
            make.entry(
                make.id(uuid.uuid5(identity, f"{change.type} {change.finding.id} {change.time}").urn),
                make.title(harmless(f"{change.change} {change.type}: {_headline(data)}")),
                make.updated(timestamp(change.time)),
                make.category(term=change.change),
                *(
                    [make.link(href=harmless(str(url)))]
                    if as_text(url).startswith(("http://", "https://"))
                    else []
                ),
                make.content(harmless("\n".join(lines)), type="text"),
            )
        )
    head = (
        make.title(harmless(f"Changes in {fish.name}")),
        make.id(identity.urn),
        make.updated(timestamp(time.time())),
    )
    feed = make.feed(*head, make.author(make("name", "ifish")), *entries)
    return str(tostring(feed, xml_declaration=True, encoding="utf-8", pretty_print=True).decode())
