"""Tells the author of a Python rule that what it returns or yields goes nowhere."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from ...core.context import current
from ...core.infochunk import Infochunk
from ..api.rules import environment


def _mind(result: object) -> None:
    context = current()
    if (
        result is not None
        and result is not False
        and not context.result.emissions
        and not context.result.effects
    ):
        verb = "yields" if inspect.isgenerator(result) or inspect.isasyncgen(result) else "returns"
        environment().notice(
            f"{context.rule.name} {verb} values, which are not kept; write `emit(TYPE, value)` for each finding"
        )


def minding_results(function: Callable[[Infochunk], Any]) -> Callable[[Infochunk], Any]:
    @wraps(function)
    def transducer(chunk: Infochunk) -> None:
        _mind(function(chunk))

    @wraps(function)
    async def asynchronous(chunk: Infochunk) -> None:
        _mind(await function(chunk))

    return asynchronous if inspect.iscoroutinefunction(function) else transducer
