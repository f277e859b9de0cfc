"""Runs the page and the loop as separate processes, so that neither waits for the other. Each can start the other.

A child reads its orders from standard input, and ends when that closes, as it does however its parent dies.
"""

from __future__ import annotations

import contextlib
import json
import subprocess
import sys
from collections.abc import Sequence

from ..core.errors import FishError
from ..core.values import Json

_PARTING_SECONDS = 10


class Child:
    def __init__(self, orders: dict[str, Json], descriptors: Sequence[int] = ()) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            pass_fds=descriptors,
            start_new_session=True,  # Ctrl-C is for the parent
        )
        print(json.dumps(orders), file=self._process.stdin, flush=True)

    def report(self) -> Json:
        """Waits for the one thing that a child says. It is None if the child has ended without a word."""
        assert self._process.stdout
        with contextlib.suppress(ValueError):  # `end` may have closed the pipe.
            return json.loads(self._process.stdout.readline())
        return None

    def wait_until_ready(self) -> None:
        if complaint := (self.report() or {"error": "it ended at once"}).get("error"):
            self.end()
            raise FishError(complaint)

    def end(self) -> None:
        try:
            self._process.communicate(timeout=_PARTING_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        except ValueError:  # It has been ended before.
            return
