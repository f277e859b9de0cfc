"""From the text of a spec, in any language, to its data."""

from __future__ import annotations

import contextlib
import json

from ...core.cache import cache_folder
from ...core.files import write_file
from ...core.values import digest
from ...version import VERSION
from ..spec.model import DATA, HY, LIVE, YAML, Source, Spec
from ..spec.schema import full_schema


def parse(source: Source) -> Spec:
    """Reads and validates. For Hy, that runs it."""
    if source.language == YAML:
        from ..spec.yaml_reader import read_yaml

        spec = read_yaml(source)
    elif source.language == HY:
        from ..hy.reader import read_hy

        spec = read_hy(source)
    else:
        assert source.language in (DATA, LIVE)
        spec = Spec(source, json.loads(source.text) if source.language == DATA else {})
    if not source.comes_with_ifish:  # The tests validate those, which spares each start an import.
        _validate(spec)
    return spec


def _validate(spec: Spec) -> None:
    """Validates the spec, unless the same text has met the same schema before. The validator is slow to import."""
    source = spec.source
    may_be_noted = source.language == YAML and source.kind == "file" and not spec.problems
    note = cache_folder() / f"valid-{digest(ascii(source.file)).hex()}"
    passed = digest([VERSION, repr(full_schema()), ascii(source.text)]) if may_be_noted else None
    with contextlib.suppress(OSError):
        if passed and note.read_bytes() == passed:
            return
    from ..spec.validation import validate

    validate(spec)
    if passed and not spec.problems:
        with contextlib.suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            write_file(note, passed)
