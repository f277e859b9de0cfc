"""Shows values as text for a terminal."""

from __future__ import annotations

from ..core.escaping import as_json, harmless
from ..core.values import Json

__all__ = ["as_json", "harmless", "one_line"]


def one_line(value: Json, width: int = 200) -> str:
    if type(value) is str and len(value) <= width and value.isprintable() and "  " not in value:
        return value.strip()
    if isinstance(value, list) and not any(isinstance(item, (list, dict)) for item in value):
        value = ", ".join(one_line(item, width) for item in value[:width])
    if value is None:
        return ""
    text = value if isinstance(value, str) else as_json(value)
    text = harmless(" ".join(text[: 4 * width].split()))
    return text if len(text) <= width else text[: width - 1] + "…"
