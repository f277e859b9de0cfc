"""The pack `study`: a `profile` fact for each page, with the whole profile in the fish's state."""

from __future__ import annotations

import base64
import hashlib
import threading
from collections.abc import Mapping
from dataclasses import astuple
from typing import TYPE_CHECKING

import orjson

from ....content.page import Page
from ....core.infochunk import Infochunk
from ....core.values import Json, as_text
from ....lang.api.observing import set_state
from ....lang.api.rules import emit, environment
from ....lang.spec.fingerprint import fingerprint

if TYPE_CHECKING:
    from ....learn.text import Style

PROFILE = "profile"
_WORDS_SHOWN = 8


def turn() -> threading.RLock:
    """Threads that work on pages take turns. Handing the interpreter back and forth would cost much CPU."""
    lock: threading.RLock = environment().memory.setdefault("turn", threading.RLock())
    return lock


def style_of(values: Mapping[str, Json]) -> Style:
    from ....learn.text import AUTO, BOILERPLATE, NONE, Style

    boilerplate, stop_words = as_text(values["boilerplate"] or NONE).strip(), values["stop-words"] or ()
    return Style(
        as_text(values["language"] or AUTO).strip().lower(),
        tuple(
            as_text(word).lower() for word in ([stop_words] if isinstance(stop_words, str) else stop_words)
        ),
        bool(values["stem"]),
        {AUTO: BOILERPLATE, NONE: ""}.get(boilerplate.lower(), boilerplate),
        as_text(values["model"]) if values["semantic"] else None,
    )


def complaint_about(values: Mapping[str, Json]) -> str | None:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    from ....learn.text import AUTO, language_code

    style = style_of(values)
    if style.language != AUTO and not 2 <= len(language_code(style.language)) <= 3:
        return f"the var language is auto or a code such as de, not '{style.language}'"
    try:
        LexborHTMLParser("").css(style.boilerplate or "p")
    except SelectolaxError:
        return f"the var boilerplate is auto, none or a CSS selector, not '{style.boilerplate}'"
    if style.model:
        from ....learn.meaning import model_files

        model_files(style.model)
    return complaint_about_counts(values, "random-seed")


def complaint_about_counts(values: Mapping[str, Json], *names: str) -> str | None:
    wrong = (name for name in names if type(values[name]) is not int or not 0 <= values[name] < 2**32)
    return next((f"the var {name} is a whole number, not '{values[name]}'" for name in wrong), None)


def style_mark(style: Style) -> str:
    return fingerprint(astuple(style))


def write_profile(chunk: Infochunk, page: Page | None, style: Style) -> None:
    from ....learn.meaning import embedder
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
