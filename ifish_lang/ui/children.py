"""The page and the loop are separate processes, so that neither waits for the other. Each can start the other.

A child reads its orders from standard input, and ends when that closes, as it does however its parent dies.
"""

from __future__ import annotations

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

    def wait_until_ready(self) -> None:
        assert self._process.stdout
        if complaint := json.loads(self._process.stdout.readline() or '"it ended at once"'):
            self.end()
            raise FishError(complaint)

    def end(self) -> None:
        try:
            self._process.communicate(timeout=_PARTING_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        except ValueError:  # it has been ended before
            return
