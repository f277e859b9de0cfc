"""Hashes of definitions, blind to comments and layout."""

from __future__ import annotations

import ast
import hashlib
import inspect
import json
import textwrap
import types
from collections.abc import Callable
from typing import Any

from .model import Code


def fingerprint(data: Any) -> str:
    text = json.dumps(data, sort_keys=True, default=lambda code: code.digest)
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def python_code(function: Callable[..., Any]) -> Code:
    """Covers the function, and the functions and constants of its own module that it uses."""
    parts: list[str] = []
    words: set[str] = set()
    seen: set[int] = set()
    module = getattr(function, "__module__", None)

    def visit(value: Any) -> None:
        if id(value) in seen:
            return
        seen.add(id(value))
        if isinstance(value, (str, int, float, bool)):
            parts.append(repr(value))
            words.add(str(value))
        elif isinstance(value, tuple):
            for item in value:
                visit(item)
        elif isinstance(value, types.FunctionType) and value.__module__ == module:
            parts.append(_structure(value))
            names = _mentions(value.__code__, words)
            cells = [cell.cell_contents for cell in value.__closure__ or () if cell != types.CellType()]
            for used in (
                *cells,
                value.__defaults__,
                *(value.__globals__.get(name) for name in sorted(names)),
            ):
                visit(used)

    visit(getattr(function, "__func__", function))
    return Code(function, fingerprint(parts), frozenset(words))


def _structure(function: types.FunctionType) -> str:
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    except (OSError, SyntaxError, IndexError):
        tree = None
    if isinstance(tree, (ast.FunctionDef, ast.AsyncFunctionDef)) and function.__name__ != "<lambda>":
        tree.decorator_list = []
        return ast.dump(tree)
    return _bytecode(function.__code__)


def _bytecode(code: types.CodeType) -> str:
    constants = [
        _bytecode(c)
        if isinstance(c, types.CodeType)
        else repr(sorted(map(repr, c)) if isinstance(c, frozenset) else c)
        for c in code.co_consts
    ]
    return repr((code.co_code, code.co_names, constants))


def _mentions(code: types.CodeType, words: set[str]) -> set[str]:
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            names |= _mentions(constant, words)
        elif isinstance(constant, str):
            words.add(constant)
    words |= names
    return names
