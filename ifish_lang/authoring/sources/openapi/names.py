"""Turns a document's words into names, selectors and prose that can never act as templates."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Container, Sequence

from ....core.values import brief

# These say nothing without the thing that they belong to.
GENERIC = (
    "id",
    "uuid",
    "uid",
    "sid",
    "gid",
    "guid",
    "key",
    "slug",
    "name",
    "code",
    "number",
    "pk",
    "type",
    "status",
    "integer",
)
IDENTIFIERS = ("id", "uuid", "uid", "sid", "gid", "guid")


def kebab(words: str) -> str:
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", words[:200]))
    return "-".join(re.findall(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z\d]+", letters)).lower()


def identifier(words: str, fallback: str) -> str:
    """Returns a name that can follow a dot in a template."""
    name = kebab(words).replace("-", "_") or fallback
    return f"{fallback}_{name}" if name[0].isdigit() else name


def singular(name: str) -> str:
    for plural, ending in (
        (r"(?<=movie)s|(?<=cookie)s|(?<=cache)s", ""),
        (r"(?<!ser)(?<!spec)ies", "y"),
        (r"(?:(?<=ss)|(?<=x)|(?<=[cs]h)|(?<=status)|(?<=alias))es", ""),
        (r"(?<=\w\w)(?<![sui])(?<!ie)(?<!new)(?<!alia)s", ""),
    ):
        shorter, count = re.subn(f"(?:{plural})$", ending, name)
        if count:
            return shorter
    return name


def noun(path: str) -> str:
    """Returns what a path is about: its last fixed segment, in the singular."""
    fixed = (kebab(part.removesuffix(".json")) for part in reversed(path.split("/")) if "{" not in part)
    return singular(next(filter(None, fixed), ""))


def unique(name: str, taken: Container[str], joint: str = "-") -> str:
    candidate = name
    number = 1
    while candidate in taken:
        number += 1
        candidate = f"{name}{joint}{number}"
    return candidate


def selector(keys: Sequence[str]) -> str:
    """Returns the JMESPath for the keys. A brace is escaped, since a field with `{{` would be a template."""
    steps = (
        key if re.fullmatch(r"[A-Za-z_]\w*", key, re.A) else json.dumps(key).replace("{", r"\u007b")
        for key in keys
    )
    return ".".join(steps) or "@"


def prose(words: str) -> str:
    line = "".join(filter(str.isprintable, " ".join(words[:1000].split())))
    return brief(re.sub(r"\{(?=[{%#])", "{ ", line), 100)
