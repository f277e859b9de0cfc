"""Prints what a run says while it works, and when it ends. All of it goes to standard error."""

from __future__ import annotations

import shutil
import sys
from collections import Counter
from typing import TYPE_CHECKING

from ..core.completeness import Completeness
from ..core.units import counted, spell_duration
from .text import harmless, one_line

if TYPE_CHECKING:
    from ..engine.record.events import Failed
    from ..runtime.progress import Summary

_FAILURES_SHOWN = 3  # So many are shown for each rule.
_PLAIN_EVERY = 5.0
_ERASE_LINE = "\r\x1b[K"
_AT_REST = {"idle": "Idle, and watching for changes", "paused": "Paused"}
_ENDINGS = {
    "done": "Done",
    "max-requests": "Budget spent (--max-requests)",
    "time": "Time is up (--for)",
    "offline": "Done with what is stored (--offline)",
    "waiting": "Done for now",
    "interrupted": "Interrupted",
    "stopped": "Stopped",
}


def say(text: str) -> None:
    print((_ERASE_LINE if sys.stderr.isatty() else "") + harmless(text), file=sys.stderr, flush=True)


def erase_ticker() -> None:
    if sys.stderr.isatty():
        _rewrite_line("")


def say_if_incomplete(state: Completeness) -> None:
    if not state.complete:
        say(state.sentence())


def no_failures(state: Completeness) -> str:
    return "Nothing has failed." if state.complete else "There is no failure, but the fish is incomplete."


def _rewrite_line(line: str) -> None:
    print(_ERASE_LINE + line[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)


class FailureLog:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def report(self, failed: Failed) -> None:
        self._counts[failed.rule] += 1
        subject = f" on {failed.chunk.type} {one_line(failed.chunk.data, 60)}" if failed.chunk.type else ""
        if self._counts[failed.rule] <= _FAILURES_SHOWN:
            say(f"{failed.rule} failed{subject}: {one_line(failed.error, 400)}")
        elif self._counts[failed.rule] == _FAILURES_SHOWN + 1:
            say(f"{failed.rule} has more failures; `ifish failures` lists them")


class Ticker:
    """Shows progress in one changing line on a terminal, and elsewhere in a plain line now and then."""

    def __init__(self) -> None:
        self._last_time = 0.0
        self._last_figures = ""
        self._ticks = 0
        self._idle_line = ""

    def report(self, summary: Summary) -> None:
        figures = f"{_figures(summary)}, {summary.waiting:,} waiting"
        left = f", about {_roughly(summary.seconds_left)} left" if summary.seconds_left else ""
        if summary.reason in _AT_REST:
            line = f"{_AT_REST[summary.reason]}: {figures}"
            if sys.stderr.isatty() or line != self._idle_line:
                (_rewrite_line if sys.stderr.isatty() else say)(line)
            self._idle_line = line
        elif sys.stderr.isatty():
            self._ticks += 1
            mark = "⠋⠙⠸⠴⠦⠇"[self._ticks % 6]
            _rewrite_line(
                f"{mark} {spell_duration(summary.seconds)}: {figures}, {summary.in_flight} running{left}"
            )
        elif summary.seconds - self._last_time >= _PLAIN_EVERY and figures != self._last_figures:
            self._last_time = summary.seconds
            self._last_figures = figures
            say(f"{spell_duration(summary.seconds)}: {figures}{left}")


def _roughly(seconds: float) -> str:
    """Returns an estimate with two digits at most."""
    return spell_duration(max(1.0, round(float(f"{seconds:.2g}"))))


def _figures(summary: Summary) -> str:
    parts = [counted(summary.requests, "request"), counted(summary.new_facts, "new fact")]
    parts += [f"{summary.retired_facts:,} retired"] if summary.retired_facts else []
    return ", ".join([*parts, counted(summary.failures, "failure")])


def closing_lines(summary: Summary, state: Completeness | None = None) -> str:
    lines = [f"{_ENDINGS[summary.reason]} after {spell_duration(summary.seconds)}: {_figures(summary)}."]
    to_finish = " With --max-requests none it runs to the end." if summary.reason == "max-requests" else ""
    for count, noun, rest in (
        (summary.waiting, "task", f"still waiting; run again to go on.{to_finish}"),
        (summary.beyond_depth, "task", "waiting beyond --max-depth."),
        (summary.beyond_steps, "task", "waiting beyond --max-steps: a local rule may be feeding itself."),
        (summary.dropped, "task", "dropped from a full frontier."),
        (summary.earlier_failures, "failure", "left from an earlier run."),
        (summary.invalid_values, "invalid value", "left out; `ifish failures` has examples."),
    ):
        if count:
            lines.append(f"{counted(count, noun)} {rest}")
    if summary.failures or summary.earlier_failures:
        opening = "Every request failed. " if summary.all_failed else ""
        lines.append(f"{opening}`ifish failures` says why, and `ifish retry` tries again.")
    if state is not None and not state.complete:
        told = {
            "waiting": summary.waiting,
            "failed": summary.failures or summary.earlier_failures,
        }
        lines.append(state.sentence([reason for reason in state.reasons if not told.get(reason.kind)]))
    return "\n".join(lines)
