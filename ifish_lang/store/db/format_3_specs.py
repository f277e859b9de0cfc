"""Rewrites the text of the specs that a fish of format 1 or 2 has stored."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

# Format 1's names of the modules that format 2's release had moved.
_MOVED = {
    **{
        f"lang.{name}": f"lang.api.{name}"
        for name in ("ambient", "crawling", "observing", "prelude", "primitives")
    },
    **{f"packs.{name}": f"packs.{name}.rules" for name in ("advisors", "finder", "homepage", "topics")},
    **{f"store.{name}": f"store.queries.{name}" for name in ("changes", "findings", "provenance")},
    "lang.staging": "lang.spec.staging",
    "owner.summary": "runtime.progress",
    "packs.filters": "packs.advisors.filters",
    "packs.reading": "packs.study.reading",
    "packs.topic_seeds": "packs.topics.seeds",
}
# Format 2's names of the modules and packages that have moved since.
_MOVED_LATER = {
    "lang.api.ambient": "lang.api.rules",
    "packs": "plugins.learning",
    "packs.screen": "plugins.review.screen",
}
# The functions that have another name now, by the current name of their module.
_RENAMED = {
    "content.feeds": {"complaint-about": "validate-feed"},
    "lang.api.crawling": {"insist-on-reply": "require-reply"},
    "plugins.learning.study.reading": {
        "complaint-about": "validate-vars",
        "complaint-about-counts": "validate-counts",
    },
    "plugins.learning.topics.seeds": {"complaint-about-vars": "validate-topic-vars"},
    "plugins.review.screen.papers": {"complaint-about": "validate-vars"},
}
_SYMBOL = re.compile(r"[\w-]+")
_MODULE = re.compile(r"(ifish([-_])lang([./]))([\w-]+(?:\3[\w-]+)*)")
_RENDERS = "hy.I.ifish-lang/lang/api/crawling.renders"  # A copy of the spec `web` has it.
_KEY = "formerly"


class Rewritten(NamedTuple):
    text: str
    services: list[str]  # These had the key `formerly`.


def _module_of(match: re.Match[str]) -> str:
    return match[4].replace(match[3], ".").replace("-", "_")


def _current_name(module: str) -> str:
    module = _MOVED.get(module, module)
    for old in sorted(_MOVED_LATER, key=len, reverse=True):
        if f"{module}.".startswith(f"{old}."):
            return _MOVED_LATER[old] + module.removeprefix(old)
    return module


def names_moved_module(text: str) -> bool:
    """Tells whether Hy names a moved module or function. Format 2 hashed both names of a module as the old one."""
    if _with_current_functions(text) != text:
        return True
    modules = map(_module_of, _MODULE.finditer(text))
    return any(module in _MOVED.values() or _current_name(module) != module for module in modules)


def with_current_modules(text: str) -> str:
    def rename(match: re.Match[str]) -> str:
        package, dash, dot, _ = match.groups()
        module = _module_of(match)
        current = _current_name(module)
        return match[0] if current == module else package + current.replace(".", dot).replace("_", dash)

    moved = _MODULE.sub(rename, text).replace(_RENDERS, '(fn [] (bool (var "render")))')
    return _with_current_functions(moved)


def _with_current_functions(text: str) -> str:
    """Renames every mention, so that a function of the user's own with such a name stays consistent."""
    renamed: dict[str, str] = {}
    for module in map(_module_of, _MODULE.finditer(text)):
        renamed |= _RENAMED.get(module, {})
    return _SYMBOL.sub(lambda symbol: renamed.get(symbol[0].replace("_", "-"), symbol[0]), text)


def without_formerly(language: str, text: str) -> Rewritten:
    remove = {"yaml": _from_yaml, "hy": _from_hy, "data": _from_data}.get(language)
    return remove(text) if remove and _KEY in text else Rewritten(text, [])


def _from_data(text: str) -> Rewritten:
    spec = json.loads(text)
    services = [name for name, keys in spec.get("services", {}).items() if keys.pop(_KEY, None)]
    return Rewritten(json.dumps(spec) if services else text, services)


def _from_hy(text: str) -> Rewritten:
    import hy

    starts = [0, *(match.end() for match in re.finditer("\n", text))]
    services = []
    spans = []
    for name, key, value in _hy_entries(hy.models.List(hy.read_many(text, skip_shebang=True)), ""):
        services.append(name)
        start = starts[key.start_line - 1] + key.start_column - 1
        spans.append((start, starts[value.end_line - 1] + value.end_column))
    return Rewritten(_without(text, spans), services)


def _hy_entries(form: Any, service: str) -> Iterator[tuple[str, Any, Any]]:
    """Finds each `:formerly` among the keys of a service, with that service's name and the key's value."""
    from hy import models

    if not isinstance(form, models.Sequence):
        return
    keys: Any = ()
    if len(form) > 2 and form[0] == models.Symbol("defservice"):
        service = str(form[1]).removeprefix(":")
        keys = form[2] if isinstance(form[2], models.Dict) else form[2:]
    elif isinstance(form, models.Dict) and _hy_names(form) >= {"request", "output"}:
        keys = form  # It is spec data for `install`.
    for key, value in pairwise(keys):
        if _KEY in _hy_names([key]) and not isinstance(value, (models.Keyword, models.String)):
            yield service, key, value
    for child in form:
        if child is not keys:
            yield from _hy_entries(child, service)


def _hy_names(forms: Any) -> set[str]:
    from hy import models

    return {
        str(form).removeprefix(":") for form in forms if isinstance(form, (models.Keyword, models.String))
    }


def _from_yaml(text: str) -> Rewritten:
    """Cuts the entries out of the text. Where that would change more, it writes the spec anew, without comments."""
    root = _compose(text)
    services = []
    spans = []
    found = [
        (name.value, mapping, entry)
        for section, definitions in _entries(root)
        if section.value == "services"
        for name, service in _entries(definitions)
        for mapping in _merged(service)
        for entry in mapping.value
        if entry[0].value == _KEY
    ]
    for name, mapping, entry in found:
        services.append(name)
        if entry in mapping.value:  # Several services may share it.
            mapping.value.remove(entry)
            spans.append(_span(text, *entry))
    shortened = _without(text, spans)
    if not found or _is_same_yaml(shortened, root):
        return Rewritten(shortened, services)
    return Rewritten(_serialized(root), services)


def _merged(mapping: Any) -> Iterator[Any]:
    """Finds a mapping, and all that it takes in with `<<`."""
    if mapping.id == "sequence":
        for item in mapping.value:
            yield from _merged(item)
    elif mapping.id == "mapping":
        yield mapping
        for key, value in mapping.value:
            if key.value == "<<":
                yield from _merged(value)


def _entries(mapping: Any) -> list[tuple[Any, Any]]:
    return [entry for part in _merged(mapping) for entry in part.value if entry[0].value != "<<"]


def _span(text: str, key: Any, value: Any) -> tuple[int, int]:
    """Returns where an entry stands, up to the start of the next."""
    start = key.start_mark.index
    rest = re.compile(r"\s*,?\s*").match(text, max(start, value.end_mark.index))
    assert rest
    following = rest.end()
    if following - text.rfind("\n", 0, following) - 1 < key.start_mark.column:  # It ends its mapping.
        return len(text[:start].rstrip()), len(text[:following].rstrip())
    return start, following


def _compose(text: str) -> Any:
    from ruamel.yaml import YAML

    return YAML(typ="safe", pure=True).compose(text)


def _serialized(root: Any) -> str:
    from ruamel.yaml import YAML

    stream = io.StringIO()
    YAML(typ="safe", pure=True).serialize(root, stream)
    return stream.getvalue()


def _is_same_yaml(text: str, root: Any) -> bool:
    from ruamel.yaml.error import YAMLError

    try:
        return _serialized(_compose(text)) == _serialized(root)
    except YAMLError:
        return False


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + text[end:]
    return text
