"""Offers what a plug-in needs to judge whether two records are one, through the hook `judges`."""

from ..core.judges import Judge, Verdict
from ..core.likeness import COMPARISONS, REMEMBERED_RECORDS, bare_text, is_organisation, letters_of, words_of
from ..core.placeholders import REAL, standing_of
from ..core.values import Json, as_text

__all__ = [
    "COMPARISONS",
    "REAL",
    "REMEMBERED_RECORDS",
    "Json",
    "Judge",
    "Verdict",
    "as_text",
    "bare_text",
    "is_organisation",
    "letters_of",
    "standing_of",
    "words_of",
]
