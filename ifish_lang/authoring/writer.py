"""Turns drafts into a spec in YAML, laid out as the manual's examples are, and saves it."""

from __future__ import annotations

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, SingleQuotedScalarString

from ..core.errors import UsageError
from ..core.files import replacing
from .examples import save_bodies

_ONE_LINE = 90


def save_spec(
    file: Path, text: str, bodies: Mapping[Path, bytes] | None = None, must_be_new: bool = True
) -> None:
    """Writes a spec, and the replies that its examples name."""
    try:
        with replacing(file, must_be_new=must_be_new) as draft:
            draft.write_text(text, encoding="utf-8")
            save_bodies(bodies or {})
    except OSError as error:
        if isinstance(error, FileExistsError) and file.exists():
            raise UsageError(f"{file} exists; remove it, or name another file") from None
        raise UsageError(f"cannot write {error.filename or file}: {error.strerror}") from None


def write_yaml(spec: dict[str, Any]) -> str:
    yaml = YAML(pure=True)
    yaml.width = 2**20
    yaml.indent(mapping=2, sequence=4, offset=2)
    stream = io.StringIO()
    yaml.dump(_styled(spec, ()), stream)
    return stream.getvalue()


def inline_yaml(value: Any) -> str:
    """Returns YAML on one line, which can stand inside a flow mapping too."""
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
