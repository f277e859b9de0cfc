"""Turns the bytes of an OpenAPI document, in JSON or YAML, into plain data."""

from __future__ import annotations

import json
import warnings
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import ScalarNode, SequenceNode

from ....content.decoding import decoded
from ....core.errors import UsageError
from ....core.values import brief
from .swagger import as_openapi

MAX_BYTES = 32 * 2**20
MAX_YAML_BYTES = 4 * 2**20  # The YAML parser is far slower.
MAX_VALUES = 1_000_000


def read_document(content: bytes, shown: str, content_type: str = "") -> dict[str, Any]:
    if len(content) > MAX_BYTES:
        raise UsageError(f"{shown} is larger than {MAX_BYTES // 2**20} MB")
    try:
        data = _parse(_text(content, content_type, shown), shown)
    except RecursionError:
        raise UsageError(f"{shown} is nested too deeply, or an alias contains itself") from None
    if isinstance(data, dict) and "swagger" in data:
        return as_openapi(data)
    if not isinstance(data, dict) or "openapi" not in data:
        raise UsageError(f"{shown} is not an OpenAPI document: it has no `openapi` key")
    version = data["openapi"]
    if not isinstance(version, (str, int, float)) or str(version).partition(".")[0] != "3":
        raise UsageError(f"{shown} is OpenAPI {brief(version, 20)}; only versions 2 and 3 can be imported")
    return data


def _text(content: bytes, content_type: str, shown: str) -> str:
    encoding, text = decoded(content, content_type, "", is_html=False)
    # A name that has lost a letter would go into the spec unnoticed.
    if text.count("\ufffd") > content.decode(encoding, "ignore").count("\ufffd"):
        raise UsageError(f"{shown} is not {encoding.upper()} text; save it as UTF-8")
    return text


def _parse(text: str, shown: str) -> Any:
    start = text.lstrip()[:1]
    if start == "<":
        raise UsageError(f"{shown} is a web page, not an OpenAPI document; look for its openapi.json")
    problem = None
    try:
        return json.loads(text)
    except ValueError as error:
        if start == "{":  # It may yet be YAML in flow style.
            problem = f"{shown} is not valid JSON: {error}"
    if len(text) > MAX_YAML_BYTES:
        raise UsageError(
            problem or f"{shown} is YAML of over {MAX_YAML_BYTES // 2**20} MB; convert it to JSON"
        )
    try:
        # The parser would warn about anchors that are used twice.
        with warnings.catch_warnings(action="ignore"):
            root = YAML(typ="safe", pure=True).compose(text)
    except MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UsageError(problem or f"{shown}{line}: not valid YAML: {error.problem}") from None
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        raise UsageError(problem or f"{shown} is not valid YAML: {brief(str(error))}") from None
    return root and _Builder(shown).build(root)


class _Builder:
    """Builds YAML's values.

    Unlike the library, it counts what aliases expand to, and keeps keys such as 200 as text.
    """

    def __init__(self, shown: str) -> None:
        self._shown = shown
        self._values = 0

    def build(self, node: Any) -> Any:
        self._values += 1 + (len(node.value) // 100 if isinstance(node, ScalarNode) else 0)
        if self._values > MAX_VALUES:
            raise UsageError(f"the aliases of {self._shown} expand to more than {MAX_VALUES:,} values")
        if isinstance(node, ScalarNode):
            return _scalar(node.value, str(node.tag).rpartition(":")[2])
        if isinstance(node, SequenceNode):
            return [self.build(item) for item in node.value]
        built: dict[str, Any] = {}
        for key, child in node.value:
            value = self.build(child)
            if str(key.tag).endswith(":merge"):
                for part in value if isinstance(value, list) else [value]:
                    built |= (
                        {k: v for k, v in part.items() if k not in built} if isinstance(part, dict) else {}
                    )
            elif isinstance(key, ScalarNode):
                built[key.value] = value
        return built


def _scalar(text: str, tag: str) -> Any:
    if tag == "null":
        return None
    if tag in ("bool", "int", "float"):
        try:
            value = json.loads(text.lower())
        except ValueError:
            return text
        return value if json.dumps(value) == text.lower() else text  # 1.10 is more likely a version.
    return text
