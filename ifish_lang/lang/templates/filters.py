"""Defines the filters and tests that templates may use. Null passes through a filter untouched."""

from __future__ import annotations

import json
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import quote, unquote

from jinja2 import Environment, Undefined
from jinja2.defaults import DEFAULT_FILTERS, DEFAULT_TESTS  # type: ignore[attr-defined]

from ...content import urls
from ...content.dates import add_days, read_date
from ...content.markup import fold, tree_of_text, visible_text
from ...content.numbers import LONGEST, PricedText, read_number
from ...content.tags import strip_tags
from ...core.context import OUTSIDE, active
from ...core.errors import Failure, InvalidValue, PluginError
from ...core.plugins import SWITCH, provided
from ...core.values import MAX_TEXT, Json, as_text, brief, encode, plain, without_surrogates

FILTERS: dict[str, Any] = DEFAULT_FILTERS
TESTS: dict[str, Any] = DEFAULT_TESTS
_BRACKETS = {")": "(", "]": "[", ">": "<", "}": "{"}
_DASHES = str.maketrans("‐‑‒–—−", "------")


class Encoded(str):
    """Marks text that is percent-encoded already."""


def bounded(length: int) -> None:
    if length > MAX_TEXT:
        raise Failure(f"a template may make {MAX_TEXT:,} characters or items at most")


def look_up(value: Any, key: Any) -> Any:
    """Keys and indexes only, never attributes. What is missing is null."""
    if isinstance(value, dict):
        if type(key) is str:
            return value.get(key)
        return value.get(key, value.get(str(key))) if isinstance(key, (str, int)) else None
    if isinstance(value, (list, str)) and isinstance(key, (int, slice)):
        return value[key] if isinstance(key, slice) or -len(value) <= key < len(value) else None
    return None


def _default(value: Any, fallback: Any = "", boolean: bool = False) -> Any:
    return fallback if value is None or (boolean and not value) else value


def _regex(value: Any, pattern: str) -> str | None:
    match = re.search(pattern, as_text(value))
    return match and match[1 if match.re.groups else 0]


def _regex_replace(value: Any, pattern: str, replacement: str = "") -> str:
    made = 0

    def expand(match: re.Match[str]) -> str:
        nonlocal made
        # `expand` would parse it anew for each match.
        piece = match.expand(replacement) if "\\" in replacement else replacement
        made += len(piece)
        bounded(made)
        return piece

    return re.sub(pattern, expand, as_text(value))


def _replace(value: Any, old: Any, new: Any, count: int = -1) -> str | None:
    if old is None or new is None:
        return None
    text = as_text(value)
    old = as_text(old)
    new = as_text(new)
    bounded(text.count(old) * len(new))
    return text.replace(old, new, count)


def _join(value: Any, d: Any = "", attribute: str | None = None) -> str:
    items = value if isinstance(value, (list, dict)) else [value]
    texts = [
        as_text(found)
        for item in items
        if (found := look_up(item, attribute) if attribute else item) is not None
    ]
    bounded(sum(map(len, texts)) + len(texts) * len(as_text(d)))
    return as_text(d).join(texts)


def _format(value: Any, *arguments: Any) -> str | None:
    if re.search(r"%[^a-zA-Z%]*(\d{4}|\*)|%\(", as_text(value)):
        raise Failure("`format` takes widths up to 999, and no names")
    return None if None in arguments else without_surrogates(as_text(value) % arguments)


def _uninvert(index: Json) -> str:
    """Returns the text of an inverted index, which lists the positions of each word."""
    words = sorted((position, word) for word, positions in index.items() for position in positions or ())
    return _join([word for _, word in words], " ")


def _unwrapped(value: Json) -> str:
    """Returns an identifier as it is pasted from a sentence, less the punctuation and brackets around it."""
    text = fold(as_text(value)).translate(_DASHES).lstrip("\"'“‘„«(<[{ ")
    for _ in range(min(len(text), 20)):
        opening = _BRACKETS.get(text[-1])
        if not (text[-1] in ".,;:!\"'”’“» " or (opening and text.count(opening) < text.count(text[-1]))):
            break
        text = text[:-1]
    return text


def _strip_tags(value: Json) -> str:
    """Returns the text without its tags. What they say of a price is kept for `number`."""
    markup = as_text(value)
    text = strip_tags(markup)
    if "</" not in markup or len(text) > LONGEST or not re.search(r"\d", text):
        return text
    shown = visible_text(tree_of_text(f"<div>{markup}</div>", None).root, is_html=True)
    figures = shown.figures if isinstance(shown, PricedText) else shown
    return text if figures == text else PricedText(text, figures)


def _number(convert: Callable[[float], Any]) -> Callable[..., Any]:
    def to_number(value: Any, default: Any = None) -> Any:
        try:
            return convert(
                int(value) if isinstance(value, int) or str(value).strip().isdigit() else float(value)
            )
        except (TypeError, ValueError, OverflowError):
            return default

    return to_number


def _reading(kind: str, read: Callable[..., Json]) -> Callable[..., Json]:
    """Makes a filter of a reader. What cannot be read is counted as invalid, and gives null."""

    def call(value: Json, *arguments: Any, **named: Any) -> Json:
        try:
            if isinstance(value, (bool, list, dict)):
                raise ValueError("it is not a text")
            return plain(read(value, *arguments, **named)) if as_text(value).strip() else None
        except LookupError as error:
            raise Failure(str(error)) from None
        except (ValueError, OverflowError) as error:
            if (context := active.get()) is None or context.phase == OUTSIDE:
                raise InvalidValue(f"'{brief(value)}' is not a valid {kind}: {error}") from None
            context.reject(kind, value, str(error))
            return None

    return call


def _to_number(value: Json, locale: str | None = None) -> Json:
    return read_number(value, locale) if isinstance(value, str) else value


def _to_date(value: Json, locale: str | None = None, format: str | None = None) -> str:
    context = active.get()
    text = as_text(value)
    is_relative = context and not re.search(r"\d{4}", text)
    return read_date(text, format or locale, context.asked // 1 if context and is_relative else None)


def _below(url: Json, base: str) -> Encoded | None:
    text = as_text(url)
    return Encoded(text.removeprefix(base)) if text.startswith(base) else None


_OWN: dict[str, Callable[..., Any]] = {
    "path": lambda value: Encoded(quote(as_text(value), safe="/")),
    "urlencode": lambda value: Encoded(quote(as_text(value), safe="")),
    "absolute": lambda link, base: urls.resolve_link(as_text(link), as_text(base)),
    "below": _below,
    "regex": _regex,
    "regex_replace": _regex_replace,
    "split": lambda value, separator=None, count=-1: as_text(value).split(separator, count),
    "replace": _replace,
    "join": _join,
    "striptags": _strip_tags,
    "uninvert": _uninvert,
    "unwrap": _unwrapped,
    "urldecode": lambda value: unquote(as_text(value)),
    "compact": lambda record: {name: value for name, value in record.items() if value is not None},
    "format": _format,
    "string": as_text,
    "int": _number(int),
    "float": _number(float),
    "round": lambda value, precision=0, method="common": FILTERS["round"](
        value, max(-99, min(99, precision)), method
    ),
    "number": _reading("number", _to_number),
    "date": _reading("date", _to_date),
    "add_days": _reading("date", lambda value, days: add_days(as_text(value), days)),
    "tojson": lambda value: json.dumps(value, ensure_ascii=False),
}
_ON_TEXT = ("trim", "lower", "upper", "title", "capitalize", "truncate", "wordcount")
_ON_ANYTHING = (
    *("length", "count", "first", "last", "list", "reverse", "sort", "unique", "min", "max", "sum", "abs"),
    *("items", "map", "select", "reject", "selectattr", "rejectattr"),
)


class _Environment(Environment):
    """Lends Jinja's parser and filters. Its look-ups, which `map` and `sort` use too, know keys only."""

    def getitem(self, obj: Any, argument: Any) -> Any:
        return look_up(obj, argument)

    def getattr(self, obj: Any, attribute: str) -> Any:
        return look_up(obj, attribute)


def _null_safe(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(value: Any, *arguments: Any, **named: Any) -> Any:
        result = None if value is None else function(value, *arguments, **named)
        if isinstance(result, str) and len(result) > MAX_TEXT:  # Escaping doubles a text, again and again.
            bounded(len(result))
        return result

    return call


def _keeping_figures(function: Callable[..., Any]) -> Callable[..., Any]:
    """Lets a filter tidy an element's text without losing what its markup says of the price."""

    def call(value: Any, *arguments: Any, **named: Any) -> Any:
        result = function(value, *arguments, **named)
        if isinstance(value, PricedText) and result is not None:
            return PricedText(result, function(value.figures, *arguments, **named))
        return result

    return call


def _mapped(items: Iterator[Json], default: Json) -> Iterator[Json]:
    """Yields the items and counts their size, since each may be within the limit and all of them far beyond it."""
    made = 0
    for found in items:
        item = default if found is None else found  # Jinja looks for its own kind of missing
        made += len(item) if isinstance(item, str) else len(encode(plain(item)))
        bounded(made)
        yield item


def _borrowed(name: str) -> Callable[..., Any]:
    function = FILTERS[name]
    needs_jinja = hasattr(function, "jinja_pass_arg")  # It wants the environment or a context.
    if name in _ON_TEXT and not needs_jinja:
        return lambda value, *arguments, **named: function(as_text(value), *arguments, **named)

    def call(value: Any, *arguments: Any, **named: Any) -> Json:
        subject = as_text(value) if name in _ON_TEXT else value
        if needs_jinja:
            result = ENVIRONMENT.call_filter(f"jinja {name}", subject, arguments, named, context=_CONTEXT)
        else:
            result = function(subject, *arguments, **named)
        if isinstance(result, Undefined):
            return None
        result = _mapped(result, named.get("default")) if name == "map" else result
        return plain(list(result)) if isinstance(result, Iterator) else result

    return call


def _ordered(test: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def compare(left: Any, right: Any) -> bool:
        try:
            return left is not None and right is not None and test(left, right)
        except TypeError:
            remedy = "; `| number` makes a number of a text" if str in map(type, (left, right)) else ""
            raise TypeError(
                f"{encode(left)[:60]} and {encode(right)[:60]} cannot be compared{remedy}"
            ) from None

    return compare


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _null_safe(_borrowed(name)) for name in _ON_TEXT + _ON_ANYTHING},
    **{name: _null_safe(function) for name, function in _OWN.items()},
    "default": _default,
    "d": _default,
}
FUNCTIONS |= {name: _keeping_figures(FUNCTIONS[name]) for name in ("trim", "replace", "lower", "upper")}
CHECKS: dict[str, Callable[..., Any]] = {
    **{name: TESTS[name] for name in ("none", "string", "number", "integer", "float", "boolean", "mapping")},
    **{name: TESTS[name] for name in ("true", "false", "eq", "equalto", "==", "ne", "!=", "sequence")},
    **{name: _ordered(TESTS[name]) for name in ("lt", "<", "le", "<=", "gt", ">", "ge", ">=")},
    "in": lambda item, whole: (
        whole is not None and not (item is None and isinstance(whole, str)) and item in whole
    ),
    "odd": lambda value: isinstance(value, int) and value % 2 == 1,
    "even": lambda value: isinstance(value, int) and value % 2 == 0,
    "divisibleby": lambda value, number: isinstance(value, int) and value % number == 0,
    "defined": lambda value: value is not None,
    "undefined": lambda value: value is None,
}


def _confined(name: str, function: Callable[..., Any]) -> Callable[..., Json]:
    """Lets only copies of JSON values into a plug-in's filter, and only JSON of a bounded size out of it."""

    def call(value: Json, *arguments: Any, **named: Any) -> Json:
        result = function(plain(value), *plain(arguments), **plain(named))
        try:
            result = plain(list(_mapped(result, None)) if isinstance(result, Iterator) else result)
        except InvalidValue as error:
            raise Failure(f"the filter '{name}' gave what a template cannot hold: {error}") from None
        if isinstance(result, (list, dict)):
            bounded(len(encode(result)))
        return result

    return call


class _PluginFilters(Mapping[str, Callable[..., Any]]):
    """Holds the filters of the plug-ins. Each is imported when a template first names it."""

    def __getitem__(self, name: str) -> Callable[..., Any]:
        added = provided("filters")
        if not callable(added[name]):
            raise PluginError(f"the filter '{name}' of the plug-in '{added.plugin_of[name]}' is no function")
        return _null_safe(_confined(name, added[name]))

    def __contains__(self, name: object) -> bool:
        return name in provided("filters")

    def __iter__(self) -> Iterator[str]:
        return iter(provided("filters"))

    def __len__(self) -> int:
        return len(provided("filters"))


def all_filters() -> Mapping[str, Callable[..., Any]]:
    """Returns the built-in filters with those of the plug-ins, which may not have the same names."""
    for name, plugin in provided("filters").plugin_of.items():
        if name in FUNCTIONS:
            raise PluginError(
                f"the plug-in '{plugin}' has a filter '{name}', which is built in; "
                f"rename the filter, or set {SWITCH}={plugin}"
            )
    return ChainMap(FUNCTIONS, _PluginFilters())  # type: ignore[arg-type]


# `{#` is common in queries and never meant as a comment.
ENVIRONMENT = _Environment(comment_start_string="\0#", comment_end_string="#\0", keep_trailing_newline=True)
_CONTEXT = ENVIRONMENT.from_string("").new_context()
_OF_JINJA = {f"jinja {name}": FILTERS[name] for name in _ON_TEXT + _ON_ANYTHING}
# `map` looks here for the filter that it is given by name.
ENVIRONMENT.filters = ChainMap(_OF_JINJA | FUNCTIONS, _PluginFilters())  # type: ignore[arg-type, assignment]
ENVIRONMENT.tests = dict(CHECKS)
