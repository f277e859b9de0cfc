"""Mends the way to a list's next page. Without it, the list would end after its first page."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.errors import Failure
from ...core.values import Json
from ...lang.compile.outputs import Extractor
from ...lang.compile.rules import Definition
from ...lang.templates.selectors import Reply
from ..infer import paging
from . import edits
from .cases import Case, Unsure

_LANGUAGES = ("css", "xpath", "regex", "json")
_VARIABLES = ("input", "vars", "body", "response")


def _has_next(definition: Definition, case: Case, reply: Reply) -> bool:
    extractor = Extractor(definition.node["paginate"], definition.templates, _VARIABLES, {}, "json")
    try:
        return bool(extractor.first(reply, case.scope(reply), link=True))
    except Failure:
        return False


def _misses_link(definition: Definition, case: Case) -> bool:
    """Tells whether the spec finds a link to a next page in the old reply, and none in the new one."""
    node = definition.node["paginate"]
    has_selector = node["by"].value in ("next", "cursor") and any(node[name] for name in _LANGUAGES)
    return (
        has_selector and _has_next(definition, case, case.old) and not _has_next(definition, case, case.new)
    )


def _guess(definition: Definition, reply: Reply) -> dict[str, Json] | None:
    """Gives the same sort of paging as before, or else one that follows what the reply names as its next page."""
    guesses = list(paging.guesses(reply))
    sorts = (definition.node["paginate"]["by"].value, "next", "link-header", "auto")
    return next((guess for by in sorts for guess in guesses if guess["by"] == by), None)


def has_lost_link(definition: Definition, case: Case) -> bool:
    """Tells whether the spec no longer finds the link to a next page that the new reply still has."""
    return _misses_link(definition, case) and _guess(definition, case.new) is not None


def with_paging(text: str, definition: Definition, cases: Sequence[Case]) -> str:
    """Gives the spec's text with a `paginate` that leads on from the new replies. Raises Unsure."""
    node = definition.node["paginate"]
    case = next((case for case in cases if _misses_link(definition, case)), None)
    if case is None:
        return text
    guess = _guess(definition, case.new)
    if guess is None:
        raise Unsure("the old reply led to a next page, and the new one has no such link")
    old = next(name for name in _LANGUAGES if node[name])
    if guess["by"] != node["by"].value:
        return edits.updated(
            text,
            node.path,
            guess | {name: guess.get(name) for name in (*_LANGUAGES, "value", "param", "in", "while")},
        )
    new = next(name for name in _LANGUAGES if name in guess)
    keys = {new: guess[new]}
    if "body." in str(node["while"].value):  # It reads a field of the old design.
        keys["while"] = guess.get("while") or (node["while"].value if _goes_on(definition, case) else None)
    return edits.updated(text, node.path, keys, (old, new))


def _goes_on(definition: Definition, case: Case) -> bool:
    condition = definition.templates.condition(definition.node["paginate"]["while"], _VARIABLES)
    try:
        return bool(condition and condition(case.scope(case.new)))
    except Failure:
        return False
