"""Reads limits, from a spec's `limits` or from the flags of the same names."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ...core import units
from ...core.errors import UsageError, did_you_mean
from ...core.limits import Limits
from ...core.plugins import missing, switched_off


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

FOR_ONE_RUN = ("max-requests", "for")  # A fish remembers the others.


def overridden(limits: Limits, given: Mapping[str, object]) -> Limits:
    changes: dict[str, Any] = {}
    for name, written in given.items():
        name = flag_name(name)
        if name not in READERS:
            hint = did_you_mean(name, READERS) or ", ".join(READERS)
            if switched_off():
                hint += f" ({missing(f'--{name}')})"
            raise UsageError(f"there is no limit '{name}'; {hint}")
        attribute, read = READERS[name]
        try:
            changes[attribute] = None if name == "for" and written is None else read(written)
        except ValueError as error:
            raise UsageError(f"--{name}: {error}") from None
    return with_changes(limits, changes)


def with_changes(limits: Limits, changes: Mapping[str, Any]) -> Limits:
    """Returns the limits with the changes. A budget of the user's own, even `none`, takes the place of the default."""
    limits = replace(limits, **changes)
    return replace(limits, crawl_budget=None) if "max_requests" in changes else limits


def flag_name(name: str) -> str:
    return "for" if name == "duration" else name.replace("_", "-")
