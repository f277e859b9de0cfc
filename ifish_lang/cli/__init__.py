"""The `ifish` command."""

from __future__ import annotations

import gc
import io
import os
import sys
from importlib import import_module

from ..core.errors import FishError, SpecError, UsageError
from ..store.db.urls import without_passwords
from .arguments import parse_arguments


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    gc.set_threshold(50_000, 10, 100)  # a run makes many short-lived objects, and few cycles
    status = execute(sys.argv[1:])
    gc.freeze()  # so that the exit does not go through everything once more
    sys.exit(status)


def execute(words: list[str]) -> int:
    try:
        arguments = parse_arguments(words)  # It asks the plug-ins, one of which may be broken.
        module, function = arguments.handler.split(".")
        status: int | None = getattr(import_module(f"{__name__}.{module}"), function)(arguments)
        sys.stdout.flush()
    except FishError as error:
        from ..display.progress import say

        say(without_passwords(str(error) if isinstance(error, SpecError) else f"ifish: {error}", words))
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        os.dup2(
            os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno()
        )  # or the exit would flush and fail again
        if isinstance(error, BrokenPipeError):  # as in `ifish show | head`
            return 0
        print(without_passwords(f"ifish: {error}", words), file=sys.stderr)
        return 1
    return status or 0
