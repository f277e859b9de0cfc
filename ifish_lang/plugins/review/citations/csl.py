"""Reads and writes CSL-JSON, as Zotero, Pandoc and the DOI resolvers use it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from ....plugin.formats import Json
from . import names
from .details import keywords_as_text, keywords_in
from .entries import genre_of, imprint_of, keywords_of, kind_of, notes_on, seems_marked_up, url_of
from .keys import keys_of
from .names import Name
from .papers import (
    PREPRINT,
    PUBLISHED_ALONE,
    SOURCE,
    VENUE_AS_PUBLISHER,
    VERBATIM,
    Paper,
    Record,
    authors_of,
    editors_of,
    kind_in,
    name_from,
    record,
    text_of,
    without_markup,
)

_VARIABLES = {
    "title": "title",
    "venue": "container-title",
    "volume": "volume",
    "issue": "issue",
    "pages": "page",
    "doi": "DOI",
    "pmid": "PMID",
    "abstract": "abstract",
}
_IMPRINT = {"publisher": "publisher", "place": "publisher-place", "edition": "edition"}


def is_item(value: Mapping[str, Json]) -> bool:
    """Tells an item of CSL from a row of a table, or from a paper with our own fields."""
    return "authors" not in value and (
        "issued" in value
        or "container-title" in value
        or isinstance(value.get("author"), list)
        or (isinstance(value.get("type"), str) and not {"year", "doi", "kind"} & value.keys())
    )


def read_item(item: Mapping[str, Json]) -> Record:
    def text(variable: str) -> str:
        value = item.get(variable, item.get(variable.lower()))
        return text_of(next(iter(value), None) if isinstance(value, list) else value)  # Crossref gives lists

    stated = {field: text(variable) for field, variable in (_VARIABLES | _IMPRINT).items()}
    stated["kind"] = "article" if text("type") == "article" else kind_in(text("type"))
    stated["genre"] = text("genre")
    stated["url"] = text("URL")
    if stated["kind"] in PUBLISHED_ALONE:
        stated["venue"] = text("publisher") or stated["venue"]
    elif stated["kind"] == PREPRINT:
        stated["venue"] = stated["venue"] or text("publisher")
    if text("source") != SOURCE and VERBATIM not in text("note"):
        stated |= {field: without_markup(stated[field]) for field in ("title", "venue", "abstract")}
    issued = item.get("issued")
    if isinstance(issued, dict):
        issued = issued.get("date-parts") or issued.get("raw") or issued.get("literal")
    stated["year"] = re.sub(r"\W", " ", text_of(issued))
    held = item.get("keyword")
    texts = map(text_of, held if isinstance(held, list) else [held])
    return record(
        0,
        stated,
        _names(item.get("author")),
        [text("URL"), text("number")],
        [str(item.get("note") or "")],
        keywords=keywords_in(texts, by_commas=not isinstance(held, list)),
        editors=_names(item.get("editor")),
    )


def _names(listed: Json) -> list[Name]:
    return [
        name_from(name) if isinstance(name, dict) else names.parse(text_of(name))
        for name in (listed if isinstance(listed, list) else [listed])
    ]


def write(papers: Sequence[Paper]) -> Iterator[str]:
    yield "["
    for place, (key, paper) in enumerate(zip(keys_of(papers), papers, strict=True)):
        yield f"{',' if place else ''}\n{json.dumps(_item(key, paper), ensure_ascii=False)}"
    yield "\n]\n"


def _item(key: str, paper: Paper) -> dict[str, Json]:
    year = text_of(paper.get("year"))
    variables = _VARIABLES | ({"venue": "publisher"} if kind_of(paper) in VENUE_AS_PUBLISHER else {})
    item = {
        "id": key,
        "type": kind_of(paper) or "document",
        "author": _written_names(authors_of(paper)),
        "editor": _written_names(editors_of(paper)),
        "issued": {"date-parts": [[int(year)]]}
        if re.fullmatch("[0-9]{1,4}", year)
        else year and {"raw": year},
        **{variable: text_of(paper.get(field)) for field, variable in variables.items()},
        **{_IMPRINT[field]: text for field, text in imprint_of(paper).items()},
        "genre": genre_of(paper),
        "keyword": keywords_as_text(keywords_of(paper)),
        "URL": url_of(paper),
        "note": "\n".join([*notes_on(paper), *([VERBATIM] if seems_marked_up(paper) else ())]),
    }
    return {variable: value for variable, value in item.items() if value}


def _written_names(people: Sequence[Name]) -> list[Json]:
    return [{part: text for part, text in name.parts().items() if text} for name in people]
