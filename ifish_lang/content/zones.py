"""Reads the zone of a time: an offset, a region, or an abbreviation that may need a country to settle it."""

from __future__ import annotations

import re
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from .numbers import locale_of

# Each abbreviation has its offsets from UTC, each with the countries that mean it.
_AMBIGUOUS = {
    "IST": {"+0530": "IN LK", "+0100": "IE", "+0200": "IL"},
    "CST": {"-0600": "US CA MX BZ CR GT HN NI SV", "+0800": "CN TW MO HK", "-0500": "CU"},
    "BST": {"+0100": "GB GG IM JE IE", "+0600": "BD", "+1100": "PG"},
    "AST": {"-0400": "US CA PR VI BM BB DO TT", "+0300": "SA IQ KW QA BH YE JO"},
    "GST": {"+0400": "AE OM", "-0200": "GS"},
    "SST": {"+0800": "SG", "-1100": "AS"},
    "AMT": {"-0400": "BR", "+0400": "AM"},
    "ACT": {"-0500": "BR", "+0930": "AU"},
    "ECT": {"-0500": "EC"},
    "WST": {"+0800": "AU", "+1300": "WS"},
}
# These are North America's, except in the countries that are listed.
_AMERICAN = {
    "PST": {"+0800": "PH", "+0500": "PK"},
    "MST": {"+0800": "MY"},
    "EST": {"+1000": "AU"},
    "CDT": {"-0400": "CU"},
}
_ABBREVIATIONS = "|".join(_AMBIGUOUS | _AMERICAN)
_ZONE = re.compile(rf"\(?(?<![^\W\d])({_ABBREVIATIONS})\b\)?", re.I)
_TIME_BEFORE = re.compile(r"(?:\d[:h]\d\d|\d ?[ap]\.?m\.?) ?$", re.I)
_OFFSET = re.compile(r":\d\d(?:\.\d+)? ?(?:UTC|GMT)?[-+]\d\d:?\d\d\b")

_FROM_UTC = re.compile(r" ?\(?(?<![A-Za-z])(?:UTC|GMT) ?([-+])(\d\d?)(?::?(\d\d))?\b\)?(?: \([\w ]+\))?")
# These follow summer time, so no one offset stands for them.
_REGIONS = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}
_REGION = re.compile(r" ?[(\[]?\b([ECMP]T|[A-Z][a-z]+(?:/[A-Z][A-Za-z_-]+){1,2})\b[)\]]?")


def with_plain_offset(text: str) -> str:
    """Returns the text with an offset such as "(UTC+5:30)" written as +0530."""
    text = text.replace("−", "-")
    return _FROM_UTC.sub(lambda found: f" {found[1]}{found[2]:0>2}{found[3] or '00'}", text)


def split_region(text: str) -> tuple[str, ZoneInfo | None]:
    """Takes off a region that follows the time, such as ET or Europe/Berlin."""
    found = _REGION.search(text)
    if not found or not _TIME_BEFORE.search(text[: found.start()]):
        return text, None
    try:
        return text[: found.start()] + text[found.end() :], ZoneInfo(_REGIONS.get(found[1], found[1]))
    except (ZoneInfoNotFoundError, OSError):
        raise ValueError(f"there is no time zone {found[1]}") from None


def with_settled_zone(text: str, locale: str | None, is_standard: bool) -> str:
    """Returns the text with an offset in place of such an abbreviation.

    It raises ValueError if neither the locale nor a standard of the text's form settles the zone.
    """
    for found in _ZONE.finditer(text):
        before = text[: found.start()].rstrip()
        after = text[found.end() :]
        if not (found[1].isupper() or _TIME_BEFORE.search(before)):
            continue  # It is a word, such as the German "ist".
        if _OFFSET.search(text):
            return before + after
        if offset := _offset(found[1].upper(), locale):
            return f"{before} {offset}{after}"
        if found[1].upper() in _AMBIGUOUS and not is_standard:
            raise ValueError(
                f"{found[1]} stands for several time zones; name a locale with the country, as in date('en_IN')"
            )
    return text


def _offset(name: str, locale: str | None) -> str | None:
    country = _country(locale) if locale else None
    for offset, countries in (_AMBIGUOUS | _AMERICAN)[name].items():
        if country in countries.split():
            return offset
    return None


def _country(locale: str) -> str | None:
    """Returns the locale's country, or that of its language, unless many countries write that language."""
    from babel.core import get_global

    parsed = locale_of(locale)
    if parsed.territory or parsed.language in ("en", "es", "fr", "ar", "pt"):
        return str(parsed.territory) if parsed.territory else None
    return str(get_global("likely_subtags").get(parsed.language, "")).rpartition("_")[2]
