"""Reads HTML in a second process, so that a long crawl parses on one core and records on another.

The process ends when its input does, so it cannot outlive its parent, however that dies. It also ends when a page
takes too long to parse, which cannot be interrupted in any other way.
"""

from __future__ import annotations

import marshal
import signal
import sys

from selectolax.lexbor import LexborHTMLParser

from .reader_protocol import LENGTH_BYTES, framed


def _read_page(url: str, headers: dict[str, str], content: bytes) -> tuple[object, ...] | None:
    # A process that only parses one text starts sooner without these.
    from ..core.errors import Failure
    from .html import read_html
    from .response import Response

    response = Response(url, 200, headers, content)
    try:
        response.html = LexborHTMLParser(response.text)  # The timer is running, so it needs no other check.
        page = read_html(response)
    except Failure:  # The asker will meet it too, and report it.
        return None
    return page.title, list(map(tuple, page.targets)), page.language, page.invalid_links, page.refresh


def serve(seconds: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    source = sys.stdin.buffer
    sink = sys.stdout.buffer
    while length := int.from_bytes(source.read(LENGTH_BYTES)):
        message = marshal.loads(source.read(length))
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
        answer = None
        if isinstance(message, str):
            LexborHTMLParser(message)
        else:
            answer = _read_page(*message)
        sink.write(framed(answer))
        sink.flush()


if __name__ == "__main__":
    serve(float(sys.argv[1]))
