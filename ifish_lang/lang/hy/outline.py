"""Finds what each top-level form of Hy source defines and mentions, on which a Hy rule's version rests."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import hy
from hy import models

from ...core.plugins import provided
from ..spec.fingerprint import fingerprint
from ..spec.model import Code

_DEFINERS = ("defn", "defmacro", "defclass", "defreader", "define-transducer")
SPEC_FORMS = (
    *(
        "defrule",
        "defservice",
        "defobserver",
        "definterest",
        "define-rule",
        "deftype-info",
        *(f"def{key}" for key in provided("spec_keys")),
        "defvars",
    ),
    *(
        "seed",
        "use",
        "limits",
        "describe",
        "defmedia",
        "defscheme",
        "defclassifier",
        "defsetting",
        "check-vars",
        "listen",
        "announce-new-infochunk",
    ),
)


class Outline(NamedTuple):
    line: int
    column: int
    digest: str
    defines: frozenset[str]
    symbols: frozenset[str]
    words: frozenset[str]  # These are symbols, keywords and strings as written. The names above are mangled.


def _structure(form: Any) -> Any:
    """Returns the form as plain data, since hy.repr would lose the format specs of nested f-strings."""
    if isinstance(form, models.Sequence):
        return [type(form).__name__, getattr(form, "conversion", None), *map(_structure, form)]
    return hy.repr(form)


def _atoms(form: Any) -> Iterator[Any]:
    if isinstance(form, models.Sequence):
        for child in form:
            yield from _atoms(child)
    else:
        yield form


def _symbols(form: Any) -> set[str]:
    return {hy.mangle(atom) for atom in _atoms(form) if isinstance(atom, models.Symbol)}


def defined_names(form: Any) -> set[str]:
    """Returns the names that a form defines, or for any other statement, all that it might bind or change."""
    if not (isinstance(form, models.Expression) and form):
        return set()
    head = str(form[0]) if isinstance(form[0], models.Symbol) else ""
    if head in SPEC_FORMS:
        return set()
    if head in _DEFINERS:
        return _symbols(next((part for part in form[1:] if isinstance(part, models.Symbol)), None))
    if head == "setv":
        return {name for target in form[1::2] for name in _symbols(target)} - {"get", hy.mangle(".")}
    if head in ("import", "require"):
        return _symbols(form) - {head, hy.mangle(".")}
    if head in ("do", "when", "if", "for", "with", "let", "try", "eval-and-compile", "eval-when-compile"):
        return {name for part in form[1:] for name in defined_names(part)}
    if not head or head.endswith("="):  # The form is like (.append names "x") or (+= total 1).
        return {hy.mangle(part) for part in form[1:2] if isinstance(part, models.Symbol)}
    return set()


def outline(form: Any) -> Outline:
    words = {atom.name if isinstance(atom, models.Keyword) else str(atom) for atom in _atoms(form)}
    return Outline(
        form.start_line,
        form.start_column,
        fingerprint(_structure(form)),
        frozenset(defined_names(form)),
        frozenset(_symbols(form)),
        frozenset(words),
    )


def code_in(form: Outline, others: Sequence[Outline], function: Callable[..., Any]) -> Code:
    """Returns a function of the form, described by the form and every definition that it uses, directly or not."""
    used = [form]
    wanted = set(form.symbols)
    while more := [other for other in others if other.defines & wanted and other not in used]:
        used += more
        wanted.update(*(other.symbols for other in more))
    digest = fingerprint([form.digest, sorted(other.digest for other in used[1:])])
    return Code(function, digest, frozenset().union(*(other.words for other in used)))


def form_text(source: str, form: Any) -> str:
    lines = source.split("\n")[form.start_line - 1 : form.end_line]
    lines[-1] = lines[-1][: form.end_column]
    return "\n".join(lines)[form.start_column - 1 :]
