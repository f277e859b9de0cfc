"""Turns the text of a spec, in any language, into its data."""

from __future__ import annotations

import contextlib
import json
import marshal
import sys
from pathlib import Path

from ...core.cache import read_cached, write_cached
from ..spec import model
from ..spec.model import DATA, HY, LIVE, YAML, Source, Spec
from ..spec.schema import full_schema


def parse(source: Source) -> Spec:
    """Reads and validates. For Hy, that runs it."""
    if source.language == YAML:
        spec = _read_bundled_yaml(source) if source.comes_with_ifish else _read_yaml(source)
    elif source.language == HY:
        from ..hy.reader import read_hy

        spec = read_hy(source)
    else:
        assert source.language in (DATA, LIVE)
        spec = Spec(source, json.loads(source.text) if source.language == DATA else {})
    if not source.comes_with_ifish:  # The tests validate those, which spares each start an import.
        _validate(spec)
    return spec


def _read_yaml(source: Source) -> Spec:
    from ..spec.yaml_reader import read_yaml

    return read_yaml(source)


def _basis(source: Source) -> list[str]:
    """Returns all that decides the data of a YAML spec."""
    reader = Path(model.__file__).with_name("yaml_reader.py")
    return [sys.version, reader.read_text(encoding="utf-8"), source.text]


def _read_bundled_yaml(source: Source) -> Spec:
    """Reads a bundled spec through a cache, since parsing is slow. A user's spec is not cached: it may be private."""
    name = f"data of {source.name}"
    basis = _basis(source)
    if cached := read_cached(name, basis):
        with contextlib.suppress(EOFError, TypeError, ValueError):
            return Spec(source, *marshal.loads(cached))
    spec = _read_yaml(source)
    if not spec.problems:
        write_cached(name, basis, marshal.dumps((spec.data, spec.positions, spec.key_positions)))
    return spec


def _validate(spec: Spec) -> None:
    """Validates the spec, unless the same file has met the same schema before. The validator is slow to import."""
    source = spec.source
    name = f"validity of {source.file}"
    is_yaml_file = source.language == YAML and source.kind == "file" and not spec.problems
    basis = [*_basis(source), repr(full_schema())] if is_yaml_file else None
    if basis and read_cached(name, basis):
        return
    from ..spec.validation import validate

    validate(spec)
    if basis and not spec.problems:
        write_cached(name, basis, b"valid")
