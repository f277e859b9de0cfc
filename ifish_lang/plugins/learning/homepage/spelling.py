"""Spells words as names are compared: without case, accents or the usual transliterations."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from ....plugin.rules import UNDECOMPOSED

_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_DIGRAPH = re.compile(r"(?<=[aou])e|(?<=a)a")
_SHORTEST_MERGED = 4  # Doe is not Do, nor Yue Yu
_WORD = re.compile(r"([^\W\d_]+(?:['’](?![sS]\b)[^\W\d_]+)*|\d+)(?:['’][sS]\b)?")
_BREAK = re.compile(r"[\n|:;,/·•»›>–—()\[\]!?]|\s-|-\s")


class Word(NamedTuple):
    text: str
    plain: str
    key: str
    gap: str  # It is what stands before it.

    @property
    def opens_clause(self) -> bool:
        return bool(_BREAK.search(self.gap))


@lru_cache(50_000)
def plain(text: str) -> str:
    return "".join(
        filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold().translate(UNDECOMPOSED)))
    )


def spelt_out(text: str) -> str:
    """Spells umlauts out, so that Müller becomes mueller."""
    return plain(text.lower().translate(_SPELT_OUT))


@lru_cache(50_000)
def key(text: str) -> str:
    """Returns a key that is the same for Müller, Mueller and Muller."""
    merged = _DIGRAPH.sub("", plain(text))
    return merged if len(merged) >= _SHORTEST_MERGED else plain(text)


@lru_cache(20_000)
def words_of(text: str) -> tuple[Word, ...]:
    text = unicodedata.normalize("NFC", text).replace("\xad", "")
    words = []
    end = 0
    for match in _WORD.finditer(text):
        words.append(Word(match[1], plain(match[1]), key(match[1]), text[end : match.start()]))
        end = match.end()
    return tuple(words)


@lru_cache(20_000)
def keys_of(text: str) -> frozenset[str]:
    return frozenset(word.key for word in words_of(text))
