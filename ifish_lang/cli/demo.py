"""Implements `ifish demo`, which runs the phone book through the commands that a user would type."""

from __future__ import annotations

import contextlib
import os
import shlex
import tempfile
import threading
from argparse import Namespace

from ..display.progress import say
from . import execute
from .directories import serve_directories

_NEXT = """
John Doe has two sources, because both directories list him.

To try next, in an empty folder:
  ifish demo --serve &                          keep the directories up
  ifish run phonebook --seed number=555-0142    a fish of your own, in phonebook.fish
  ifish why "77 Placeholder Road"
  ifish list                                    the other bundled specs
The tutorial, docs/start/tutorial.md, goes on to describe a service of your own."""


def demo(arguments: Namespace) -> int:
    with serve_directories(arguments.port if arguments.serve else 0) as server:
        base = f"http://127.0.0.1:{server.server_port}"
        if arguments.serve:
            say(f"The directories are at {base}. Ctrl-C ends them.")
            server.serve_forever()
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        os.environ["no_proxy"] = "127.0.0.1"  # No proxy could reach them.
        print("Two made-up phone directories, one HTML and one JSON, are now served on this machine.")
        try:
            return _tour(base)
        finally:
            server.shutdown()


def _tour(base: str) -> int:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for words in (
            ["run", "phonebook", "--seed", "number=555-0100", "--var", f"directories={base}"],
            ["show", "name"],
            ["show", "address"],
            ["why", "12 Example Street"],
        ):
            print(f"\n$ ifish {shlex.join(words)}", flush=True)
            if status := execute(words):
                return status
    print(_NEXT)
    return 0
