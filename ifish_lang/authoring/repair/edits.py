"""Changes parts of a YAML text in place, so that its comments and layout stay."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from ...core.values import Json
from ..writer import inline_yaml

Path = Sequence[str | int]


def _entry(mapping: Any, name: str) -> tuple[Any, Any] | None:
    """Returns the key and the value, also where `<<` brings them in."""
    for key, value in mapping.value:
        if key.value == name:
            return key, value
    merged = (value for key, value in mapping.value if key.value == "<<")
    others = (
        each for value in merged for each in (value.value if isinstance(value, SequenceNode) else [value])
    )
    return next(filter(None, (_entry(other, name) for other in others)), None)


def _node(text: str, path: Path) -> Any:
    node = YAML(pure=True, typ="safe").compose(text)
    for step in path:
        node = node.value[step] if isinstance(step, int) else (_entry(node, step) or (None, None))[1]
    return node


def _end(text: str, node: Any) -> int:
    """Returns where a node's last value ends, without the comments that follow."""
    while not isinstance(node, ScalarNode) and not node.flow_style and node.value:
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    return len(text[: node.end_mark.index].rstrip())


def replaced(text: str, path: Path, value: Json) -> str:
    node = _node(text, path)
    start = node.start_mark.index
    anchor = re.match(r"&\S+\s+|", text[start:])
    return text[: start + (anchor.end() if anchor else 0)] + inline_yaml(value) + text[_end(text, node) :]


def updated(text: str, path: Path, keys: Mapping[str, Json], renamed: tuple[str, str] | None = None) -> str:
    """Sets keys of a mapping. None removes one."""
    if renamed and (entry := _entry(_node(text, path), renamed[0])):
        text = text[: entry[0].start_mark.index] + renamed[1] + text[entry[0].end_mark.index :]
    for name, value in keys.items():
        mapping = _node(text, path)
        if _entry(mapping, name):
            text = _without(text, mapping, name) if value is None else replaced(text, [*path, name], value)
        elif value is not None:
            key, first = mapping.value[0]
            end = _end(text, first)
            line = f"{name}: {inline_yaml(value)}"
            if mapping.flow_style:
                text = f"{text[:end]}, {line}{text[end:]}"
            else:
                end += len(text[end:].partition("\n")[0])
                text = f"{text[:end]}\n{' ' * key.start_mark.column}{line}{text[end:]}"
    return text


def _without(text: str, mapping: Any, name: str) -> str:
    entry = _entry(mapping, name)
    assert entry
    return _cut(text, entry[0].start_mark.index, _end(text, entry[1]), mapping.flow_style)


def without_item(text: str, path: Path, number: int) -> str:
    """Returns the text without one item of a list that has others."""
    items = _node(text, path)
    start = items.value[number].start_mark.index
    start = start if items.flow_style else text.rindex("-", 0, start)
    return _cut(text, start, _end(text, items.value[number]), items.flow_style)


def _cut(text: str, start: int, end: int, is_flow: bool) -> str:
    before = text[:start]
    after = text[end:]
    if is_flow:
        comma = re.match(r"\s*,\s*", after)
        return before + after[comma.end() :] if comma else before.rstrip().removesuffix(",") + after
    if before.rstrip(" ").endswith("\n"):
        indent = before[len(before.rstrip(" ")) :]
        comments = "".join(f"\n{indent}{found}" for found in re.findall(r"(?m)^ *(#.*)", text[start:end]))
        return before.rstrip(" ")[:-1] + comments + after
    return before + after.lstrip()  # It stood after a dash.
