"""Learns which pages bring new people, or the name, where no list leads to the person."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ....plugin.learn import Style, terms_in, url_text
from ..models.corpus import Corpus
from ..models.links import LinkScorer
from ..models.profile import MAX_LINKS, Mention, profile_of_text
from .outline import Outline

_STYLE = Style(language="en", stop_words=())


def _terms(text: str) -> str:
    return " ".join(dict.fromkeys(terms_in(text, "en", _STYLE)))


class Explorer:
    def __init__(self) -> None:
        self._corpus = Corpus(_STYLE)

    def standings(
        self, pages: Sequence[Outline], relevance: Sequence[float], candidates: Sequence[str]
    ) -> Mapping[str, float]:
        """Rates each candidate that a page links to, from 0 for the least promising to 1 for the most."""
        corpus = self._corpus
        for page in pages[len(corpus.pages) :]:
            links = {
                link.url: Mention(
                    link.url, link.label, _terms(f"{link.label} {url_text(link.url)}"), _terms(link.record)
                )
                for link in page.links[:MAX_LINKS]
            }
            profile = profile_of_text(page.url, page.title, page.text, None, _STYLE)
            corpus.add(profile._replace(links=list(links.values())))
        if len(linked := [url for url in candidates if url in corpus.addresses]) < 2:
            return {}
        scorer = LinkScorer(corpus.view(), np.array(relevance))
        scores = scorer.scores(np.array([corpus.addresses[url] for url in linked]))
        return dict(
            zip(linked, (scores.argsort(kind="stable").argsort() / (len(linked) - 1)).tolist(), strict=True)
        )
