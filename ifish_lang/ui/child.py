"""The program that `children` starts: it serves a fish's page, or runs the fish."""

from __future__ import annotations

import json
import os
import signal
import socket
import sys
import threading

from ..core.errors import FishError
from ..display.progress import FailureLog, say
from ..fish import Fish


def _end_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _obey() -> None:
    orders = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    to_parent = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # a rule may print

    def report(complaint: str | None) -> None:
        if not to_parent.closed:
            with to_parent:
                print(json.dumps(complaint), file=to_parent)
        elif complaint:
            say(f"ifish: {complaint}")

    try:
        if orders["do"] == "serve":
            from .server import serve

            serve(orders["fish"], socket.socket(fileno=orders["socket"]), orders["token"], attached=True)
        else:
            with Fish(orders["fish"]) as fish:
                fish.on("notice", say)
                fish.on("failure", FailureLog().report)
                fish.on("progress", lambda _: report(None))
                fish.run(stay=True, **orders["options"])
    except FishError as error:
        report(str(error))


if __name__ == "__main__":
    _obey()
