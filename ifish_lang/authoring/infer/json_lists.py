"""Finds the main list in JSON or CSV, and the columns of its records."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...core.values import Json
from .columns import Column, Listing, is_url, spread
from .names import field_name, key_name
from .selector import Selector

_DEPTH = 10  # A list is looked for down to this depth.
_NESTING = 3  # A value that is deeper in its record stays JSON.
_MOST_KEYS = 300
_ENVELOPE = re.compile(
    r"(?i)_?(?:data|results?|items?|rows|records|hits|entries|edges|nodes|docs|features|objects|values?|list"
    r"|content|children|itemListElement)"
)
_BESIDE_THE_LIST = re.compile(
    r"(?i)facet|filter|aggregation|breadcrumb|menu|nav(?:igation|bar|$)|footer|locales|languages|translations"
    r"|^_?(?:links|columns|cols|fields|headers|schema|errors|warnings|included|meta|pagination|@graph)$"
)
# These keys only wrap the fields of a record, and so are no part of their names.
_WRAPPERS = ("node", "attributes", "fields", "properties", "_source", "data", "item")
_OWN_LINKS = ("html_url", "permalink", "url", "link", "href", "uri", "self", "links_self", "links_self_href")
_IDENTITY = ("id", "name", "title", "uuid", "slug", "sku")


class JsonList(NamedTuple):
    path: str
    rows: list[Json]
    worth: float
    headers: Sequence[str] = ()  # These name the columns where a row is an array.
    is_keyed: bool = False  # Each row is a key and its value.
    primary_key: str | None = None


def step(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else json.dumps(key, ensure_ascii=False)


def _below(path: str, key: str) -> str:
    return f"{path}.{step(key)}" if path else step(key)


def _width(row: Json, depth: int = 0) -> int:
    """Counts the plain values of a record."""
    if isinstance(row, dict):
        return sum(_width(value, depth + 1) for value in row.values()) if depth < _NESTING else 0
    return (len(row) if depth == 0 else 0) if isinstance(row, list) else 1


def _worth(rows: Sequence[Json]) -> float:
    sample = spread(rows, 20)
    width = sum(min(_width(row), 12) for row in sample) / len(sample)
    return float(len(rows) * max(width - 0.8, 0) ** 0.75)


def _headers(holder: Json, width: int) -> list[str]:
    """Finds the names of an array's columns beside it."""
    for key, value in holder.items() if isinstance(holder, dict) else ():
        if re.search("(?i)col|field|header", key) and isinstance(value, list) and len(value) == width:
            names = [
                each.get("name", each.get("label")) if isinstance(each, dict) else each for each in value
            ]
            if all(isinstance(name, str) for name in names):
                return list(map(str, names))
    return []


def _of_arrays(path: str, rows: list[Json], holder: Json) -> JsonList:
    headers = _headers(holder, len(rows[0]))
    is_worded = all(isinstance(cell, str) and cell and not re.search(r"^\d", cell) for cell in rows[0])
    has_figures = all(any(re.match(r"-?\d", str(cell)) for cell in row) for row in rows[1:20])
    if not headers and is_worded and has_figures and len(rows) > 1:
        return JsonList(f"{path}[1:]", rows[1:], _worth(rows), rows[0])
    keys = holder.get("primary_keys") if isinstance(holder, dict) else None
    primary_key = keys[0] if isinstance(keys, list) and len(keys) == 1 else None
    return JsonList(path or "@", rows, _worth(rows) * (3 if headers else 1), headers, False, primary_key)


def _are_alike(records: Sequence[Json]) -> bool:
    if len(records) < 2 or not all(isinstance(record, dict) and record for record in records):
        return False
    counts = Counter(key for record in records for key in record)
    shared = sum(count for count in counts.values() if count > len(records) / 2)
    return shared >= 0.6 * counts.total()


def _is_keyed(value: dict[str, Json]) -> bool:
    """Tells whether an object is a list of like records under their ids."""
    has_ids = len(value) > 2 or all(re.search(r"\d", key) for key in value)
    return has_ids and _are_alike(spread(list(value.values()), 20))


def _is_grouped(value: dict[str, Json]) -> bool:
    """Tells whether an object has like records in several arrays, such as one for each day."""
    if any(_ENVELOPE.fullmatch(key) or not isinstance(group, list) for key, group in value.items()):
        return False
    firsts = spread([group[0] for group in value.values() if group], 20)
    return _are_alike(firsts) and all(
        2 * len(first.keys() & firsts[0].keys()) > len(first) for first in firsts
    )


def _by_columns(value: dict[str, Json], path: str) -> Iterator[JsonList]:
    """Yields the table of an object that has an array for each column."""
    columns = {key: cells for key, cells in value.items() if isinstance(cells, list)}
    lengths = set(map(len, columns.values()))
    if len(columns) < 2 or len(lengths) > 1 or min(lengths) < 3:
        return
    rows: list[Json] = [list(row) for row in zip(*columns.values(), strict=True)]
    if not any(isinstance(cell, dict | list) for cell in rows[0]):
        arrays = ", ".join(_below(path, key) for key in columns)
        yield JsonList(f"zip({arrays})", rows, _worth(rows), list(columns))


def lists_in(value: Json, path: str = "", holder: Json = None, depth: int = 0) -> Iterator[JsonList]:
    if depth > _DEPTH or not value:
        return
    if isinstance(value, list):
        yield from _in_array(value, path, holder, depth)
    elif isinstance(value, dict) and _is_keyed(value):
        pairs = [[key, record] for key, record in value.items()]
        yield JsonList(path or "@", pairs, _worth(list(value.values())), is_keyed=True)
    elif isinstance(value, dict) and _is_grouped(value):
        members = [member for group in value.values() for member in group]
        yield JsonList(f"{path}.*[]".lstrip("."), members, _worth(members))
    elif isinstance(value, dict):
        yield from _in_object(value, path, depth)


def _in_object(value: dict[str, Json], path: str, depth: int) -> Iterator[JsonList]:
    is_record = sum(not isinstance(each, dict | list) for each in value.values()) > 1 and any(
        isinstance(value.get(name), str | int) for name in _IDENTITY
    )
    if not is_record:
        yield from _by_columns(value, path)
    for key, inner in value.items():
        is_envelope = _ENVELOPE.fullmatch(key)
        # What stands beside empty results, such as suggestions, does not take their place.
        if _BESIDE_THE_LIST.search(key) or (value.get("results") == [] and not is_envelope):
            continue
        weight = 2.0 if is_envelope else 0.3 if is_record else 1.0
        for found in lists_in(inner, _below(path, key), value, depth + 1):
            # A short list in a record is a part of it, as its tags are.
            if weight >= 1 or found.worth > 4 * _width(value):
                yield found._replace(worth=found.worth * weight)


def _in_array(rows: list[Json], path: str, holder: Json, depth: int) -> Iterator[JsonList]:
    if all(isinstance(row, list) for row in rows) and not any(isinstance(cell, dict) for cell in rows[0][:1]):
        yield _of_arrays(path, rows, holder)
        return
    records = [row for row in rows if isinstance(row, dict)]
    if len(records) * 2 > len(rows) or not any(isinstance(row, dict | list) for row in rows):
        yield JsonList(f"{path}[]", records or rows, _worth(records or rows))
    if len(rows) <= 2:  # Such an array may be an envelope.
        for place, row in enumerate(rows):
            inner = lists_in(row, f"{path}[{place}]", None, depth + 1)
            yield from (found for found in inner if isinstance(row, list) or len(rows) == 1)
    if len(records) > 1 and all(_width(record) <= 2 for record in spread(records)):  # These are mere groups.
        for key in records[0]:
            members = [
                each for record in records if isinstance(record.get(key), list) for each in record[key]
            ]
            if members and all(isinstance(each, dict) and _width(each) > 2 for each in members):
                yield JsonList(f"{_below(f'{path}[]', key)}[]", members, _worth(members))


def columns_of(values: Sequence[Json], path: str = "", name: str = "", depth: int = 0) -> list[Column]:
    """Gives a column for each plain value and each list in these records. Nested objects are flattened."""
    given = [value for value in values if value is not None]
    objects = [value for value in given if isinstance(value, dict)]
    keys = list(dict.fromkeys(key for value in objects for key in value))
    is_flattened = keys and (depth == 0 or (len(objects) == len(given) and len(keys) <= _MOST_KEYS // 10))
    is_wrapper = keys and not name and len(objects) == len(given)
    if not (is_flattened or is_wrapper) or depth > _NESTING:
        texts = [value for value in spread(given) if value != ""]
        is_address = re.search(r"(?i)(?:url|link|href|path|image)$", name)
        is_link = bool(texts) and all(
            isinstance(text, str) and (is_url(text) or (is_address and text.startswith("/")))
            for text in texts
        )
        return [Column(name or "value", Selector("json", path or "@", 0), is_link=is_link, is_typed=True)]
    columns = []
    for key in keys[: None if depth == 0 and len(keys) <= 10 * _MOST_KEYS else _MOST_KEYS]:
        inner = [value.get(key) for value in objects]
        wraps = key in _WRAPPERS and any(isinstance(value, dict) for value in inner)
        own = name if wraps else "_".join(filter(None, [name, key_name(key)]))
        columns += columns_of(inner, _below(path, key), own, depth + 1)
    return columns


def listing_of(found: JsonList, rows: Sequence[Json]) -> Listing:
    """Returns the list with its columns. `rows` are those of all pages that were read."""
    keys: dict[str, Json] = {"json": found.path}
    identifier = None
    if found.is_keyed:
        keys["value"] = "{{ item | items | list }}"
        columns = columns_of([record for _, record in rows], "[1]")
        has_id = any(column.name == "id" for column in columns)
        identifier = Column("key" if has_id else "id", Selector("json", "[0]", 0), is_typed=True)
        columns.insert(0, identifier)
    elif isinstance(rows[0], list):
        columns = []
        for place in range(max(map(len, rows))):
            name = key_name(found.headers[place]) if place < len(found.headers) else ""
            cells = [row[place] for row in rows if place < len(row)]
            columns += columns_of(cells, f"[{place}]", name or f"column_{place + 1}", 1)
        identifier = next((column for column in columns if column.name == found.primary_key), None)
    else:
        columns = columns_of(rows)
    return Listing(keys, rows, columns, own_link=own_link_of(columns), identifier=identifier)


def own_link_of(columns: Sequence[Column]) -> Column | None:
    links = {field_name(column.name): column for column in columns if column.is_link}
    return next((links[name] for name in _OWN_LINKS if name in links), None)
