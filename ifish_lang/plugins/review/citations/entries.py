"""Decides what the entry of a paper holds in an export, whatever the format."""

from __future__ import annotations

from .details import ANY_THESIS, keywords_in
from .papers import PREPRINT, PUBLISHED_ALONE, WORDS_FOR_KINDS, Paper, authors_of, text_of, without_markup


def kind_of(paper: Paper) -> str:
    unstated = "article-journal" if text_of(paper.get("venue")) else PREPRINT if paper.get("arxiv") else ""
    return text_of(paper.get("kind")) or unstated


def genre_of(paper: Paper) -> str:
    """Returns what a bibliography calls a thesis or a preprint, such as "Master's thesis"."""
    if kind_of(paper) == "thesis":
        return text_of(paper.get("genre")) or ANY_THESIS
    return "Preprint" if kind_of(paper) == PREPRINT else ""


def imprint_of(paper: Paper) -> dict[str, str]:
    """Returns the publisher, place and edition. An article has none, though a table may have such columns."""
    is_in_book = kind_of(paper) in ("chapter", "paper-conference")
    fields = ["place", "edition"] if is_in_book or kind_of(paper) in PUBLISHED_ALONE else []
    return {name: text_of(paper.get(name)) for name in [*fields, *(["publisher"] if is_in_book else [])]}


def keywords_of(paper: Paper) -> list[str]:
    held = paper.get("keywords")
    return keywords_in(map(text_of, held if isinstance(held, list) else [held]))


def url_of(paper: Paper) -> str:
    """Returns the URL to cite.

    For a preprint without a DOI that is its page at arXiv, since styles print no arXiv id.
    """
    is_at_arxiv = kind_of(paper) == PREPRINT and paper.get("arxiv") and not paper.get("doi")
    page = f"https://arxiv.org/abs/{text_of(paper['arxiv'])}" if is_at_arxiv else ""
    return text_of(paper.get("url") or page or paper.get("open_access"))


def notes_on(paper: Paper, *more: str) -> list[str]:
    """Returns notes for the fields that a format has no place for."""
    labels = {"arxiv": "arXiv", "open_access": "Open access", "citations": "Cited by"}
    labels |= {name: name.upper() for name in more}
    notes = [f"{label}: {text}" for name, label in labels.items() if (text := text_of(paper.get(name)))]
    return [*notes, *remarks_on(paper)]


def remarks_on(paper: Paper) -> list[str]:
    """Returns the notes that every format needs. Few have a word for each of CSL's types."""
    kind = kind_of(paper)
    remarks = [] if kind in ("", "document", *WORDS_FOR_KINDS) else [f"CSL type: {kind}"]
    return [*remarks, "Retracted"] if paper.get("retracted") else remarks


def seems_marked_up(paper: Paper) -> bool:
    """Tells whether a reader would take a part of its text for markup, or a name for a list of names."""
    authors = [str(name) for name in authors_of(paper)]
    texts = [text_of(paper.get(name)) for name in ("title", "venue", "abstract")]
    return ";" in "".join(authors) or any(without_markup(text) != text for text in (*texts, *authors))
