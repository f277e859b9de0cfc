"""Works out the value that a browser keeps of an input's `value` attribute, by the input's type."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from datetime import date
from decimal import ROUND_HALF_UP, Decimal

SPACE = " \t\n\f\r"
_NUMBER = re.compile(r"-?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,4})?", re.A)
_TIME = re.compile(r"((?:[01]\d|2[0-3]):[0-5]\d)(?::([0-5]\d)(?:\.(\d{1,3}))?)?", re.A)
_DAY = re.compile(r"(\d{4,6})-(\d\d)-(\d\d)", re.A)
_WEEK = re.compile(r"(\d{4,6})-W(\d\d)", re.A)


def _one_line(value: str) -> str:
    return value.replace("\r", "").replace("\n", "")


def _trimmed(value: str) -> str:
    return _one_line(value).strip(SPACE)


def _number(value: str) -> str:
    return value if _NUMBER.fullmatch(value) and math.isfinite(float(value)) else ""


def _exists(match: re.Match[str] | None, make: Callable[..., date]) -> bool:
    if not match:
        return False
    year, *rest = map(int, match.groups())
    try:
        make(2000 + year % 400, *rest)  # The calendar repeats, and Python's ends in 9999.
    except ValueError:
        return False
    return year > 0


def _day(value: str) -> str:
    return value if _exists(_DAY.fullmatch(value), date) else ""


def _month(value: str) -> str:
    return value if _day(f"{value}-01") else ""


def _week(value: str) -> str:
    exists = _exists(_WEEK.fullmatch(value), lambda year, week: date.fromisocalendar(year, week, 1))
    return value if exists else ""


def _time(value: str) -> str:
    return value if _TIME.fullmatch(value) else ""


def _day_and_time(value: str) -> str:
    day, _, clock = value.replace(" ", "T").partition("T")
    match = _TIME.fullmatch(clock)
    if not (match and _day(day)):
        return ""
    seconds = f":{match[2] or '00'}.{match[3] or ''}".rstrip("0").removesuffix(".")
    return f"{day}T{match[1]}{'' if seconds == ':00' else seconds}"


def _colour(value: str) -> str:
    digits = value.strip(SPACE).lower()
    if re.fullmatch("#[0-9a-f]{3,4}", digits):
        digits = "#" + "".join(digit * 2 for digit in digits[1:])
    return digits[:7] if re.fullmatch("#[0-9a-f]{6}([0-9a-f]{2})?", digits) else "#000000"


def _in_range(attributes: Mapping[str, str]) -> str:
    def number(name: str, default: Decimal | int) -> Decimal:
        return Decimal(_number(attributes.get(name, "")) or default)

    least = number("min", 0)
    most = max(least, number("max", 100))
    value = min(max(number("value", (least + most) / 2), least), most)
    if attributes.get("step", "").lower() != "any":
        step = number("step", 1) if number("step", 1) > 0 else Decimal(1)
        start = number("min", number("value", 0))
        stepped = start + ((value - start) / step).to_integral_value(ROUND_HALF_UP) * step
        if stepped > most:
            stepped -= step
        elif stepped < least:
            stepped += step
        if least <= stepped <= most:
            value = stepped
    written = number("value", 0)
    if value == written and "E+" in str(written) and not _number(attributes.get("min", "")):
        return f"{written:e}"  # Chromium keeps the exponent of a value that it need not step
    return f"{value.normalize():f}"


_BY_TYPE: dict[str, Callable[[str], str]] = {
    "text": _one_line,
    "search": _one_line,
    "tel": _one_line,
    "password": _one_line,
    "url": _trimmed,
    "email": _trimmed,
    "number": _number,
    "date": _day,
    "month": _month,
    "week": _week,
    "time": _time,
    "datetime-local": _day_and_time,
    "color": _colour,
}
TYPES = frozenset([*_BY_TYPE, "range"])


def sanitised(kind: str, attributes: Mapping[str, str]) -> str:
    value = attributes.get("value", "")
    if kind == "range":
        return _in_range(attributes)
    if kind == "email" and "multiple" in attributes:
        return ",".join(map(_trimmed, value.split(",")))
    return _BY_TYPE.get(kind, str)(value)
