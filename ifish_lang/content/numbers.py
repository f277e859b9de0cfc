"""Reads numbers as pages write them. What could be read in two ways is refused, with the remedy, as a ValueError."""

from __future__ import annotations

import re
from decimal import Decimal
from functools import cache
from typing import Any

from .scales import CURRENCY, read_scale

_SPACES = "  \u202f\u2009'’٬"  # These only ever separate groups of digits.
_MINUS = "-−–‒－﹣"
_NUMBER = re.compile(
    rf"(?:(?<![\w.,])[.,])?\d+(?:[.,٫]\d+|[{_SPACES}]\d{{3}}(?!\d))*(?:[eE][-+]?\d{{1,3}}(?!\d))?"
)
RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_LOWER = str.maketrans(RAISED_DIGITS, "0123456789")
_RAISED = re.compile(rf"[.,]?\s?(?:{CURRENCY}\s?)?(⁻?[{RAISED_DIGITS}]+(?:, ?[{RAISED_DIGITS}]+)*)")
_OPENS_LOSS = re.compile(rf"\s*(?:{CURRENCY}\s?)?\((?:\W|{CURRENCY})?\s?")
_CLOSES_LOSS = re.compile(rf"\s?(?:\W|[kKmMB]|bn|{CURRENCY})?\)\s*(?:{CURRENCY}\s*)?")
_LAST_MINUS = re.compile(rf"[{_MINUS}](?:\s?{CURRENCY})?")
LONGEST = 1000  # A text of more characters is not read.


class PricedText(str):
    """Holds an element's text whose markup says more of its number, as by striking out an old price."""

    figures: str  # `number` reads these in place of the text.

    def __new__(cls, text: str, figures: str = "") -> PricedText:
        made = super().__new__(cls, text)
        made.figures = figures
        return made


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
    whole = digits.partition(marks[-1])[0]
    last = marks[-1]
    other = ".,".replace(marks[-1], "")
    if marks.count(last) > 1:
        return other
    if len(marks) > 1 or not re.fullmatch(r"(?!0)\d{1,3}[.,]\d{3}", digits) or not int(whole):
        return str(last)
    if last == "," and re.search(r"[$£¥₹]\s?\d", text) and "R$" not in text:
        return "."
    raise ValueError(
        f"its '{last}' may mark thousands or decimals; name the locale, as in number('en') or number('de')"
    )


def count_numbers(text: str) -> int:
    return len(_NUMBER.findall(text))


def read_number(text: str, locale: str | None = None) -> int | float:
    if isinstance(text, PricedText):
        text = text.figures
    found = list(_NUMBER.finditer(text)) if len(text) <= LONGEST else []
    if len(found) != 1:
        raise ValueError(
            "it has several numbers; pick one with `regex` first" if found else "it has no number"
        )
    before = text[: found[0].start()]
    after = text[found[0].end() :]
    if re.search(r"[¼-¾⅐-⅞⁄]", text):
        raise ValueError("it has a fraction sign; turn that into decimals with `replace` first")
    digits, _, exponent = found[0][0].lower().replace("٫", ".").partition("e")
    raised = _RAISED.match(after)
    has_cents = bool(raised and len(raised[1]) == 2 and re.search(CURRENCY, text))
    if locale:
        mark = _decimal_mark(locale)
    elif has_cents and re.fullmatch(r"(?!0)\d{1,3}[.,]\d{3}", digits):
        mark = "," if "." in digits else "."  # Before cents, a mark can only group thousands.
    else:
        mark = _likely_decimal_mark(digits, text)
    whole, fraction = _split(digits, mark, locale)
    if raised:
        fraction = _with_raised(fraction, raised[1], text)
        after = after[raised.end() :]
    is_english = locale_of(locale).language == "en" if locale else not (fraction and mark == ",")
    power = int(exponent or 0) + read_scale(before, after, is_english)
    if has_cents and power:
        raise ValueError("its raised digits may be decimals or a footnote; pick a part with `regex`")
    exact = Decimal(f"{whole or 0}.{fraction or 0}e{power}")
    is_whole = not exponent and len(fraction) <= power
    value = int(exact) if is_whole else float(exact)
    return -value if _is_negative(before, after, bool(fraction)) else value


def _split(digits: str, mark: str, locale: str | None) -> tuple[str, str]:
    """Returns the digits before and after the decimal mark."""
    whole, _, fraction = digits.partition(mark)
    is_grouped_well = re.fullmatch(r"\d*|(?!0)\d{1,3}(\D\d{2,3})*\D\d{3}", whole)
    if not is_grouped_well or not re.fullmatch(rf"[\d{_SPACES}]*", fraction):
        raise ValueError(
            f"that is not how the locale {locale} writes numbers"
            if locale
            else "its digits are oddly grouped"
        )
    return re.sub(r"\D", "", whole), re.sub(r"\D", "", fraction)


def _with_raised(fraction: str, raised: str, text: str) -> str:
    """Returns the decimals of a number that raised digits follow. In a price, those are cents or a footnote."""
    # Fuel is priced with a raised 9 for tenths of a cent.
    if not re.search(CURRENCY, text) or "⁻" in raised or raised == "⁹" or len(raised) > 2:
        raise ValueError("its raised digits may be cents, a power or a footnote; pick a part with `regex`")
    return raised.translate(_LOWER) if len(raised) == 2 and not fraction else fraction


def _is_negative(before: str, after: str, has_fraction: bool) -> bool:
    # Accountants write a loss in brackets, and shops a count of reviews.
    if (before.strip(), after.strip()) == ("(", ")") and not has_fraction:
        raise ValueError(
            "in brackets it may be a count or a loss; use `unwrap` first for a count, or `replace('(', '-')`"
        )
    if _OPENS_LOSS.fullmatch(before) and _CLOSES_LOSS.fullmatch(after):
        return True
    if re.search(r"(?i)^\s*minus\s\W?$", before):
        return True
    has_minus = re.search(
        rf"(?:^\s*[{_MINUS}]\s?|(?<!\w)[{_MINUS}])(?:[^\w\s]\s?|[A-Z]{{3}}\s?)?$|^\W?\s?[{_MINUS}]$", before
    )
    # In a whole price, a dash before the currency stands for the cents.
    has_last_minus = _LAST_MINUS.fullmatch(after) and (has_fraction or len(after) == 1)
    return bool(has_minus or has_last_minus)
