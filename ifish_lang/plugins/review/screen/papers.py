"""Gives what the pack reads of a paper. It imports no model, so that asking stays quick."""

from __future__ import annotations

import re
from collections.abc import Mapping
from urllib.parse import quote

from ....plugin.rules import Json, as_text, brief


def text_of(paper: Json) -> tuple[str, str]:
    """Returns a paper's title and abstract. A paper that is no record is all title."""
    fields = paper if isinstance(paper, dict) else {"title": paper}
    return as_text(fields.get("title") or ""), as_text(fields.get("abstract") or "")


def name_of(paper: Json) -> str:
    """Returns what a question calls the paper."""
    title = " ".join(text_of(paper)[0].split())
    known = (paper.get(name) for name in ("doi", "arxiv", "pmid", "abstract") if isinstance(paper, dict))
    return title or brief(next(filter(None, known), paper), 200)


def link_to(paper: Json) -> str:
    """Returns where to look for the full text, which is its open-access copy if one is known."""
    fields = paper if isinstance(paper, dict) else {}
    if fields.get("open_access"):
        return as_text(fields["open_access"])
    return f"https://doi.org/{quote(as_text(fields['doi']))}" if fields.get("doi") else ""


def reviewers_in(written: Json) -> list[str]:
    """Returns the names in the var `reviewers`, which is a list or a text with commas."""
    parts = written if isinstance(written, list) else re.split("[,;]", as_text(written or ""))
    names = (" ".join(as_text(part).split()) for part in parts)
    return list({name.casefold(): name for name in names if name}.values())


def validate_vars(values: Mapping[str, Json]) -> None:
    """Raises if the model is wanted and cannot be had."""
    if values["semantic"]:
        from ....plugin.learn import model_files

        model_files(as_text(values["model"]))
