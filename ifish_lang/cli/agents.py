"""Implements the command that serves a fish to agents."""

from __future__ import annotations

import asyncio
import contextlib
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from ..core.errors import UsageError
from ..store.db.places import Place, in_full, place_of
from .common import existing_fish, fish_for_specs, fish_to_load, variables


def mcp(arguments: Namespace) -> None:
    if not find_spec("mcp"):
        raise UsageError("`ifish mcp` needs the MCP SDK; run `pip install 'ifish-lang[mcp]'`")
    place = _fish_of(arguments)
    with _printing_to_stderr(), fish_for_specs(place) as fish:
        if arguments.specs or arguments.var or arguments.allow_host:
            fish.load(*arguments.specs, vars=variables(arguments), allow_hosts=arguments.allow_host)
    from ..mcp.server import serve

    # The SDK's read of standard input cannot be interrupted. The child ends cleanly once this process has.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(serve(in_full(place), arguments.author))


def _fish_of(arguments: Namespace) -> Place:
    """Returns the fish that is named, or the only one here, or else one named after the first spec."""
    if arguments.specs and (arguments.fish or len(list(Path().glob("*.fish"))) != 1):
        return fish_to_load(arguments)
    if arguments.author and arguments.fish:  # An author may begin with an empty fish.
        return place_of(arguments.fish)
    return existing_fish(arguments.fish)


@contextlib.contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """Keeps standard output for the protocol, since a spec in Hy may print as it loads."""
    protocol = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(protocol, 1)
        os.close(protocol)
