"""Reads what `topics` is given: its seeds, in the shapes in which people write them, its vars and its classifier."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ....plugin.rules import InvalidValue, Json, as_text, brief, did_you_mean, normal_url, setting
from ..study.reading import validate_counts

MAX_LEVELS = 20
_NAME = ("name", "topic", "title")
_CONTENT = ("examples", "example", "urls", "url", "pages", "children", "topics", "subtopics")
_URL_START = re.compile(r"\b(?:https?|file)://", re.I)
_BETWEEN_URLS = re.compile(r"[,;]?\s+|[,;](?=https?://)")
_HOW = "write {name: Birds, examples: [URL, …]}, or 'Birds: URL URL'"

Path = tuple[str, ...]


def normal_topic(value: Json) -> Json:
    """Returns `{name, examples}`, or a list of those for several topics. The name is a path such as `Animals/Birds`."""
    if isinstance(value, str):
        start = _URL_START.search(value)
        if not start:
            raise InvalidValue(f"it has no example URL; {_HOW}")
        value = {"name": value[: start.start()].rstrip(" \t\n:=,;"), "examples": value[start.start() :]}
    examples: dict[Path, dict[str, None]] = {}
    for path, url in _walk(value, ()):
        examples.setdefault(path, {}).update({url: None} if url else {})
    if not examples:
        raise InvalidValue(f"it names no topic; {_HOW}")
    topics = [{"name": "/".join(path), "examples": list(held)} for path, held in examples.items()]
    return topics[0] if len(topics) == 1 else topics


def topics_in(normal: Json) -> list[Json]:
    return normal if isinstance(normal, list) else [normal]


def _path(name: Json, above: Path = ()) -> Path:
    if isinstance(name, (dict, list)) or _URL_START.match(text := "" if name is None else as_text(name)):
        raise InvalidValue(f"'{brief(name, 60)}' stands where a topic's name should; {_HOW}")
    steps = tuple(filter(None, (" ".join(step.split()) for step in text.split("/"))))
    if not steps:
        raise InvalidValue(f"a topic has no name; {_HOW}")
    if len(above + steps) > MAX_LEVELS:
        raise InvalidValue(f"topics may nest {MAX_LEVELS} deep at most")
    return above + steps


def _walk(value: Json, path: Path) -> Iterator[tuple[Path, str | None]]:
    """Yields each topic that is named, with None, and each example with its topic."""
    if isinstance(value, list):
        for item in value:
            yield from _walk(item, path)
    elif isinstance(value, dict):
        yield from _walk_mapping(value, path)
    elif value is not None:
        if not path:
            raise InvalidValue(f"'{brief(value, 60)}' belongs to no topic; {_HOW}")
        text = as_text(value).strip()
        for word in _BETWEEN_URLS.split(text) if len(_URL_START.findall(text)) > 1 else [text]:
            try:
                yield path, normal_url(word)
            except InvalidValue as error:
                raise InvalidValue(
                    f"the example '{brief(word, 60)}' of {'/'.join(path)} is {error}"
                ) from None


def _walk_mapping(value: Mapping[str, Json], path: Path) -> Iterator[tuple[Path, str | None]]:
    if path and "url" in value and value.keys() <= {"url", "title"}:  # It is a page, as `show` gives it.
        yield from _walk(value["url"], path)
    elif naming := next((key for key in _NAME if key in value), None):
        known = (naming, "parent", "description", *_CONTENT)
        if (odd := next((key for key in value if key not in known), None)) is not None:
            hint = did_you_mean(odd, known) or "it has name, examples and children"
            raise InvalidValue(f"the topic {brief(value[naming], 60)} has no key '{odd}'; {hint}")
        path = _path(value[naming], _path(value["parent"]) if value.get("parent") and not path else path)
        yield path, None
        yield from _walk([value[key] for key in value if key in _CONTENT], path)
    else:
        for key, held in value.items():
            if key in _CONTENT:
                yield from _walk(held, path)
            elif not (key == "description" and path):
                yield (inner := _path(key, path)), None
                yield from _walk(held, inner)


def normal_page(value: Json) -> str:
    """Returns the normal form of a URL, or of the URL of a record."""
    return normal_url(value.get("url") if isinstance(value, dict) else value)


def _about_topic(value: Json, key: str, example: str) -> tuple[str | None, Json]:
    """Reads `{topic, KEY}` or `TOPIC: TEXT`. Without a topic it is about them all."""
    if isinstance(value, dict) and key not in value and len(value) == 1 and "topic" not in value:
        [(topic, said)] = value.items()
    elif isinstance(value, dict):
        topic = value.get("topic")
        said = value.get(key)
    else:
        topic, _, said = as_text(value).rpartition(":")
    if said is None or said in ("", []) or isinstance(said, dict):
        raise InvalidValue(f"write 'Birds: {example}', or {{topic: Birds, {key}: {example}}}")
    return "/".join(_path(topic)) if topic else None, said


def normal_feature(value: Json) -> Json:
    topic, said = _about_topic(value, "feature", "wing")
    text = " ".join(map(as_text, said)) if isinstance(said, list) else as_text(said)
    if not any(map(str.isalpha, text)):
        raise InvalidValue("a feature is a word")
    return {"topic": topic, "feature": " ".join(text.replace(",", " ").lower().split())}


def normal_minimum(value: Json) -> Json:
    topic, said = _about_topic(value, "minimum", "2")
    if not re.fullmatch(r"[0-9]{1,6}", text := as_text(said).strip()):
        raise InvalidValue("the minimum is a whole number, as in 'Birds: 2'")
    return {"topic": topic, "minimum": int(text)}


def validate_topic_vars(values: Mapping[str, Json]) -> str | None:
    for name, low in (("threshold", -1), ("even-share", 0)):
        if type(values[name]) not in (int, float) or not low <= values[name] <= 1:
            return f"the var {name} is a number from {low} to 1, not '{values[name]}'"
    return validate_counts(values, "topic-frontier", "max-promoted")


def own_classifier() -> Callable[..., Any] | None:
    """Returns the user's classifier, if any. A rule that mentions this runs again when it changes."""
    return setting("classifier")
