"""Spec data to YAML, laid out as the manual's examples are."""

from __future__ import annotations

import io
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, SingleQuotedScalarString

_ONE_LINE = 90


def write_yaml(spec: dict[str, Any]) -> str:
    yaml = YAML(pure=True)
    yaml.width = 2**20
    yaml.indent(mapping=2, sequence=4, offset=2)
    stream = io.StringIO()
    yaml.dump(_styled(spec, ()), stream)
    return stream.getvalue()


def inline_yaml(value: Any) -> str:
    """On one line, fit to stand inside a flow mapping too."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {inline_yaml(item)}" for key, item in value.items()) + "}"
    return write_yaml({"": value})[len('"": ') :].strip()


def _styled(value: Any, path: tuple[str, ...]) -> Any:
    if isinstance(value, str):
        plain = re.fullmatch(r"\w[-\w ./()]*", value) and value.isprintable()
        if '"' in value and "'" not in value and value.isprintable():
            return SingleQuotedScalarString(value)
        return value if plain else DoubleQuotedScalarString(value)
    styled: CommentedMap | CommentedSeq
    if isinstance(value, dict):
        styled = CommentedMap(
            (_styled(key, path), _styled(item, (*path, key))) for key, item in value.items()
        )
    elif isinstance(value, list):
        styled = CommentedSeq(_styled(item, (*path, "")) for item in value)
    else:
        return value
    inner = len(path) > (1 if path[:1] == ("types",) else 2)
    if inner and len(str(value)) <= _ONE_LINE and not (path[-1] == "output" and isinstance(value, list)):
        styled.fa.set_flow_style()
    return styled
