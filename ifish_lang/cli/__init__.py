"""Runs the `ifish` command."""

from __future__ import annotations

import gc
import io
import os
import sys

from ..core.errors import FishError, SpecError, UsageError
from ..store.db.urls import without_passwords
from .arguments import parse_arguments


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    gc.set_threshold(100_000, 10, 100)  # A run makes many short-lived objects, and few cycles.
    status = execute(sys.argv[1:])
    gc.freeze()  # Then the exit does not go through everything once more.
    sys.exit(status)


def _perform(words: list[str]) -> int | None:
    operation, arguments = parse_arguments(words)
    assert operation.command
    if operation.command.handler:
        status: int | None = operation.load(operation.command.handler)(arguments)
        return status
    from .plain import run_plain

    return run_plain(operation, operation.command, arguments)


def execute(words: list[str]) -> int:
    """Runs a command line, and returns its exit status."""
    try:
        status = _perform(words)
        sys.stdout.flush()
    except FishError as error:
        from ..display.progress import say

        say(without_passwords(str(error) if isinstance(error, SpecError) else f"ifish: {error}", words))
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # Otherwise the exit would flush the output and fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # The reader has gone, as in `ifish show | head`.
            return 0
        print(without_passwords(f"ifish: {error}", words), file=sys.stderr)
        return 1
    return status or 0
