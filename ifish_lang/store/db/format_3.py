"""Converts what a fish of format 2 has, where SQL alone cannot."""

from __future__ import annotations

from typing import Any


def to_format_3(db: Any) -> None:
    db.write("UPDATE rule SET revision = NULL")
