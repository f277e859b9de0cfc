"""Makes a failing history short, by replaying it with one thing left out at a time."""

from dataclasses import MISSING, fields, is_dataclass, replace

from .history import replay
from .oracle import Violation


def claim_of(error):
    """What the failures of one sort have in common."""
    return error.claim if isinstance(error, Violation) else f"{type(error).__name__} was raised"


def error_of(server, steps, trace=None):
    try:
        replay(server, steps, trace)
    except Exception as error:
        return error
    return None


def shrunk(server, steps, error):
    """The simplest steps found that fail in the same way, and their error."""
    tried = set()
    while True:
        for candidate in _simpler_histories(steps):
            if tuple(candidate) in tried:
                continue
            tried.add(tuple(candidate))
            outcome = error_of(server, candidate)
            if outcome and claim_of(outcome) == claim_of(error):
                steps, error = candidate, outcome
                break
        else:
            return steps, error


def _simpler_histories(steps):
    for place in reversed(range(2, len(steps))):
        yield steps[:place] + steps[place + 1 :]
    for place, step in enumerate(steps):
        for simpler in _simpler(step):
            yield [*steps[:place], simpler, *steps[place + 1 :]]


def _simpler(value):
    if isinstance(value, tuple) and all(map(is_dataclass, value)):
        for place, item in enumerate(value):
            yield value[:place] + value[place + 1 :]
            for simpler in _simpler(item):
                yield (*value[:place], simpler, *value[place + 1 :])
    elif is_dataclass(value):
        for each in fields(value):
            part = getattr(value, each.name)
            if each.default is not MISSING and part != each.default:
                yield replace(value, **{each.name: each.default})
            for simpler in _simpler(part):
                yield replace(value, **{each.name: simpler})
