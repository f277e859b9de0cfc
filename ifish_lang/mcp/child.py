"""Is the process that has the fish. It answers each call on a thread of its own, as a line of JSON."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import threading
import traceback
from concurrent.futures import CancelledError, Future
from typing import TYPE_CHECKING, Any, TextIO

from ..core.errors import FishError
from ..core.values import Json
from ..display.progress import say
from ..fish import Fish, Given
from . import tools

if TYPE_CHECKING:
    from ..store.queries.answers import Answer

_LONGEST_ERROR = 8000
_LONGEST_WAIT = 50  # Many clients give a call up after a minute, and its work would then stop.
_STILL_WORKING = "a source is slow or has asked for a pause; the work goes on, so call again for the answer"


class CallFish(Fish):
    """Reads the fish for one call, through a connection of its own. The gets of all calls share one run."""

    def __init__(self, location: str, shared: Fish, cancelling: Future[None]) -> None:
        super().__init__(location)
        self._shared = shared
        self._cancelling = cancelling

    def ask(self, type: str, given: Given, **options: Any) -> Answer:
        answer = self._shared._future_answer(type, given, **options)
        self._cancelling.add_done_callback(lambda _: answer.cancel())
        try:
            return answer.result(_LONGEST_WAIT)
        except TimeoutError:
            raise FishError(_STILL_WORKING) from None


class Answerer:
    def __init__(self, location: str, has_authors: bool, replies: TextIO) -> None:
        self._location = location
        self._has_authors = has_authors
        self._replies = replies
        self._writing = threading.Lock()
        self._cancelling: dict[int, Future[None]] = {}  # Each is cancelled if the client gives its call up.
        self.shared = Fish(location)
        self.shared.on("notice", say)

    def take(self, message: Json) -> None:
        """Starts to answer a call, or cancels one."""
        if "cancel" not in message:
            self._cancelling[message["id"]] = Future()
            threading.Thread(target=self._answer, args=(message,), daemon=True).start()
        elif cancelling := self._cancelling.get(message["cancel"]):
            cancelling.cancel()

    def _answer(self, call: Json) -> None:
        line = json.dumps({"id": call["id"], **self._outcome(call)}, default=str)
        del self._cancelling[call["id"]]
        with self._writing, contextlib.suppress(BrokenPipeError):  # The server has gone.
            print(line, file=self._replies, flush=True)

    def _outcome(self, call: Json) -> dict[str, Json]:
        try:
            with CallFish(self._location, self.shared, self._cancelling[call["id"]]) as fish:
                return {"result": tools.answer(fish, call["tool"], call["arguments"], self._has_authors)}
        except CancelledError:
            return {"error": "the call was cancelled"}
        except FishError as error:
            return {"error": str(error)[:_LONGEST_ERROR]}
        except BaseException as error:  # Whatever a rule has raised, the caller must not wait for ever.
            traceback.print_exc()
            return {
                "error": f"ifish has failed with {type(error).__name__}; the server's log has the details"
            }


def _serve() -> None:
    calls = os.fdopen(os.dup(0))
    replies = os.fdopen(os.dup(1), "w")
    # A rule may print, or read its standard input.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    orders = json.loads(calls.readline())
    answerer = Answerer(orders["fish"], orders["has_authors"], replies)
    for line in calls:
        answerer.take(json.loads(line))
    answerer.shared.close()
    sys.stdout.flush()
    os._exit(0)  # Nobody waits for the calls that are still under way.


if __name__ == "__main__":
    _serve()
