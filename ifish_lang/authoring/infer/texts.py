"""Matches values as people copy them, and makes the templates that get a value out of a longer text."""

from __future__ import annotations

import contextlib
import html
import re
import unicodedata
from collections.abc import Sequence

from ...content.dates import read_date
from ...content.numbers import RAISED_DIGITS, PricedText, locale_of, read_number
from ...content.scales import CURRENCY, read_scale
from ...core.columns import count_like_versions, decimal_mark_of, is_code_name

_ALIKE = str.maketrans(
    "‘’‚‛“”„‟‐‑‒–—−⁄", "''''\"\"\"\"------/", "\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
)
_LONGEST_HOLDER = 2000  # A part is taken only from a text of up to so many characters.
_PRICE = re.compile(
    rf"[-−]?(?:[A-Z]{{0,2}}{CURRENCY}\.?\s?)?[-−]?\d[\d.,'’ {RAISED_DIGITS}]*[-–]?(?P<scale>\s?[^\W\d]+\.?)??"
    rf"(?:\s?{CURRENCY}\.?)?"
)
_LONGEST_COUNT = 7  # A longer row of digits is taken for a code.
_DATE = re.compile(
    r"(?=.*\b(?:19|20)\d\d\b)(?:\w+,? )?(?:\d\d?\w{0,2}\.? \D{3,12} \d{4}|\D{3,10} \d\d?\w{0,2},? \d{4}|"
    r"\d+[./]\d+[./]\d+)(?:,? \d\d?:\d\d.{0,12})?"
)


def key(text: str) -> str:
    """Returns a key that ignores spaces, letter case, and the style of quotes and dashes."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_ALIKE)
    return "".join(text.casefold().split())


def differs_in_case(text: str, other: str) -> bool:
    """Tells whether two texts with one key have different capitals."""
    return sum(map(str.isupper, text)) != sum(map(str.isupper, other))


def keys_of(value: str) -> list[str]:
    """Returns the keys of a value, which may also have been copied from the page's source."""
    return list(dict.fromkeys(filter(None, [key(value), key(html.unescape(value))])))


def quoted(text: str) -> str:
    """Returns the text as a string in a template."""
    return "'" + re.sub(r"\\(?![sd.()\[\]|$^*+?{}])", r"\\\\", text).replace("'", "\\x27") + "'"


def _literal(text: str) -> str:
    """Returns a pattern for the text, in which any number and any spacing will do."""
    escaped = re.sub(r"[.()\[\]|$^*+?{}\\]", r"\\\g<0>", text.strip())
    return re.sub(r"\s+", r"\\s*", re.sub(r"\d(?:\\?[.,]?\d)*", r"\\d[\\d.,]*", escaped))


def patterns_for(text: str, wanted: str) -> tuple[str, list[str]]:
    """Returns what stands before the value with this key, and regular expressions that take it out of the text."""
    if len(text) > _LONGEST_HOLDER:
        return "", []
    pieces = [key(character) for character in text]
    places = [place for place, piece in enumerate(pieces) for _ in piece]
    for found in re.finditer(re.escape(wanted), "".join(pieces)):
        start = places[found.start()]
        end = places[found.end() - 1] + 1
        before = text[:start]
        value = text[start:end]
        after = text[end:]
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
    """Returns patterns for the value. The one that depends least on the rest of the text comes first."""
    tokens = [token.start() for token in re.finditer(r"\w+|\S", before)]
    counts = (2, 1, 3, 4) if before.rstrip().endswith(":") else (1, 2, 3, 4)
    lefts = [_literal(before[tokens[-n] :]) + r"\s*" for n in counts if n <= len(tokens)] or ["^"]
    follower = re.match(r"\s*(\w+|\S)", after)
    gap = r"\s+" if after[:1].isspace() else r"\s*"
    patterns = [f"{left}(.+?){gap}{_literal(follower[1])}" if follower else f"{left}(.+)" for left in lefts]
    if re.fullmatch(r"\D{0,4}\d[\d.,:/-]*\D{0,5}", value):  # Its shape tells where it ends.
        shape = f"({_literal(value)})".replace(r"\d[\d.,]*)", r"\d(?:[\d.,]*\d)?)")
        labelled = [left + shape for left in lefts]
        unit = [rf"{shape}\s*{_literal(follower[1])}"] if follower and value[-1].isdigit() else []
        is_labelled = before.rstrip().endswith(":") or not before
        patterns = [*(labelled if is_labelled else []), *(unit or [shape]), *labelled, *patterns]
    return patterns


def template_for(
    name: str, values: Sequence[str], filters: Sequence[str], language: str | None
) -> str | None:
    """Gives a field's template. It ends in `number` or `date` if every value is surely one."""
    locale = None
    with contextlib.suppress(LookupError):
        locale = str(locale_of(language)) if language else None
    text = " | ".join(["item", *filters])
    figures = [value for value in values if re.search(r"\d", value)]
    last = None
    if figures and len(figures) == len(values) and all(map(_is_price, figures)):
        last = _number(values, locale)
    elif values and all(_DATE.fullmatch(value) for value in values):
        last = _date(values, locale)
    elif values and len(figures) == len(values) and not is_code_name(name):
        last = _bare_number(values, locale)
        if last and (lossy := _lossy(values)):
            return f"{{{{ {text} if {text} | regex({quoted(lossy)}) else {text} | {last} }}}}"
    if last:
        text += f" | {last}"
    return None if text == "item" else f"{{{{ {text} }}}}"


def _is_price(value: str) -> bool:
    """Tells whether a value is a price.

    A word after the number must be a scale, since `number` would drop any other.
    """
    figures = value.figures if isinstance(value, PricedText) else value
    found = _PRICE.fullmatch(figures.strip())
    if not (found and re.search(CURRENCY, figures)):
        return False
    if not found["scale"]:
        return True
    with contextlib.suppress(ValueError):
        return read_scale("$", figures.strip()[found.start("scale") :], True) > 0
    return False


def _bare_number(values: Sequence[str], locale: str | None) -> str | None:
    if any(value.isdigit() and len(value) > _LONGEST_COUNT for value in values):
        return None
    if all(re.fullmatch(r"[1-9]\d{0,2}(?:[.,]\d{3})?|0", value) for value in values):
        return _number(values, locale)  # Only the page's language can tell what `1,299` is.
    mark = decimal_mark_of(values)
    if mark and any(re.search("[.,]", value) for value in values):
        return "number('en')" if mark == "." else "number('de')"
    return mark and "number"


def _lossy(values: Sequence[str]) -> str | None:
    """Gives a pattern for the later values that must stay text, if these may be codes or versions."""
    if all(value.isdigit() for value in values):
        return r"^0\d" if len(set(map(len, values))) == 1 else None
    if count_like_versions(values) or any(re.fullmatch(r"\d+\.\d", value) for value in values):
        return r"^\d+\.\d+(?:0$|\.)"
    return None


def _number(values: Sequence[str], locale: str | None) -> str | None:
    # Numbers that differ only in their digits are read alike.
    values = list({re.sub("[1-9]", "1", value): value for value in values}.values())
    plain = {}
    for value in values:
        with contextlib.suppress(ValueError):
            plain[value] = read_number(value)
    fitting = []
    for name in ("en", "de"):  # These two stand for the decimal point and the decimal comma.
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
    """Returns the filter that reads these dates. With slashes, the values must show which is the day."""
    has_slashes = any(re.search(r"\b\d\d?/\d\d?/\d{4}", value) for value in values)
    fitting = []
    for name in ("en_GB", "en_US") if has_slashes else (None, locale):
        with contextlib.suppress(ValueError, LookupError):
            if all(read_date(value, name) for value in values):
                fitting.append(f"date('{name}')" if name else "date")
    return fitting[0] if fitting and not (has_slashes and len(fitting) > 1) else None
