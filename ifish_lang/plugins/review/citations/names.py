"""Reads and writes authors' names, both as they are shown and in parts."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from ....plugin.formats import Json

_SUFFIX = re.compile(r"[JS]n?r\.?|II|III|IV|2nd|3rd|[4-9]th")
_ORGANISATION = re.compile(
    r"^the |\d{2}|&|\b(and|for|of|group|team|consortium|collaborat\w+|committee|investigators|network|society|"
    r"association|organi[sz]ation|institute?|university|council|agency|foundation|project|initiative|"
    r"cent(er|re)s?|department|ministry|commission|task force|inc|ltd|gmbh)\b(?!-)",
    re.IGNORECASE,
)
# Most names are one word and a comma before given names, of which the last is no suffix.
_PLAIN_NAME = re.compile(rf"([^\s,]+), ((?:[^\s,]+ )*(?!(?:{_SUFFIX.pattern})$)[^\s,]+)")
_PARTICLES = frozenset("van von de del della der den di da dos du la ter ten".split())


class Name(NamedTuple):
    family: str = ""
    given: str = ""
    suffix: str = ""
    literal: str = ""  # It is the name of an organisation.
    shown: str = ""  # It is the text from which the parts were guessed, if they were.

    def __str__(self) -> str:
        family, given, suffix, literal, shown = self
        name = f"{given} {family}" if given and family else given or family
        return shown or literal or (f"{name} {suffix}".lstrip() if suffix else name)

    def parts(self) -> Json:
        if self.literal:
            return {"literal": self.literal}
        parts = {"family": self.family, "given": self.given or None}
        return parts | {"suffix": self.suffix} if self.suffix else parts


def _are_initials(word: str) -> bool:
    letters = re.sub(r"[.\-]", "", word)
    return letters.isalpha() and letters.isupper() and (len(letters) <= 3 or word.count(".") > 2)


def is_suffix(word: str) -> bool:
    return bool(_SUFFIX.fullmatch(word))


def from_parts(family: str, given: str = "", suffix: str = "") -> Name:
    """Databases put a suffix after either part."""
    if not suffix:
        if (words := given.split())[1:] and is_suffix(words[-1]):
            given = " ".join(words[:-1])
            suffix = words[-1]
        elif (words := family.split())[1:] and is_suffix(words[-1]):
            family = " ".join(words[:-1])
            suffix = words[-1]
    return Name(family, given, suffix) if family else Name(given)


def parse(text: str) -> Name:
    """Reads "Marsh, Ada", "Marsh AB" and "Ada Marsh". EndNote marks an organisation by a last or doubled comma."""
    if plain := _PLAIN_NAME.fullmatch(text):
        return Name(*plain.groups())
    if ",," in text or (text.endswith(",") and text.count(",") == 1):
        return Name(literal=text.replace(",,", ",", 1).removesuffix(","))
    parts = [part for part in map(str.strip, text.split(",")) if part]
    suffix = next((part for part in reversed(parts[1:]) if is_suffix(part)), "")
    if suffix and (len(parts) > 2 or " " in parts[0]):
        parts.remove(suffix)
    else:
        suffix = ""
    if len(parts) == 2 and not (" " in parts[0] and _ORGANISATION.search(parts[0])):
        return from_parts(parts[0], parts[1], suffix)
    if len(parts) != 1 or _ORGANISATION.search(text):
        return Name(literal=text if parts else "")
    words = parts[0].split()
    if not suffix and len(words) > 2 and is_suffix(words[-1]):
        suffix = words.pop()
    if len(words) == 1:
        return Name(words[0], "", suffix)
    if _are_initials(words[-1]) and not _are_initials(words[0]) and not text.isupper():
        first = next(place for place, word in enumerate(words) if _are_initials(word))
        return Name(" ".join(words[:first]), " ".join(words[first:]), suffix)
    # A particle belongs to the family name: Ludwig van Beethoven.
    particles = (n for n, word in enumerate(words) if n and (word.islower() or word.lower() in _PARTICLES))
    first = next(particles, len(words) - 1)
    return Name(" ".join(words[first:]), " ".join(words[:first]), suffix, shown=text)


def inverted(name: Name) -> str:
    """Returns the name as RIS has it, which `parse` reads back: "Marsh, Ada"."""
    if name.given:
        return ", ".join(filter(None, (name.family, name.given, name.suffix)))
    if name.family.isalpha() and not name.suffix:
        return name.family
    return str(name).replace(",", ",,", 1) if "," in str(name) else f"{name},"


def parse_list(text: str) -> list[Name]:
    """Reads several names in one text, as a table's cell has them."""
    text = re.sub(r" ?\(\d{6,}\)|,? et al\.?$", "", text)  # Scopus puts an id after each
    if ";" in text:
        groups = text.split(";")
    elif _ORGANISATION.search(re.sub(r" (and|&) ", " ", text)) and "," not in text:
        groups = [text]
    else:
        groups = re.split(r",? (?:and|&) |\|", text)
    return [parse(name) for group in groups for name in _between_commas(group.strip(), ";" in text) if name]


def _between_commas(text: str, is_likely_one: bool) -> list[str]:
    parts = [part.strip() for part in text.split(",")]
    # PubMed ends its list with a full stop: "Marsh AB, Reed C."
    if (last := re.fullmatch(r"([^.]+ [A-Z]{1,3})\.", parts[-1])) and "." not in parts[0]:
        parts[-1] = last[1] if parse(parts[0].rstrip(".")).given.isupper() else parts[-1]
    names = [parse(part) for part in parts]
    if all(name.given or name.literal for name in names) and not (
        len(parts) == 2 and names[0].shown and (is_likely_one or _are_initials(parts[1].split()[-1]))
    ):
        return parts
    if len(parts) > 3 and len(parts) % 2 == 0 and not is_likely_one:
        return [f"{family}, {given}" for family, given in zip(parts[::2], parts[1::2], strict=True)]
    return [text]


def as_fields(names: Iterable[Name]) -> dict[str, Json]:
    """Returns a paper's fields for the names. There are `author_names` only if the source keeps the parts apart."""
    named = list(filter(any, names))
    stated = [name for name in named if not name.shown]
    are_apart = len(stated) == len(named) or any(name.given for name in stated)
    return {
        "authors": list(map(str, named)) or None,
        "author_names": list(map(Name.parts, named)) if named and are_apart else None,
    }
