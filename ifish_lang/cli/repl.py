"""Implements `ifish repl`, which is Hy with the prelude, and the fish running in the background."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import hy
from hy.repl import REPL

from .. import session
from ..core.errors import FishError
from ..display.progress import say
from ..lang.hy.outline import form_text
from ..lang.spec.model import HY
from .common import existing_fish, fish_to_load, variables

_BANNER = """{fish} runs while you type. Ctrl-D ends.
  (defrule shout [who name] (emit loud (.upper who)))   (seed name "Ann")   (show)   (show 'loud)
  (chunks 'loud)   (why "ANN")   (stats)   (pause)   (step)   (resume)   (wait)"""


class Prompt(REPL):  # type: ignore[misc]
    _showing = ""  # It is the prompt, while it waits for a line.

    def raw_input(self, prompt: str = "") -> str:
        self._showing = prompt
        try:
            return str(super().raw_input(prompt))
        finally:
            self._showing = ""

    def redraw(self, _: object) -> None:
        """What the fish says takes the place of the line that is being typed."""
        if self._showing and sys.stderr.isatty():
            typed = sys.modules["readline"].get_line_buffer() if "readline" in sys.modules else ""
            line = self._showing + ("" if typed.endswith("\n") else typed)
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)

    def banner(self) -> str:
        return _BANNER.format(fish=session.current_fish().path)

    def runcode(self, code: Any) -> None:
        super().runcode(code)
        try:
            session.redefine_changed()
        except FishError as error:
            say(str(error))

    def showtraceback(self) -> None:
        error = sys.exception()
        if isinstance(error, (FishError, KeyboardInterrupt)):
            self.print_last_value = False
            say(str(error) or "Interrupted. The fish keeps running.")
        else:
            super().showtraceback()


def repl(arguments: Namespace) -> None:
    if arguments.fish or arguments.specs:
        path = fish_to_load(arguments)
    else:
        path = existing_fish(None) if any(Path().glob("*.fish")) else Path(session.DEFAULT_FISH)
    fish = session.open_fish(path)
    if fish.running:
        say(f"Attached to the run of {fish.path}, which goes on when you leave.")
        fish.load(*arguments.specs, vars=variables(arguments))
    else:
        fish.start(*arguments.specs, vars=variables(arguments))
    prompt = Prompt(locals={"__name__": "ifish_repl"})
    fish.on("notice", prompt.redraw)
    fish.on("failure", prompt.redraw)
    prompt.runsource("(require ifish-lang.dsl *) (import ifish-lang *)")
    for spec in fish.specs():
        if spec["name"].startswith("repl:") and spec["language"] == HY:
            # Typed again, they bring back the functions and values that they use. Their versions stay.
            source = spec["source"]
            for form in hy.read_many(source):
                prompt.runsource(form_text(source, form))
    try:
        prompt.run()
    finally:
        session.close_fish()
