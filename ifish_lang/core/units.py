"""Reads durations, rates and sizes as people write them. Each parser raises ValueError with the remedy."""

from __future__ import annotations

import math
import re
import time
from functools import lru_cache

_NUMBER = r"(\d{1,15}(?:\.\d{1,15})?)"
_SECONDS = {
    name: seconds
    for names, seconds in (
        ("ms", 0.001),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hour hours", 3600),
        ("d day days", 86400),
        ("w week weeks", 604800),
    )
    for name in names.split()
}
_BYTES = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30}


def duration(written: object) -> float:
    """Returns the seconds that `90`, `10m` or `1h30m` stands for."""
    text = str(written).strip().lower()
    if re.fullmatch(_NUMBER, text):
        return float(text)
    parts = re.findall(rf"{_NUMBER}\s*([a-z]+)\s*", text)
    if re.fullmatch(rf"(?:{_NUMBER}\s*[a-z]+\s*)+", text) and all(unit in _SECONDS for _, unit in parts):
        return sum(float(number) * _SECONDS[unit] for number, unit in parts)
    raise ValueError(f"'{written}' is not a duration; write 30s, 10m, 12h, 7d or 2w")


def interval(written: object) -> float:
    """Returns the seconds between requests that `5/s`, `1/3s`, `180/min`, `5` or `none` stands for."""
    text = str(written).strip().lower()
    if text == "none":
        return 0.0
    match = re.fullmatch(rf"{_NUMBER}(?:\s*/\s*{_NUMBER}?\s*([a-z]+))?", text)
    if match and float(match[1]) > 0 and (match[3] or "s") in _SECONDS:
        return float(match[2] or 1) * _SECONDS[match[3] or "s"] / float(match[1])
    raise ValueError(f"'{written}' is not a rate; write 5/s, 1/3s or 180/min")


def size(written: object) -> int:
    """Returns the bytes that `1000`, `64KB` or `32MB` stands for."""
    match = re.fullmatch(rf"{_NUMBER}\s*([kmg]?)i?b?", str(written).strip().lower())
    if match and float(match[1]) >= 1:
        return int(float(match[1]) * _BYTES[match[2]])
    raise ValueError(f"'{written}' is not a size; write 500KB or 32MB")


def timestamp(seconds: float) -> str:
    return _timestamp(math.floor(seconds))


@lru_cache(256)
def _timestamp(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def spell_duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"


def spell_size(count: float) -> str:
    for unit, length in (("GB", 2**30), ("MB", 2**20), ("KB", 2**10)):
        if count >= length:
            return f"{count / length:.1f} {unit}"
    return f"{count:.0f} bytes"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
