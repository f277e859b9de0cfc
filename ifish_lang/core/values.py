"""Encodes, copies and compares JSON values."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, repeat
from typing import Any, TypeVar

import orjson

from .errors import InvalidValue

T = TypeVar("T")
Json = Any
MAX_NESTING = 200
MAX_TEXT = 32 * 2**20
TOO_DEEP = f"a value may nest {MAX_NESTING} levels at most"
TOO_MANY_DIGITS = "a number may have 3,000 digits at most"
_TOO_LARGE = 10**3000

_LONG_NUMBER = b"0" * 19
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)

_HASHER = hashlib.blake2b(digest_size=16)
_decoder = json.JSONDecoder()
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode
canonical = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode


def encode(value: Json) -> str:
    try:
        return orjson.dumps(value).decode()
    except TypeError:  # orjson takes no integer of over 64 bits.
        return _encode(value)


def decode(text: str) -> Json:
    """Returns the value of a JSON text. It avoids orjson where that would make a float of a long integer."""
    if text[0] == '"' or len(text) < len(_LONG_NUMBER):
        return orjson.loads(text)
    try:
        if _LONG_NUMBER not in (spelling := text.encode()).translate(_DIGITS_AS_ZEROS):
            return orjson.loads(spelling)
    except ValueError:  # Only Python's own reader takes half a surrogate pair.
        pass
    return _decoder.raw_decode(text)[0]


def decode_all(texts: Iterable[str]) -> list[Json]:
    """Returns the values of JSON texts. It reads them as one list, which is much the quicker for short ones."""
    values: list[Json] = decode(f"[{','.join(texts)}]")
    return values


def identity(value: Json) -> bytes:
    """Returns bytes that are equal for equal values. Digests are stored, so floats keep Python's fixed spelling."""
    kind = type(value)
    if kind is str:
        return orjson.dumps(value)
    if _has_no_exponent(value.values() if kind is dict else value if kind is tuple else (value,)):
        try:
            return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
        except TypeError:  # orjson takes no integer of over 64 bits.
            pass
    return canonical(value).encode()


def _has_no_exponent(values: Iterable[Json]) -> bool:
    """Tells whether Python spells all floats in the values without an exponent, and so as orjson does."""
    for value in values:
        kind = type(value)
        if kind is str or kind is int or value is None:
            continue
        if kind is float and not (1e-4 <= abs(value) < 1e15 or value == 0):
            return False
        if kind is dict and not _has_no_exponent(value.values()):
            return False
        if (kind is list or kind is tuple) and not _has_no_exponent(value):
            return False
    return True


def plain(value: object, room: int = MAX_NESTING) -> Json:
    """Returns a copy of the value that is made of JSON's own types, and in which 1.0 is 1."""
    if type(value) is dict and room:
        return _plain_record(value, room - 1)
    if type(value) is int and -(2**63) < value < 2**63:
        return value
    if isinstance(value, str):
        if len(value) > MAX_TEXT:
            raise InvalidValue(f"a text may have {MAX_TEXT:,} characters at most")
        if type(value) is str and value.isascii():
            return value
        return value.encode(errors="replace").decode()  # JSON can spell lone surrogates, and UTF-8 cannot.
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        if abs(value) >= _TOO_LARGE:
            raise InvalidValue(TOO_MANY_DIGITS)
        return int(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise InvalidValue(f"{value} is not a JSON number")
        # As an integer, 6.02e23 would get digits that nobody wrote.
        return int(value) if value.is_integer() and abs(value) < 2**63 else float(value)
    if room == 0:
        raise InvalidValue(TOO_DEEP)
    if isinstance(value, Mapping):
        return _plain_record(value, room - 1)
    if isinstance(value, (list, tuple)):
        return [plain(item, room - 1) for item in value]
    raise InvalidValue(f"a {type(value).__name__} is not a JSON value")


def _plain_record(record: Mapping[Any, Any], room: int) -> dict[str, Json]:
    # Most keys and fields are plain already, and testing that here saves a call for each.
    for key in record:
        if type(key) is not str or not key.isascii():
            return {_key(name): plain(item, room) for name, item in record.items()}
    copy = dict(record)
    for key, item in copy.items():
        kind = type(item)
        if kind is str:
            if item.isascii() and len(item) <= MAX_TEXT:
                continue
        elif kind is int:
            if -(2**63) < item < 2**63:
                continue
        elif kind is bool or item is None or (kind is float and 0 < item % 1 < 1):
            continue
        copy[key] = plain(item, room)
    return copy


def without_surrogates(text: str) -> str:
    r"""Joins pairs such as \ud83d\udc1f, which spell an emoji in JSON, and which YAML and Jinja leave in halves."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _key(key: object) -> str:
    name = key if isinstance(key, (str, int)) else getattr(key, "name", None)  # Keywords and enums have one.
    if name is None:
        raise InvalidValue(f"a {type(key).__name__} cannot be a record's key")
    return str(plain(name))


def encode_note(note: object) -> str:
    """Returns `encode(plain(note))` by a quicker way, since a crawl has a note for every link."""
    try:
        return orjson.dumps(note).decode()
    except TypeError:  # Only `plain` can take this, or refuse it in the right words.
        return encode(plain(note))


def digest(value: Json) -> bytes:
    return digest_of(identity(value))


def digests(values: Sequence[Json]) -> list[bytes]:
    """Returns the `digest` of each value, which must be `plain`. It saves looking at each field for a float."""
    try:
        spellings = list(map(orjson.dumps, values, repeat(None), repeat(orjson.OPT_SORT_KEYS)))
    except TypeError:  # orjson takes no integer of over 64 bits.
        return list(map(digest, values))
    # Orjson spells a large float as Python does, and a small one in one of these two ways.
    return [
        digest_of(spelling) if spelling.find(b"e-") < 0 and spelling.find(b"0.0000") < 0 else digest(value)
        for value, spelling in zip(values, spellings, strict=True)
    ]


def digest_of(spelling: bytes) -> bytes:
    hasher = _HASHER.copy()  # A copy is made more quickly than a new one.
    hasher.update(spelling)
    return hasher.digest()


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else encode(value)


def brief(value: Json, width: int = 80) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=repr)
    return text if len(text) <= width else text[: width - 1] + "…"


def leaves(value: Json) -> Iterator[Json]:
    """Yields all that is in the value, at any depth, and is neither a list nor a record."""
    if isinstance(value, (dict, list)):
        for part in value.values() if isinstance(value, dict) else value:
            yield from leaves(part)
    else:
        yield value


def batches(items: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Yields the items in lists. By default, each is short enough for one `IN (…)` of SQL."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def halves(items: list[T]) -> tuple[list[T], list[T]]:
    return items[: len(items) // 2], items[len(items) // 2 :]


def growing_batches(items: Iterable[T]) -> Iterator[list[T]]:
    """Yields the items in lists that start small, for a reader who may want only the first few."""
    remaining = iter(items)
    for size in (4, 24, 100):
        yield from islice(batches(remaining, size), 1)
    yield from batches(remaining)
