"""Finds out whether code refers to a function, by itself or through its helpers."""

from __future__ import annotations

import dis
import functools
import inspect
import sys
import types
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

_PACKAGE = __name__.partition(".")[0]
_LOOKED_INTO = 1000  # So many items of a list or table of functions are looked into.


def refers_to(function: Callable[..., Any], targets: Sequence[Callable[..., Any]]) -> bool:
    """Tells whether a function may use a target. It follows the user's own modules, and libraries that import one."""
    home = getattr(function, "__globals__", {}).get("__name__")
    wanted = set(map(id, targets))

    @functools.cache
    def is_followed(module: str | None) -> bool:
        names = dict(getattr(sys.modules.get(module or ""), "__dict__", {}))
        is_own = not str(names.get("__file__") or sys.prefix).startswith((sys.prefix, sys.base_prefix))
        imports_it = any(id(value) in wanted or value is sys.modules[_PACKAGE] for value in names.values())
        return module == home or ((is_own or imports_it) and not str(module).startswith(_PACKAGE))

    waiting: list[Any] = [function]
    seen: dict[int, Any] = {}
    while waiting:
        if id(value := waiting.pop()) in wanted:
            return True
        if id(value) not in seen:
            seen[id(value)] = value
            if isinstance(value, types.FunctionType) and is_followed(value.__globals__.get("__name__")):
                waiting += _used_by(value, targets)
            waiting += _held_by(value, is_followed)
    return False


def _held_by(value: Any, is_followed: Callable[[str], bool]) -> list[Any]:
    if isinstance(value, (dict, list, tuple)):
        return list(islice(value.values() if isinstance(value, dict) else value, _LOOKED_INTO))
    if isinstance(value, (functools.partial, types.MethodType, classmethod, staticmethod)):
        return [getattr(value, name, None) for name in ("func", "args", "keywords", "__func__", "__self__")]
    if isinstance(value, type):
        return [*vars(value).values(), *value.__bases__] if is_followed(value.__module__) else []
    if is_followed(type(value).__module__):
        return [type(value), getattr(value, "__dict__", None)]
    return [inspect.getattr_static(value, "__wrapped__", None)]


def _used_by(function: types.FunctionType, targets: Sequence[Callable[..., Any]]) -> Iterator[Any]:
    """Yields the values of the names that it loads, and of the attributes that it takes from modules."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    closure = {name: cell.cell_contents for name, cell in cells if cell != types.CellType()}
    yield from (*closure.values(), function.__defaults__, function.__kwdefaults__)
    by_name = {target.__name__: target for target in targets}
    codes = [function.__code__]
    for code in codes:
        codes += filter(inspect.iscode, code.co_consts)
        steps = list(dis.get_instructions(code))
        value = None
        # What it imports only when it runs, also through Hy's `hy.I.`, can be known by its name alone.
        imports = any(step.opname == "IMPORT_NAME" for step in steps) or {"hy", "I"} <= {*code.co_names}
        for step in steps:
            is_part = step.opname in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF"):
                value = (closure if step.opname == "LOAD_DEREF" else function.__globals__).get(step.argval)
            elif is_part and imports and step.argval in by_name:
                value = by_name[step.argval]
            else:
                value = getattr(value, step.argval, None) if is_part and inspect.ismodule(value) else None
            yield value
