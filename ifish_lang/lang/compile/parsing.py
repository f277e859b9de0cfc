"""From the text of a spec, in any language, to its data."""

from __future__ import annotations

import json

from ..spec.model import DATA, HY, LIVE, YAML, Source, Spec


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
        from ..spec.validation import validate

        validate(spec)
    return spec
