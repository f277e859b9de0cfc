"""Reads limits, from a spec's `limits` or from the flags of the same names."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ...core import units
from ...core.errors import UsageError, did_you_mean
from ...core.limits import Limits


def count(written: object) -> int | None:
    text = str(written).strip().lower().replace("_", "")
    if text == "none":
        return None
    if not (text.isascii() and text.isdigit() and len(text) < 16):
        raise ValueError(f"'{written}' is not a count; write a whole number such as 100, or none")
    return int(text)


def _positive(written: object) -> int:
    if not (str(written).isascii() and str(written).isdigit() and 0 < int(str(written)[:9]) <= 10_000):
        raise ValueError(f"'{written}' will not do; write a whole number from 1 to 10000")
    return int(str(written))


READERS: dict[str, tuple[str, Callable[[object], Any]]] = {
    "max-requests": ("max_requests", count),
    "max-depth": ("max_depth", count),
    "max-steps": ("max_steps", count),
    "for": ("duration", units.duration),
    "concurrency": ("concurrency", _positive),
    "per-host": ("per_host", _positive),
    "rate": ("interval", units.interval),
    "timeout": ("timeout", units.duration),
    "max-size": ("max_size", units.size),
}


def overridden(limits: Limits, given: Mapping[str, object]) -> Limits:
    changes: dict[str, Any] = {}
    for name, written in given.items():
        name = "for" if name == "duration" else name.replace("_", "-")
        if name not in READERS:
            raise UsageError(
                f"there is no limit '{name}'; {did_you_mean(name, READERS) or ', '.join(READERS)}"
            )
        attribute, read = READERS[name]
        try:
            changes[attribute] = None if name == "for" and written is None else read(written)
        except ValueError as error:
            raise UsageError(f"--{name}: {error}") from None
    return replace(limits, **changes)
