"""Is the program that `children` starts. It serves a fish's page, runs the fish, or answers one request."""

from __future__ import annotations

import json
import os
import signal
import socket
import sys
import threading

from ..core.errors import FishError
from ..core.values import Json, encode
from ..display.progress import FailureLog, say
from ..fish import Fish


def _end_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _reply_of_route(orders: Json) -> Json:
    from ..operations import registry
    from ..runtime.control import reply_of
    from . import routes
    from .page_fish import ChildRun, PageFish

    # An exception, unlike the signal itself, lets a trial remove its files and end its browser.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    operation = registry.routes()[orders["route"]]
    route = operation.route
    assert route
    with PageFish(ChildRun(orders["fish"])) as fish:
        return reply_of(lambda: routes.answer(operation, route, fish, orders["values"]))


def _obey() -> None:
    orders = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    to_parent = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # A rule may print.

    def report(reply: dict[str, Json]) -> None:
        if not to_parent.closed:
            with to_parent:
                print(encode(reply), file=to_parent)
        elif "error" in reply:
            say(f"ifish: {reply['error']}")

    try:
        if orders["do"] == "serve":
            from .server import serve

            serve(orders["fish"], socket.socket(fileno=orders["socket"]), orders["token"], attached=True)
        elif orders["do"] == "answer":
            report(_reply_of_route(orders))
        else:
            with Fish(orders["fish"]) as fish:
                fish.on("notice", say)
                fish.on("failure", FailureLog().report)
                fish.on("progress", lambda _: report({"result": None}))
                fish.run(stay=True, **orders["options"])
    except FishError as error:
        report({"error": str(error)})


if __name__ == "__main__":
    _obey()
