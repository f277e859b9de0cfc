"""How to start the process that parses HTML, and how to speak to it.

Each message is a length and a marshalled value. A text is only parsed. A URL, headers and a body are read as a page.
"""

from __future__ import annotations

import marshal
import subprocess
import sys

from ..core.errors import Failure

LENGTH_BYTES = 4
PARSING_SECONDS = 3  # This is CPU time.


def command() -> list[str]:
    return [sys.executable, "-P", "-m", f"{__package__}.reader_process", str(PARSING_SECONDS)]


def framed(message: str | tuple[object, ...] | None) -> bytes:
    packed = marshal.dumps(message)  # type: ignore[arg-type]
    return len(packed).to_bytes(LENGTH_BYTES) + packed


def require_quick_parse(text: str) -> None:
    """Raises Failure if the process cannot parse the text within its limit."""
    # It has a group of its own, so that Ctrl-C does not pass for an overrun.
    ended = subprocess.run(command(), input=framed(text), capture_output=True, process_group=0)
    if ended.returncode < 0:
        raise Failure(f"the HTML is nested too deeply to be parsed within the limit of {PARSING_SECONDS} s")
