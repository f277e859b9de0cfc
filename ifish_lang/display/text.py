"""Values as text for a terminal."""

from __future__ import annotations

import json

from ..core.escaping import as_json, harmless
from ..core.values import Json

__all__ = ["as_json", "harmless", "one_line"]


def one_line(value: Json, width: int = 200) -> str:
    if isinstance(value, list) and not any(isinstance(item, (list, dict)) for item in value):
        value = ", ".join(one_line(item, width) for item in value[:width])
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    text = harmless(" ".join(text[: 4 * width].split()))
    return text if len(text) <= width else text[: width - 1] + "…"
