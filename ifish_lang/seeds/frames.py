"""Reads seeds that are objects of pandas or NumPy. It imports neither, since whoever has such an object has done so."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from ..core.columns import distinct_names
from ..core.errors import InvalidValue, UsageError
from ..core.values import MAX_NESTING, TOO_DEEP, Json, digest, plain
from .grids import Wanted, field_names

_EXACT = 2**53  # A float cannot tell larger whole numbers from their neighbours.
GivenSeeds = Iterable[tuple[str, Any]] | Mapping[str, Any]


def _is(value: object, package: str, *classes: str) -> bool:
    module = sys.modules.get(package)
    return module is not None and isinstance(value, tuple(getattr(module, name) for name in classes))


def _is_array(value: Any) -> bool:
    return type(value).__module__.startswith(("pandas", "numpy")) and getattr(value, "ndim", 0) > 0


def as_json(value: Any, room: int = MAX_NESTING) -> Json:
    """Returns the value as `plain` does, but also takes times, missing values, and those of NumPy and pandas."""
    if value is None or isinstance(value, (str, int)):
        return plain(value)
    if isinstance(value, float):
        return None if math.isnan(value) else plain(value)
    if room == 0:
        raise InvalidValue(TOO_DEEP)
    if isinstance(value, Mapping):
        return plain({key: as_json(item, room - 1) for key, item in value.items()})
    if isinstance(value, (list, tuple)) or _is_array(value):
        return [as_json(item, room - 1) for item in value]
    if _is(value, "numpy", "generic", "ndarray"):
        return as_json(_from_numpy(value[()]), room - 1)
    if type(value).__module__.startswith("pandas") and sys.modules["pandas"].isna(value):
        return None
    if isinstance(value, Decimal):
        return as_json(int(value) if value.is_finite() and value % 1 == 0 else float(value))
    if isinstance(value, datetime) and value.time() == time() and value.tzinfo is None:
        return value.date().isoformat()
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, timedelta):
        return plain(value.total_seconds())
    return str(value) if _is(value, "pandas", "Period", "Interval") else plain(value)


def _from_numpy(scalar: Any) -> object:
    kind = scalar.dtype
    if kind.names:
        return {name: scalar[name] for name in kind.names}
    if kind.kind in "Mm":  # In nanoseconds, `item` would give a number.
        return scalar.astype(f"{kind.kind}8[us]").item()
    if kind.kind == "f":  # A short float's 0.1 is another number than Python's.
        return float(scalar if scalar.is_integer() else str(scalar))
    return scalar.item()


def as_seed(value: Any) -> Json:
    """Returns the JSON of one seed. A row of a DataFrame, which is a Series, becomes a record."""
    if isinstance(value, float) and _EXACT <= abs(value) < 2**64:
        raise InvalidValue(
            f"{value:.0f} is a float, which has lost its last digits; "
            "have pandas read the column with dtype=str or dtype='Int64'"
        )
    return as_json(value.to_dict() if _is(value, "pandas", "Series") else value)


def seeds_and_lists(given: GivenSeeds, wanted_as: Callable[[str], Wanted]) -> tuple[list[Json], list[Json]]:
    """Returns the single seeds with their types, and a list, like that of a seed file, for each table or array."""
    seeds = []
    lists = []
    for kind, value in _pairs(given):
        if not (isinstance(kind, str) and kind.strip()):
            raise UsageError("a seed needs the name of a type")
        if type(value) is str or not _is_array(value) or _is_row(value):
            seeds.append([plain(kind), as_seed(value)])
        else:
            lists.append(_listed(plain(kind), value, wanted_as))
    return seeds, lists


def _is_row(value: Any) -> bool:
    """Tells a row of a DataFrame, as `iloc` gives it, from a column. It is named by a number, and labelled by texts."""
    if not _is(value, "pandas", "Series") or value.name is None or isinstance(value.name, str):
        return False
    return all(isinstance(label, str) for label in value.index)


def _pairs(given: Any) -> Iterator[tuple[Any, Any]]:
    if _is(given, "pandas", "Series") and isinstance(given.name, str):
        yield given.name, given
    elif _is(given, "pandas", "DataFrame") and len(given.columns) == 1:
        yield given.columns[0], given
    elif _is_array(given):
        raise UsageError("name the type of these seeds, as in seeds={'company': frame}")
    elif isinstance(given, Mapping):
        for kind, values in given.items():
            yield from ((kind, value) for value in (values if isinstance(values, list) else [values]))
    else:
        for pair in given:
            if not (isinstance(pair, (list, tuple)) and len(pair) == 2):
                raise UsageError("seeds are pairs of a type and a value, as in seeds=[('name', 'John Doe')]")
            yield pair[0], pair[1]


def _listed(kind: str, values: Any, wanted_as: Callable[[str], Wanted]) -> Json:
    """Returns the type, name, columns and rows of a list. A row has a seed, its cells, and no problem."""
    columns: list[str] = []
    if _is(values, "pandas", "DataFrame"):
        columns, rows = _table(values, wanted_as(kind))
    else:
        rows = [[as_seed(value), None, None] for value in _cells(values)]
    # Other values make another list, where a file of the same name would replace the old one.
    return [kind, f"{type(values).__name__} {digest([columns, rows]).hex()[:8]}", columns, rows]


def _cells(column: Any) -> Iterable[Any]:
    """Returns a column's own scalars, where a loop over a Series would widen short floats."""
    cells: Iterable[Any] = getattr(column, "array", column)
    return cells


def _table(frame: Any, wanted: Wanted) -> tuple[list[str], list[Json]]:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = distinct_names(map(str, frame.columns))
    own = _seed_column(names, wanted)
    fields = field_names(names, wanted)
    columns = [
        list(map(as_seed if name == own or wanted.is_key(name) else _other_cell, _cells(column)))
        for name, (_, column) in zip(names, frame.items(), strict=True)
    ]
    rows = []
    for cells in zip(*columns, strict=True):
        seed = cells[names.index(own)] if own else dict(zip(fields, cells, strict=True))
        is_blank = seed == "" or all(cell is None for cell in cells)
        rows.append([None if is_blank else seed, list(cells), None])
    return names, rows


def _seed_column(names: list[str], wanted: Wanted) -> str | None:
    """Returns the column that holds the seeds, or None if each row is a record."""
    if wanted.type in names:
        return wanted.type
    if named := next(filter(wanted.names, names), None):
        return named
    likely = names if len(names) == 1 else list(filter(wanted.is_near, names))
    return likely[0] if len(likely) == 1 and not (wanted.key or wanted.fields) else None


def _other_cell(value: Any) -> Json:
    """Returns a cell's JSON, or else its text, since a column beside the seeds may hold anything."""
    try:
        return as_json(value)
    except InvalidValue:
        return plain(str(value))
