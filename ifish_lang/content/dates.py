"""Reads dates as feeds and pages write them, in ISO form. What could be two days is refused as a ValueError."""

from __future__ import annotations

import contextlib
import re
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from .numbers import locale_of
from .zones import split_region, with_plain_offset, with_settled_zone

_LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl"]  # Their words are tried without a locale.
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?", re.ASCII)
_MAIL = re.compile(
    r"(\w{3},? )?\d\d? [A-Za-z]{3} \d{4} \d\d?:\d\d(:\d\d)?( ([-+]\d{4}|GMT|UTC?|Z|[ECMP][SD]T))?"
)
# Unix's `date`, Java and Twitter put the year after the zone.
_YEAR_LAST = re.compile(
    r"(?:[A-Za-z]+,? )?(?P<month>[A-Za-z]{3,9}) (?P<day>\d\d?) "
    r"(?P<time>\d\d?:\d\d(?::\d\d)?(?: \S+){0,2}) (?P<year>\d{4})"
)
_NUMERIC = re.compile(
    r"(?<![\d:.])(\d{1,4})\s?([-/.年년])\s?(\d\d?)\s?(?:\2|[月월])\s?(\d{4}|\d\d?)(?![\d:])[日일.]?"
)
_TIME = re.compile(
    r"(\d\d?)(?:[:h](\d\d)(?::(\d\d)(?:\.\d+)?)?|(?=\s?[ap]\.?m\b)|\.(\d\d)(?=\s?(?:[ap]\.?m|uhr)\b))"
    r"(?:\s?([ap])\.?\s?m\b\.?)?\s?([-+]\d\d(?::?\d\d)?\b)?",
    re.I,
)
# In East Asia, these stand before the time.
_HALVES_OF_DAY = {
    "a": re.compile(r"午前|上午|凌晨|오전|\bAM\b"),
    "p": re.compile(r"午後|下午|晚上|오후|\bPM\b"),
}
_UNTIL = r"(?:-| ?[–—~] ?| - | (?:to|bis) )"
_HOURS = re.compile(
    rf"(?<![\d:T+-])(?P<start>\d\d?[:h]\d\d)(?P<half> ?(?i:[ap]\.?m\b\.?))?"
    rf"{_UNTIL}(?P<end>\d\d?[:h]\d\d)(?P<last_half> ?(?i:[ap]\.?m\b\.?))?"
)
_FIRST_DAY = re.compile(rf"(?<![\w:])\d\d?\.?(?:\d\d?\.)?{_UNTIL}$")
_DAYS = re.compile(rf"(?<![\w:.+/-])\d\d?(?:\.|st|nd|rd|th)?(?:{_UNTIL}|/| & | and )\d\d?(?![\d:h/-])")
_MOST_CHARACTERS = 200


def iso(moment: date) -> str:
    """Returns the ISO form. A time that names its zone is given in UTC."""
    if not isinstance(moment, datetime):
        return moment.isoformat()
    if moment.tzinfo is None:
        return moment.isoformat(timespec="seconds")
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def _from_iso(text: str) -> date:
    return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)


def add_days(text: str, days: float) -> str:
    return iso(_from_iso(read_date(text)) + timedelta(days=days))


@lru_cache(1000)
def read_date(written: str, how: str | None = None, now: float | None = None) -> str:
    """Returns a date in ISO form. `how` is a locale, or a format such as %d/%m/%Y. "Yesterday" counts from `now`."""
    text = " ".join(written[: _MOST_CHARACTERS + 1].split())
    if len(written.strip()) > _MOST_CHARACTERS:
        raise ValueError("it is too long for a date; pick the date with `regex` first")
    if how and "%" in how:
        moment = datetime.strptime(text, how)
        return iso(moment if re.search("%[HIMSXcT]", how) else moment.date())
    if re.fullmatch(r"\d{10}(\.\d+)?|\d{13}", text):  # These are seconds or milliseconds since 1970.
        return iso(datetime.fromtimestamp(int(text[:10]), UTC))
    if re.fullmatch(r"(19|20)\d{6}", text):
        return iso(date.fromisoformat(text))
    text, region = split_region(_without_end(text))
    read = _moment(text, how, now)
    return iso(read.replace(tzinfo=region) if isinstance(read, datetime) and not read.tzinfo else read)


def _without_end(text: str) -> str:
    """Keeps the start of hours such as 10:00-12:00, whose end would pass for an offset."""
    found = _HOURS.search(text)
    if not found or (_ISO.fullmatch(text) and found[0][-6] == "-" and found["end"] <= found["start"]):
        return text
    if found["last_half"] and not found["half"]:
        raise ValueError("it has two times; pick one with `regex` first")
    return text[: found.start()] + found["start"] + (found["half"] or "") + text[found.end() :]


def _moment(text: str, how: str | None, now: float | None) -> date:
    # In the form of mail and feeds, a standard says which zone an abbreviation means.
    is_standard = bool(_MAIL.fullmatch(text)) and text[0].isalpha()
    text = with_settled_zone(with_plain_offset(text), how, is_standard)
    if parts := _YEAR_LAST.fullmatch(text):
        text = parts.expand(r"\g<day> \g<month> \g<year> \g<time>")
    with contextlib.suppress(ValueError):
        if _ISO.fullmatch(text):
            return _from_iso(text)
        if _MAIL.fullmatch(text):
            from email.utils import parsedate_to_datetime  # It is slow to import.

            return parsedate_to_datetime(text.replace("-0000", "+0000"))
    found = list(_NUMERIC.finditer(text))
    is_range = _FIRST_DAY.search(text, 0, found[0].start()) if found else _DAYS.search(text)
    if len(found) > 1 or is_range:
        raise ValueError("it has several dates; pick one with `regex` first")
    if found:
        return _with_time(_day(found[0], how), text.replace(found[0][0], " "))
    return _in_words(text, how, now)


def _order(locale: str) -> str:
    pattern = locale_of(locale).date_formats["short"].pattern.upper()
    return "".join(sorted("DMY", key=pattern.index))


def _day(found: re.Match[str], locale: str | None) -> date:
    parts = (found[1], found[3], found[4])
    if len(parts[0]) == 4:
        orders = ["YMD"]
    elif locale:
        orders = [_order(locale)]
    elif found[2] == ".":  # No country writes the month first with points.
        orders = ["DMY"]
    else:
        orders = ["DMY", "MDY", "YMD"] if len(parts[2]) == 2 else ["DMY", "MDY"]
    days = set()
    for order in orders:
        year, month, day = (parts[order.index(letter)] for letter in "YMD")
        with contextlib.suppress(ValueError):
            days.add(
                datetime.strptime(f"{year} {month} {day}", f"%{'Y' if len(year) == 4 else 'y'} %m %d").date()
            )
    if len(days) > 1:
        raise ValueError(
            "its day and month may be either way round; name the locale, as in date('en_GB') or date('en_US')"
        )
    if not days:
        raise ValueError("there is no such day" + (f" in the order of the locale {locale}" if locale else ""))
    return days.pop()


def _with_time(day: date, rest: str) -> date:
    if not (time := _TIME.search(_DAYS.sub("", rest))):
        return day
    hour = int(time[1])
    before = time.string[: time.start()]
    half = time[5] or next((half for half, words in _HALVES_OF_DAY.items() if words.search(before)), None)
    if half:
        hour = hour % 12 + (12 if half.lower() == "p" else 0)
    written = f"{day}T{hour:02}:{time[2] or time[4] or '00'}:{time[3] or '00'}"
    if not time[6] and (zone := re.search(r"\b(?!AM|PM|UHR)[A-Z]{3,4}\b|(?<=\d)Z\b", rest)):
        return _in_words(f"{written} {zone[0]}", "en", None)
    return datetime.fromisoformat(written + (time[6] or ""))


def _in_words(text: str, locale: str | None, now: float | None) -> date:
    from dateparser.date import DateDataParser

    settings = {
        "STRICT_PARSING": True,
        "RETURN_TIME_AS_PERIOD": True,
        "TIMEZONE": "UTC",
        "PARSERS": ["absolute-time"],
    }
    if now is not None:
        base = datetime.fromtimestamp(now, UTC).replace(tzinfo=None)
        settings |= {"RELATIVE_BASE": base, "PARSERS": ["relative-time", "absolute-time"]}
    languages = [locale_of(locale).language] if locale else _LANGUAGES
    if not re.search(r"[^\W\d]", text):
        raise ValueError("it is not a whole date")
    for attempt in (
        text,
        re.sub(r"^\D{3,}?[:,]?\s(?=\d|\w+\.? \d)", "", text),
    ):  # The date may follow a label, such as "Published on".
        found = DateDataParser(languages=languages, settings=settings).get_date_data(attempt)
        moment: datetime | None = found.date_obj
        if moment is not None:
            has_time = found.period == "time" or (
                now is not None and 0 < abs(now - moment.replace(tzinfo=UTC).timestamp()) < 86400
            )
            return moment if has_time else moment.date()
    raise ValueError(
        "it is not a whole date" + ("" if locale else "; if it is in another language, name the locale")
    )
