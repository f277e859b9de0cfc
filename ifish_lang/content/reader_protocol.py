"""Says how to start the process that parses HTML, and how to speak to it.

Each message is a length and a marshalled value. A text is only parsed. A URL, headers and a body are read as a page.
"""

from __future__ import annotations

import marshal
import sys

LENGTH_BYTES = 4
PARSING_SECONDS = 3  # This is CPU time.


def command() -> list[str]:
    return [sys.executable, "-P", "-m", f"{__package__}.reader_process", str(PARSING_SECONDS)]


def framed(message: str | tuple[object, ...] | None) -> bytes:
    packed = marshal.dumps(message)  # type: ignore[arg-type]
    return len(packed).to_bytes(LENGTH_BYTES) + packed
