"""Reads HTML in a second process, so that a long crawl parses on one core and keeps its books on another.

Each message is a length and a marshalled tuple. The process ends when its input does, so it cannot
outlive its parent, however that dies. It also ends when a page takes too long to parse.
"""

from __future__ import annotations

import marshal
import signal
import sys
from typing import Any

from ..core.errors import Failure
from . import markup
from .html import read_html
from .response import Response

LENGTH_BYTES = 4


def framed(message: tuple[Any, ...] | None) -> bytes:
    packed = marshal.dumps(message)
    return len(packed).to_bytes(LENGTH_BYTES) + packed


def serve(seconds: float) -> None:
    markup.rehearses = False
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    source, sink = sys.stdin.buffer, sys.stdout.buffer
    while length := int.from_bytes(source.read(LENGTH_BYTES)):
        url, headers, content = marshal.loads(source.read(length))
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
            page = read_html(Response(url, 200, headers, content))
        except Failure:  # the asker will meet it too, and report it
            sink.write(framed(None))
        else:
            links = list(map(tuple, page.targets))
            sink.write(framed((page.title, links, page.language, page.invalid_links, page.refresh)))
        sink.flush()


if __name__ == "__main__":
    serve(float(sys.argv[1]))
