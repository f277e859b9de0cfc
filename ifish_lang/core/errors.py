"""Defines every exception that ifish raises on purpose."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from .reasons import Reason


class FishError(Exception):
    """Reports something that a user can act on. The message says how."""


class UsageError(FishError):
    """A call, flag or input file is wrong."""


class StoreError(FishError):
    """The fish cannot be read or written. What was committed is intact."""


class PluginError(FishError):
    """A plug-in cannot be loaded, or clashes with another."""


@dataclass(frozen=True)
class Problem:
    """Describes one mistake in a spec."""

    file: str
    line: int
    column: int
    message: str
    fix: str = ""
    excerpt: str = ""

    def __str__(self) -> str:
        lines = [f"{self.file}:{self.line}:{self.column}: {self.message}"]
        if self.excerpt.strip():
            start = max(0, self.column - 80)
            shown = self.excerpt[start : start + 160].replace("\t", " ")
            lines += [f"    {shown}", "    " + " " * (self.column - 1 - start) + "^"]
        if self.fix:
            lines.append(f"    fix: {self.fix}")
        return "\n".join(lines)


class SpecError(UsageError):
    """A spec was refused. `problems` has all of its mistakes."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(set(problems), key=lambda p: (p.file, p.line, p.column, p.message))
        super().__init__("\n".join(map(str, self.problems)))


class Failure(FishError):
    """Fails the running application with this message."""


class Overrun(Failure):
    """An application took longer than its rule allows."""


class Suspect(Failure):
    """A reply that would retire findings looks like a broken source, and not like an empty one."""

    def __init__(self, cause: str, reason: Reason = Reason.BROKEN) -> None:
        super().__init__(cause)
        self.reason = reason


class Retry(Failure):
    """Runs the application again later, and fails it after `attempts` in all."""

    def __init__(self, message: str = "asked to retry", after: float | None = None, attempts: int = 5):
        super().__init__(message)
        self.after = after
        self.attempts = attempts


class Skip(FishError):
    """Completes the running application with nothing more found."""

    status: int | None = None  # This is the status of the reply that was skipped.

    @property
    def cause(self) -> str | None:
        return str(self).removeprefix("skipped: ") or None


class InvalidValue(Failure):
    """A value is not JSON, or does not fit its type."""


class Postponed(BaseException):
    """Makes the application wait for `host`. It is no Exception, so that a rule cannot swallow it."""

    def __init__(self, host: str | None) -> None:
        self.host = host  # None makes it wait for a later run.


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Returns a hint that names the choice most like the word, or nothing if none is close."""
    import difflib  # It is slow to import, and `ifish --help` loads this module.

    choices = sorted(choices)
    close = difflib.get_close_matches(word.lower().replace("_", "-"), choices, n=1, cutoff=0.65)
    return f"did you mean '{close[0]}'?" if close else ""


def suspect_advice(cause: str, reason: Reason) -> str:
    """Returns what is wrong with a suspect reply, with what the user can do about it."""
    if reason == Reason.SHRUNK:
        remedy = "It is accepted if the next refresh finds the same, or at once with `ifish run --accept`"
    else:
        remedy = "After a redesign, try `ifish repair`; if the reply is right, run with --accept"
    return f"{cause}. Nothing was retired. {remedy}"


def unknown_type(name: str, known: Iterable[str]) -> str:
    hint = did_you_mean(name, known) or f"it has: {', '.join(sorted(known)) or 'none yet'}"
    return f"this fish has no type '{name}'; {hint}"


def describe(error: BaseException, where: str) -> str:
    """Returns the error as one line, with its innermost place in the file that `where` (file:line) names."""
    import traceback  # It is slow to import, and `ifish --help` loads this module.

    text = str(error) if isinstance(error, FishError) else f"{type(error).__name__}: {error}"
    if isinstance(error, Suspect):
        return text
    own_file = where.rpartition(":")[0]
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename.rsplit("#", 1)[0] == own_file]
    return f"{own_file}:{lines[-1]}: {text}" if lines else text
