"""Turns text into terms, which are its words without stop words, stemmed in the text's language."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain
from typing import Any
from urllib.parse import unquote, urlsplit

import regex
import Stemmer
import stop_words

AUTO = "auto"
NONE = "none"
BOILERPLATE = (
    "nav, aside, footer, body > header, noscript, button, select, [aria-hidden=true], [role=navigation], "
    "[role=banner], [role=contentinfo], [role=complementary], [role=search], [role=dialog], "
    "#nav, #navigation, #menu, #sidebar, #footer, .nav, .navbar, .menu, .sidebar, .footer, .breadcrumb, "
    ".breadcrumbs, .cookie-banner, #cookie-banner"
)
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_WORD = regex.compile(
    rf"(?V1)[\p{{L}}--[{_UNSPACED}]][\p{{L}}\p{{M}}\p{{N}}--[{_UNSPACED}]]++|[{_UNSPACED}]+"
)
# The same, and faster, for a text without marks or unspaced scripts: Latin, Greek, Cyrillic and symbols.
_PLAIN_WORD = re.compile(r"[^\W\d_][^\W_]+")
_NOT_PLAIN = re.compile("[^\0-\u02ff\u0370-\u0482\u1e00-\u20cf\u2100-\u2bff]")
_IS_UNSPACED = regex.compile(f"[{_UNSPACED}]").match
_LONGEST_WORD = 40
_FILE_ENDING = re.compile(r"\.\w{2,5}$")
_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


@dataclass(frozen=True)
class Style:
    """Says how pages are read. The vars of the pack `study` have the same names."""

    language: str = AUTO
    stop_words: tuple[str, ...] = (AUTO,)  # `auto` stands for the language's own
    stem: bool = True
    boilerplate: str = BOILERPLATE
    model: str | None = None  # It is a name on the hub, or a folder, and gives the embeddings.


def words_in(text: str) -> list[str]:
    """Returns the text's words in lower case. Scripts that write no spaces give pairs of characters."""
    text = unicodedata.normalize("NFKC", text).lower()
    if text.isascii() or not _NOT_PLAIN.search(text):
        return _PLAIN_WORD.findall(text)
    return list(chain.from_iterable(map(_words_in_piece, text.split())))


@lru_cache(50_000)
def _words_in_piece(piece: str) -> tuple[str, ...]:
    return tuple(
        part
        for word in _WORD.findall(piece)
        for part in ([word[i : i + 2] for i in range(len(word) - 1 or 1)] if _IS_UNSPACED(word) else [word])
    )


@lru_cache(20_000)
def url_text(url: str) -> str:
    """Returns the words that a URL's path and query spell."""
    parts = urlsplit(url)
    return _BETWEEN_WORDS.sub(" ", unquote(f"{_FILE_ENDING.sub('', parts.path)} {parts.query}")).strip()


@cache
def common_words(language: str) -> frozenset[str]:
    if language == "en":  # The package's English list has words such as "computer" and "research".
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return frozenset(ENGLISH_STOP_WORDS)
    known = language in stop_words.LANGUAGE_MAPPING
    return frozenset(stop_words.get_stop_words(language) if known else ())


def language_code(tag: str) -> str:
    code = re.split(r"[-_]", tag.strip().lower())[0]
    by_name = {name: short for short, name in stop_words.LANGUAGE_MAPPING.items()}
    return str({"no": "nb", "nn": "nb", **by_name}.get(code, code))


def language_of(words: list[str], stated: str | None, style: Style) -> str:
    """Returns the var's language, else the page's own, else the one whose stop words it uses most."""
    if chosen := stated if style.language == AUTO else style.language:
        return language_code(chosen)
    opening = set(words[:400])
    return max(("en", *stop_words.LANGUAGE_MAPPING), key=lambda code: len(opening & common_words(code)))


def _stemmer(language: str) -> Callable[[str], Any]:
    try:
        return Stemmer.Stemmer("no" if language == "nb" else language, 0).stemWord  # type: ignore[no-any-return]
    except (KeyError, UnicodeError):  # Snowball has none for it
        return str


@lru_cache(64)
def term_maker(language: str, style: Style) -> Callable[[str], str]:
    """Returns a function from a word to its term, which is empty for a stop word."""
    stopped = {word.lower() for word in style.stop_words}
    if AUTO in stopped:
        stopped = stopped - {AUTO} | common_words(language)
    stem = _stemmer(language) if style.stem else str

    @lru_cache(100_000)
    def term_of(word: str) -> str:
        return "" if word in stopped or len(word) > _LONGEST_WORD else str(stem(word))

    return term_of


def terms_in(text: str, language: str, style: Style) -> list[str]:
    return list(filter(None, map(term_maker(language, style), words_in(text))))
