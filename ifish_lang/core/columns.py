"""Finds the type of each column from its values. The names of the types are DuckDB's."""

from __future__ import annotations

import pickle
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import chain, repeat

from .values import Json, as_text, batches, decode, encode

BOOLEAN = "BOOLEAN"
INTEGER = "BIGINT"
NUMBER = "DOUBLE"
DATE = "DATE"
TIME = "TIMESTAMP"
TEXT = "VARCHAR"
JSON = "JSON"
VALUE = "value"  # It is the column of a type of plain values.
TOTAL_ROW = "it is a total of other rows"  # This is why such a row gives no seed.
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)?)?", re.ASCII)
_NAME_PARTS = ("literal", "family", "given", "suffix")
Column = list[Json]  # It has the values of one field, for a batch of rows.
_LONG_INTEGER = "LONG"  # It is an INTEGER that a NUMBER would round.
_MIXTURES = {
    frozenset((INTEGER, NUMBER)): NUMBER,
    frozenset((INTEGER, _LONG_INTEGER)): _LONG_INTEGER,
    frozenset((DATE, TIME)): TIME,
}


def _moment(text: str) -> datetime | None:
    """Returns the time that a text spells, in UTC if it names its zone."""
    try:
        moment = datetime.fromisoformat(text) if _MOMENT.fullmatch(text) else None
        return moment.astimezone(UTC).replace(tzinfo=None) if moment and moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None


def _common(one: str | None, other: str | None) -> str | None:
    if one is None or other is None or one == other:
        return one or other
    if one.endswith("[]") or other.endswith("[]"):  # A single value counts as a list of one.
        items = _common(one.removesuffix("[]") or None, other.removesuffix("[]") or None)
        return JSON if items == JSON else f"{items}[]"
    both = frozenset((one, other))
    return JSON if JSON in both else _MIXTURES.get(both, TEXT)


def _type_of(values: Sequence[Json], nested: bool = False) -> str | None:
    found = None
    kinds = set(map(type, values))
    for kind in kinds - {type(None)}:
        some: Sequence[Json] = values if len(kinds) == 1 else [v for v in values if type(v) is kind]
        if kind is str:
            own = TEXT if not all(map(_moment, some)) else DATE if max(map(len, some)) == 10 else TIME
        elif kind is int:
            own = _type_of_integers(some)
        elif kind is float:
            own = NUMBER
        elif kind is list and not nested:
            items = _type_of(list(chain.from_iterable(some)), nested=True)
            own = JSON if items == JSON else f"{items or ''}[]"
        else:
            own = BOOLEAN if kind is bool else JSON
        found = _common(found, own)
    return found


def _type_of_integers(numbers: Sequence[int]) -> str:
    largest = max(max(numbers), -min(numbers))
    if largest >= 2**63:
        return TEXT
    return (
        INTEGER if largest <= 2**53 or all(float(number) == number for number in numbers) else _LONG_INTEGER
    )


def by_column(rows: Sequence[Json]) -> dict[str, Column]:
    """Returns the values of records by their fields, with None where a record lacks one."""
    names = dict.fromkeys(chain.from_iterable(dict.fromkeys(map(tuple, rows))))
    return {name: list(map(dict.get, rows, repeat(name))) for name in names}


def kinds_in(column: Column) -> set[type]:
    """Returns the classes of the values that are not None."""
    return set(map(type, column)) - {type(None)}


class Columns:
    def __init__(self) -> None:
        self._types: dict[str, str | None] = {}

    def add(self, rows: Sequence[Json]) -> None:
        self.add_columns(by_column(rows))

    def add_columns(self, columns: Mapping[str, Column]) -> None:
        for name, values in columns.items():
            if (known := self._types.get(name)) != JSON:
                self._types[name] = _common(known, _type_of(values))

    def add_texts(self, texts: Sequence[str]) -> str:
        """Adds records that are JSON texts, and returns them as one JSON list."""
        if min(texts)[0] != "{":  # That character comes after all else that JSON can begin with.
            texts = [text if text[0] == "{" else f'{{"{VALUE}":{text}}}' for text in texts]
        listed = f"[{','.join(texts)}]"
        self.add(decode(listed))
        return listed

    @property
    def types(self) -> dict[str, str]:
        return {
            name: {None: TEXT, "[]": f"{TEXT}[]"}.get(kind, kind or TEXT).replace(_LONG_INTEGER, INTEGER)
            for name, kind in self._types.items()
        }


def _number_pattern(decimal: str, group: str) -> re.Pattern[str]:
    """Digits are grouped in threes, or as in India. A leading zero or plus marks a code, not a number."""
    grouped = rf"[1-9]\d{{0,2}}(?P<group>[{group}'’\xa0\u202f\u2009 ])(?:\d{{3}}(?P=group))*\d{{3}}"
    if group == ",":
        grouped += r"|[1-9]\d?(?:,\d\d)+,\d{3}"
    return re.compile(
        rf"[-−]?(?:0|[1-9]\d*|{grouped})(?:[{decimal}](?P<fraction>\d+))?(?P<power>(?:e[-+]|E-)\d\d)?",
        re.ASCII,
    )


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_BARE_DIGITS = {
    mark: str.maketrans(dict.fromkeys(".,'’ \xa0\u202f\u2009") | {mark: ".", "−": "-"}) for mark in _NUMBERS
}
_DIGIT = re.compile(r"\d")
_DATED_CODE = re.compile(r"\d\d(?:0[1-9]|1[0-2])\.\d{4,5}")  # An arXiv id is one, and needs its last zero.
_EXACT_DIGITS = 15  # A spreadsheet keeps no more than these.
# This is matched against the words of a name, in lower case and with spaces between them.
_CODE_NAME = re.compile(
    r"(?:\b(?:id|no|nr|sku|ean|upc|isbn|issn|plz|pin|tel|fax|ver|section|chapter|zip|postal)|code|phone|release)"
    r"s?(?: ?(?:number|num|no|nr|\d+))?$|(?<!con)(?<!di)version|firmware"
)
_VERSION = re.compile(r"\d\d?\.[1-3]\d", re.ASCII)
_MOST_VERSIONS = 30  # No more than these fit that pattern under one major version.


def count_like_versions(texts: Iterable[str]) -> bool:
    """Tells whether the texts count up without a gap under one major version, as 3.10, 3.11 and 3.12 do."""
    distinct = set(texts)
    if len(distinct) < 2 or not all(map(_VERSION.fullmatch, distinct)):
        return False
    steps = [int(text.replace(".", "")) for text in distinct]
    return max(steps) - min(steps) == len(steps) - 1


def is_code_name(name: str) -> bool:
    """Tells whether a field of this name holds codes, as `zipCode` does and `headphone price` does not."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return bool(_CODE_NAME.search(" ".join(words).lower()))


def number_in(text: str, mark: str) -> int | float | None:
    """Reads a text with this decimal mark. Gives None if it is no number, or if digits would be lost."""
    if not (found := _NUMBERS[mark].fullmatch(text)):
        return None
    is_bare = mark == "." and text.isascii() and not (found["group"] or "," in text)
    bare = text if is_bare else text.translate(_BARE_DIGITS[mark])
    if (digits := bare.lstrip("-")).isdigit():
        return int(bare) if len(digits) <= _EXACT_DIGITS else None
    number = float(bare)
    if len(digits) > _EXACT_DIGITS and Decimal(repr(number)) != Decimal(bare):
        return None
    return int(number) if number.is_integer() and abs(number) < 10**_EXACT_DIGITS else number


class Convention:
    """Finds how a column writes its numbers. It takes the texts in batches, and keeps only a few."""

    def __init__(self) -> None:
        # It has the widths of each mark that still fits.
        self._widths: dict[str, set[int]] = {mark: set() for mark in _NUMBERS}
        self._padded = dict.fromkeys(_NUMBERS, 0)  # This is the longest fraction that ends in a zero.
        self._is_marked = False
        self.has_only_digits = True  # No number has a sign, a fraction or groups of digits.
        self._first_texts: set[str] = set()
        self._numbers = 0
        self._words = 0

    def add(self, texts: Iterable[str], numbers: int = 0) -> None:
        """`numbers` counts the cells that are numbers already, as in a workbook."""
        self._numbers += numbers
        for text, count in Counter(texts).items() if self._widths else ():
            if not _DIGIT.search(text):
                self._words += count if text else 0
                continue
            self._numbers += count
            self._is_marked = self._is_marked or "." in text or "," in text
            if len(self._first_texts) <= _MOST_VERSIONS:
                self._first_texts.add(text)
            self.has_only_digits = self.has_only_digits and text.isdigit()
            for mark in list(self._widths):
                self._try(text, mark)

    def _try(self, text: str, mark: str) -> None:
        found = _NUMBERS[mark].fullmatch(text)
        if not found or (len(text) > _EXACT_DIGITS and number_in(text, mark) is None):
            del self._widths[mark]
            return
        fraction = found["fraction"] or ""
        self._widths[mark].add(len(fraction))
        if fraction.endswith("0") and fraction != "0":
            self._padded[mark] = max(self._padded[mark], len(fraction))
            if _DATED_CODE.fullmatch(text):
                del self._widths[mark]

    @property
    def mark(self) -> str | None:
        """Returns the decimal mark, or None if the column must stay text."""
        if self._words >= self._numbers or not self._widths or (len(self._widths) > 1 and self._is_marked):
            return None
        mark, widths = next(iter(self._widths.items()))
        if self._padded[mark] and count_like_versions(self._first_texts):
            return None
        # Zeros are mere padding if no fraction is shorter. A whole price may leave out its cents.
        return None if any(0 < width < self._padded[mark] for width in widths) else mark


def decimal_mark_of(texts: Iterable[str]) -> str | None:
    """Decides from all the texts of a column whether they are numbers, which `number_in` then reads.

    Gives the one decimal mark that fits them all, or None if they must stay text. They stay text if both marks
    fit and give different values (only `1,299`), or if something would be lost: a leading zero (`0800`), a digit
    beyond what a number holds, or a last zero that is not padding to one width (`3.10` beside `3.9`) or that
    ends a version (`3.10`, `3.11`, `3.12`).
    Texts without a digit, such as `n/a`, may stand among the numbers while they are the fewer.
    """
    convention = Convention()
    convention.add(texts)
    return convention.mark


def distinct_names(names: Iterable[str], longest: int = 1000) -> list[str]:
    """Returns the names, numbered where they would be equal to a program that ignores case."""
    taken: dict[str, str] = {}
    for name in names:
        chosen = (stem := name.replace("\0", "")[:longest] or "_")
        number = 1
        while chosen.casefold() in taken:
            number += 1
            chosen = f"{stem[: longest - 1 - len(str(number))]}_{number}"
        taken[chosen.casefold()] = chosen
    return list(taken.values())


def joined(value: Json) -> Json:
    """Returns a list as the text of one cell, and any other value as it is."""
    return "; ".join(map(_item_text, value)) if isinstance(value, list) else value


def joined_column(column: Column) -> Column:
    return list(map(joined, column)) if list in kinds_in(column) else column


def _item_text(item: Json) -> str:
    """Returns an item of a list as text. A name in parts reads "Marsh, Ada"."""
    if isinstance(item, dict) and (item.get("family") or item.get("literal")) and {*item} <= {*_NAME_PARTS}:
        return ", ".join(as_text(item[part]) for part in _NAME_PARTS if item.get(part))
    return "" if item is None else as_text(item)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def typed(value: Json, column_type: str) -> bool | float | str | date | list[Json] | None:
    if value is None or column_type in (BOOLEAN, INTEGER, NUMBER):
        return value  # type: ignore[no-any-return]
    if column_type.endswith("[]"):
        return [typed(item, column_type[:-2]) for item in (value if isinstance(value, list) else [value])]
    if column_type in (DATE, TIME):
        return date.fromisoformat(value) if column_type == DATE else _moment(value)
    return as_text(value)


def as_record(value: Json) -> dict[str, Json]:
    """Returns a record as it is, and any other value as a record with one column."""
    return value if isinstance(value, dict) else {VALUE: value}


class Table:
    """Holds rows with a `name`, a `length` and the `types` of their columns. They wait in a file until those are known.

    They are kept in batches of columns, so that a writer can treat many cells with one call.
    """

    def __init__(
        self,
        name: str,
        rows: Iterable[Mapping[str, Json]],
        prepared: Callable[[str, Column], Column] | None = None,
    ) -> None:
        """`prepared` gets each batch of a column with its name, and returns the values to keep."""
        self.name = name
        columns = Columns()
        self._lengths: list[int] = []
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        for some in batches(rows, 1000):
            batch = by_column(some)
            if prepared:
                batch = {field: prepared(field, values) for field, values in batch.items()}
            columns.add_columns(batch)
            pickle.dump({field: encode(values) for field, values in batch.items()}, self._file)
            self._lengths.append(len(some))
        self.length = sum(self._lengths)
        self.types = columns.types

    @classmethod
    def of_values(cls, name: str, values: Iterable[Json]) -> Table:
        table = cls(name, map(as_record, values))
        table.types = table.types or {VALUE: TEXT}
        return table

    def batches(self) -> Iterator[dict[str, Column]]:
        """Yields all columns, in the order of `types`, for a batch of rows at a time. A table is read only once."""
        with self._file:
            self._file.seek(0)
            for length in self._lengths:
                texts = pickle.load(self._file)
                yield {name: decode(texts[name]) if name in texts else [None] * length for name in self.types}

    def __iter__(self) -> Iterator[dict[str, Json]]:
        """Yields each row with all columns."""
        for batch, length in zip(self.batches(), self._lengths, strict=True):
            rows = zip(*batch.values(), strict=True) if batch else repeat((), length)
            yield from map(dict, map(zip, repeat(list(batch)), rows))
