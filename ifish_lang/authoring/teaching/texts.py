"""Values as people copy them, and the templates that get a value out of a longer text."""

from __future__ import annotations

import contextlib
import html
import re
import unicodedata
from collections.abc import Sequence

from ...content.dates import read_date
from ...content.numbers import locale_of, read_number

_ALIKE = str.maketrans(
    "‘’‚‛“”„‟‐‑‒–—−⁄", "''''\"\"\"\"------/", "\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
)
_LONGEST_HOLDER = 2000  # characters of a text from which a part is taken
_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₽₺₩₪]|USD|EUR|GBP|CHF|JPY|SEK|NOK|DKK|PLN|CZK|kr\.?|zł|Kč"
_PRICE = re.compile(rf"(?:{_CURRENCY})\s?[-−]?\d[\d.,'’ ]*|[-−]?\d[\d.,'’ ]*[-–]?\s?(?:{_CURRENCY})")
# A longer row of digits, or one that starts with 0, may be a code.
_BARE_NUMBER = re.compile(r"[-−]?(?:0|[1-9]\d{0,3}|[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*|\d+[.,]\d\d?)")
_DATE = re.compile(
    r"(?=.*\b(?:19|20)\d\d\b)(?:\w+,? )?(?:\d\d?\w{0,2}\.? \D{3,12} \d{4}|\D{3,10} \d\d?\w{0,2},? \d{4}|"
    r"\d+[./]\d+[./]\d+)(?:,? \d\d?:\d\d.{0,12})?"
)


def key(text: str) -> str:
    """Equal for texts that differ only in spaces, letter case, or the style of quotes and dashes."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_ALIKE)
    return "".join(text.casefold().split())


def keys_of(value: str) -> list[str]:
    """A value may also have been copied from the page's source."""
    return list(dict.fromkeys(filter(None, [key(value), key(html.unescape(value))])))


def quoted(text: str) -> str:
    """As a string in a template."""
    return "'" + re.sub(r"\\(?![sd.()\[\]|$^*+?{}])", r"\\\\", text).replace("'", "\\x27") + "'"


def _literal(text: str) -> str:
    """A pattern for it, in which any number and any spacing will do."""
    escaped = re.sub(r"[.()\[\]|$^*+?{}\\]", r"\\\g<0>", text.strip())
    return re.sub(r"\s+", r"\\s*", re.sub(r"\d(?:\\?[.,]?\d)*", r"\\d[\\d.,]*", escaped))


def patterns_for(text: str, wanted: str) -> tuple[str, list[str]]:
    """What stands before the value with this key, and regular expressions that take it out of the text."""
    if len(text) > _LONGEST_HOLDER:
        return "", []
    pieces = [key(character) for character in text]
    places = [place for place, piece in enumerate(pieces) for _ in piece]
    for found in re.finditer(re.escape(wanted), "".join(pieces)):
        start, end = places[found.start()], places[found.end() - 1] + 1
        before, value, after = text[:start], text[start:end], text[end:]
        if _splits_a_word(before, value) or _splits_a_word(value, after):
            continue
        tried = dict.fromkeys(_patterns(before, value, after))
        if working := [each for each in tried if (match := re.search(each, text)) and match[1] == value]:
            return before, working[:3]
    return "", []


def _splits_a_word(left: str, right: str) -> bool:
    seam = f"{left[-2:]}\0{right[:2]}"
    return bool(re.search(r"[^\W\d\u2e80-\U0010ffff]\0[^\W\d\u2e80-\U0010ffff]|\d[.,]?\0\d|\d\0[.,]\d", seam))


def _patterns(before: str, value: str, after: str) -> list[str]:
    """The one that depends least on the rest of the text comes first."""
    tokens = [token.start() for token in re.finditer(r"\w+|\S", before)]
    counts = (2, 1, 3, 4) if before.rstrip().endswith(":") else (1, 2, 3, 4)
    lefts = [_literal(before[tokens[-n] :]) + r"\s*" for n in counts if n <= len(tokens)] or ["^"]
    follower = re.match(r"\s*(\w+|\S)", after)
    gap = r"\s+" if after[:1].isspace() else r"\s*"
    patterns = [f"{left}(.+?){gap}{_literal(follower[1])}" if follower else f"{left}(.+)" for left in lefts]
    if re.fullmatch(r"\D{0,4}\d[\d.,:/-]*\D{0,5}", value):  # its shape tells where it ends
        shape = f"({_literal(value)})".replace(r"\d[\d.,]*)", r"\d(?:[\d.,]*\d)?)")
        labelled = [left + shape for left in lefts]
        unit = [rf"{shape}\s*{_literal(follower[1])}"] if follower and value[-1].isdigit() else []
        is_labelled = before.rstrip().endswith(":") or not before
        patterns = [*(labelled if is_labelled else []), *(unit or [shape]), *labelled, *patterns]
    return patterns


def conversion(values: Sequence[str], language: str | None) -> str | None:
    """The filter `number` or `date`, if every value is surely one."""
    locale = None
    with contextlib.suppress(LookupError):
        locale = str(locale_of(language)) if language else None
    if values and all(_PRICE.fullmatch(value) or _BARE_NUMBER.fullmatch(value) for value in values):
        return _number(values, locale)
    if values and all(_DATE.fullmatch(value) for value in values):
        return _date(values, locale)
    return None


def _number(values: Sequence[str], locale: str | None) -> str | None:
    plain = {}
    for value in values:
        with contextlib.suppress(ValueError):
            plain[value] = read_number(value)
    fitting = []
    for name in ("en", "de"):  # these two stand for the decimal point and the decimal comma
        with contextlib.suppress(ValueError):
            if all(
                plain.get(value, number) == number
                for value in values
                for number in [read_number(value, name)]
            ):
                fitting.append(name)
    if len(fitting) == 1:
        return f"number('{fitting[0]}')"
    if len(plain) == len(set(values)):
        return "number"
    return f"number('{locale}')" if fitting and locale else None


def _date(values: Sequence[str], locale: str | None) -> str | None:
    """With slashes, the values themselves must show which is the day."""
    has_slashes = any(re.search(r"\b\d\d?/\d\d?/\d{4}", value) for value in values)
    fitting = []
    for name in ("en_GB", "en_US") if has_slashes else (None, locale):
        with contextlib.suppress(ValueError, LookupError):
            if all(read_date(value, name) for value in values[:50]):
                fitting.append(f"date('{name}')" if name else "date")
    return fitting[0] if fitting and not (has_slashes and len(fitting) > 1) else None
