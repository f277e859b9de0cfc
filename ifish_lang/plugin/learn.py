"""Offers the helpers for text, arrays, embeddings and SVMs that a plug-in which learns may import.

Each name is imported on first use, since scikit-learn alone takes seconds to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_MODULES = {
    "arrays": ("Array", "Sparse", "best_first", "squash", "unit", "unit_rows"),
    "meaning": ("embedder", "model_files"),
    "svm": ("Linear", "train_svm"),
    "text": (
        *("AUTO", "BOILERPLATE", "NONE", "Style", "common_words", "language_code", "language_of"),
        *("term_maker", "terms_in", "url_text", "words_in"),
    ),
}

if TYPE_CHECKING:
    from ..learn.arrays import Array, Sparse, best_first, squash, unit, unit_rows
    from ..learn.meaning import embedder, model_files
    from ..learn.svm import Linear, train_svm
    from ..learn.text import (
        AUTO,
        BOILERPLATE,
        NONE,
        Style,
        common_words,
        language_code,
        language_of,
        term_maker,
        terms_in,
        url_text,
        words_in,
    )
else:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"ifish_lang.learn.{module}"), name)
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")


__all__ = [
    "AUTO",
    "BOILERPLATE",
    "NONE",
    "Array",
    "Linear",
    "Sparse",
    "Style",
    "best_first",
    "common_words",
    "embedder",
    "language_code",
    "language_of",
    "model_files",
    "squash",
    "term_maker",
    "terms_in",
    "train_svm",
    "unit",
    "unit_rows",
    "url_text",
    "words_in",
]
