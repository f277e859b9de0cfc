"""Runs a Hy spec in a fresh module, and collects the spec data that its forms make."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import linecache
import marshal
import sys
import traceback
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import hy
from hy.compiler import hy_compile
from hy.errors import HyLanguageError

from ...core.cache import cache_folder
from ...core.errors import FishError, did_you_mean
from ...core.files import write_file
from ...core.plugins import missing, switched_off
from ...version import VERSION
from ..spec.model import Code, Position, Source, Spec
from ..spec.staging import Stage, active_stage
from .imports import MissingImport, require_imports
from .outline import SPEC_FORMS, Outline, code_in, outline

_PRELUDE = "(import ifish-lang.lang.api.prelude *)"
_loads = itertools.count(1)


def read_hy(source: Source) -> Spec:
    spec = Spec(source)
    # A name of its own for each load, so that a traceback shows the text that ran, not a later edit.
    filename = f"{source.file}#{next(_loads)}"
    linecache.cache[filename] = (len(source.text), None, source.text.splitlines(keepends=True), filename)
    module = types.ModuleType(f"ifish_spec_{filename.rpartition('#')[2]}")
    sys.modules[module.__name__] = module  # Hy finds a module's macros by its name
    forms: list[Outline] = []
    entered: list[Outline] = []

    def enter(index: int) -> None:
        entered[:] = [forms[index]]
        stage.position = (forms[index].line, forms[index].column)

    def describe(function: Callable[..., Any]) -> Code:
        return code_in(entered[0], forms, function)

    stage = Stage(spec, describe)
    token = active_stage.set(stage)
    try:
        code = _compiled(source, filename, module, forms)
        vars(module)["_ifish_enter"] = enter
        exec(code, vars(module))
    except MissingImport as error:
        spec.problems.append(spec.problem_at(error.position, error.message, error.fix))
    except (Exception, SystemExit) as error:
        _report(spec, error, filename, stage.position, vars(module))
    finally:
        active_stage.reset(token)
        del sys.modules[module.__name__]
    return spec


def _compiled(
    source: Source, filename: str, module: types.ModuleType, forms: list[Outline]
) -> types.CodeType:
    cache = _cache_file(source)
    with contextlib.suppress(OSError, EOFError, ValueError, TypeError):
        code, outlines = marshal.loads(cache.read_bytes())
        forms.extend(Outline(*entry) for entry in outlines)
        return _renamed(code, filename)

    text = source.text

    def marked() -> Iterator[Any]:
        yield from hy.read_many(_PRELUDE)
        for index, form in enumerate(hy.read_many(text, filename=filename, skip_shebang=True)):
            if not source.comes_with_ifish:  # Its modules are imported only when a rule needs them.
                require_imports(form)
            forms.append(outline(form))
            call = [hy.models.Symbol("_ifish_enter"), hy.models.Integer(index)]
            yield hy.models.Expression(call).replace(form)
            yield form

    # Not as a form, which would compile the macros again each time that the cached code runs.
    hy.macros.require("ifish_lang.dsl", module, "EXPORTS")
    tree = hy_compile(hy.models.Lazy(marked()), module, filename=filename, source=text)
    compiled: types.CodeType = compile(tree, filename, "exec")
    if "(require" not in source.text:  # Other macros can change without our knowing.
        with contextlib.suppress(OSError):
            cache.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            write_file(cache, marshal.dumps((compiled, [tuple(form) for form in forms])))
    return compiled


def _cache_file(source: Source) -> Path:
    here = Path(__file__)
    makers = b"".join(
        path.read_bytes() for path in (*sorted(here.parent.glob("*.py")), here.parents[2] / "dsl.hy")
    )
    key = hashlib.sha256(
        f"{VERSION} {hy.__version__} {sys.version} {SPEC_FORMS} {source.text}".encode() + makers
    ).hexdigest()
    return cache_folder() / key[:32]


def _renamed(code: types.CodeType, filename: str) -> types.CodeType:
    constants = tuple(_renamed(c, filename) if isinstance(c, types.CodeType) else c for c in code.co_consts)
    return code.replace(co_filename=filename, co_consts=constants)


def _report(
    spec: Spec, error: BaseException, filename: str, position: Position, names: dict[str, Any]
) -> None:
    message = str(error) if isinstance(error, FishError) else f"{type(error).__name__}: {error}"
    fix = ""
    if isinstance(error, (HyLanguageError, SyntaxError)):
        position = (getattr(error, "lineno", None) or position[0], getattr(error, "offset", None) or 1)
        last_line = str(getattr(error, "msg", None) or error).strip().splitlines()[-1].strip()
        message, _, fix = last_line.removeprefix("ValueError: ").partition("; ")
        if "end of input" in message.lower():
            position = _unclosed(spec.source.text) or position
            fix = "close this form's brackets and quotes"
        fix = fix or "check the brackets and arguments of this form"
    else:
        for frame in traceback.extract_tb(error.__traceback__):
            if frame.filename == filename:
                position = (frame.lineno or 1, frame.colno or 1)
        if isinstance(error, NameError) and error.name:
            known = [*map(hy.unmangle, names), *SPEC_FORMS]
            fix = did_you_mean(hy.unmangle(error.name), known) or "define or import it first"
            if error.name.startswith("def") and switched_off():
                fix = missing(f"the form '{hy.unmangle(error.name)}'")
    spec.problems.append(spec.problem_at(position, message, fix))


def _unclosed(text: str) -> Position | None:
    """Returns the start of the form that the reader could not finish."""
    line = 0
    with contextlib.suppress(HyLanguageError):
        for form in hy.read_many(text, skip_shebang=True):
            line = form.end_line
    rest = enumerate(text.splitlines()[line:], line + 1)
    return next(
        ((number, text.index("(") + 1) for number, text in rest if text.lstrip().startswith("(")), None
    )
