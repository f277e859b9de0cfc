"""Turns YAML text into spec data. It builds plain values only, and keeps what was typed where that matters."""

from __future__ import annotations

import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from ...core.values import without_surrogates
from .model import Path, Position, Source, Spec

MAX_NESTING = 100
MAX_ALIASED_NODES = 50_000
_STANDARD = "tag:yaml.org,2002:"
_KNOWN_TAGS = {"str", "int", "float", "bool", "null", "timestamp", "map", "seq", "merge", "value", "yaml"}
_INTEGER = re.compile(r"0|-?[1-9]\d{0,99}")
_DECIMAL = re.compile(r"-?(0|[1-9]\d*)?\.\d+([eE][-+]?\d\d?)?|-?[1-9]e[-+]\d\d")
_BARE_TEMPLATE = re.compile(r"^\s*(?:- +)?(?:[^\s#\"'][^:\"']*: +)?(\{\{.*)")
_SPACED_KEY = re.compile(  # It finds a no-break space after a dash or a key, or before a key's colon.
    r"""(?m)^ *(?:-|(?:- +)?[\w/>.-]+:|[^#\n"']*[{,] *[\w-]+:)[\xa0\u202f\u2007]|^ *[\w/>.-]+\xa0(?=:)"""
)
_QUOTE_IT = "a template at the start of a value needs quotes"
_NAMES = ("type", "input", "is", "key", "param", "watch", "choices", "bearer", "basic")


class _TooBig(Exception):
    pass


def read_yaml(source: Source) -> Spec:
    spec = Spec(source)
    # Pasted from a web page, it looks like a space, and would make the key and its value one text.
    for found in _SPACED_KEY.finditer(source.text):
        position = source.text.count("\n", 0, found.start()) + 1, len(found[0])
        spec.problems.append(
            spec.problem_at(position, "this is a no-break space", "type a plain space in its place")
        )
    if spec.problems and _is_in_a_text(source.text):
        spec.problems.clear()
    if spec.problems:
        return spec
    try:
        root = YAML(typ="safe", pure=True).compose(source.text)
        data = {} if root is None else _Builder(spec).build(root, (), aliased=False)
    except MarkedYAMLError as error:
        _report_syntax(spec, error)
    except ReaderError as error:
        before = source.text[: error.position]
        position = (before.count("\n") + 1, len(before) - before.rfind("\n"))
        spec.problems.append(
            spec.problem_at(position, "a control character is not allowed here", "delete it")
        )
    except RecursionError:
        spec.problems.append(
            spec.problem_at((1, 1), f"nested more than {MAX_NESTING} levels deep", "flatten it")
        )
    except (AssertionError, ValueError, OverflowError) as error:
        # The text may have an unknown %YAML version, or a bad escape.
        spec.problems.append(spec.problem_at((1, 1), f"not valid YAML: {error}"))
    except _TooBig:
        pass
    else:
        if isinstance(data, dict):
            spec.data = data
        elif data is not None:
            fix = "begin with a section such as `services:`"
            spec.problems.append(spec.problem_at(spec.locate(()), "a spec is a mapping of sections", fix))
    return spec


def _is_in_a_text(text: str) -> bool:
    """Tells whether all no-break spaces after keys are within quoted or block texts, where they may stand."""
    try:
        tokens = [token for token in YAML(typ="safe", pure=True).scan(text) if getattr(token, "style", None)]
    except (YAMLError, RecursionError):
        return False
    places = (found.end() - 1 for found in _SPACED_KEY.finditer(text))
    return all(any(token.start_mark.index <= at < token.end_mark.index for token in tokens) for at in places)


def _report_syntax(spec: Spec, error: MarkedYAMLError) -> None:
    """Reports a syntax error. The parser stops at the first, so the usual ones are looked for in the whole file."""
    mark = error.problem_mark or error.context_mark
    at = (mark.line + 1, mark.column + 1) if mark else (1, 1)
    problem = str(error.problem or error.context)
    context = str(error.context or "")
    explained = False
    for number, line in enumerate(spec.source.text.splitlines(), 1):
        indent = line[: len(line) - len(line.lstrip())]
        odd = re.search("[\t\xa0]", line if number == at[0] and "\\t" in problem else indent)
        if odd and line.strip():
            what = "a tab" if odd[0] == "\t" else "a no-break space"
            spec.problems.append(
                spec.problem_at((number, odd.start() + 1), f"YAML cannot indent with {what}", "use spaces")
            )
        elif bare := _BARE_TEMPLATE.match(line):
            spec.problems.append(
                spec.problem_at((number, bare.start(1) + 1), _QUOTE_IT, f'write "{bare[1].strip()}"')
            )
        else:
            continue
        explained |= number <= at[0]
    if explained:
        return
    fix = "check the indentation, and put quotes around a value that holds `: `, `#`, `[`, `{` or `*`"
    if "escape" in problem:
        fix = "use single quotes around a value with backslashes"
    elif "single document" in context:
        problem = "a spec file holds one document"
        fix = "remove the `---`"
    elif "quoted scalar" in context:
        at = _position(error.context_mark)
        problem = "this quote is never closed"
        fix = "close it"
    spec.problems.append(spec.problem_at(at, f"not valid YAML: {problem}", fix))


def _position(mark: Any) -> Position:
    return mark.line + 1, mark.column + 1


def _stays_text(path: Path) -> bool:
    """Seeds, query, form and header values and names are the text as typed."""
    keys = [key for key in path if isinstance(key, str)]
    if keys[:1] == ["seeds"]:
        return len(keys) == 2
    if "examples" in keys[2:3]:
        return keys[3:] == ["input"]
    if keys[:1] == ["vars"] or "expect" in keys or "json" in keys[:-1]:
        return False
    return keys[-3:-1] in [["request", part] for part in ("query", "headers", "form", "submit")] or (
        len(keys) > 2 and keys[-1] in _NAMES and keys[-2] != "fields"
    )


class _Builder:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._seen: set[int] = set()
        self._aliased = 0

    def _complain(self, node: Any, message: str, fix: str) -> None:
        self._spec.problems.append(self._spec.problem_at(_position(node.start_mark), message, fix))

    def build(self, node: Any, path: Path, aliased: bool) -> Any:
        aliased = aliased or id(node) in self._seen
        self._seen.add(id(node))
        self._aliased += aliased and 1 + (len(node.value) // 100 if isinstance(node, ScalarNode) else 0)
        if self._aliased > MAX_ALIASED_NODES or len(path) > MAX_NESTING:
            if aliased:
                self._complain(
                    node, f"aliases expand to more than {MAX_ALIASED_NODES:,} values", "use fewer aliases"
                )
            else:
                self._complain(node, f"nested more than {MAX_NESTING} levels deep", "flatten it")
            raise _TooBig
        self._spec.positions[path] = _position(node.start_mark)
        tag = str(node.tag).removeprefix(_STANDARD)
        if tag not in _KNOWN_TAGS:
            self._complain(node, f"the tag '{tag}' is not allowed: a spec holds plain data", "remove it")
            self._spec.unusable.add(path)
            return None
        if isinstance(node, SequenceNode):
            return [self.build(item, (*path, i), aliased) for i, item in enumerate(node.value)]
        if isinstance(node, MappingNode):
            return self._mapping(node, path, aliased)
        return _scalar(without_surrogates(node.value), tag, path)

    def _mapping(self, node: Any, path: Path, aliased: bool) -> dict[str, Any] | None:
        inherited: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                text = self._spec.source.text[node.start_mark.index : node.end_mark.index]
                if text.startswith("{{"):
                    self._complain(node, _QUOTE_IT, f'write "{text}"')
                else:
                    self._complain(key, "a key must be plain text", "put quotes around it")
                self._spec.unusable.add(path)
                return None
            key.value = without_surrogates(key.value)
            if str(key.tag).endswith(":merge"):
                for part in value.value if isinstance(value, SequenceNode) else [value]:
                    merged = self.build(part, (*path, "<<"), aliased)
                    if isinstance(merged, dict):
                        inherited = merged | inherited
                    else:
                        self._complain(part, "`<<` merges mappings only", "give it the alias of a mapping")
            elif key.value in own:
                line = self._spec.key_positions[*path, key.value][0]
                self._complain(
                    key, f"duplicate key '{key.value}' (first on line {line})", "remove or rename one"
                )
            else:
                self._spec.key_positions[*path, key.value] = _position(key.start_mark)
                own[key.value] = self.build(value, (*path, key.value), aliased)
        return inherited | own


def _scalar(text: str, tag: str, path: Path) -> Any:
    if tag == "null":
        return text if text and path[:1] == ("seeds",) and _stays_text(path) else None
    if tag == "str" or _stays_text(path):
        return text
    if tag == "bool":
        return text.lower() == "true"
    if _INTEGER.fullmatch(text):
        return int(text)
    if _DECIMAL.fullmatch(text) and len(text) < 100:
        # In a var or a seed, 1.10 is more likely a version than a number.
        return text if path[:1] in (("vars",), ("seeds",)) and repr(float(text)) != text else float(text)
    return text
