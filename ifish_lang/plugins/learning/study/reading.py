"""Implements the pack `study`, which gives each page a `profile` fact and keeps the whole profile in the state."""

from __future__ import annotations

import base64
import hashlib
import threading
from collections.abc import Callable, Mapping
from dataclasses import astuple
from typing import TYPE_CHECKING

import orjson

from ....plugin.rules import Infochunk, Json, Page, as_text, emit, fingerprint, memory, set_state

if TYPE_CHECKING:
    from ....plugin.learn import Style

PROFILE = "profile"
_WORDS_SHOWN = 8


def turn() -> threading.RLock:
    """Threads that work on pages take turns. Handing the interpreter back and forth would cost much CPU."""
    lock: threading.RLock = memory().setdefault("turn", threading.RLock())
    return lock


def style_of(values: Mapping[str, Json]) -> Style:
    return style_from(values.__getitem__)


def style_from(var: Callable[[str], Json]) -> Style:
    """Returns the style that the vars describe. It reads only those that count, since a rule depends on them."""
    from ....plugin.learn import AUTO, BOILERPLATE, NONE, Style

    boilerplate = as_text(var("boilerplate") or NONE).strip()
    stop_words = var("stop-words") or ()
    return Style(
        as_text(var("language") or AUTO).strip().lower(),
        tuple(
            as_text(word).lower() for word in ([stop_words] if isinstance(stop_words, str) else stop_words)
        ),
        bool(var("stem")),
        {AUTO: BOILERPLATE, NONE: ""}.get(boilerplate.lower(), boilerplate),
        as_text(var("model")) if var("semantic") else None,
    )


def validate_vars(values: Mapping[str, Json]) -> str | None:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    from ....plugin.learn import AUTO, language_code

    style = style_of(values)
    if style.language != AUTO and not 2 <= len(language_code(style.language)) <= 3:
        return f"the var language is auto or a code such as de, not '{style.language}'"
    try:
        LexborHTMLParser("").css(style.boilerplate or "p")
    except SelectolaxError:
        return f"the var boilerplate is auto, none or a CSS selector, not '{style.boilerplate}'"
    if style.model:
        from ....plugin.learn import model_files

        model_files(style.model)
    return validate_counts(values, "random-seed")


def validate_counts(values: Mapping[str, Json], *names: str) -> str | None:
    wrong = (name for name in names if type(values[name]) is not int or not 0 <= values[name] < 2**32)
    return next((f"the var {name} is a whole number, not '{values[name]}'" for name in wrong), None)


def style_mark(style: Style) -> str:
    return fingerprint(astuple(style))


def write_profile(chunk: Infochunk, page: Page | None, style: Style) -> None:
    from ....plugin.learn import embedder
    from ..models.profile import profile_of

    if page is None:
        return
    response = chunk.responses[0]
    with turn():
        profile = profile_of(response, page, style)
    meaning = (
        embedder(style.model).embed([profile.opening])[0].astype("<f2").tobytes() if style.model else b""
    )
    kept = [style_mark(style), base64.b64encode(meaning).decode(), profile]
    set_state(f"{PROFILE} {profile.url}", kept)
    words = [profile.spellings.get(term, term) for term in list(profile.terms)[:_WORDS_SHOWN]]
    said = {"url": profile.url, "title": profile.title, "language": profile.language, "words": words}
    emit(
        PROFILE,
        said | {"version": hashlib.blake2b(orjson.dumps(kept, default=list), digest_size=8).hexdigest()},
    )
