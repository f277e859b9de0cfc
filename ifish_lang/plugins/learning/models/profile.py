"""Extracts what the models need to know of a page, small enough to keep for each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ....plugin.learn import Style, language_of, term_maker, terms_in, url_text, words_in
from ....plugin.rules import Page, Response, urls, visible_text

MAX_CHARACTERS = 20_000
MAX_TERMS = 400
MAX_LINKS = 1000
_OPENING_CHARACTERS = 700
_OPENING_WORDS = 60
_OPENING_WEIGHT = 3
_TITLE_WEIGHT = 5
_MOST_META = 30


class Mention(NamedTuple):
    """Holds a link, with the terms that tell where it leads, joined by spaces."""

    url: str
    label: str  # It is the anchor's text, or else the URL's words.
    naming: str  # These are the terms of the anchor and the URL.
    near: str


class Profile(NamedTuple):
    """Holds what the models know of a page. Every field is JSON."""

    url: str
    title: str | None
    language: str
    terms: dict[str, int]
    spellings: dict[str, str]  # It has the word behind a term, where the two differ.
    opening: str
    links: Sequence[Mention] = ()
    counts: dict[str, float] = {}  # noqa: RUF012  links, images, frames, size, and the share of text
    meta: Sequence[str] = ()  # These are the names of its meta tags.


def profile_of_text(url: str, title: str | None, text: str, stated: str | None, style: Style) -> Profile:
    words = words_in(text[:MAX_CHARACTERS])
    language = language_of(words, stated, style)
    weighted = Counter(words)
    weighted.update(words[:_OPENING_WORDS] * (_OPENING_WEIGHT - 1) + words_in(title or "") * _TITLE_WEIGHT)
    terms: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    term_of = term_maker(language, style)
    for word, count in weighted.most_common():
        if term := term_of(word):
            terms[term] += count
            spellings.setdefault(term, word)
    kept = dict(terms.most_common(MAX_TERMS))
    opening = f"{title or ''}. {text[:_OPENING_CHARACTERS]}"
    return Profile(url, title, language, kept, {t: spellings[t] for t in kept if spellings[t] != t}, opening)


def own_text(response: Response, page: Page, style: Style) -> str:
    """Returns the page's text without boilerplate, or all of it if nothing else is left."""
    return (response.format == "html" and visible_text(response.html, style.boilerplate)) or page.text


def profile_of(response: Response, page: Page, style: Style) -> Profile:
    tree = response.html if response.format == "html" else None
    text = own_text(response, page, style)
    profile = profile_of_text(response.url, page.title, text, page.language, style)
    is_local = not urls.is_web(response.url)
    anchors = [a for a in page.targets if a.url != response.url and (is_local or urls.is_web(a.url))]

    def joined(words: str) -> str:
        return " ".join(dict.fromkeys(terms_in(words, profile.language, style)))

    links = [
        Mention(url, label or spelt, joined(f"{label} {spelt}"), joined(near))
        for url, label, near, _ in anchors[:MAX_LINKS]
        for spelt in [url_text(url)]
    ]
    size = len(response.content)
    counts = {
        "links": len(anchors),
        "images": len(tree.css("img")) if tree else 0,
        "frames": len(tree.css("frame,iframe")) if tree else 0,
        "size": size,
        "text": round(min(1.0, len(text) / max(size, 1)), 3),
    }
    names = (
        tag.attrs.get("name") or tag.attrs.get("property") for tag in (tree.tags("meta") if tree else ())
    )
    meta = sorted({name.lower()[:60] for name in names if name})[:_MOST_META]
    return profile._replace(links=links, counts=counts, meta=meta)
