"""Numbers as pages write them. What could be read in two ways is refused, with the remedy, as a ValueError."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

_SPACES = "  \u202f\u2009'’٬"  # these only ever separate groups of digits
_MINUS = "-−–‒"
_NUMBER = re.compile(
    rf"(?:(?<![\w.,])[.,])?\d+(?:[.,٫]\d+|[{_SPACES}]\d{{3}}(?!\d))*(?:[eE][-+]?\d{{1,3}}(?!\d))?"
)
_MULTIPLE = re.compile(r"\s?(?:[kKM]|bn|Mio|Mrd|Tsd|(?i:thousand|[mb]illion\w*|milliard\w*))(?!\w)")
_LONGEST = 1000  # characters


@cache
def locale_of(name: str) -> Any:
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(name.strip().replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        raise LookupError(f"there is no locale '{name}'; write one such as en, en_GB, de or de_CH") from None


@cache
def _decimal_mark(locale: str) -> str:
    from babel.numbers import get_decimal_symbol

    return str(get_decimal_symbol(locale_of(locale)))


def _likely_decimal_mark(digits: str, text: str) -> str:
    marks = re.findall("[.,]", digits)
    if not marks:
        return "."
    whole, last, other = digits.partition(marks[-1])[0], marks[-1], ".,".replace(marks[-1], "")
    if marks.count(last) > 1:
        return other
    if len(marks) > 1 or not re.fullmatch(r"(?!0)\d{1,3}[.,]\d{3}", digits) or not int(whole):
        return str(last)
    if last == "," and re.search(r"[$£¥₹]\s?\d", text) and "R$" not in text:
        return "."
    raise ValueError(
        f"its '{last}' may mark thousands or decimals; name the locale, as in number('en') or number('de')"
    )


def read_number(text: str, locale: str | None = None) -> int | float:
    found = list(_NUMBER.finditer(text)) if len(text) <= _LONGEST else []
    if len(found) != 1:
        raise ValueError(
            "it has several numbers; pick one with `regex` first" if found else "it has no number"
        )
    before, after = text[: found[0].start()], text[found[0].end() :]
    if _MULTIPLE.match(after):
        raise ValueError("it is abbreviated; take the digits with `regex`, and multiply")
    if re.search(r"[¼-¾⅐-⅞]", text):
        raise ValueError("it has a fraction sign; turn that into decimals with `replace` first")
    digits, _, exponent = found[0][0].lower().replace("٫", ".").partition("e")
    mark = _decimal_mark(locale) if locale else _likely_decimal_mark(digits, text)
    whole, _, fraction = digits.partition(mark)
    if not re.fullmatch(r"\d*|(?!0)\d{1,3}(\D\d{2,3})*\D\d{3}", whole) or not re.fullmatch(
        rf"[\d{_SPACES}]*", fraction
    ):
        raise ValueError(
            f"that is not how the locale {locale} writes numbers"
            if locale
            else "its digits are oddly grouped"
        )
    whole, fraction = (re.sub(r"\D", "", part) for part in (whole, fraction))
    value = float(f"{whole or 0}.{fraction or 0}e{exponent or 0}") if fraction or exponent else int(whole)
    in_brackets = re.fullmatch(r"\s*\(\W?\s?", before) and re.fullmatch(
        r"\s?\W?\)\s*", after
    )  # as accountants write
    has_minus = re.search(
        rf"(?:^\s*[{_MINUS}]\s?|(?<!\w)[{_MINUS}])(?:[^\w\s]\s?|[A-Z]{{3}}\s?)?$|^\W?\s?[{_MINUS}]$", before
    )
    return -value if has_minus or in_brackets or (len(after) == 1 and after in _MINUS) else value
