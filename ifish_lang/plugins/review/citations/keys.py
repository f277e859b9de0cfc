"""Makes citation keys, such as marsh2019tides."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from ....plugin.formats import Json
from .papers import Paper, authors_of, text_of

_MINOR_WORDS = frozenset({"a", "an", "the", "on", "of", "in", "to", "for"})


def keys_of(papers: Sequence[Paper]) -> list[str]:
    """Returns a key for each paper.

    Alike ones are numbered by identifier, so that no new ranking or refresh swaps them.
    """
    keys = [""] * len(papers)
    uses = Counter[str]()
    for place in sorted(range(len(papers)), key=lambda place: _identity(papers[place])):
        stem = _stem(papers[place])
        uses[stem] += 1
        keys[place] = stem if uses[stem] == 1 else f"{stem}-{uses[stem]}"
    return keys


def _identity(paper: Paper) -> list[str]:
    return [text_of(paper.get(name)) for name in ("doi", "arxiv", "title", "pmid")]


def _stem(paper: Paper) -> str:
    """Returns the last word of the name as it is shown, and not of its parts: people's documents cite these keys."""
    shown = paper.get("authors") or [str(name) for name in authors_of(paper)]
    first_author = next(filter(None, map(text_of, shown if isinstance(shown, list) else [shown])), "")
    surname = _ascii_words(first_author.partition(",")[0])[-1:]
    words = [word for word in _ascii_words(paper.get("title")) if word not in _MINOR_WORDS]
    return "".join([*surname, *_ascii_words(paper.get("year")), *words[:1]]) or "paper"


def _ascii_words(value: Json) -> list[str]:
    folded = unicodedata.normalize("NFKD", text_of(value)).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9 ]", "", folded).split()
