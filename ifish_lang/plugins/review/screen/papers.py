"""What the pack reads of a paper. It imports no model, so that asking stays quick."""

from __future__ import annotations

from collections.abc import Mapping

from ....plugin.rules import Json, as_text, brief


def text_of(paper: Json) -> tuple[str, str]:
    """Returns a paper's title and abstract. A paper that is no record is all title."""
    fields = paper if isinstance(paper, dict) else {"title": paper}
    return as_text(fields.get("title") or ""), as_text(fields.get("abstract") or "")


def question_about(paper: Json) -> str:
    title = " ".join(text_of(paper)[0].split())
    known = (paper.get(name) for name in ("doi", "arxiv", "pmid", "abstract") if isinstance(paper, dict))
    return f"Include “{title or brief(next(filter(None, known), paper), 200)}”?"


def validate_vars(values: Mapping[str, Json]) -> None:
    """Raises if the model is wanted and cannot be had."""
    if values["semantic"]:
        from ....plugin.learn import model_files

        model_files(as_text(values["model"]))
