"""Recognises a value under another spelling, and finds the filters that bring it into the fish's."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from ...content.dates import read_date
from ...content.numbers import read_number
from ...core.errors import Failure, InvalidValue
from ...core.likeness import words_of
from ...core.values import Json, as_text
from ...lang.templates.filters import FUNCTIONS

Filter = tuple[str, ...]  # Its name, and its arguments.
Respelling = tuple[Filter, ...]
_SHORT_FORMS = dict(
    pair.split(":")
    for pair in """Street:St Avenue:Ave Road:Rd Lane:Ln Drive:Dr Boulevard:Blvd Court:Ct Place:Pl Square:Sq
    Terrace:Ter Highway:Hwy Parkway:Pkwy Suite:Ste Apartment:Apt Limited:Ltd Incorporated:Inc Corporation:Corp
    """.split()
)
_SHORT_WORDS = {long.lower(): short.lower() for long, short in _SHORT_FORMS.items()}
_SCHEME = "^(?:mailto|tel):"
_DIALLED = re.compile(r"[+(]*\d[\d\s()./‐-―-]{5,25}\d")
_FEWEST_DIGITS = 7
_AMOUNT = re.compile(r"\D{0,4}\d[\d.,'\s]*\D{0,6}")
_YEAR = re.compile(r"\b(?:1[89]|20)\d\d\b")
_LOCALES = ("en_US", "en_GB")
_BREAK = re.compile(r"\s*(?:[:·•|;]\s|\s[-–—/]\s|\s[·•|]\s?|,\s)\s*")
_ORDERS: tuple[Respelling, ...] = (
    (),
    (("regex_replace", r"^([^,]+),\s*([^,]+)$", r"\2 \1"),),
    (("regex_replace", r"^([^,]+) ([^, ]+)$", r"\2, \1"),),
    (("replace", ",", ""),),
    (("replace", ".", ""),),
    (("regex_replace", _SCHEME, ""),),
)
_CASES: tuple[Respelling, ...] = ((), (("lower",),), (("upper",),), (("title",),))


class Forms(NamedTuple):
    """Holds the readings of a text. Two texts that share one are alike."""

    readings: frozenset[object]
    digits: str  # These are those of a number that is dialled, or a code.


@lru_cache(20_000)
def _forms(text: str) -> Forms:
    text = re.sub(_SCHEME, "", text.strip())
    words = [_SHORT_WORDS.get(word, word) for word in words_of(text)]
    readings: set[object] = {text.casefold()}
    if any(not word.isdigit() for word in words):
        readings |= {"".join(words), tuple(sorted(words))}
    for locale in _LOCALES if _YEAR.search(text) and 7 < len(text) < 40 else ():
        with contextlib.suppress(ValueError, LookupError):
            readings.add(("date", read_date(text, locale)))
    is_dialled = _DIALLED.fullmatch(text) and sum(map(str.isdigit, text)) >= _FEWEST_DIGITS
    for locale in ("en", "de") if _AMOUNT.fullmatch(text) and not re.search(r"[^\W\d]{4}", text) else ():
        with contextlib.suppress(ValueError):
            readings.add(read_number(text, locale))
    return Forms(frozenset(readings), re.sub(r"\D", "", text).lstrip("0") if is_dialled else "")


def is_alike(text: str, known: Json) -> bool:
    """Tells whether the text is the value, however it is spelt. A number may lack its country or area code."""
    one = _forms(text)
    other = _forms(as_text(known))
    if not one.readings.isdisjoint(other.readings):
        return True
    shorter, longer = sorted((one.digits, other.digits), key=len)
    return len(shorter) >= _FEWEST_DIGITS and longer.endswith(shorter) and len(longer) - len(shorter) <= 4


def parts_of(text: str) -> list[str]:
    """Returns the parts of a longer text that may be values of their own."""
    parts = [*_BREAK.split(text), text.partition(": ")[2], *_DIALLED.findall(text)]
    return [part for part in parts if part and part != text]


def respelt(text: str, respelling: Respelling) -> Json:
    value: Json = text
    try:
        for name, *arguments in respelling:
            value = None if value is None else FUNCTIONS[name](value, *arguments)
    except (Failure, InvalidValue, ValueError):
        return None
    return value


def without_case(respelling: Respelling) -> Respelling:
    return tuple(each for each in respelling if (each,) not in _CASES)


def as_filters(respelling: Respelling) -> list[str]:
    return [
        f"{name}({', '.join(map(_quoted, arguments))})" if arguments else name
        for name, *arguments in respelling
    ]


def respelling_for(pairs: Sequence[tuple[str, Json]], others: Sequence[Json] = ()) -> Respelling:
    """Returns the simplest filters that turn most of these texts into their known values.

    The `others` are further values of the same kind, which show the words that the fish abbreviates.
    """
    words = _same_words(pairs, others)
    candidates = [order + case + more for more, order, case in product([(), words], _ORDERS, _CASES)]
    candidates += [((name, *locale),) for name in ("number", "date") for locale in [(), ("en_US",), ("de",)]]
    candidates += [each for text, known in pairs[:5] for each in _regroupings(text, as_text(known))]
    if all(isinstance(known, str) for _, known in pairs):
        candidates += [(("number",), ("string",))]

    def fits(respelling: Respelling) -> int:
        return sum(respelt(text, respelling) == known for text, known in pairs)

    return max(candidates, key=fits)


def _same_words(pairs: Sequence[tuple[str, Json]], others: Sequence[Json]) -> Respelling:
    """Returns filters that write "Street" and its like as the fish does."""
    known = " ".join(map(as_text, [*others, *(value for _, value in pairs)]))
    filters = []
    for long, short in _SHORT_FORMS.items():
        used = re.findall(rf"(?<=\S )(?:{long}\b|{short}\b\.?)", known)
        if used:
            # After a number, "St" is a saint.
            pattern = rf"(?<=[^\d\s] )(?:{long}\b|{short}\b\.?)"
            filters.append(("regex_replace", pattern, max(used, key=used.count)))
    return tuple(filters)


def _regroupings(text: str, known: str) -> Iterator[Respelling]:
    """Yields filters that group a number's digits as the known one does. The first leaves other texts as they are."""
    if not (_DIALLED.fullmatch(known) and _forms(text).digits):
        return
    seen = re.sub(r"\D", "", text)
    digits = re.sub(r"\D", "", known)
    shared = max(n for n in range(min(len(seen), len(digits)) + 1) if digits.endswith(seen[len(seen) - n :]))
    if shared < _FEWEST_DIGITS:
        return
    start = [found.start() for found in re.finditer(r"\d", known)][-shared]
    groups = re.findall(r"(\d+)(\D*)", known[start:])
    dropped = f"(?:{seen[:-shared]})?" if len(seen) > shared else ""
    written = known[:start] + "".join(rf"\g<{n}>{gap}" for n, (_, gap) in enumerate(groups, 1))
    written = re.sub(r"\\g<(\d)>", r"\\\1", written)
    wanted = [rf"(\d{{{len(group)}}})" for group, _ in groups]
    yield (("regex_replace", r"^\D*" + r"\D*".join(filter(None, [dropped, *wanted])) + "$", written),)
    if len(groups) == 1:
        yield ("regex_replace", r"\D", ""), ("regex_replace", rf"^{dropped}(\d+)$", written)
    for gap in dict.fromkeys(gap for _, gap in groups[:-1]):
        yield ("regex_replace", r"^\D+", ""), ("regex_replace", r"\D+", gap)
    yield ("regex_replace", r"\D", ""), ("regex_replace", f"^{dropped}{''.join(wanted)}$", written)


def _quoted(argument: str) -> str:
    """Quotes an argument. It has no text of a page but digits and their separators, so it needs no escapes."""
    return f"'{argument}'"
